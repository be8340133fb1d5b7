// What the compute kernels share: how large a problem is, its arrays, and how it is measured.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "driver/workload.hpp"
#include "model.hpp"

namespace memsweep::compute {

// The largest problem, so that a process takes seconds on a GPU whose memory is across a host link, or on a few cores.
struct Cap {
  size_t gpu, cpu;

  size_t on(const Case& c) const { return c.device.kind == "gpu" ? gpu : cpu; }
};

// Every problem's size follows from the number of floats that the case's size holds.
inline size_t case_length(const Case& c) { return c.options.length(sizeof(float)); }

// For work that grows faster than its arrays: the case's length while that is under `small`, and then `derived`.
inline size_t slowly_growing(const Case& c, size_t derived, size_t small, Cap cap) {
  return std::clamp(derived, std::min(case_length(c), small), cap.on(c));
}

// An array of the case's allocator, which the CPU has filled.
template <class T>
class Buffer : public Array {
 public:
  Buffer(const Case& c, const Pattern& values) : Array(c.allocator, values.length() * sizeof(T)) { fill(values); }

  Buffer(const Case& c, const std::vector<T>& values) : Array(c.allocator, values.size() * sizeof(T)) {
    if (host()) {
      std::memcpy(host(), values.data(), bytes());
    } else {
      model::copy(data(), values.data(), bytes(), Direction::to_device);
    }
    to_device();
  }

  // For output.
  Buffer(const Case& c, size_t length) : Buffer(c, Pattern::constant(length, poison<T>())) {}

  T* get() const { return data<T>(); }

  std::vector<T> values() {
    std::vector<T> all(bytes() / sizeof(T));
    read(all.size(), sizeof(T),
         [&](const void* piece, size_t first, size_t count) { std::memcpy(&all[first], piece, count * sizeof(T)); });
    return all;
  }
};

// An element's right value, and how far from it rounding can take it.
struct Expected {
  double value;
  double tolerance = 0;
};

// Compares every element with expected(i). Returns what is wrong, or "".
template <class T, class Function>
std::string differences(const std::vector<T>& found, Function expected) {
  Mismatch mismatch;
  for (size_t i = 0; i < found.size(); ++i) {
    const Expected right = expected(i);
    const double value = static_cast<double>(found[i]);
    const bool close = value >= right.value - right.tolerance && value <= right.value + right.tolerance;  // not NaN
    if (!close) mismatch.add({1, i, value, right.value});
  }
  return mismatch.reason(found.size());
}

inline std::vector<double> measure(const Case& c, const Row& row, const Action& work) {
  phase(row.label());
  return sample_steady(c.options.budget, work);
}

}  // namespace memsweep::compute
