// The kernels of stream and handover, for hiprtc. They have the hip model's plain launch shape.

constexpr unsigned kThreads = 1024;
constexpr int kScalar = 3;

#define KERNEL extern "C" __global__ void __launch_bounds__(kThreads)
#define FOR_EACH(i, n) \
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += size_t{gridDim.x} * blockDim.x)

// Every thread of the block must call this.
template <class T>
__device__ void store_block_sum(T mine, double* block_sums) {
  __shared__ T sums[kThreads];
  sums[threadIdx.x] = mine;
  for (unsigned half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) block_sums[blockIdx.x] = sums[0];
}

#define MAP(name, T, value) \
  KERNEL name##_##T(size_t n, T* out, const T* x, [[maybe_unused]] const T* y) { FOR_EACH(i, n) out[i] = value; }

#define STREAM(T)                                                        \
  MAP(copy, T, x[i])                                                     \
  MAP(mul, T, (kScalar * x[i]))                                          \
  MAP(add, T, x[i] + y[i])                                               \
  MAP(triad, T, x[i] + kScalar * y[i])                                   \
  KERNEL dot_##T(size_t n, double* block_sums, const T* x, const T* y) { \
    T mine = 0;                                                          \
    FOR_EACH(i, n) mine += x[i] * y[i];                                  \
    store_block_sum(mine, block_sums);                                   \
  }

STREAM(double)
STREAM(float)

// One block adds up the blocks' sums, which Python would take as long to do as the dot product itself. It spoils them,
// so that a launch that does nothing cannot repeat this answer.
KERNEL total(size_t n, double* result, double* block_sums) {
  double mine = 0;
  FOR_EACH(i, n) {
    mine += block_sums[i];
    block_sums[i] = __builtin_nan("");
  }
  store_block_sum(mine, result);
}

KERNEL twice(size_t n, double* values) { FOR_EACH(i, n) values[i] *= 2; }

// All bits set: NaN in either type.
KERNEL poison(size_t n, unsigned* words) { FOR_EACH(i, n) words[i] = ~0U; }
