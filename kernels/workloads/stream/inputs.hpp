// Inputs for which every stream kernel, the dot product in float included, has one exact answer.
//
// They are small whole numbers, never zero. The products have random signs, and the second half of a period undoes the
// first, so a period adds up to 1 and a reduction's partial sums stay far below 2^24, where float stops being exact.
// Every sum from the start of the array is positive, so an answer of 0 is always wrong.
#pragma once

#include <cstdint>
#include <vector>

#include "driver/pattern.hpp"

namespace memsweep::stream {

struct Inputs {
  std::vector<int> x = std::vector<int>(kPeriod, 1);
  std::vector<int> y = std::vector<int>(kPeriod, 1);

  Inputs() {
    int sum = 0;
    for (size_t i = 0, mirror = kPeriod - 1; i < mirror; ++i, --mirror) {
      const uint64_t bits = scramble(i);
      x[i] = static_cast<int>(1 + (bits >> 8) % 31) * (bits & 1 ? 1 : -1);
      y[i] = static_cast<int>(1 + (bits >> 32) % 7) * (bits & 2 ? 1 : -1);
      if (sum + x[i] * y[i] <= 0) y[i] = -y[i];
      sum += x[i] * y[i];
      x[mirror] = -x[i];
      y[mirror] = y[i];
    }
  }

  // Worked out in integers, apart from the kernels' own code.
  template <class T>
  Pattern combination(size_t n, int times_x, int times_y) const {
    return Pattern::of<T>(n, [&](size_t i) { return static_cast<T>(times_x * x[i] + times_y * y[i]); });
  }

  int64_t dot(size_t n) const {
    int64_t sum = static_cast<int64_t>(n / kPeriod);
    for (size_t i = 0; i < n % kPeriod; ++i) sum += x[i] * y[i];
    return sum;
  }
};

}  // namespace memsweep::stream
