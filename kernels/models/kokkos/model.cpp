#include "models/kokkos/model.hpp"

#include <memory>

#include "driver/events.hpp"
#include "driver/host.hpp"

#ifdef KOKKOS_ENABLE_HIP
#include "models/hip/api.hpp"
#endif

namespace memsweep {
namespace {

using DeviceSpace = Kokkos::DefaultExecutionSpace::memory_space;

// The View owns the memory, and kernels index its data().
template <class Space, bool HostUsesIt>
Block allocate_view(size_t bytes) {
  const auto view = std::make_shared<Kokkos::View<char*, Space>>();
  try {
    *view = Kokkos::View<char*, Space>(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("array")), bytes);
  } catch (const std::runtime_error&) {
    return {};  // Kokkos has no type of its own for lack of memory
  }
  return {view->data(), HostUsesIt ? view->data() : nullptr, bytes, [view] { *view = {}; }};
}

template <class To, class From>
void copy_between(void* to, const void* from, size_t bytes) {
  Kokkos::deep_copy(Kokkos::View<char*, To, Kokkos::MemoryUnmanaged>(static_cast<char*>(to), bytes),
                    Kokkos::View<const char*, From, Kokkos::MemoryUnmanaged>(static_cast<const char*>(from), bytes));
}

#ifndef KOKKOS_ENABLE_HIP
// On a CPU, each of Kokkos's threads keeps to a core, and first touches the pages that it will work on.
void lend_threads() {
  const auto on_every_thread = [](const host::Task& task) {
    using Space = Kokkos::DefaultHostExecutionSpace;
    const int threads = Space().concurrency();
    Kokkos::parallel_for(Kokkos::RangePolicy<Space>(0, threads), [&](int thread) { task(thread, threads); });
    Kokkos::fence();
  };
  const std::vector<int>& cores = host::cores();
  on_every_thread([&](int thread, int threads) { host::bind_thread({cores[thread * cores.size() / threads]}); });
  host::use_team(on_every_thread);
}
#endif

}  // namespace

Device model::open(int index) {
#ifdef KOKKOS_ENABLE_HIP
  const Device device = hip::open(index);  // first, since Kokkos aborts where there is no GPU
#else
  static_assert(Kokkos::SpaceAccessibility<Kokkos::DefaultExecutionSpace, Kokkos::HostSpace>::accessible,
                "Of Kokkos's GPU back ends, only HIP is supported.");
  const Device device = host::describe_cpu();
#endif
#if KOKKOS_VERSION >= 30700
  Kokkos::initialize(Kokkos::InitializationSettings().set_device_id(index));
#else
  Kokkos::initialize(Kokkos::InitArguments(-1, -1, index));
#endif
#ifndef KOKKOS_ENABLE_HIP
  lend_threads();
#endif
  return device;
}

void model::close() { Kokkos::finalize(); }

std::vector<Allocator> model::allocators() {
  fact("backend", Kokkos::DefaultExecutionSpace::name());
  fact("kokkos_arch", MEMSWEEP_KOKKOS_ARCH);
  fact("kokkos_version", KOKKOS_VERSION);
  return {
      {"device", Home::device, allocate_view<DeviceSpace, false>},
#if KOKKOS_VERSION >= 40000
      {"pinned", Home::host, allocate_view<Kokkos::SharedHostPinnedSpace, true>},
      // HIPManagedSpace gives the coarse-grain advice itself.
      {"managed-coarse", Home::both, allocate_view<Kokkos::SharedSpace, true>},
#endif
      {"system", Home::host, host::allocate_system},
  };
}

void model::copy(void* to, const void* from, size_t bytes, Direction direction) {
  if (direction == Direction::to_device) return copy_between<DeviceSpace, Kokkos::HostSpace>(to, from, bytes);
  if (direction == Direction::to_host) return copy_between<Kokkos::HostSpace, DeviceSpace>(to, from, bytes);
  copy_between<DeviceSpace, DeviceSpace>(to, from, bytes);
}

void model::synchronize() { Kokkos::fence(); }

}  // namespace memsweep
