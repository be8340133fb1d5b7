// One cast per element. To an integer it drops the fraction; to a floating-point type it rounds to nearest, ties to
// even.
#pragma once

#include <type_traits>

#include "workloads/convert/formats.hpp"
#include "workloads/map.hpp"

namespace memsweep::convert {

template <class From, class To>
struct Cast {
  using In = From;
  using Out = To;
  static constexpr int kInputs = 1;

  MEMSWEEP_DEVICE To operator()(From x, From) const {
    if constexpr (std::is_same_v<From, To>) {
      return x;
    } else if constexpr (std::is_class_v<From>) {
      return Cast<float, To>{}(to_float(x), 0);
    } else if constexpr (std::is_same_v<To, Half>) {
      return to_half(static_cast<float>(x));
    } else {
      return static_cast<To>(x);
    }
  }
};

}  // namespace memsweep::convert
