// atomics: the rate of atomic operations, with exact counts, so that lost ones show.
#include <algorithm>
#include <cmath>

#include "workloads/atomics/kernels.hpp"
#include "workloads/map.hpp"

namespace memsweep {
namespace atomics {

constexpr unsigned kThreads = 256;
constexpr size_t kFewestOperations = 256;
constexpr double kLongEnough = 0.004;  // seconds; a launch's own cost is then under 1%

// Rates differ a millionfold between allocators, and a contended compare-and-swap loop takes quadratic time, so no
// one count suits all. Doubles the count until a launch is long enough.
size_t calibrate(size_t most, const std::function<void(size_t)>& launch) {
  size_t operations = std::min(kFewestOperations, most);
  const auto too_short = [&] { return timed([&] { launch(operations); }) < kLongEnough; };
  // A long launch gets a second try, since the first may have moved pages.
  while (operations < most && (too_short() || too_short())) operations = std::min(2 * operations, most);
  return operations;
}

// How many operations the counters lack. Counters that no lost operation explains count as 0.
template <class Op>
size_t count_lost(Array& array, size_t counters, size_t operations_each) {
  using T = typename Op::Value;
  size_t lost = 0;
  array.read(counters, sizeof(T), [&](const void* piece, size_t, size_t count) {
    const T* values = static_cast<const T*>(piece);
    for (size_t i = 0; i < count; ++i) {
      const double arrived = (static_cast<double>(values[i]) - Op::kStart) / (Op::after(1) - Op::kStart);
      if (arrived >= 0 && arrived < operations_each) lost += operations_each - static_cast<size_t>(arrived);
    }
  });
  return lost;
}

template <class Op>
void measure(Case& c, Array& array, const Row& row, bool contended) {
  using T = typename Op::Value;
  phase(row.label());
  const auto launch = [&](size_t operations) {
    hip::launch(atomic_kernel<Op>, hip::blocks_for(operations, kThreads, kThreads), kThreads, operations, contended,
                array.data<T>());
  };
  const size_t length = c.options.length(sizeof(T));
  array.to_device();
  const size_t operations = calibrate(contended ? std::min(length, kMostContended) : length, launch);
  const size_t counters = contended ? 1 : operations, each = operations / counters;
  array.to_host();
  array.fill(Pattern::constant(counters, poison<T>()));
  const std::vector<double> seconds = sample_steady(
      c.options.budget, [&] { launch(operations); },
      [&] { model::for_each(counters, Fill<T>{array.data<T>(), Op::kStart}); });

  std::string wrong = array.check(Pattern::constant(counters, Op::after(each)));
  Fields details{{"operations", operations}};
  if (const size_t lost = wrong.empty() ? 0 : count_lost<Op>(array, counters, each)) {
    details.emplace_back("lost", lost);
    wrong = std::to_string(lost) + " of " + std::to_string(operations) + " atomic operations were lost";
  }
  c.report(row, Metric::rate("Gop/s", operations / 1e9), seconds, wrong, details);
}

template <class Op>
void measure_both_ways(Case& c, Array& array, const char* kernel, const char* dtype, const char* mode) {
  if (!c.options.wants_kernel(kernel)) return;
  for (const bool contended : {true, false}) {
    const Fields params{{"access", contended ? "contended" : "spread"}, {"mode", mode}};
    measure<Op>(c, array, {kernel, "plain", dtype, params}, contended);
  }
}

}  // namespace atomics

std::vector<std::string> workload::kernels() { return {"add", "min"}; }

void workload::run(Case& c) {
  using namespace atomics;
  const size_t bytes = std::max(c.options.length(sizeof(double)) * sizeof(double), c.options.size_bytes);
  c.require_room(bytes);
  phase("allocate");
  Array array(c.allocator, bytes);
  phase("fill");
  array.fill(Pattern::constant(bytes / sizeof(int), 0));
  c.report_placement(array);
  measure_both_ways<IntegerAdd>(c, array, "add", "int", "safe");
  measure_both_ways<SafeAdd<float>>(c, array, "add", "float", "safe");
  measure_both_ways<SafeAdd<double>>(c, array, "add", "double", "safe");
  measure_both_ways<IntegerMin>(c, array, "min", "int", "safe");
  measure_both_ways<HardwareAdd<float>>(c, array, "add", "float", "hardware");
  measure_both_ways<HardwareAdd<double>>(c, array, "add", "double", "hardware");
  array.release();
}

}  // namespace memsweep
