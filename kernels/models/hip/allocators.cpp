// HIP's allocators, chosen at run time.
#include "driver/events.hpp"
#include "driver/host.hpp"
#include "models/hip/api.hpp"

#define HIP_HAS_ROOM(call) !hip::failed_with(hipErrorOutOfMemory, call, #call)

namespace memsweep {
namespace {

Block freed_by_hip(void* memory, void* on_host, size_t bytes) {
  return {memory, on_host, bytes, [memory] { HIP_CHECK(hipFree(memory)); }};
}

Block allocate_device(size_t bytes) {
  void* memory = nullptr;
  return HIP_HAS_ROOM(hipMalloc(&memory, bytes)) ? freed_by_hip(memory, nullptr, bytes) : Block{};
}

template <class Flags>  // an enum in HIP-CPU
Block allocate_pinned(size_t bytes, Flags flags) {
  void* memory = nullptr;
  if (!HIP_HAS_ROOM(hipHostMalloc(&memory, bytes, flags))) return {};
  return {memory, memory, bytes, [memory] { HIP_CHECK(hipHostFree(memory)); }};
}

Block allocate_pinned_default(size_t bytes) { return allocate_pinned(bytes, hipHostMallocDefault); }

#ifndef __HIP_CPU_RT__

Block allocate_registered(size_t bytes) {
  const Block pageable = host::allocate_system(bytes);
  if (!pageable.host || !HIP_HAS_ROOM(hipHostRegister(pageable.host, bytes, hipHostRegisterMapped))) {
    pageable.release();
    return {};
  }
  void* on_device = nullptr;
  HIP_CHECK(hipHostGetDevicePointer(&on_device, pageable.host, 0));
  return {on_device, pageable.host, bytes, [pageable] {
            HIP_CHECK(hipHostUnregister(pageable.host));
            pageable.release();
          }};
}

Block allocate_managed(size_t bytes) {
  void* memory = nullptr;
  return HIP_HAS_ROOM(hipMallocManaged(&memory, bytes, hipMemAttachGlobal)) ? freed_by_hip(memory, memory, bytes)
                                                                            : Block{};
}

void prefetch_to_device(const Block& block) { hip::prefetch(block.device, block.bytes, hip::current_device()); }

void prefetch_to_host(const Block& block) { hip::prefetch(block.device, block.bytes, hip::kHost); }

#endif

#if defined(MEMSWEEP_AMD)

Block allocate_device_fine(size_t bytes) {
  void* memory = nullptr;
  if (HIP_HAS_ROOM(hipExtMallocWithFlags(&memory, bytes, hipDeviceMallocFinegrained)) && memory) {
    return freed_by_hip(memory, nullptr, bytes);
  }
  throw Skip("The GPU gave no " + describe_bytes(bytes) + " of fine-grained memory. On a PCIe card it may have no " +
             "such pool unless HSA_FORCE_FINE_GRAIN_PCIE=1 is set.");
}

Block allocate_pinned_coarse(size_t bytes) { return allocate_pinned(bytes, hipHostMallocNonCoherent); }

Block allocate_managed_coarse(size_t bytes) {
  const Block block = allocate_managed(bytes);
  if (block.device) HIP_CHECK(hipMemAdvise(block.device, bytes, hipMemAdviseSetCoarseGrain, hip::current_device()));
  return block;
}

#elif defined(__NVCC__)

Block only_on_amd(size_t) { throw Skip("NVIDIA GPUs have no choice of fine-grained and coarse-grained memory."); }

constexpr auto allocate_device_fine = only_on_amd, allocate_pinned_coarse = only_on_amd,
               allocate_managed_coarse = only_on_amd;

#endif

}  // namespace

#ifndef __HIP_CPU_RT__
void hip::prefetch(const void* memory, size_t bytes, int device) {
  if (failed_with(hipErrorNotSupported, hipMemPrefetchAsync(memory, bytes, device, nullptr), "hipMemPrefetchAsync")) {
    throw Skip("This GPU and driver cannot prefetch managed memory (hipErrorNotSupported).");
  }
  model::synchronize();
}
#endif

// `system` is offered without XNACK too: whether the kernel then faults is a result.
std::vector<Allocator> model::allocators() {
  return {
      {"device", Home::device, allocate_device},
      {"pinned", Home::host, allocate_pinned_default},
#ifndef __HIP_CPU_RT__
      {"device-fine", Home::device, allocate_device_fine},
      {"pinned-coarse", Home::host, allocate_pinned_coarse},
      {"registered", Home::host, allocate_registered},
      {"managed", Home::both, allocate_managed},
      {"managed-prefetch", Home::both, allocate_managed, prefetch_to_device, prefetch_to_host},
      {"managed-coarse", Home::both, allocate_managed_coarse},
#endif
      {"system", Home::host, host::allocate_system},
      {"system-huge", Home::host, host::allocate_huge},
  };
}

}  // namespace memsweep
