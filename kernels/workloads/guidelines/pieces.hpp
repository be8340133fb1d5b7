// Work that the host hands over in pieces, and the streams that take them.
#pragma once

#include "driver/host.hpp"
#include "workloads/guidelines/bench.hpp"

namespace memsweep::guidelines {

// Cuts n elements into pieces, or into single elements if there are too few, and calls work(first, count) for each.
template <class Work>
Way in_pieces(const std::string& name, Role role, size_t n, size_t wanted, Work work) {
  const int pieces = static_cast<int>(std::min(wanted, n));
  const Action run = [=] {
    for (int piece = 0; piece < pieces; ++piece) {
      const host::Range range = host::share(n, piece, pieces);
      work(range.begin, range.end - range.begin);
    }
  };
  return {name, role, run, {{"pieces", pieces}}};
}

// ROCm has four hardware queues by default, so more streams would only share them.
constexpr size_t kStreams = 4;

// Streams that take turns.
class Streams {
 public:
  Streams() {
    for (hipStream_t& handle : handles_) HIP_CHECK(hipStreamCreateWithFlags(&handle, hipStreamNonBlocking));
  }
  ~Streams() {
    for (hipStream_t handle : handles_) static_cast<void>(hipStreamDestroy(handle));
  }
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;

  // The next of the first `used` streams.
  hipStream_t next(size_t used) { return handles_[turn_++ % used]; }

 private:
  hipStream_t handles_[kStreams] = {};
  size_t turn_ = 0;
};

}  // namespace memsweep::guidelines
