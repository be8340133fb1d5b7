// The raja model, on the back end that the install has.
#pragma once

#include <RAJA/RAJA.hpp>

#include "driver/model.hpp"

#define MEMSWEEP_DEVICE RAJA_HOST_DEVICE

namespace memsweep {
namespace raja {

#if defined(RAJA_ENABLE_HIP)
constexpr size_t kThreads = 256;  // as in AMD's exercises
using Loop = RAJA::hip_exec_async<kThreads>;
using Reduce = RAJA::hip_reduce;
#if RAJA_VERSION_MAJOR * 100 + RAJA_VERSION_MINOR >= 202407
using ReducingLoop = RAJA::hip_exec_with_reduce<kThreads>;
#else
using ReducingLoop = RAJA::hip_exec<kThreads>;
#endif
#elif defined(RAJA_ENABLE_OPENMP)
using Loop = RAJA::omp_parallel_for_exec;
using Reduce = RAJA::omp_reduce;
using ReducingLoop = Loop;
#else
using Loop = RAJA::seq_exec;
using Reduce = RAJA::seq_reduce;
using ReducingLoop = Loop;
#endif

}  // namespace raja

namespace model {

template <class Body>
void for_each(size_t n, Body body) {
  RAJA::forall<raja::Loop>(RAJA::RangeSegment(0, n), [=] RAJA_HOST_DEVICE(RAJA::Index_type i) { body(i); });
}

template <class T, class Body>
T sum(size_t n, Body body) {
  RAJA::ReduceSum<raja::Reduce, T> total(0);
  RAJA::forall<raja::ReducingLoop>(RAJA::RangeSegment(0, n),
                                   [=] RAJA_HOST_DEVICE(RAJA::Index_type i) { total += body(i); });
  return total.get();
}

}  // namespace model
}  // namespace memsweep
