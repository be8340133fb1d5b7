// Runs a grid, block by block.
//
// One fiber runs a block's threads in turn. Only when a thread stops at a barrier does another fiber take the rest,
// so a kernel without barriers switches no stacks. Fibers start as ucontexts and then switch with _longjmp, which
// makes no system call.
#include <setjmp.h>
#include <ucontext.h>

#include <memory>

#include "runtime.hpp"

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace hip_double {
namespace {

// Not a power of two, so that the tops of the stacks fall in different cache sets.
constexpr size_t kStackBytes = (128 << 10) + 448;

struct Fiber {
  jmp_buf state;
  std::unique_ptr<char[]> stack;
};

jmp_buf scheduler;
Fiber fibers[1024];
Fiber* running;
const Call* kernel;
unsigned next_thread, block_size, waiting;

__attribute__((noinline)) void yield() {
  if (!_setjmp(running->state)) _longjmp(scheduler, 1);
}

void run_threads() {
  for (;; yield()) {
    while (next_thread < block_size) {
      const unsigned thread = next_thread++;
      threadIdx = block_size == blockDim.x
                      ? dim3(thread, 0, 0)
                      : dim3(thread % blockDim.x, thread / blockDim.x % blockDim.y, thread / blockDim.x / blockDim.y);
      kernel->run_thread();
    }
  }
}

__attribute__((noinline)) void resume(Fiber& fiber) {
  running = &fiber;
  if (_setjmp(scheduler)) return;
  if (running->stack) _longjmp(running->state, 1);
  running->stack.reset(new char[kStackBytes]);
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack = {running->stack.get(), 0, kStackBytes};
  makecontext(&start, run_threads, 0);
  setcontext(&start);
}

void run_block() {
  next_thread = waiting = 0;
  while (next_thread < block_size) resume(fibers[waiting]);
  // The order turns round at each barrier, so that a missing barrier shows whichever way the data flows.
  for (bool backwards = true; waiting > 0; backwards = !backwards) {
    if (waiting != block_size) misuse("only some threads of a block reached a barrier");
    waiting = 0;
    for (unsigned i = 0; i < block_size; ++i) resume(fibers[backwards ? block_size - 1 - i : i]);
  }
}

}  // namespace

void run_grid(const Call& call, dim3 blocks, dim3 threads) {
  kernel = &call;
  gridDim = blocks;
  blockDim = threads;
  block_size = threads.x * threads.y * threads.z;
  for (blockIdx.z = 0; blockIdx.z < blocks.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < blocks.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < blocks.x; ++blockIdx.x) run_block();
    }
  }
}

}  // namespace hip_double

void __syncthreads() {
  const dim3 mine = threadIdx;
  ++hip_double::waiting;
  hip_double::yield();
  threadIdx = mine;
}
