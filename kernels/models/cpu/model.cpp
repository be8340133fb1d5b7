#include "models/cpu/model.hpp"

#include <omp.h>
#include <sched.h>

#include <cstring>

#include "driver/events.hpp"
#include "driver/host.hpp"

namespace memsweep::model {
namespace {

void on_every_thread(const host::Task& task) {
#pragma omp parallel
  task(omp_get_thread_num(), omp_get_num_threads());
}

// Spreads the threads evenly over the cores, unless OMP_PROC_BIND or OMP_PLACES has placed them. Returns their cores.
std::vector<int> pin_threads() {
  const std::vector<int> given = host::cores();
  std::vector<int> used(omp_get_max_threads());
  const bool placed = omp_get_proc_bind() != omp_proc_bind_false;
  size_t team = 1;
  on_every_thread([&](int thread, int threads) {
    used[thread] = placed ? sched_getcpu() : given[thread * given.size() / threads];
    if (!placed) host::bind_thread({used[thread]});
    if (thread == 0) team = threads;
  });
  used.resize(team);
  return used;
}

}  // namespace

Device open(int index) {
  if (index != 0) throw BadArgument("--device is " + std::to_string(index) + ", but the cpu model has only device 0.");
  omp_set_dynamic(0);
  host::keep_to_cores(pin_threads());
  host::use_team(on_every_thread);
  return host::describe_cpu();
}

void close() {}

std::vector<Allocator> allocators() {
  return {{"system", Home::host, host::allocate_system}, {"system-huge", Home::host, host::allocate_huge}};
}

void copy(void* to, const void* from, size_t bytes, Direction) {
  on_every_thread([&](int thread, int threads) {
    const auto [begin, end] = host::share(bytes, thread, threads);
    std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin, end - begin);
  });
}

void synchronize() {}

}  // namespace memsweep::model
