// HIP's host calls on each of its platforms, with every call checked. Any C++ compiler can include this.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#include "driver/model.hpp"

#ifdef __NVCC__
#include "models/hip/cuda_names.hpp"
#elif defined(__HIP_PLATFORM_AMD__)
#include <hip/hip_runtime_api.h>
#else
#include <hip/hip_runtime.h>
#endif

// What only AMD's runtime has.
#if !defined(__NVCC__) && !defined(__HIP_CPU_RT__)
#define MEMSWEEP_AMD
#endif

#define HIP_CHECK(call) ::memsweep::hip::check(call, #call)

namespace memsweep::hip {

inline void check(hipError_t status, const char* call) {
  if (status == hipSuccess) return;
  const std::string text = call;
  throw std::runtime_error(text.substr(0, text.find('(')) + " failed with " + hipGetErrorName(status) + ": " +
                           hipGetErrorString(status));
}

// Whether a call failed in the one way that the caller can deal with. Any other failure throws.
inline bool failed_with(hipError_t tolerated, hipError_t status, const char* call) {
  if (status != tolerated) {
    check(status, call);
    return false;
  }
  static_cast<void>(hipGetLastError());  // or the next launch would be blamed
  return true;
}

// Chooses a device and describes it. Every model on an AMD GPU asks here. Throws if there is no such device.
Device open(int index);
// Of the device that open() chose.
const hipDeviceProp_t& properties();
int current_device();
inline unsigned compute_units() { return properties().multiProcessorCount > 0 ? properties().multiProcessorCount : 1; }

constexpr int kHost = -1;  // hipCpuDeviceId
// Moves managed memory to a device or to kHost, and waits. Throws Skip where that is not supported.
void prefetch(const void* memory, size_t bytes, int device);

}  // namespace memsweep::hip
