// Advice on how the threads of a block share data: barriers, and the local data share (LDS) with its banks.
#pragma once

#include "workloads/guidelines/bench.hpp"

namespace memsweep::guidelines {

// The reduction sums each column of the input, seen as a matrix. Four threads take four rows each, and then their
// parts are added up. Every access is coalesced either way, so only the route of the parts differs.
constexpr unsigned kParts = 4, kRowsPerPart = 4, kRows = kParts * kRowsPerPart;
constexpr unsigned kColumnsPerBlock = kThreads / kParts;

__device__ inline unsigned my_part() { return threadIdx.x / kColumnsPerBlock; }
__device__ inline unsigned my_column() { return blockIdx.x * kColumnsPerBlock + threadIdx.x % kColumnsPerBlock; }

template <unsigned Count>
__device__ Word sum_down(const Word* top, unsigned pitch) {
  Word sum = 0;
  for (unsigned row = 0; row < Count; ++row) sum += top[row * pitch];
  return sum;
}

__device__ inline Word sum_my_part(unsigned columns, const Word* in) {
  return sum_down<kRowsPerPart>(in + my_part() * kRowsPerPart * columns + my_column(), columns);
}

__global__ void reduce_in_block_kernel(unsigned columns, const Word* in, Word* out) {
  __shared__ Word parts[kThreads];
  const bool inside = my_column() < columns;
  if (inside) parts[threadIdx.x] = sum_my_part(columns, in);
  __syncthreads();
  if (inside && my_part() == 0) out[my_column()] = sum_down<kParts>(parts + threadIdx.x, kColumnsPerBlock);
}

__global__ void store_parts_kernel(unsigned columns, const Word* in, Word* parts) {
  if (my_column() < columns) parts[my_part() * columns + my_column()] = sum_my_part(columns, in);
}

__global__ void add_parts_kernel(unsigned columns, const Word* parts, Word* out) {
  const unsigned column = my_element();
  if (column < columns) out[column] = sum_down<kParts>(parts + column, columns);
}

inline void reduction(Bench& b) {
  const size_t columns = b.n / kRows;
  Array parts = b.allocate(kParts * columns);
  const unsigned grid = blocks(columns, kColumnsPerBlock);
  const Action in_block = [&] { hip::launch(reduce_in_block_kernel, grid, kThreads, columns, b.in(), b.out()); };
  const Action in_two_launches = [&] {
    hip::launch(store_parts_kernel, grid, kThreads, columns, b.in(), parts.data<Word>());
    hip::launch(add_parts_kernel, blocks(columns), kThreads, columns, parts.data<Word>(), b.out());
  };
  const Pattern sums = Pattern::of<Word>(columns, [&](size_t column) {
    Word sum = 0;
    for (size_t row = 0; row < kRows; ++row) sum += Bench::input(row * columns + column);
    return sum;
  });
  b.compare(sums, {{"barrier", Role::follows, in_block}, {"two-launches", Role::ignores, in_two_launches}}, {&parts});
}

// Each output is the sum of this many neighbouring inputs, so each input is read as often.
constexpr unsigned kWindow = 32;

__global__ void staged_window_kernel(unsigned n, const Word* in, Word* out) {
  __shared__ Word staged[kThreads + kWindow];
  const unsigned first = blockIdx.x * kThreads, i = my_element();
  for (unsigned at = threadIdx.x; at < kThreads + kWindow && first + at < n + kWindow; at += kThreads) {
    staged[at] = in[first + at];
  }
  __syncthreads();
  if (i < n) out[i] = sum_down<kWindow>(staged + threadIdx.x, 1);
}

__global__ void direct_window_kernel(unsigned n, const Word* in, Word* out) {
  const unsigned i = my_element();
  if (i < n) out[i] = sum_down<kWindow>(in + i, 1);
}

inline void lds_staging(Bench& b) {
  const size_t n = std::min(b.n, kMostWords / 2) - kWindow;
  const auto with = [&](auto kernel) -> Action {
    return [=, &b] { hip::launch(kernel, blocks(n), kThreads, n, b.in(), b.out()); };
  };
  const Pattern sums = Pattern::of<Word>(n, [](size_t i) {
    Word sum = 0;
    for (size_t at = i; at < i + kWindow; ++at) sum += Bench::input(at);
    return sum;
  });
  b.compare(sums, {{"through-lds", Role::follows, with(staged_window_kernel)},
                   {"from-global", Role::ignores, with(direct_window_kernel)}});
}

constexpr unsigned kBanks = 32, kWidestPitch = 40, kColumnsRead = 4;

MEMSWEEP_DEVICE inline Word table_entry(unsigned row, unsigned column) { return churn<15>(row * kBanks + column, 1); }

// Every thread reads down the columns of a table in LDS, starting at a row of its own. So at any moment neighbouring
// threads are `pitch` words apart, and gcd(pitch, 32) of them meet in each bank.
__global__ void column_walk_kernel(unsigned n, const Word* in, Word* out, unsigned pitch, unsigned columns) {
  __shared__ Word table[kBanks * kWidestPitch];
  for (unsigned entry = threadIdx.x; entry < kBanks * kBanks; entry += kThreads) {
    table[entry / kBanks * pitch + entry % kBanks] = table_entry(entry / kBanks, entry % kBanks);
  }
  __syncthreads();
  const unsigned i = my_element();
  if (i >= n) return;
  const Word x = in[i];
  Word sum = 0;
  for (unsigned column = 0; column < columns; ++column) {
    for (unsigned step = 0; step < kBanks; ++step) sum += x ^ table[(threadIdx.x + step) % kBanks * pitch + column];
  }
  out[i] = sum;
}

inline void bank_conflicts(Bench& b) {
  const size_t n = std::min(b.n, kMostWords / 16);
  const auto with_pitch = [&](unsigned pitch) -> Action {
    return [=, &b] { hip::launch(column_walk_kernel, blocks(n), kThreads, n, b.in(), b.out(), pitch, kColumnsRead); };
  };
  const Pattern sums = Bench::answer(n, [](Word x) {
    Word sum = 0;
    for (unsigned row = 0; row < kBanks; ++row) {
      for (unsigned column = 0; column < kColumnsRead; ++column) sum += x ^ table_entry(row, column);
    }
    return sum;
  });
  b.compare(sums, {{"pitch-33", Role::follows, with_pitch(33)},
                   {"pitch-34", Role::ignores, with_pitch(34)},
                   {"pitch-40", Role::ignores, with_pitch(kWidestPitch)},
                   {"pitch-32", Role::ignores, with_pitch(32)}});
}

}  // namespace memsweep::guidelines
