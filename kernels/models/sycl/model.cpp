#include "models/sycl/model.hpp"

#include <optional>

#include "driver/events.hpp"
#include "driver/host.hpp"

#ifdef MEMSWEEP_SYCL_ON_AMD
#include "models/hip/api.hpp"
#endif

namespace memsweep {
namespace {

std::optional<sycl::queue> opened_queue;
Block sum_block;

#ifdef MEMSWEEP_SYCL_ON_AMD

#ifdef SYCL_IMPLEMENTATION_ONEAPI
constexpr sycl::backend kHip = sycl::backend::ext_oneapi_hip;
#else
constexpr sycl::backend kHip = sycl::backend::hip;
#endif

Device describe(int index) { return hip::open(index); }

// SYCL's HIP back end lists the GPUs in HIP's order.
sycl::device choose(int index) {
  int seen = 0;
  for (const sycl::device& gpu : sycl::device::get_devices(sycl::info::device_type::gpu)) {
    if (gpu.get_backend() == kHip && seen++ == index) return gpu;
  }
  throw Skip(
      "HIP sees the GPU, but the SYCL runtime does not. Load a SYCL module that has the HIP back end (for "
      "oneAPI, the plugin for AMD GPUs), and check ONEAPI_DEVICE_SELECTOR.");
}

#else

Device describe(int) { return host::describe_cpu(); }

sycl::device choose(int) {
  const std::vector<sycl::device> cpus = sycl::device::get_devices(sycl::info::device_type::cpu);
  if (cpus.empty()) throw Skip("The SYCL runtime has no CPU device. Load one, such as Intel's OpenCL CPU runtime.");
  return cpus.front();
}

#endif

void rethrow_first(const sycl::exception_list& errors) {
  if (errors.size()) std::rethrow_exception(*errors.begin());
}

template <sycl::usm::alloc Kind>
Block allocate(size_t bytes) {
  void* memory = sycl::malloc(bytes, model::queue(), Kind);
  return {memory, Kind == sycl::usm::alloc::device ? nullptr : memory, bytes,
          [memory] { sycl::free(memory, model::queue()); }};
}

// SYCL 2020 has no prefetch in the other direction.
void prefetch(const Block& block) { model::queue().prefetch(block.device, block.bytes).wait_and_throw(); }

}  // namespace

sycl::queue& model::queue() { return *opened_queue; }

void* model::sum_storage() {
  if (!sum_block.device) sum_block = allocate<sycl::usm::alloc::device>(sizeof(double));
  return sum_block.device;
}

Device model::open(int index) {
  const Device device = describe(index);
  opened_queue.emplace(choose(index), rethrow_first, sycl::property_list{sycl::property::queue::in_order{}});
  return device;
}

void model::close() {
  if (sum_block.device) sum_block.release();
  opened_queue.reset();
}

std::vector<Allocator> model::allocators() {
  using sycl::usm::alloc;
  fact("backend", queue().get_device().get_platform().get_info<sycl::info::platform::name>());
  return {
      {"device", Home::device, allocate<alloc::device>},
      {"pinned", Home::host, allocate<alloc::host>},
      {"managed", Home::both, allocate<alloc::shared>},
      {"managed-prefetch", Home::both, allocate<alloc::shared>, prefetch},
      {"system", Home::host, host::allocate_system},
  };
}

void model::copy(void* to, const void* from, size_t bytes, Direction) {
  queue().memcpy(to, from, bytes).wait_and_throw();
}

void model::synchronize() { queue().wait_and_throw(); }

}  // namespace memsweep
