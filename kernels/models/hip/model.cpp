// The hip model's start, copies and synchronisation.
#include "models/hip/runtime.hpp"

namespace memsweep {

Device model::open(int index) { return hip::open(index); }

void model::close() {}

void model::copy(void* to, const void* from, size_t bytes, Direction direction) {
  const hipMemcpyKind kind = direction == Direction::to_device ? hipMemcpyHostToDevice
                             : direction == Direction::to_host ? hipMemcpyDeviceToHost
                                                               : hipMemcpyDeviceToDevice;
  HIP_CHECK(hipMemcpy(to, from, bytes, kind));
  // A copy within the device, or from pageable memory, may still be under way when hipMemcpy returns.
  if (direction != Direction::to_host) synchronize();
}

void model::synchronize() { HIP_CHECK(hipDeviceSynchronize()); }

}  // namespace memsweep
