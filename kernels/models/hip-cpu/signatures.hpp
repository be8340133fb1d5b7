// Calls that HIP-CPU declares otherwise than HIP does.
#pragma once

#include <hip/hip_runtime.h>

inline hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned flags) {
  return hipHostMalloc(memory, bytes, static_cast<hipHostMallocKind>(flags));
}
