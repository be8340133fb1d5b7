// Makes up for what HIP-CPU does otherwise than HIP. Every file of the model starts with this.
#pragma once

#include <hip/hip_runtime.h>

inline hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned flags) {
  return hipHostMalloc(memory, bytes, static_cast<hipHostMallocKind>(flags));
}

// Two of its threads take work from the null stream, so kernels that queue there can overlap and lose updates.
template <class Kernel, class... Arguments>
void launch_and_wait(Kernel kernel, dim3 blocks, dim3 threads, unsigned shared_bytes, hipStream_t stream,
                     Arguments... arguments) {
  hipLaunchKernelGGL(kernel, blocks, threads, shared_bytes, stream, arguments...);
  hipDeviceSynchronize();
}

#undef hipLaunchKernelGGL
#define hipLaunchKernelGGL launch_and_wait
