// Sums without atomics, which MI200 loses on fine-grained memory: each block leaves its sum in pinned memory, and the
// CPU adds those up.
#pragma once

#include <algorithm>

#include "driver/model.hpp"
#include "driver/pattern.hpp"
#include "models/hip/runtime.hpp"

namespace memsweep::hip {

constexpr unsigned kMostThreads = 1024;

// Every thread of the block must call this. The block's size is a power of two.
template <class T>
__device__ void store_block_sum(T mine, T* block_sums) {
  __shared__ T sums[kMostThreads];
  const unsigned thread = threadIdx.x;
  sums[thread] = mine;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) sums[thread] += sums[thread + half];
  }
  if (thread == 0) block_sums[blockIdx.x] = sums[0];
}

// Room for the blocks' sums. It is poisoned when new, and is left to the end of the process, as the runtime may be gone
// before a static object is.
template <class T>
class BlockSums {
 public:
  T* reserve(unsigned blocks) {
    if (blocks <= capacity_) return sums_;
#ifdef MEMSWEEP_AMD
    constexpr auto kFlags = hipHostMallocNonCoherent;  // cached until the kernel ends
#else
    constexpr auto kFlags = hipHostMallocDefault;
#endif
    if (sums_) HIP_CHECK(hipHostFree(sums_));
    HIP_CHECK(hipHostMalloc(reinterpret_cast<void**>(&sums_), blocks * sizeof(T), kFlags));
    std::fill_n(sums_, blocks, poison<T>());
    capacity_ = blocks;
    return sums_;
  }

  // Waits for the kernel. Poisons the first sum, so that a launch that does nothing cannot repeat this answer.
  T take_total(unsigned blocks) {
    model::synchronize();
    T total = 0;
    for (unsigned block = 0; block < blocks; ++block) total += sums_[block];
    sums_[0] = poison<T>();
    return total;
  }

 private:
  T* sums_ = nullptr;
  unsigned capacity_ = 0;
};

}  // namespace memsweep::hip
