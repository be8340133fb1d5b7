#include "models/openmp/model.hpp"

#include <utility>

#include "driver/events.hpp"
#include "driver/host.hpp"
#include "models/openmp/device.hpp"

namespace memsweep {
namespace {

Device opened;

Block allocate_device(size_t bytes) {
  void* memory = omp_target_alloc(bytes, omp_get_default_device());
  return {memory, nullptr, bytes, [memory] { omp_target_free(memory, omp_get_default_device()); }};
}

// A map that made no copy leaves the device with the host's own address.
void report_maps(const void* on_host, const void* on_device) {
  static bool reported = false;
  if (!std::exchange(reported, true)) fact("maps", on_host == on_device ? "zero-copy" : "copied");
}

Block allocate_mapped(size_t bytes) {
  const Block pageable = host::allocate_system(bytes);
  char* memory = static_cast<char*>(pageable.host);
  if (!memory) return {};
  void* on_device = nullptr;
#pragma omp target enter data map(alloc : memory[0 : bytes])
#pragma omp target data use_device_ptr(memory)
  on_device = memory;
  // A zero-copy map may make no entry in the runtime's table, and then use_device_ptr gives null.
  if (!on_device) on_device = memory;
  report_maps(memory, on_device);
  return {on_device, memory, bytes, [pageable] {
            [[maybe_unused]] char* mapped = static_cast<char*>(pageable.host);
#pragma omp target exit data map(delete : mapped[0 : pageable.bytes])
            pageable.release();
          }};
}

[[maybe_unused]] void update_device(const Block& block) {
  [[maybe_unused]] char* memory = static_cast<char*>(block.host);
#pragma omp target update to(memory[0 : block.bytes])
}

[[maybe_unused]] void update_host(const Block& block) {
  [[maybe_unused]] char* memory = static_cast<char*>(block.host);
#pragma omp target update from(memory[0 : block.bytes])
}

// "gpu" or "cpu", from a kernel itself, or "" if it ran as the host program. The answer goes through device memory,
// because a unified_shared_memory build faults on the host's when XNACK is off.
std::string where_kernels_run() {
  static const char* const kKinds[] = {"", "cpu", "gpu"};
  int kind = 0;
  const Block block = allocate_device(sizeof kind);
  int* answer = static_cast<int*>(block.device);
  model::copy(answer, &kind, sizeof kind, Direction::to_device);
#pragma omp target is_device_ptr(answer)
#ifdef __AMDGCN__
  *answer = 2;
#else
  *answer = !omp_is_initial_device();
#endif
  model::copy(&kind, answer, sizeof kind, Direction::to_host);
  block.release();
  return kKinds[kind];
}

}  // namespace

Device model::open(int index) {
  const Device device = openmp::describe(index);
  const int number = openmp::device_number(index), count = omp_get_num_devices();
  if (count == 0 && device.kind == "cpu") throw Skip("This clang's OpenMP runtime offers no host plugin device.");
  if (number >= count) {
    throw std::runtime_error("OpenMP has " + std::to_string(count) + " devices, so its loops for device " +
                             std::to_string(number) + " would fall back to the host. Check that the build's target " +
                             "and XNACK feature suit " + device.arch + ", and OMP_TARGET_OFFLOAD.");
  }
  omp_set_default_device(number);
  opened = device;
  return device;
}

void model::close() {}

std::vector<Allocator> model::allocators() {
  // Not in open(), so that the device and its XNACK mode are on record before any kernel can fault.
  if (where_kernels_run() != opened.kind) {
    throw std::runtime_error("An OpenMP target region fell back to the host. Check that the build's target suits " +
                             opened.arch + ", and OMP_TARGET_OFFLOAD.");
  }
#ifdef MEMSWEEP_UNIFIED_SHARED_MEMORY
  allocate_mapped(1).release();  // only to see what a map does here
  return {{"system", Home::host, host::allocate_system}};
#else
  return {{"device", Home::device, allocate_device},
          {"mapped", Home::both, allocate_mapped, update_device, update_host}};
#endif
}

void model::copy(void* to, const void* from, size_t bytes, Direction direction) {
  const int device = omp_get_default_device(), cpu = omp_get_initial_device();
  if (omp_target_memcpy(to, from, bytes, 0, 0, direction == Direction::to_host ? cpu : device,
                        direction == Direction::to_device ? cpu : device) != 0) {
    throw std::runtime_error("omp_target_memcpy failed for " + describe_bytes(bytes) + ".");
  }
}

// A target region without nowait is complete on return.
void model::synchronize() {}

}  // namespace memsweep
