// The 16-bit floating-point formats, held as bits, so that every model and compiler has them.
#pragma once

#include <cmath>
#include <cstdint>

#include "model.hpp"

namespace memsweep::convert {

template <class To, class From>
MEMSWEEP_DEVICE inline To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// The value of a format with these fields, by its definition. Only the host's check uses it.
inline double decode(uint16_t bits, int exponent_bits) {
  const int fraction_bits = 15 - exponent_bits, largest = (1 << exponent_bits) - 1;
  const int exponent = bits >> fraction_bits & largest, fraction = bits & ((1 << fraction_bits) - 1);
  if (exponent == largest) return NAN;
  const int significand = exponent ? fraction + (1 << fraction_bits) : fraction;
  const double magnitude = std::ldexp(significand, (exponent ? exponent : 1) - largest / 2 - fraction_bits);
  return bits >> 15 ? -magnitude : magnitude;
}

struct Half {
  uint16_t bits;
  explicit operator double() const { return decode(bits, 5); }
};

struct Bfloat16 {
  uint16_t bits;
  explicit operator double() const { return decode(bits, 8); }
};

MEMSWEEP_DEVICE inline float to_float(Bfloat16 value) { return same_bits<float>(uint32_t{value.bits} << 16); }

#if defined(__CUDA_ARCH__)

MEMSWEEP_DEVICE inline float to_float(Half value) {
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(value.bits));
  return result;
}

MEMSWEEP_DEVICE inline Half to_half(float value) {
  Half result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
  return result;
}

#elif defined(__AMDGCN__) || (defined(__aarch64__) && !defined(__NVCC__))

#ifdef __AMDGCN__
using NativeHalf = _Float16;
#else
using NativeHalf = __fp16;
#endif

MEMSWEEP_DEVICE inline float to_float(Half value) {
  NativeHalf native;
  __builtin_memcpy(&native, &value.bits, sizeof native);
  return native;
}

MEMSWEEP_DEVICE inline Half to_half(float value) {
  const NativeHalf native = static_cast<NativeHalf>(value);
  Half result;
  __builtin_memcpy(&result.bits, &native, sizeof native);
  return result;
}

#else

// For finite values within half's range. There is no branch, so that compilers vectorise them, and no arithmetic on
// subnormal floats, which is slow. Half's subnormals are multiples of 2^-24, as are the floats from 0.5 to 1.
constexpr uint32_t kRebias = (127 - 15) << 23, kOneHalf = 0x3F000000;

MEMSWEEP_DEVICE inline uint32_t choose(bool first, uint32_t a, uint32_t b) { return b ^ ((a ^ b) & -uint32_t{first}); }

MEMSWEEP_DEVICE inline float to_float(Half value) {
  const uint32_t magnitude = value.bits & 0x7FFF, sign = uint32_t{value.bits} >> 15 << 31;
  const uint32_t subnormal = same_bits<uint32_t>(same_bits<float>(kOneHalf + magnitude) - 0.5F);
  return same_bits<float>(sign | choose(magnitude < 0x400, subnormal, (magnitude << 13) + kRebias));
}

MEMSWEEP_DEVICE inline Half to_half(float value) {
  const uint32_t bits = same_bits<uint32_t>(value), magnitude = bits & 0x7FFFFFFF;
  const uint32_t subnormal = same_bits<uint32_t>(same_bits<float>(magnitude) + 0.5F) - kOneHalf;
  const uint32_t normal = (magnitude - kRebias + 0xFFF + (magnitude >> 13 & 1)) >> 13;  // ties go to even
  return {static_cast<uint16_t>(bits >> 31 << 15 | choose(magnitude < kRebias + (1 << 23), subnormal, normal))};
}

#endif

}  // namespace memsweep::convert
