// Tuned kernels: 16 bytes per access, several accesses in flight, and past the caches where that pays.
//
// Which shape is fastest differs between GPUs, so the driver times them all briefly on the user's own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "driver/timing.hpp"
#include "models/hip/packs.hpp"
#include "models/hip/reduce.hpp"

namespace memsweep {
namespace hip {

// The whole packs of a block lie side by side: thread t takes packs t, t + blockDim.x, and so on, InFlight of them.
template <int InFlight, bool Nontemporal, class Map>
__global__ void __launch_bounds__(kMostThreads) tuned_kernel(Split split, Operands arrays) {
  const Map map = Map::on(arrays);
  using Op = typename Map::Op;
  constexpr int kLanes = lanes<typename Map::In, typename Map::Out>();
  using InPack = Pack<typename Map::In, kLanes>;
  using OutPack = Pack<typename Map::Out, kLanes>;
  for (size_t first = first_pack(InFlight); first < split.packs; first += threads_in_grid() * InFlight) {
    InPack x[InFlight] = {}, y[InFlight] = {};
    MEMSWEEP_UNROLL
    for (int k = 0; k < InFlight; ++k) {
      const size_t pack = first + k * blockDim.x;
      if (pack >= split.packs) continue;
      x[k] = load<Nontemporal, InPack>(map.x + split.head, pack);
      if (Op::kInputs == 2) y[k] = load<Nontemporal, InPack>(map.y + split.head, pack);
    }
    MEMSWEEP_UNROLL
    for (int k = 0; k < InFlight; ++k) {
      const size_t pack = first + k * blockDim.x;
      if (pack >= split.packs) continue;
      OutPack out;
      MEMSWEEP_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) out.lanes[lane] = Op{}(x[k].lanes[lane], y[k].lanes[lane]);
      store<Nontemporal>(map.out + split.head, pack, out);
    }
  }
  MEMSWEEP_NO_UNROLL
  for (size_t i = thread_in_grid(); i < split.loose; i += threads_in_grid()) map(split.loose_index(i, kLanes));
}

template <int InFlight, bool Nontemporal, class T>
__global__ void __launch_bounds__(kMostThreads) tuned_dot_kernel(Split split, const T* x, const T* y, T* block_sums) {
  constexpr int kLanes = lanes<T, T>();
  T mine = 0;
  for (size_t first = first_pack(InFlight); first < split.packs; first += threads_in_grid() * InFlight) {
    Pack<T, kLanes> xs[InFlight] = {}, ys[InFlight] = {};
    MEMSWEEP_UNROLL
    for (int k = 0; k < InFlight; ++k) {
      const size_t pack = first + k * blockDim.x;
      if (pack >= split.packs) continue;
      xs[k] = load<Nontemporal, Pack<T, kLanes>>(x + split.head, pack);
      ys[k] = load<Nontemporal, Pack<T, kLanes>>(y + split.head, pack);
    }
    MEMSWEEP_UNROLL
    for (int k = 0; k < InFlight; ++k) {
      MEMSWEEP_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) mine += xs[k].lanes[lane] * ys[k].lanes[lane];
    }
  }
  MEMSWEEP_NO_UNROLL
  for (size_t i = thread_in_grid(); i < split.loose; i += threads_in_grid()) {
    mine += x[split.loose_index(i, kLanes)] * y[split.loose_index(i, kLanes)];
  }
  store_block_sum(mine, block_sums);
}

// One compiled kernel. The block size is chosen at run time.
template <class Kernel>
struct Variant {
  Kernel kernel;
  unsigned in_flight;
  bool nontemporal;

  // "256x4-nt": 256 threads, each with four accesses in flight, nontemporal.
  std::string shape(unsigned threads) const {
    return std::to_string(threads) + "x" + std::to_string(in_flight) + (nontemporal ? "-nt" : "");
  }
  unsigned blocks(const Split& split, unsigned threads) const {
    return blocks_for(std::max(split.packs, split.loose), threads * in_flight, threads);
  }
};

using MapVariant = Variant<void (*)(Split, Operands)>;

inline std::vector<Launch> map_launches(const Operands& arrays, const Split& split,
                                        std::initializer_list<MapVariant> variants) {
  std::vector<Launch> launches;
  for (const unsigned threads : {256, 1024, 512, 128}) {
    for (const MapVariant& variant : variants) {
      const unsigned blocks = variant.blocks(split, threads);
      launches.push_back({variant.shape(threads), [=] { launch(variant.kernel, blocks, threads, split, arrays); }});
    }
  }
  return launches;
}

}  // namespace hip

namespace model {

template <class Map>
std::vector<Launch> tuned_map(const Operands& arrays) {
  using namespace hip;
  return map_launches(arrays, split_arrays(arrays, sizeof(typename Map::In), sizeof(typename Map::Out)),
                      {{tuned_kernel<1, true, Map>, 1, true},
                       {tuned_kernel<1, false, Map>, 1, false},
                       {tuned_kernel<2, true, Map>, 2, true},
                       {tuned_kernel<2, false, Map>, 2, false},
                       {tuned_kernel<4, true, Map>, 4, true},
                       {tuned_kernel<4, false, Map>, 4, false}});
}

// Few blocks stride over the arrays, so that little time goes into barriers and into adding up the blocks' sums.
template <class T>
std::vector<Launch> tuned_dot(size_t n, const T* x, const T* y, T* result) {
  using namespace hip;
  const Split split = split_arrays({n, const_cast<T*>(x), x, y}, sizeof(T), sizeof(T));
  const Variant<void (*)(Split, const T*, const T*, T*)> variants[] = {{tuned_dot_kernel<2, true, T>, 2, true},
                                                                       {tuned_dot_kernel<2, false, T>, 2, false},
                                                                       {tuned_dot_kernel<4, true, T>, 4, true},
                                                                       {tuned_dot_kernel<4, false, T>, 4, false}};
  std::vector<Launch> launches;
  for (const unsigned per_unit : {8, 32, 2}) {
    for (const unsigned threads : {256, 1024}) {
      for (const auto& variant : variants) {
        const unsigned blocks = std::min(variant.blocks(split, threads), per_unit * compute_units());
        launches.push_back({variant.shape(threads) + "-" + std::to_string(per_unit) + "percu", [=] {
                              static BlockSums<T> sums;
                              launch(variant.kernel, blocks, threads, split, x, y, sums.reserve(blocks));
                              *result = sums.take_total(blocks);
                            }});
      }
    }
  }
  return launches;
}

}  // namespace model
}  // namespace memsweep
