// A kernel in which only the later blocks reach a barrier, which HIP allows. A runtime that looks at the first block to
// decide whether a kernel has barriers runs the later blocks' threads one after another, and gets it wrong.
#pragma once

#include <cstdint>

#include "workloads/compute/problem.hpp"

namespace memsweep::compute {

inline Metric late_barrier_metric(size_t n) { return Metric::rate("Gelement/s", n / 1e9); }

#ifdef COMPUTE_ON_HIP

constexpr Cap kLongestExchange{size_t{1} << 26, size_t{1} << 22};
constexpr unsigned kExchangeThreads = 256;

// A copy. In the later blocks each element is fetched by the thread opposite to the one that stores it. `key` changes
// with each launch, so that what an earlier launch left in shared memory is of no use.
__global__ void late_barrier_kernel(unsigned n, const uint32_t* in, uint32_t* out, uint32_t key) {
  __shared__ uint32_t exchange[kExchangeThreads];
  const unsigned start = blockIdx.x * kExchangeThreads, mine = threadIdx.x, opposite = kExchangeThreads - 1 - mine;
  if (blockIdx.x < gridDim.x / 2) {
    out[start + mine] = in[start + mine];
    return;
  }
  if (start + opposite < n) exchange[opposite] = in[start + opposite] ^ key;
  __syncthreads();  // the late barrier
  if (start + mine < n) out[start + mine] = exchange[mine] ^ key;
}

inline void late_barrier(Case& c, const Row& row) {
  // One block more than the size asks for, so that there is always an early block and a late one.
  const size_t n = kExchangeThreads + std::min(case_length(c), kLongestExchange.on(c));
  const Pattern values = Pattern::of<uint32_t>(n, [](size_t i) { return static_cast<uint32_t>(scramble(i)); });
  const Buffer<uint32_t> in(c, values);
  Buffer<uint32_t> out(c, n);
  const unsigned blocks = hip::blocks_for(n, kExchangeThreads, kExchangeThreads);
  uint32_t key = 0;
  const auto seconds = measure(
      c, row, [&] { hip::launch(late_barrier_kernel, blocks, kExchangeThreads, n, in.get(), out.get(), ++key); });
  c.report(row, late_barrier_metric(n), seconds, out.check(values), {{"elements", n}});
}

#else

inline void late_barrier(Case& c, const Row& row) {
  c.report_skipped(row, late_barrier_metric(0),
                   "This kernel checks a HIP runtime's barriers, and the cpu model has none.");
}

#endif

}  // namespace memsweep::compute
