// Packs: the elements that one access moves, 16 bytes of the wider type.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "models/hip/runtime.hpp"

#define MEMSWEEP_UNROLL _Pragma("unroll")
#define MEMSWEEP_NO_UNROLL _Pragma("unroll 1")

namespace memsweep::hip {

template <class In, class Out>
__host__ __device__ constexpr int lanes() {
  return 16 / (sizeof(In) > sizeof(Out) ? sizeof(In) : sizeof(Out));
}

template <class T, int Lanes>
struct Pack {
  T lanes[Lanes];
};

// The type of a single load or store.
#ifdef __NVCC__
using Word8 = uint2;
using Word16 = uint4;
#else
using Word8 = unsigned __attribute__((vector_size(8)));
using Word16 = unsigned __attribute__((vector_size(16)));
#endif
template <class P>
using Word = std::conditional_t<sizeof(P) == 16, Word16, std::conditional_t<sizeof(P) == 8, Word8, unsigned>>;

#if defined(__CUDA_ARCH__)
#define MEMSWEEP_LOAD_ONCE __ldcs
#define MEMSWEEP_STORE_ONCE(value, address) __stcs(address, value)
#elif defined(__HIP_DEVICE_COMPILE__)
#define MEMSWEEP_LOAD_ONCE __builtin_nontemporal_load
#define MEMSWEEP_STORE_ONCE __builtin_nontemporal_store
#else
#define MEMSWEEP_LOAD_ONCE(address) (*(address))
#define MEMSWEEP_STORE_ONCE(value, address) *(address) = (value)
#endif

template <bool Nontemporal, class P>
__device__ __forceinline__ P load(const void* packs, size_t index) {
  const Word<P>* address = static_cast<const Word<P>*>(packs) + index;
  const Word<P> word = Nontemporal ? MEMSWEEP_LOAD_ONCE(address) : *address;
  P pack;
  __builtin_memcpy(&pack, &word, sizeof pack);
  return pack;
}

template <bool Nontemporal, class P>
__device__ __forceinline__ void store(void* packs, size_t index, const P& pack) {
  Word<P>* address = static_cast<Word<P>*>(packs) + index;
  Word<P> word;
  __builtin_memcpy(&word, &pack, sizeof word);
  if constexpr (Nontemporal) {
    MEMSWEEP_STORE_ONCE(word, address);
  } else {
    *address = word;
  }
}

__device__ inline size_t first_pack(int in_flight) { return size_t{blockIdx.x} * blockDim.x * in_flight + threadIdx.x; }

// Arrays as `head` elements, then aligned packs, then a tail. Head and tail are the loose elements.
struct Split {
  size_t head, packs, loose;

  __device__ size_t loose_index(size_t i, int lanes) const { return i < head ? i : i + packs * lanes; }
};

// If no head aligns all three arrays at once, every element is loose.
template <class Out, class In>
Split split_arrays(size_t n, const Out* out, const In* x, const In* y) {
  constexpr size_t kLanes = lanes<In, Out>();
  const auto head_of = [](const auto* array) {
    return (kLanes - reinterpret_cast<uintptr_t>(array) / sizeof *array % kLanes) % kLanes;
  };
  const size_t head = head_of(out);
  if (head > n || head_of(x) != head || head_of(y) != head) return {0, 0, n};
  const size_t packs = (n - head) / kLanes;
  return {head, packs, n - packs * kLanes};
}

}  // namespace memsweep::hip
