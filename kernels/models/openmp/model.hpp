// The openmp model: combined target loops, as users write them.
#pragma once

#include <omp.h>

#include "driver/model.hpp"

#ifdef MEMSWEEP_UNIFIED_SHARED_MEMORY
#pragma omp requires unified_shared_memory
#endif

#define MEMSWEEP_DEVICE

namespace memsweep {
namespace openmp {

// A struct in a target region costs an allocation and a copy at every launch, which a user's loop over plain pointers
// does not pay. So a body travels as kernel arguments, a word at a time.
struct Words {
  void *a, *b, *c;
};

template <class Body>
Words to_words(const Body& body) {
  static_assert(sizeof(Body) <= sizeof(Words), "Add a word to Words, and to the two loops below.");
  Words words{};
  __builtin_memcpy(&words, &body, sizeof body);
  return words;
}

template <class Body>
[[gnu::always_inline]] inline Body from_words(Words words) {
  Body body;
  __builtin_memcpy(static_cast<void*>(&body), &words, sizeof body);
  return body;
}

}  // namespace openmp

namespace model {

template <class Body>
void for_each(size_t n, Body body) {
  const openmp::Words words = openmp::to_words(body);
  void *a = words.a, *b = words.b, *c = words.c;
#pragma omp target teams distribute parallel for is_device_ptr(a, b, c)
  for (size_t i = 0; i < n; ++i) openmp::from_words<Body>({a, b, c})(i);
}

template <class T, class Body>
T sum(size_t n, Body body) {
  const openmp::Words words = openmp::to_words(body);
  void *a = words.a, *b = words.b, *c = words.c;
  T total = 0;
#pragma omp target teams distribute parallel for is_device_ptr(a, b, c) map(tofrom : total) reduction(+ : total)
  for (size_t i = 0; i < n; ++i) total += openmp::from_words<Body>({a, b, c})(i);
  return total;
}

}  // namespace model
}  // namespace memsweep
