// Tiled SGEMM: C = A B, for square row-major matrices.
#pragma once

#include <cmath>

#include "workloads/compute/problem.hpp"

namespace memsweep::compute {

constexpr Cap kLongestSide{4096, 1024};

struct Matrices {
  const float *a, *b;
  float* c;
  unsigned side;

  // Zero past the edge, so that a ragged tile needs no code of its own.
  MEMSWEEP_DEVICE float at(const float* matrix, unsigned row, unsigned column) const {
    return row < side && column < side ? matrix[row * side + column] : 0;
  }
  MEMSWEEP_DEVICE void store(unsigned row, unsigned column, float value) const {
    if (row < side && column < side) c[row * side + column] = value;
  }
};

// A tile of C is kTile square, and takes in A and B kDepth deep at a time.
constexpr unsigned kTile = 64, kDepth = 16;

struct Panels {
  float a[kTile][kDepth + 1];  // padded against bank conflicts
  float b[kDepth][kTile];

  // Loads the panels' entry number `entry`, for the tile whose corner is at `top` and `left`.
  MEMSWEEP_DEVICE void load(const Matrices& m, unsigned top, unsigned left, unsigned depth, unsigned entry) {
    a[entry / kDepth][entry % kDepth] = m.at(m.a, top + entry / kDepth, depth + entry % kDepth);
    b[entry / kTile][entry % kTile] = m.at(m.b, depth + entry / kTile, left + entry % kTile);
  }
};

// The part of a tile that one of Threads x Threads threads works out: every Threads-th row and column.
template <unsigned Threads>
struct Sums {
  static constexpr unsigned kSide = kTile / Threads;
  float sums[kSide][kSide] = {};

  MEMSWEEP_DEVICE void add(const Panels& panels, unsigned y, unsigned x) {
    for (unsigned k = 0; k < kDepth; ++k) {
      for (unsigned i = 0; i < kSide; ++i) {
        for (unsigned j = 0; j < kSide; ++j) sums[i][j] += panels.a[y + i * Threads][k] * panels.b[k][x + j * Threads];
      }
    }
  }
  MEMSWEEP_DEVICE void store(const Matrices& m, unsigned row, unsigned column) const {
    for (unsigned i = 0; i < kSide; ++i) {
      for (unsigned j = 0; j < kSide; ++j) m.store(row + i * Threads, column + j * Threads, sums[i][j]);
    }
  }
};

#ifdef COMPUTE_ON_HIP

constexpr unsigned kThreadsAcross = 16, kTileThreads = kThreadsAcross * kThreadsAcross;

__global__ void __launch_bounds__(kTileThreads) sgemm_kernel(Matrices m, unsigned tiles_across) {
  __shared__ Panels panels;
  const unsigned top = blockIdx.x / tiles_across * kTile, left = blockIdx.x % tiles_across * kTile;
  const unsigned y = threadIdx.x / kThreadsAcross, x = threadIdx.x % kThreadsAcross;
  Sums<kThreadsAcross> mine;
  for (unsigned depth = 0; depth < m.side; depth += kDepth) {
    for (unsigned entry = threadIdx.x; entry < kTile * kDepth; entry += kTileThreads) {
      panels.load(m, top, left, depth, entry);
    }
    __syncthreads();
    mine.add(panels, y, x);
    __syncthreads();
  }
  mine.store(m, top + y, left + x);
}

inline void multiply(const Matrices& m, unsigned tiles_across) {
  hip::launch(sgemm_kernel, tiles_across * tiles_across, kTileThreads, m, tiles_across);
}

#else

// One thread takes a whole tile.
inline void multiply(const Matrices& m, unsigned tiles_across) {
  model::for_each(tiles_across * tiles_across, [=](unsigned tile) {
    const unsigned top = tile / tiles_across * kTile, left = tile % tiles_across * kTile;
    Panels panels;
    Sums<1> all;
    for (unsigned depth = 0; depth < m.side; depth += kDepth) {
      for (unsigned entry = 0; entry < kTile * kDepth; ++entry) panels.load(m, top, left, depth, entry);
      all.add(panels, 0, 0);
    }
    all.store(m, top, left);
  });
}

#endif

// A's rows and B's columns repeat with these prime periods. So C has only 67 x 71 different elements, and the host can
// check all of C for less than one multiplication of the matrices would cost.
constexpr size_t kRowPeriod = 67, kColumnPeriod = 71;

// From -8 to 8 and never 0. No sum passes 64 x 4096 = 2^18, so float is exact in any order.
inline int matrix_entry(size_t line, size_t k) {
  const uint64_t bits = scramble(line << 32 | k);
  return static_cast<int>(1 + (bits >> 1) % 8) * (bits & 1 ? 1 : -1);
}

inline void sgemm(Case& c, const Row& row) {
  const size_t side = slowly_growing(c, static_cast<size_t>(std::sqrt(case_length(c) / 16.0)), 2 * kTile, kLongestSide);
  std::vector<std::vector<int>> lines(kRowPeriod + kColumnPeriod, std::vector<int>(side));  // A's rows, B's columns
  for (size_t line = 0; line < lines.size(); ++line) {
    for (size_t k = 0; k < side; ++k) lines[line][k] = matrix_entry(line, k);
  }
  std::vector<float> a_values(side * side), b_values(side * side);
  for (size_t i = 0; i < side; ++i) {
    for (size_t j = 0; j < side; ++j) {
      a_values[i * side + j] = static_cast<float>(lines[i % kRowPeriod][j]);
      b_values[i * side + j] = static_cast<float>(lines[kRowPeriod + j % kColumnPeriod][i]);
    }
  }
  int right[kRowPeriod][kColumnPeriod] = {};
  for (size_t i = 0; i < kRowPeriod; ++i) {
    for (size_t j = 0; j < kColumnPeriod; ++j) {
      for (size_t k = 0; k < side; ++k) right[i][j] += lines[i][k] * lines[kRowPeriod + j][k];
    }
  }

  const Buffer<float> a(c, a_values), b(c, b_values);
  Buffer<float> product(c, side * side);
  const Matrices m{a.get(), b.get(), product.get(), static_cast<unsigned>(side)};
  const auto seconds = measure(c, row, [&] { multiply(m, (m.side + kTile - 1) / kTile); });
  const auto expected = [&](size_t i) {
    return Expected{1.0 * right[i / side % kRowPeriod][i % side % kColumnPeriod]};
  };
  c.report(row, Metric::rate("GFLOP/s", 2.0 * side * side * side / 1e9), seconds,
           differences(product.values(), expected), {{"side", side}});
}

}  // namespace memsweep::compute
