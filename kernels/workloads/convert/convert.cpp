// convert: the 30 type conversions of HeCBench's conversion benchmark, with real data and checked results.
#include "workloads/convert/kernels.hpp"
#include "workloads/convert/reference.hpp"

namespace memsweep {
namespace convert {

constexpr size_t kWidest = 4;

struct Pair {
  std::string kernel;
  Format from, to;
  MapKernels kernels;
};

template <class From>
void add_pairs(std::vector<Pair>& pairs, const char* source) {
  const Format from = format_of<From>(source);
  const auto add = [&](const Format& to, const MapKernels& kernels) {
    pairs.push_back({from.name + "-to-" + to.name, from, to, kernels});
  };
  add(format_of<Half>("half"), map_kernels<Cast<From, Half>>());
  add(format_of<float>("float"), map_kernels<Cast<From, float>>());
  add(format_of<int32_t>("int"), map_kernels<Cast<From, int32_t>>());
  add(format_of<int8_t>("char"), map_kernels<Cast<From, int8_t>>());
  add(format_of<uint8_t>("uchar"), map_kernels<Cast<From, uint8_t>>());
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

// The runtime's own copy, as the ceiling for the conversions.
Pair memcpy_pair() {
  const Format single = format_of<float>("float");
  const auto copy = [](const Operands& arrays) {
    model::copy(arrays.out, arrays.x, arrays.n * sizeof(float), Direction::on_device);
  };
  return {"memcpy", single, single, {2 * sizeof(float), poison_out<float>, copy, nullptr}};
}

void measure(Case& c, const Pair& pair, const std::vector<std::string>& forms, Array& in, Array& out) {
  if (!c.options.wants_kernel(pair.kernel)) return;
  phase(pair.kernel + ": fill");
  const size_t n = c.options.length(kWidest);
  const std::vector<double> values = inputs(n, pair.from, pair.to);
  in.start_at(c.options.offset * pair.from.bytes);
  out.start_at(c.options.offset * pair.to.bytes);
  in.fill(pair.from.pattern(n, values));
  const Pattern expected = pair.to.pattern(n, values);
  for (const std::string& form : forms) {
    measure_map(c, {pair.kernel, form, pair.from.name}, pair.kernels, in, in, out, expected);
  }
}

}  // namespace convert

std::vector<std::string> workload::kernels() {
  std::vector<std::string> names{"memcpy"};
  for (const convert::Pair& pair : convert::all_pairs()) names.push_back(pair.kernel);
  return names;
}

void workload::run(Case& c) {
  using namespace convert;
  const size_t room = c.options.length(kWidest) + c.options.offset;
  c.require_room(2 * room * kWidest);
  phase("allocate");
  Array in(c.allocator, room * kWidest), out(c.allocator, room * kWidest);  // every pair uses them in turn
  phase("fill");
  for (Array* array : {&in, &out}) array->fill(Pattern::constant(room, poison<float>()));
  c.report_placement(in);
  for (const Pair& pair : all_pairs()) measure(c, pair, forms_to_measure(c.options), in, out);
  // A GPU's copy is a ceiling only within its own memory. It comes last, or where no kernel runs at all, not even the
  // one that poisons, what it copied would pass for float-to-float.
  if (c.device.kind == "cpu" || c.allocator.home == Home::device) measure(c, memcpy_pair(), {"plain"}, in, out);
  phase("free");
  for (Array* array : {&in, &out}) array->release();
}

}  // namespace memsweep
