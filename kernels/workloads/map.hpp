// Element-wise kernels, written once for every model, and the way they are measured.
//
// An operation has the types In and Out, `kInputs` (1 or 2), and Out operator()(In x, In y). A model with tuned
// kernels supplies these in its tuned.hpp, with the likeliest launch first:
//
//   std::vector<Launch> model::tuned_map(size_t n, Map<Op> map)
//   std::vector<Launch> model::tuned_dot(size_t n, const T* x, const T* y, T* result)
#pragma once

#include "driver/workload.hpp"
#include "model.hpp"
#ifdef MEMSWEEP_TUNED
#include "tuned.hpp"
#endif

namespace memsweep {

#ifdef MEMSWEEP_TUNED
constexpr bool kHasTunedForms = true;
#else
constexpr bool kHasTunedForms = false;
#endif

template <class Operation>
struct Map {
  using Op = Operation;
  using In = typename Op::In;
  using Out = typename Op::Out;
  static constexpr size_t kBytesPerElement = Op::kInputs * sizeof(In) + sizeof(Out);

  Out* out;
  const In* x;
  const In* y;  // not read by an operation with one input

  MEMSWEEP_DEVICE void operator()(size_t i) const { out[i] = Op{}(x[i], Op::kInputs == 2 ? y[i] : In{}); }
};

template <class T>
struct Fill {
  T* out;
  T value;

  MEMSWEEP_DEVICE void operator()(size_t i) const { out[i] = value; }
};

// The forms that were asked for and that this model has.
inline std::vector<std::string> forms_to_measure(const Options& options) {
  std::vector<std::string> forms;
  if (options.wants_form("plain")) forms.push_back("plain");
  if (options.wants_form("tuned") && kHasTunedForms) forms.push_back("tuned");
  return forms;
}

template <class Op>
std::vector<Launch> map_launches([[maybe_unused]] const std::string& form, size_t n, Map<Op> map) {
#ifdef MEMSWEEP_TUNED
  if (form == "tuned") return model::tuned_map(n, map);
#endif
  return {{"", [=] { model::for_each(n, map); }}};
}

inline Fields launch_details(const Launch& launch) {
  return launch.shape.empty() ? Fields{} : Fields{{"launch", launch.shape}};
}

// Picks a launch, samples it and checks what it wrote to `out`. `poison_out` comes after the picking, so that no other
// candidate's result can pass for this one's.
inline void measure_output(Case& c, const Row& row, size_t bytes, const std::vector<Launch>& launches, Array& out,
                           const Action& poison_out, const Pattern& expected) {
  phase(row.label());
  out.to_device();
  const Launch& launch = pick_launch(c.options, launches);
  timed(poison_out);
  const std::vector<double> seconds = sample_steady(c.options.budget, launch.start);
  c.report(row, Metric::bandwidth(bytes), seconds, out.check(expected), launch_details(launch));
}

template <class T>
Action poisoner(Array& array, size_t n) {
  return [n, fill = Fill<T>{array.data<T>(), poison<T>()}] { model::for_each(n, fill); };
}

template <class Op>
void measure_map(Case& c, const Row& row, const Array& x, const Array& y, Array& out, const Pattern& expected) {
  using In = typename Op::In;
  using Out = typename Op::Out;
  const size_t n = expected.length();
  const Map<Op> map{out.data<Out>(), x.data<In>(), y.data<In>()};
  measure_output(c, row, n * Map<Op>::kBytesPerElement, map_launches(row.form, n, map), out, poisoner<Out>(out, n),
                 expected);
}

}  // namespace memsweep
