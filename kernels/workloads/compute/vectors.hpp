// Vector add and half-precision AXPY: the two kernels here that memory bounds.
#pragma once

#include "workloads/compute/problem.hpp"

#if defined(__NVCC__)
#include <cuda_fp16.h>
#elif defined(COMPUTE_ON_HIP)
#include <hip/hip_fp16.h>
#else
#include "workloads/convert/formats.hpp"
#endif

namespace memsweep::compute {

constexpr Cap kLongestVector{size_t{1} << 29, size_t{1} << 28};
constexpr Cap kLongestHalfVector{size_t{1} << 29, size_t{1} << 25};  // a CPU does half precision in software

// Whole numbers from -255 to 255. With them, x + y is exact in float and 1.5 x + y is exact in half.
inline float small_x(size_t i) { return static_cast<float>(scramble(i) % 511) - 255; }
inline float small_y(size_t i) { return small_x(i + kPeriod); }

// Measures Body{x, y, out}, which must leave alpha x + y in out. `narrow` makes an element of a float.
template <class Body, class Narrow>
void measure_vectors(Case& c, const Row& row, size_t n, const Metric& metric, float alpha, Narrow narrow) {
  using T = decltype(narrow(0));
  const auto pattern = [&](auto value) { return Pattern::of<T>(n, [&](size_t i) { return narrow(value(i)); }); };
  const Buffer<T> x(c, pattern(small_x)), y(c, pattern(small_y));
  Buffer<T> out(c, n);
  const auto seconds = measure(c, row, [&] { model::for_each(n, Body{x.get(), y.get(), out.get()}); });
  if (row.kernel == "vector-add") c.report_placement(x);
  const Pattern expected = pattern([=](size_t i) { return alpha * small_x(i) + small_y(i); });
  c.report(row, metric, seconds, out.check(expected), {{"elements", n}});
}

struct VectorAdd {
  const float *x, *y;
  float* out;

  MEMSWEEP_DEVICE void operator()(size_t i) const { out[i] = x[i] + y[i]; }
};

inline void vector_add(Case& c, const Row& row) {
  const size_t n = std::min(case_length(c), kLongestVector.on(c));
  measure_vectors<VectorAdd>(c, row, n, Metric::rate("GB/s", 3 * n * sizeof(float) / 1e9), 1,
                             [](float x) { return x; });
}

constexpr float kAlpha = 1.5F;

#ifdef COMPUTE_ON_HIP

using Half = __half;

inline Half to_half(float value) { return __float2half(value); }

struct HalfAxpy {
  const Half *x, *y;
  Half* out;

  __device__ void operator()(size_t i) const { out[i] = __hfma(__float2half(kAlpha), x[i], y[i]); }
};

#else

using convert::Half;
using convert::to_half;

struct HalfAxpy {
  const Half *x, *y;
  Half* out;

  void operator()(size_t i) const { out[i] = to_half(kAlpha * to_float(x[i]) + to_float(y[i])); }
};

#endif

inline void haxpy(Case& c, const Row& row) {
  const size_t n = std::min(case_length(c), kLongestHalfVector.on(c));
  measure_vectors<HalfAxpy>(c, row, n, Metric::rate("GFLOP/s", 2 * n / 1e9), kAlpha, to_half);
}

}  // namespace memsweep::compute
