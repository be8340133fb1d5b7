// Inputs for each conversion, and its right answers, worked out in double apart from the kernels' code.
//
// Inputs lie within the range of both types, since C++ leaves the rest undefined. They have fractions to drop, ties to
// round, and subnormal halves.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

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

// Values of the type stay below 2 to this power.
template <class T>
constexpr int range_bits() {
  return std::is_same_v<T, Half> ? 16 : std::is_integral_v<T> ? std::numeric_limits<T>::digits : 31;
}

template <class From, class To>
From input_at(size_t position) {
  constexpr int kTop = std::min(range_bits<From>(), range_bits<To>());
  constexpr bool kWhole = std::is_integral_v<From> || std::is_integral_v<To>;
  constexpr int kBottom = kWhole ? kTop / 3 : -22;
  constexpr bool kSigned = !std::is_unsigned_v<From> && !std::is_unsigned_v<To>;
  const double limit = std::ldexp(1.0, kTop) * (1 - 1.0 / 256);  // rounding to the source type keeps it in range
  for (uint64_t bits = scramble(position);; bits = scramble(bits)) {
    // One input in four has a 12-bit significand, so that many are ties for half.
    const uint64_t significand = bits >> 32 & ((bits & 6) ? 0xFFFFFFFF : 0xFFF00000);
    const int exponent = kTop - static_cast<int>((bits >> 8 & 0xFFFF) % (kTop - kBottom));
    const double magnitude = std::ldexp(static_cast<double>(significand), exponent - 32);
    if (magnitude > limit || magnitude < 0x1p-24) continue;
    const From input = rounded<From>(kSigned && bits & 1 ? -magnitude : magnitude);
    const To result = rounded<To>(static_cast<double>(input)), poisoned = poison<To>();
    if (std::memcmp(&result, &poisoned, sizeof result) != 0) return input;
  }
}

template <class From, class To>
Pattern inputs(size_t n) {
  return Pattern::of<From>(n, input_at<From, To>);
}

template <class From, class To>
Pattern results(size_t n) {
  return Pattern::of<To>(n, [](size_t i) { return rounded<To>(static_cast<double>(input_at<From, To>(i))); });
}

}  // namespace memsweep::convert
