// Inputs for each conversion, and its right answers, worked out in double apart from the kernels' code.
//
// Inputs lie within the range of both types, since C++ leaves the rest undefined. They have fractions to drop, ties to
// round, and subnormal halves.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "driver/pattern.hpp"
#include "workloads/convert/formats.hpp"

namespace memsweep::convert {

// The nearest value of a 16-bit format, ties to even, by its definition.
inline uint16_t encode(double value, int exponent_bits) {
  const int fraction_bits = 15 - exponent_bits, least_exponent = 2 - (1 << (exponent_bits - 1));
  const int exponent = value == 0 ? least_exponent : std::max(std::ilogb(value), least_exponent);
  const int significand = static_cast<int>(std::nearbyint(std::ldexp(std::fabs(value), fraction_bits - exponent)));
  return static_cast<uint16_t>((value < 0) << 15 | (((exponent - least_exponent) << fraction_bits) + significand));
}

template <class T>
T rounded(double value) {
  if constexpr (std::is_same_v<T, Half>) {
    return {encode(value, 5)};
  } else if constexpr (std::is_same_v<T, Bfloat16>) {
    return {encode(value, 8)};
  } else {
    return static_cast<T>(value);
  }
}

// A type, as the host's check sees it.
struct Format {
  std::string name;
  size_t bytes;
  int range_bits;  // inputs stay below 2 to this power
  bool whole, has_sign;
  double (*round)(double value);
  Pattern (*pattern)(size_t n, const std::vector<double>& period);

  bool is_poison(double value) const { return whole && value == (has_sign ? -1 : std::ldexp(1.0, range_bits) - 1); }
};

template <class T>
Format format_of(const char* name) {
  return {name,
          sizeof(T),
          std::is_same_v<T, Half> ? 16
          : std::is_integral_v<T> ? std::numeric_limits<T>::digits
                                  : 31,
          std::is_integral_v<T>,
          !std::is_unsigned_v<T>,
          [](double value) { return static_cast<double>(rounded<T>(value)); },
          [](size_t n, const std::vector<double>& period) {
            return Pattern::of<T>(n, [&](size_t i) { return rounded<T>(period[i]); });
          }};
}

inline double input_at(size_t position, const Format& from, const Format& to) {
  const int top = std::min(from.range_bits, to.range_bits), bottom = from.whole || to.whole ? top / 3 : -22;
  const double limit = std::ldexp(1 - 1.0 / 256, top);  // rounding to the source type keeps it in range
  for (uint64_t bits = scramble(position);; bits = scramble(bits)) {
    // One input in four has a 12-bit significand, so that many are ties for half.
    const uint64_t significand = bits >> 32 & ((bits & 6) ? 0xFFFFFFFF : 0xFFF00000);
    const int exponent = top - static_cast<int>((bits >> 8 & 0xFFFF) % (top - bottom));
    const double magnitude = std::ldexp(static_cast<double>(significand), exponent - 32);
    if (magnitude > limit || magnitude < 0x1p-24) continue;
    const double input = from.round(from.has_sign && to.has_sign && bits & 1 ? -magnitude : magnitude);
    if (!to.is_poison(std::trunc(input))) return input;
  }
}

// One period of values that `from` holds exactly. As a pattern of `to`, they are the right answers.
inline std::vector<double> inputs(size_t n, const Format& from, const Format& to) {
  std::vector<double> period(std::min(n, kPeriod));
  for (size_t i = 0; i < period.size(); ++i) period[i] = input_at(i, from, to);
  return period;
}

}  // namespace memsweep::convert
