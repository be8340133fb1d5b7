// N-body: the acceleration of every body by every other, in float, with softening.
#pragma once

#include <array>
#include <cmath>

#include "workloads/compute/problem.hpp"

namespace memsweep::compute {

constexpr Cap kMostBodies{size_t{1} << 18, size_t{1} << 14};
constexpr unsigned kBodiesPerTile = 256;
constexpr float kSoftening = 1.0F / 64;  // squared

struct alignas(16) Body {
  float x, y, z, mass;
};

struct Pull {
  float x = 0, y = 0, z = 0;

  // Summing a tile apart before adding it keeps rounding small enough for a check to mean something.
  MEMSWEEP_DEVICE void add_tile(const Body& me, const Body* tile, unsigned count) {
    Pull part;
    for (unsigned j = 0; j < count; ++j) {
      const Body other = tile[j];
      const float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
      const float squared = dx * dx + dy * dy + dz * dz + kSoftening;
#if defined(COMPUTE_ON_HIP) && !defined(__HIP_CPU_RT__)
      const float inverse = rsqrtf(squared);
#else
      const float inverse = 1 / std::sqrt(squared);
#endif
      const float strength = other.mass * inverse * inverse * inverse;
      part.x += strength * dx;
      part.y += strength * dy;
      part.z += strength * dz;
    }
    x += part.x;
    y += part.y;
    z += part.z;
  }
};

struct Bodies {
  const Body* all;
  float* accelerations;  // x, y and z of each
  unsigned n;

  MEMSWEEP_DEVICE unsigned in_tile(unsigned first) const {
    return n - first < kBodiesPerTile ? n - first : kBodiesPerTile;
  }
  MEMSWEEP_DEVICE void store(unsigned i, const Pull& pull) const {
    accelerations[3 * i] = pull.x;
    accelerations[3 * i + 1] = pull.y;
    accelerations[3 * i + 2] = pull.z;
  }
};

#ifdef COMPUTE_ON_HIP

// Threads past the last body still load tiles and reach every barrier.
__global__ void __launch_bounds__(kBodiesPerTile) nbody_kernel(Bodies bodies) {
  __shared__ Body tile[kBodiesPerTile];
  const unsigned i = blockIdx.x * kBodiesPerTile + threadIdx.x;
  const Body me = bodies.all[i < bodies.n ? i : 0];
  Pull pull;
  for (unsigned first = 0; first < bodies.n; first += kBodiesPerTile) {
    if (first + threadIdx.x < bodies.n) tile[threadIdx.x] = bodies.all[first + threadIdx.x];
    __syncthreads();
    pull.add_tile(me, tile, bodies.in_tile(first));
    __syncthreads();
  }
  if (i < bodies.n) bodies.store(i, pull);
}

inline void accelerate(const Bodies& bodies) {
  hip::launch(nbody_kernel, hip::blocks_for(bodies.n, kBodiesPerTile, kBodiesPerTile), kBodiesPerTile, bodies);
}

#else

inline void accelerate(const Bodies& bodies) {
  model::for_each(bodies.n, [=](unsigned i) {
    Pull pull;
    for (unsigned first = 0; first < bodies.n; first += kBodiesPerTile) {
      pull.add_tile(bodies.all[i], bodies.all + first, bodies.in_tile(first));
    }
    bodies.store(i, pull);
  });
}

#endif

// The bodies share this many places, so the host can check them all with 509^2 interactions instead of n^2.
constexpr size_t kPlaces = 509;

// Coordinates are sixteenths below 16, so that float has differences and squared distances exactly.
inline Body body_number(size_t i) {
  const uint64_t place = scramble(i % kPlaces);
  const auto coordinate = [&](int shift) { return static_cast<float>(place >> shift & 255) / 16; };
  return {coordinate(0), coordinate(8), coordinate(16), static_cast<float>(1 + scramble(i) % 7)};
}

// The acceleration at each place along each axis, in double.
//
// In units of 2^-24, a term's relative error is at most 16: 4 for each of three uses of a 2-ulp reciprocal root, and 4
// multiplications. A term then goes through at most 256 + tiles additions. The factor 1.01 covers the higher orders.
inline std::vector<Expected> right_accelerations(const std::vector<Body>& bodies) {
  const size_t places = std::min(bodies.size(), kPlaces);
  std::vector<double> mass(places);
  for (size_t i = 0; i < bodies.size(); ++i) mass[i % kPlaces] += bodies[i].mass;
  const double error = 1.01 * std::ldexp(16.0 + kBodiesPerTile + std::ceil(1.0 * bodies.size() / kBodiesPerTile), -24);
  std::vector<Expected> right(3 * places, Expected{0});
  for (size_t i = 0; i < places; ++i) {
    for (size_t j = 0; j < places; ++j) {
      const Body &from = bodies[i], &to = bodies[j];
      const std::array<double, 3> gap{to.x - from.x, to.y - from.y, to.z - from.z};
      const double squared = kSoftening + gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
      for (size_t axis = 0; axis < 3; ++axis) {
        const double term = mass[j] * gap[axis] / (squared * std::sqrt(squared));
        right[3 * i + axis].value += term;
        right[3 * i + axis].tolerance += error * std::abs(term);
      }
    }
  }
  return right;
}

inline void nbody(Case& c, const Row& row) {
  const size_t n = slowly_growing(c, case_length(c) / 1024, 1024, kMostBodies);
  std::vector<Body> values(n);
  for (size_t i = 0; i < n; ++i) values[i] = body_number(i);
  const Buffer<Body> bodies(c, values);
  Buffer<float> accelerations(c, 3 * n);
  const auto seconds =
      measure(c, row, [&] { accelerate({bodies.get(), accelerations.get(), static_cast<unsigned>(n)}); });
  const std::vector<Expected> right = right_accelerations(values);
  c.report(row, Metric::rate("Ginteraction/s", 1e-9 * n * n), seconds,
           differences(accelerations.values(), [&](size_t i) { return right[i % right.size()]; }), {{"bodies", n}});
}

}  // namespace memsweep::compute
