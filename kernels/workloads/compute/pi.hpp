// Monte Carlo pi. A point depends only on its number, so the count of hits has one right value on any device.
#pragma once

#include <cstdint>
#include <numeric>

#include "driver/host.hpp"
#include "workloads/compute/problem.hpp"

namespace memsweep::compute {

constexpr Cap kMostPoints{size_t{1} << 28, size_t{1} << 26};
constexpr uint64_t kPointsPerItem = 256;

struct Point {
  uint64_t x, y;  // below 2^31
};

// SplitMix64 (Steele, Lea and Flood, 2014), whose state is a counter.
MEMSWEEP_DEVICE inline Point random_point(uint64_t number) {
  uint64_t bits = (number + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  bits ^= bits >> 31;
  return {bits >> 33, bits & 0x7FFFFFFF};
}

struct CountHits {
  uint32_t* hits;
  uint64_t points;

  MEMSWEEP_DEVICE void operator()(size_t item) const {
    const uint64_t first = item * kPointsPerItem,
                   end = first + kPointsPerItem < points ? first + kPointsPerItem : points;
    uint32_t inside = 0;
    for (uint64_t number = first; number < end; ++number) {
      const Point point = random_point(number);
      inside += point.x * point.x + point.y * point.y < uint64_t{1} << 62;
    }
    hits[item] = inside;
  }
};

// The same counts, apart from the kernel's own code.
inline std::vector<uint32_t> hits_on_host(uint64_t points, size_t items) {
  std::vector<uint32_t> hits(items);
  host::in_parallel(points, [&](int thread, int threads) {
    const host::Range mine = host::share(items, thread, threads);
    const uint64_t end = std::min<uint64_t>(mine.end * kPointsPerItem, points);
    for (uint64_t number = mine.begin * kPointsPerItem; number < end; ++number) {
      const auto [x, y] = random_point(number);
      hits[number / kPointsPerItem] += (x * x + y * y) >> 62 == 0;
    }
  });
  return hits;
}

inline void pi(Case& c, const Row& row) {
  const uint64_t points = std::min(case_length(c), kMostPoints.on(c));
  const size_t items = (points + kPointsPerItem - 1) / kPointsPerItem;
  Buffer<uint32_t> hits(c, items);
  const auto seconds = measure(c, row, [&] { model::for_each(items, CountHits{hits.get(), points}); });
  const std::vector<uint32_t> found = hits.values(), right = hits_on_host(points, items);
  const uint64_t total = std::accumulate(found.begin(), found.end(), uint64_t{0});
  c.report(row, Metric::rate("Gpoint/s", points / 1e9), seconds,
           differences(found, [&](size_t item) { return Expected{1.0 * right[item]}; }),
           {{"points", points}, {"hits", total}, {"estimate", 4.0 * total / points}});
}

}  // namespace memsweep::compute
