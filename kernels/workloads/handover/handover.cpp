// handover: the CPU fills an array, kernels double it, and the CPU reads the result. Copies and page moves count.
#include <cmath>
#include <iterator>
#include <optional>

#include "driver/host.hpp"
#include "driver/workload.hpp"
#include "model.hpp"

namespace memsweep {
namespace handover {

struct Twice {
  double* values;

  MEMSWEEP_DEVICE void operator()(size_t i) const { values[i] *= 2; }
};

// Doubling is exact, however often it is done.
Pattern after_kernels(size_t n, int kernels) {
  return Pattern::of<double>(n, [=](size_t i) { return std::ldexp(1.0 + (scramble(i) >> 44), kernels); });
}

// The array as a program holds it. If the CPU cannot reach the allocator's memory, it keeps a copy of its own.
class Shared {
 public:
  Shared(const Allocator& allocator, size_t n) : n_(n), array_(allocator, n * sizeof(double)) {
    static const Allocator pageable{"system", Home::host, host::allocate_system};
    if (!array_.host()) copy_.emplace(pageable, array_.bytes());
  }

  const Array& cpu_side() const { return copy_ ? *copy_ : array_; }

  void write(const Pattern& values) { values.write(cpu_side().host(), 0, n_); }

  void to_device() {
    if (copy_) model::copy(array_.data(), copy_->host(), array_.bytes(), Direction::to_device);
    array_.to_device();
  }

  void launch(int kernels) {
    for (int kernel = 0; kernel < kernels; ++kernel) model::for_each(n_, Twice{array_.data<double>()});
  }

  // Comparing every element is the CPU's reading.
  void read(const Pattern& expected, std::string& wrong) {
    array_.to_host();
    if (copy_) model::copy(copy_->host(), array_.data(), array_.bytes(), Direction::to_host);
    const Mismatch mismatch = expected.compare(cpu_side().host(), 0, n_);
    if (mismatch.count) wrong = mismatch.reason(n_);
  }

  void turn(const Pattern& start, int kernels, const Pattern& expected, std::string& wrong) {
    write(start);
    to_device();
    launch(kernels);
    read(expected, wrong);
  }

  void release() {
    array_.release();
    if (copy_) copy_->release();
  }

 private:
  size_t n_;
  Array array_;
  std::optional<Array> copy_;
};

constexpr const char* kSteps[] = {"allocate", "fill", "first-kernel", "steady-kernel", "read-back", "free"};
enum Step { kAllocate, kFill, kFirstKernel, kSteadyKernel, kReadBack, kFree };
constexpr int kSettlingKernels = 2;

// The first launch and the first copy of a process start parts of the runtime, which is no cost of the allocator.
void start_runtime(const Case& c) {
  phase("first kernel");
  std::string ignored;
  Shared(c.allocator, 1).turn(after_kernels(1, 0), 1, after_kernels(1, 1), ignored);
}

// Each sample is the whole life of a new array.
void measure_steps(Case& c, size_t n) {
  const Pattern start = after_kernels(n, 0), expected = after_kernels(n, 2 + kSettlingKernels);
  std::vector<double> seconds[std::size(kSteps)];
  std::string wrong;
  sample(c.options.budget, [&] {
    double total = 0;
    const auto step = [&](Step which, const Action& work) {
      if (seconds[which].empty()) phase(kSteps[which]);
      seconds[which].push_back(timed(work));
      total += seconds[which].back();
    };
    std::optional<Shared> shared;
    step(kAllocate, [&] { shared.emplace(c.allocator, n); });
    step(kFill, [&] { shared->write(start); });
    step(kFirstKernel, [&] {
      shared->to_device();
      shared->launch(1);
    });
    if (seconds[kFirstKernel].size() == 1) c.report_placement(shared->cpu_side());
    timed([&] { shared->launch(kSettlingKernels); });
    step(kSteadyKernel, [&] { shared->launch(1); });
    step(kReadBack, [&] { shared->read(expected, wrong); });
    step(kFree, [&] { shared->release(); });
    return total;
  });
  for (size_t which = 0; which < std::size(kSteps); ++which) {
    if (c.options.wants_kernel(kSteps[which])) c.report({kSteps[which]}, Metric::time(), seconds[which], wrong);
  }
}

void measure_turns(Case& c, size_t n) {
  phase("turns: first turn");
  Shared shared(c.allocator, n);
  const Pattern start = after_kernels(n, 0);
  std::string ignored;
  shared.turn(start, 1, after_kernels(n, 1), ignored);  // the first touch is measured as a step, not here
  for (const int kernels : {1, 10, 100}) {
    const Row row{"turns", "plain", "double", {{"kernels_per_turn", std::to_string(kernels)}}};
    phase(row.label());
    // A turn of many kernels is already a mean of them, and takes seconds over a host link.
    Budget budget = c.options.budget;
    budget.min_samples = (budget.min_samples + kernels - 1) / kernels;
    const Pattern expected = after_kernels(n, kernels);
    std::string wrong;
    const auto seconds = sample(budget, [&] { return timed([&] { shared.turn(start, kernels, expected, wrong); }); });
    c.report(row, Metric::time(), seconds, wrong);
  }
  shared.release();
}

}  // namespace handover

std::vector<std::string> workload::kernels() {
  std::vector<std::string> names(std::begin(handover::kSteps), std::end(handover::kSteps));
  names.push_back("turns");
  return names;
}

void workload::run(Case& c) {
  const size_t n = c.options.length(sizeof(double)), bytes = n * sizeof(double);
  c.require_room(bytes, c.allocator.home == Home::device ? bytes : 0);
  handover::start_runtime(c);
  if (c.options.kernels != std::vector<std::string>{"turns"}) handover::measure_steps(c, n);
  if (c.options.wants_kernel("turns")) handover::measure_turns(c, n);
}

}  // namespace memsweep
