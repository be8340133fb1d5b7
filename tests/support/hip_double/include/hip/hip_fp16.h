// HIP's half type, for zero and the normal numbers.
#pragma once

#include "hip/hip_runtime.h"

struct __half {
  __half() = default;
  __half(double value) {
    int exponent;
    const int significand = static_cast<int>(nearbyint(ldexp(frexp(fabs(value), &exponent), 11)));
    bits = static_cast<uint16_t>((signbit(value) ? 0x8000 : 0) |
                                 (significand ? ((exponent + 13) << 10) + significand : 0));
  }
  operator float() const {
    const int exponent = bits >> 10 & 31;
    const float size = exponent == 31 ? NAN : exponent ? ldexpf(1024 + (bits & 1023), exponent - 25) : 0;
    return bits >> 15 ? -size : size;
  }

 private:
  uint16_t bits;
};

inline __half __float2half(float value) { return value; }
inline __half __hfma(__half a, __half b, __half c) { return double{a} * double{b} + double{c}; }
