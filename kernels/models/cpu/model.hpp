// The cpu model: OpenMP threads, one pinned to each core.
#pragma once

#include "driver/model.hpp"

#define MEMSWEEP_DEVICE

namespace memsweep::model {

template <class Body>
void for_each(size_t n, Body body) {
#pragma omp parallel for simd schedule(static) firstprivate(body)
  for (size_t i = 0; i < n; ++i) body(i);
}

template <class T, class Body>
T sum(size_t n, Body body) {
  T total = 0;
#pragma omp parallel for simd schedule(static) firstprivate(body) reduction(+ : total)
  for (size_t i = 0; i < n; ++i) total += body(i);
  return total;
}

}  // namespace memsweep::model
