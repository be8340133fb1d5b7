#include "driver/pattern.hpp"

#include <cstdio>
#include <mutex>

#include "driver/host.hpp"

namespace memsweep {

void Mismatch::add(const Mismatch& other) {
  const size_t total = count + other.count;
  if (other.count && (!count || other.first < first)) *this = other;
  count = total;
}

std::string Mismatch::reason(size_t length) const {
  if (!count) return "";
  char text[200];
  std::snprintf(text, sizeof text, "%zu of %zu elements are wrong; element %zu is %.17g, not %.17g", count, length,
                first, found, expected);
  return text;
}

Pattern::Pattern(size_t length, size_t element_bytes, Reader reader)
    : length_(length),
      element_bytes_(element_bytes),
      reader_(reader),
      period_(std::min(length, kPeriod) * element_bytes) {}

// Calls visit(elements since `first`, their values, how many) for runs that do not cross the end of a period.
template <class Visit>
void Pattern::for_each_run(size_t first, size_t count, Visit visit) const {
  host::in_parallel(count * element_bytes_, [&](int thread, int threads) {
    const host::Range mine = host::share(count, thread, threads);
    for (size_t at = mine.begin; at < mine.end;) {
      const size_t in_period = (first + at) % kPeriod;
      const size_t run = std::min(kPeriod - in_period, mine.end - at);
      visit(at, &period_[in_period * element_bytes_], run);
      at += run;
    }
  });
}

void Pattern::write(void* memory, size_t first, size_t count) const {
  for_each_run(first, count, [&](size_t at, const char* values, size_t run) {
    std::memcpy(static_cast<char*>(memory) + at * element_bytes_, values, run * element_bytes_);
  });
}

Mismatch Pattern::compare(const void* memory, size_t first, size_t count) const {
  Mismatch all;
  std::mutex lock;
  for_each_run(first, count, [&](size_t at, const char* expected, size_t run) {
    const char* found = static_cast<const char*>(memory) + at * element_bytes_;
    if (std::memcmp(found, expected, run * element_bytes_) == 0) return;
    Mismatch here;
    for (size_t i = 0; i < run; ++i, found += element_bytes_, expected += element_bytes_) {
      if (std::memcmp(found, expected, element_bytes_) == 0) continue;
      if (!here.count) here = {0, first + at + i, reader_(found), reader_(expected)};
      ++here.count;
    }
    const std::lock_guard<std::mutex> guard(lock);
    all.add(here);
  });
  return all;
}

}  // namespace memsweep
