// What a workload supplies, and what the driver gives it.
#pragma once

#include <string>
#include <vector>

#include "driver/array.hpp"
#include "driver/events.hpp"
#include "driver/model.hpp"
#include "driver/options.hpp"
#include "driver/timing.hpp"

namespace memsweep {

// Which result this is.
struct Row {
  std::string kernel;
  std::string form = "plain";
  std::string dtype = "double";
  Fields params = {};  // text values; part of the row's identity

  std::string label() const;  // for phase()
};

// How seconds become the reported value.
struct Metric {
  std::string name;
  std::string unit;
  double amount;  // of work in one sample, in the unit's numerator; 0 reports the seconds themselves

  static Metric time() { return {"time", "s", 0}; }
  static Metric bandwidth(double bytes) { return {"bandwidth", "GB/s", bytes / 1e9}; }
  static Metric rate(const std::string& unit, double amount) { return {"rate", unit, amount}; }
};

// The case that this process measures.
class Case {
 public:
  Case(const Options& given, const Device& opened)
      : options(given), device(opened), allocator(find_allocator(given.allocator)) {}

  // Throws Skip, with the numbers, unless this much memory of the case's allocator, and any more, can be had.
  void require_room(size_t bytes, size_t more_on_host = 0, size_t more_on_device = 0) const;
  // The facts `first_touch` and `pages_by_node`. Call it after the first kernel.
  void report_placement(const Array& array) const;

  // `wrong` is what validation found, or "". A wrong result is reported without its samples.
  void report(const Row& row, const Metric& metric, const std::vector<double>& seconds, const std::string& wrong,
              const Fields& details = {});
  void report_skipped(const Row& row, const Metric& metric, const std::string& reason);

  bool reported_any() const { return reported_any_; }
  bool any_wrong() const { return any_wrong_; }

  const Options& options;
  const Device& device;
  const Allocator& allocator;

 private:
  void emit_measurement(const Row& row, const Metric& metric, const std::vector<double>& values, const char* status,
                        const std::string& reason, const Fields& details);

  bool reported_any_ = false;
  bool any_wrong_ = false;
};

namespace workload {

// The names that --kernels accepts.
std::vector<std::string> kernels();
void run(Case& c);

}  // namespace workload
}  // namespace memsweep
