// Tuned kernels: whole cache lines in the widest vectors of the node that runs them, stored past the caches.
//
// An ordinary store first reads its line from memory, so triad moves four arrays for the three that count.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "driver/host.hpp"
#include "driver/timing.hpp"
#include "models/cpu/vectors.hpp"

namespace memsweep {
namespace cpu {

// Hardware prefetchers stop at the end of each 4 KiB page; this carries on.
constexpr size_t kPrefetchBytes = 2048;

template <class T>
void prefetch_ahead(const T* elements, size_t count) {
  for (size_t at = 0; at < count * sizeof(T); at += kLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(elements) + at + kPrefetchBytes), 0,
                       2);
  }
}

template <class Isa, bool Nontemporal, class Map>
void map_range(const Map map, const host::Range range) {
  using Op = typename Map::Op;
  using Out = typename Map::Out;
  constexpr size_t kLanes = kLineBytes / sizeof(Out);
  size_t i = range.begin;
  for (; i < range.end && reinterpret_cast<uintptr_t>(map.out + i) % kLineBytes != 0; ++i) map(i);
  for (; i + kLanes <= range.end; i += kLanes) {
    prefetch_ahead(map.x + i, kLanes);
    if (Op::kInputs == 2) prefetch_ahead(map.y + i, kLanes);
    alignas(kLineBytes) Out line[kLanes];
    Out* const results = Nontemporal ? line : map.out + i;
    if (!Nontemporal) prefetch_ahead(results, kLanes);
    const Map from_here{results, map.x + i, map.y + i};
#pragma omp simd simdlen(kLanes)
    for (size_t lane = 0; lane < kLanes; ++lane) from_here(lane);
    if (Nontemporal) Isa::stream_line(map.out + i, line);
  }
  for (; i < range.end; ++i) map(i);
  if (Nontemporal) finish_streaming();
}

// Several vectors of sums, so that no addition waits for the last.
template <class T>
T dot_range(const T* x, const T* y, const host::Range range) {
  constexpr size_t kLanes = 2 * kLineBytes / sizeof(T);
  T sums[kLanes] = {};
  size_t i = range.begin;
  for (; i + kLanes <= range.end; i += kLanes) {
    prefetch_ahead(x + i, kLanes);
    prefetch_ahead(y + i, kLanes);
#pragma omp simd
    for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += x[i + lane] * y[i + lane];
  }
  T total = 0;
  for (; i < range.end; ++i) total += x[i] * y[i];
  for (const T sum : sums) total += sum;
  return total;
}

// The same part that the thread touched first.
inline host::Range my_share(size_t n) { return host::share(n, omp_get_thread_num(), omp_get_num_threads()); }

template <class Isa, bool Nontemporal, class Map>
void parallel_map(size_t n, const Map& map) {
#pragma omp parallel
  Isa::run([&, range = my_share(n)] { map_range<Isa, Nontemporal>(map, range); });
}

template <class Isa, class T>
T parallel_dot(size_t n, const T* x, const T* y) {
  T total = 0;
#pragma omp parallel reduction(+ : total)
  Isa::run([&, range = my_share(n)] { total += dot_range(x, y, range); });
  return total;
}

}  // namespace cpu

namespace model {

// Some processors are faster through their caches, and all are on small arrays, so both ways are offered.
template <class Map>
std::vector<Launch> tuned_map(size_t n, Map map) {
  std::vector<Launch> launches;
  cpu::with_widest_vectors([&](auto isa) {
    using Isa = decltype(isa);
    launches = {{std::string(Isa::kName) + "-nt", [=] { cpu::parallel_map<Isa, true>(n, map); }},
                {Isa::kName, [=] { cpu::parallel_map<Isa, false>(n, map); }}};
  });
  return launches;
}

template <class T>
std::vector<Launch> tuned_dot(size_t n, const T* x, const T* y, T* result) {
  std::vector<Launch> launches;
  cpu::with_widest_vectors([&](auto isa) {
    using Isa = decltype(isa);
    launches = {{Isa::kName, [=] { *result = cpu::parallel_dot<Isa>(n, x, y); }}};
  });
  return launches;
}

}  // namespace model
}  // namespace memsweep
