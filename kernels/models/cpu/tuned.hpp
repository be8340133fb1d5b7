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

// Processors differ in which is fastest, and all are faster through their caches on small arrays.
struct Route {
  bool nontemporal;  // stores go past the caches
  bool into_l1;      // or else loads are prefetched only into the second cache
};

template <class T>
void prefetch_ahead(const T* elements, size_t count, bool into_l1) {
  for (size_t at = 0; at < count * sizeof(T); at += kLineBytes) {
    const auto* ahead = reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(elements) + at + kPrefetchBytes);
    into_l1 ? __builtin_prefetch(ahead, 0, 3) : __builtin_prefetch(ahead, 0, 2);
  }
}

// `range` covers whole cache lines of the output.
template <class Isa, class Map>
void map_lines(const Operands& arrays, const host::Range range, const Route route) {
  Isa::run([map = Map::on(arrays), range, route] {
    using Out = typename Map::Out;
    constexpr size_t kLanes = kLineBytes / sizeof(Out);
    for (size_t i = range.begin; i < range.end; i += kLanes) {
      prefetch_ahead(map.x + i, kLanes, route.into_l1);
      if (Map::Op::kInputs == 2) prefetch_ahead(map.y + i, kLanes, route.into_l1);
      alignas(kLineBytes) Out line[kLanes];
      const Map into_line{line, map.x + i, map.y + i};
#pragma omp simd simdlen(kLanes)
      for (size_t lane = 0; lane < kLanes; ++lane) into_line(lane);
      if (route.nontemporal) {
        Isa::stream_line(map.out + i, line);
      } else {
        std::memcpy(map.out + i, line, kLineBytes);
      }
    }
  });
}

template <class Map>
void map_one(const Operands& arrays, size_t i) {
  Map::on(arrays)(i);
}

// What is compiled for one operation and instruction set.
struct MapCode {
  const char* isa;
  size_t out_bytes;
  void (*lines)(const Operands&, host::Range, Route);
  void (*one)(const Operands&, size_t i);
};

// Each thread takes the part that it touched first.
inline void parallel_map(const MapCode& code, const Operands& arrays, Route route) {
  host::in_parallel(arrays.n * code.out_bytes, [&](int thread, int threads) {
    const auto [begin, end] = host::share(arrays.n, thread, threads);
    const size_t lanes = kLineBytes / code.out_bytes;
    const size_t before_line = -(reinterpret_cast<uintptr_t>(arrays.out) / code.out_bytes + begin) % lanes;
    const size_t first = std::min(end, begin + before_line), last = end - (end - first) % lanes;
    for (size_t i = begin; i < first; ++i) code.one(arrays, i);
    code.lines(arrays, {first, last}, route);
    for (size_t i = last; i < end; ++i) code.one(arrays, i);
    finish_streaming();
  });
}

inline std::vector<Launch> map_launches(const MapCode& code, const Operands& arrays) {
  const auto by = [&](const char* suffix, Route route) -> Launch {
    return {std::string(code.isa) + suffix, [=] { parallel_map(code, arrays, route); }};
  };
  return {by("-nt", {true, true}), by("-nt-l2", {true, false}), by("", {false, true})};
}

// Several vectors of sums, so that no addition waits for the last.
template <class T>
T dot_range(const T* x, const T* y, const host::Range range, const bool into_l1) {
  constexpr size_t kLanes = 2 * kLineBytes / sizeof(T);
  T sums[kLanes] = {};
  size_t i = range.begin;
  for (; i + kLanes <= range.end; i += kLanes) {
    prefetch_ahead(x + i, kLanes, into_l1);
    prefetch_ahead(y + i, kLanes, into_l1);
#pragma omp simd
    for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += x[i + lane] * y[i + lane];
  }
  T total = 0;
  for (; i < range.end; ++i) total += x[i] * y[i];
  for (const T sum : sums) total += sum;
  return total;
}

template <class Isa, class T>
T parallel_dot(size_t n, const T* x, const T* y, bool into_l1) {
  T total = 0;
#pragma omp parallel reduction(+ : total)
  {
    const host::Range mine = host::share(n, omp_get_thread_num(), omp_get_num_threads());
    Isa::run([&] { total += dot_range(x, y, mine, into_l1); });
  }
  return total;
}

}  // namespace cpu

namespace model {

template <class Map>
std::vector<Launch> tuned_map(const Operands& arrays) {
  const cpu::MapCode code = cpu::with_widest_vectors([](auto isa) -> cpu::MapCode {
    return {isa.kName, sizeof(typename Map::Out), cpu::map_lines<decltype(isa), Map>, cpu::map_one<Map>};
  });
  return cpu::map_launches(code, arrays);
}

template <class T>
std::vector<Launch> tuned_dot(size_t n, const T* x, const T* y, T* result) {
  const auto [name, dot] =
      cpu::with_widest_vectors([](auto isa) { return std::pair(isa.kName, &cpu::parallel_dot<decltype(isa), T>); });
  return {{name, [=, dot = dot] { *result = dot(n, x, y, true); }},
          {std::string(name) + "-l2", [=, dot = dot] { *result = dot(n, x, y, false); }}};
}

}  // namespace model
}  // namespace memsweep
