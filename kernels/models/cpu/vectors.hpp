// Vector instruction sets, chosen at run time: the login node that builds is often not the node that runs.
//
// In each, run(work) compiles `work` and all that it calls for that set, and stream_line() stores one aligned cache
// line past the caches.
#pragma once

#include <cstddef>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace memsweep::cpu {

constexpr size_t kLineBytes = 64;

#define MEMSWEEP_RUN_WITH(attribute)                                      \
  template <class Work>                                                   \
  __attribute__((flatten, attribute)) static void run(const Work& work) { \
    work();                                                               \
  }

#ifdef __x86_64__

struct Avx512 {
  static constexpr const char* kName = "avx512";
  MEMSWEEP_RUN_WITH(target("avx512f,avx512bw,avx512vl,avx512dq"))
  __attribute__((target("avx512f"))) static void stream_line(void* to, const void* from) {
    _mm512_stream_si512(static_cast<__m512i*>(to), _mm512_load_si512(from));
  }
};

struct Avx2 {
  static constexpr const char* kName = "avx2";
  MEMSWEEP_RUN_WITH(target("avx2"))
  __attribute__((target("avx2"))) static void stream_line(void* to, const void* from) {
    for (int i = 0; i < 2; ++i)
      _mm256_stream_si256(static_cast<__m256i*>(to) + i, static_cast<const __m256i*>(from)[i]);
  }
};

struct Sse2 {
  static constexpr const char* kName = "sse2";
  MEMSWEEP_RUN_WITH(target("sse2"))
  static void stream_line(void* to, const void* from) {
    for (int i = 0; i < 4; ++i) _mm_stream_si128(static_cast<__m128i*>(to) + i, static_cast<const __m128i*>(from)[i]);
  }
};

// Nontemporal stores are not ordered with other stores.
inline void finish_streaming() { _mm_sfence(); }

template <class Use>
auto with_widest_vectors(Use use) {
  const bool avx512 =
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  return avx512 ? use(Avx512{}) : __builtin_cpu_supports("avx2") ? use(Avx2{}) : use(Sse2{});
}

#else

struct Baseline {
  MEMSWEEP_RUN_WITH(noinline)
#ifdef __aarch64__
  static constexpr const char* kName = "neon";
  static void stream_line(void* to, const void* from) {
    using Vector = unsigned __attribute__((vector_size(16), may_alias));
    const Vector* line = static_cast<const Vector*>(from);
    asm volatile("stnp %q1, %q2, [%0]\n\tstnp %q3, %q4, [%0, #32]"
                 :
                 : "r"(to), "w"(line[0]), "w"(line[1]), "w"(line[2]), "w"(line[3])
                 : "memory");
  }
#else
  static constexpr const char* kName = "generic";
  static void stream_line(void* to, const void* from) { std::memcpy(to, from, kLineBytes); }
#endif
};

// The barrier that ends a parallel region orders these stores too.
inline void finish_streaming() {}

template <class Use>
auto with_widest_vectors(Use use) {
  return use(Baseline{});
}

#endif

}  // namespace memsweep::cpu
