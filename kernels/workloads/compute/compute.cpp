// compute: kernels that do more than move data, to show where the allocator stops mattering.
//
// The kernels are headers of this one file, since every HIP file costs seconds to compile for each target.
#include "workloads/compute/late_barrier.hpp"
#include "workloads/compute/nbody.hpp"
#include "workloads/compute/nqueens.hpp"
#include "workloads/compute/pi.hpp"
#include "workloads/compute/sgemm.hpp"
#include "workloads/compute/vectors.hpp"

namespace memsweep {
namespace compute {

struct Kernel {
  const char* name;
  const char* dtype;
  void (*measure)(Case&, const Row&);
};

inline std::vector<Kernel> all_kernels() {
  return {{"pi", "uint", pi},
          {"vector-add", "float", vector_add},
          {"sgemm", "float", sgemm},
          {"nbody", "float", nbody},
          {"nqueens", "uint", nqueens},
          {"haxpy", "half", haxpy},
          {"late-barrier", "uint", late_barrier}};
}

}  // namespace compute

std::vector<std::string> workload::kernels() {
  std::vector<std::string> names;
  for (const auto& kernel : compute::all_kernels()) names.push_back(kernel.name);
  return names;
}

void workload::run(Case& c) {
  using namespace compute;
  // Each kernel frees its arrays, and vector add's are the largest.
  c.require_room(3 * std::min(case_length(c), kLongestVector.on(c)) * sizeof(float));
  for (const Kernel& kernel : all_kernels()) {
    if (!c.options.wants_kernel(kernel.name)) continue;
    phase(std::string(kernel.name) + ": fill");
    kernel.measure(c, {kernel.name, "plain", kernel.dtype});
  }
}

}  // namespace memsweep
