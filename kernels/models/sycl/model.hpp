// The sycl model: one in-order queue, and unified shared memory.
#pragma once

#include <algorithm>
#include <sycl/sycl.hpp>

#include "driver/model.hpp"

#define MEMSWEEP_DEVICE

namespace memsweep::model {

// On the device that open() chose.
sycl::queue& queue();
// Device memory for a reduction's result. On the host's, its atomics could be lost.
void* sum_storage();

// Calls launch(first, range) for pieces that fit an int, as DPC++ requires of a range by default.
template <class Launch>
void in_pieces(size_t n, Launch launch) {
  constexpr size_t kLargestRange = size_t{1} << 30;
  for (size_t first = 0; first < n; first += kLargestRange) {
    launch(first, sycl::range<1>(std::min(kLargestRange, n - first)));
  }
}

template <class Body>
void for_each(size_t n, Body body) {
  in_pieces(n, [&](size_t first, sycl::range<1> range) {
    queue().parallel_for(range, [=](sycl::id<1> i) { body(first + i[0]); });
  });
}

template <class T, class Body>
T sum(size_t n, Body body) {
  T* on_device = static_cast<T*>(sum_storage());
  T total = 0;
  in_pieces(n, [&](size_t first, sycl::range<1> range) {
    const auto reduction =
        sycl::reduction(on_device, sycl::plus<T>(), sycl::property::reduction::initialize_to_identity{});
    queue().parallel_for(range, reduction, [=](sycl::id<1> i, auto& partial) { partial += body(first + i[0]); });
    T piece;
    copy(&piece, on_device, sizeof piece, Direction::to_host);
    total += piece;
  });
  return total;
}

}  // namespace memsweep::model
