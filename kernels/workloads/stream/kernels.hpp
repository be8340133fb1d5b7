// The five STREAM kernels.
#pragma once

#include "workloads/map.hpp"

namespace memsweep::stream {

constexpr int kScalar = 3;

template <class T, int Inputs>
struct Operation {
  using In = T;
  using Out = T;
  static constexpr int kInputs = Inputs;
};

template <class T>
struct Copy : Operation<T, 1> {
  MEMSWEEP_DEVICE T operator()(T x, T) const { return x; }
};

template <class T>
struct Mul : Operation<T, 1> {
  MEMSWEEP_DEVICE T operator()(T x, T) const { return kScalar * x; }
};

template <class T>
struct Add : Operation<T, 2> {
  MEMSWEEP_DEVICE T operator()(T x, T y) const { return x + y; }
};

template <class T>
struct Triad : Operation<T, 2> {
  MEMSWEEP_DEVICE T operator()(T x, T y) const { return x + kScalar * y; }
};

template <class T>
struct Dot {
  const T* x;
  const T* y;

  MEMSWEEP_DEVICE T operator()(size_t i) const { return x[i] * y[i]; }
};

}  // namespace memsweep::stream
