// A small program as a user might have: Jacobi relaxation of a rod, with the allocator as its first argument.
//
//   ./relax device|managed|system [POINTS]
#include <hip/hip_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr int kSteps = 20;
constexpr unsigned kBlock = 256;

void check(hipError_t error) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "relax: %s\n", hipGetErrorString(error));
  std::exit(1);
}

// Small integers that are halved once a step stay exact in a double, so CPU and GPU must agree to the bit.
__host__ __device__ double relaxed(const double* rod, size_t i, size_t n) {
  return i == 0 || i == n - 1 ? rod[i] : 0.5 * (rod[i - 1] + rod[i + 1]);
}

__global__ void step(const double* from, double* to, size_t n) {
  const size_t i = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) to[i] = relaxed(from, i, n);
}

double* allocate(const std::string& allocator, size_t bytes) {
  void* memory = nullptr;
  if (allocator == "device") check(hipMalloc(&memory, bytes));
  if (allocator == "managed") check(hipMallocManaged(&memory, bytes));
  if (allocator == "system") memory = std::malloc(bytes);
  return static_cast<double*>(memory);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string allocator = argc > 1 ? argv[1] : "";
  const size_t n = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : size_t{1} << 24;
  double* from = n ? allocate(allocator, n * sizeof(double)) : nullptr;
  double* to = n ? allocate(allocator, n * sizeof(double)) : nullptr;
  if (!from || !to) {
    std::fprintf(stderr, "usage: relax device|managed|system [POINTS]\n");
    return 2;
  }

  std::vector<double> expected(n), scratch(n);
  for (size_t i = 0; i < n; ++i) expected[i] = static_cast<double>(i % 1021);
  if (allocator == "device") {
    check(hipMemcpy(from, expected.data(), n * sizeof(double), hipMemcpyHostToDevice));
  } else {
    for (size_t i = 0; i < n; ++i) from[i] = expected[i];
  }

  const auto start = std::chrono::steady_clock::now();
  for (int s = 0; s < kSteps; ++s) {
    hipLaunchKernelGGL(step, dim3((n + kBlock - 1) / kBlock), dim3(kBlock), 0, 0, from, to, n);
    check(hipGetLastError());
    std::swap(from, to);
  }
  check(hipDeviceSynchronize());
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

  for (int s = 0; s < kSteps; ++s) {
    for (size_t i = 0; i < n; ++i) scratch[i] = relaxed(expected.data(), i, n);
    std::swap(expected, scratch);
  }
  if (allocator == "device") {
    check(hipMemcpy(scratch.data(), from, n * sizeof(double), hipMemcpyDeviceToHost));
  } else {
    scratch.assign(from, from + n);
  }
  std::printf("rate %.1f steps/s\n%s\n", kSteps / took.count(), scratch == expected ? "PASSED" : "FAILED");
  return scratch != expected;
}
