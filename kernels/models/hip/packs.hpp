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

// The head ends where `out` meets a cache line, which malloc's memory never starts on. If the inputs' packs are not
// aligned there, every element is loose.
inline Split split_arrays(const Operands& arrays, size_t in_bytes, size_t out_bytes) {
  constexpr size_t kLineBytes = 128;
  const size_t lanes = 16 / std::max(in_bytes, out_bytes);
  const size_t head = -reinterpret_cast<uintptr_t>(arrays.out) % kLineBytes / out_bytes;
  const auto aligned = [&](const void* in) { return (reinterpret_cast<uintptr_t>(in) / in_bytes + head) % lanes == 0; };
  if (head > arrays.n || !aligned(arrays.x) || !aligned(arrays.y)) return {0, 0, arrays.n};
  const size_t packs = (arrays.n - head) / lanes;
  return {head, packs, arrays.n - packs * lanes};
}

}  // namespace memsweep::hip
