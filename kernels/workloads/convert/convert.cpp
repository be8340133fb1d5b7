// convert: the 30 type conversions of HeCBench's conversion benchmark, with real data and checked results.
#include "workloads/convert/kernels.hpp"
#include "workloads/convert/reference.hpp"

namespace memsweep {
namespace convert {

constexpr size_t kWidest = 4;

// Two arrays that have room for any of the types, and that every pair uses in turn.
class Bench {
 public:
  Bench(Case& c, size_t n)
      : c_(c), n_(n), in_(c.allocator, (n + c.options.offset) * kWidest), out_(c.allocator, in_.bytes()) {}

  template <class From, class To>
  void measure(const std::string& kernel, const std::string& dtype) {
    phase(kernel + ": fill");
    in_.start_at(c_.options.offset * sizeof(From));
    out_.start_at(c_.options.offset * sizeof(To));
    in_.fill(inputs<From, To>(n_));
    const Pattern expected = results<From, To>(n_);
    for (const std::string& form : forms_to_measure(c_.options)) {
      measure_map<Cast<From, To>>(c_, {kernel, form, dtype}, in_, in_, out_, expected);
    }
  }

  // The runtime's own copy, as the ceiling. It has that meaning only within the device's own memory.
  void measure_memcpy() {
    if (c_.device.kind == "gpu" && c_.allocator.home != Home::device) return;
    for (Array* array : {&in_, &out_}) array->start_at(0);
    const Pattern values = inputs<float, float>(n_);
    in_.fill(values);
    const Launch copy{"", [&] { model::copy(out_.data(), in_.data(), n_ * kWidest, Direction::on_device); }};
    measure_output(c_, {"memcpy", "plain", "float"}, 2 * n_ * kWidest, {copy}, out_, poisoner<float>(out_, n_), values);
  }

  void first_touch() {
    phase("fill");
    for (Array* array : {&in_, &out_}) array->fill(Pattern::constant(array->bytes() / kWidest, poison<float>()));
    c_.report_placement(in_);
  }

  void release() {
    phase("free");
    for (Array* array : {&in_, &out_}) array->release();
  }

 private:
  Case& c_;
  const size_t n_;
  Array in_, out_;
};

struct Pair {
  std::string source, destination;
  void (Bench::*measure)(const std::string&, const std::string&);

  std::string kernel() const { return source + "-to-" + destination; }
};

template <class From>
void add_pairs(std::vector<Pair>& pairs, const char* source) {
  pairs.insert(pairs.end(), {{source, "half", &Bench::measure<From, Half>},
                             {source, "float", &Bench::measure<From, float>},
                             {source, "int", &Bench::measure<From, int32_t>},
                             {source, "char", &Bench::measure<From, int8_t>},
                             {source, "uchar", &Bench::measure<From, uint8_t>}});
}

std::vector<Pair> all_pairs() {
  std::vector<Pair> pairs;
  add_pairs<Bfloat16>(pairs, "bfloat16");
  add_pairs<Half>(pairs, "half");
  add_pairs<float>(pairs, "float");
  add_pairs<int32_t>(pairs, "int");
  add_pairs<int8_t>(pairs, "char");
  add_pairs<uint8_t>(pairs, "uchar");
  return pairs;
}

}  // namespace convert

std::vector<std::string> workload::kernels() {
  std::vector<std::string> names{"memcpy"};
  for (const convert::Pair& pair : convert::all_pairs()) names.push_back(pair.kernel());
  return names;
}

void workload::run(Case& c) {
  const size_t n = c.options.length(convert::kWidest);
  c.require_room(2 * (n + c.options.offset) * convert::kWidest);
  phase("allocate");
  convert::Bench bench(c, n);
  bench.first_touch();
  if (c.options.wants_kernel("memcpy")) bench.measure_memcpy();
  for (const convert::Pair& pair : convert::all_pairs()) {
    if (c.options.wants_kernel(pair.kernel())) (bench.*pair.measure)(pair.kernel(), pair.source);
  }
  bench.release();
}

}  // namespace memsweep
