// Clang's host plugin: several devices with memory of their own, all of which are this CPU.
#include "driver/host.hpp"
#include "models/openmp/device.hpp"

namespace memsweep::openmp {

Device describe(int) { return host::describe_cpu(); }

int device_number(int index) { return index; }

}  // namespace memsweep::openmp
