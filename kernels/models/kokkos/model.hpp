// The kokkos model, on the install's default execution space.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "driver/model.hpp"

#define MEMSWEEP_DEVICE KOKKOS_FUNCTION

namespace memsweep::model {

// The default index of a GPU back end has 32 bits.
using Range = Kokkos::RangePolicy<Kokkos::IndexType<int64_t>>;

template <class Body>
void for_each(size_t n, Body body) {
  Kokkos::parallel_for(Range(0, n), KOKKOS_LAMBDA(int64_t i) { body(i); });
}

template <class T, class Body>
T sum(size_t n, Body body) {
  T total = 0;
  Kokkos::parallel_reduce(Range(0, n), KOKKOS_LAMBDA(int64_t i, T& partial) { partial += body(i); }, total);
  return total;
}

}  // namespace memsweep::model
