// N-Queens: the host places the first rows' queens in every way, and each item counts the ways to finish one board.
#pragma once

#include <cmath>
#include <cstdint>
#include <numeric>

#include "workloads/compute/problem.hpp"

namespace memsweep::compute {

constexpr unsigned kSmallestBoard = 5, kLargestBoard = 16;
constexpr Cap kBoardCap{kLargestBoard, 13};
// The known totals, from a board of 5 up: sequence A000170 of the OEIS.
constexpr uint64_t kSolutions[] = {10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596, 2279184, 14772512};

// The squares of the next row that the queens so far attack, as bits.
struct Attacks {
  uint32_t columns, rising, falling;

  MEMSWEEP_DEVICE uint32_t safe(uint32_t whole_row) const { return whole_row & ~(columns | rising | falling); }
  MEMSWEEP_DEVICE Attacks with(uint32_t queen) const {
    return {columns | queen, (rising | queen) << 1, (falling | queen) >> 1};
  }
};

struct FinishBoards {
  const Attacks* starts;
  uint32_t* counts;
  uint32_t whole_row;

  MEMSWEEP_DEVICE void operator()(size_t item) const {
    // Rows that still have squares to try.
    Attacks saved[kLargestBoard];
    uint32_t saved_untried[kLargestBoard];
    unsigned depth = 0;
    Attacks now = starts[item];
    uint32_t untried = now.safe(whole_row), count = 0;
    while (untried || depth) {
      if (!untried) {
        now = saved[--depth];
        untried = saved_untried[depth];
      }
      const uint32_t queen = untried & (~untried + 1);
      if (untried != queen) {
        saved[depth] = now;
        saved_untried[depth++] = untried ^ queen;
      }
      now = now.with(queen);
      count += now.columns == whole_row;
      untried = now.safe(whole_row);
    }
    counts[item] = count;
  }
};

inline std::vector<Attacks> openings(uint32_t whole_row, unsigned rows) {
  std::vector<Attacks> boards{{0, 0, 0}};
  for (unsigned row = 0; row < rows; ++row) {
    std::vector<Attacks> longer;
    for (const Attacks& board : boards) {
      for (uint32_t queen = 1; queen < whole_row; queen *= 2) {
        if (board.safe(whole_row) & queen) longer.push_back(board.with(queen));
      }
    }
    boards.swap(longer);
  }
  return boards;
}

inline void nqueens(Case& c, const Row& row) {
  // One more row is about six times the work, and comes with four times the size.
  const size_t side = std::clamp<size_t>(2 + std::ilogb(1.0 * case_length(c)) / 2, kSmallestBoard, kBoardCap.on(c));
  const uint32_t whole_row = (1U << side) - 1;
  const std::vector<Attacks> boards = openings(whole_row, 2 * side / 5);
  const Buffer<Attacks> starts(c, boards);
  Buffer<uint32_t> counts(c, boards.size());
  const auto seconds =
      measure(c, row, [&] { model::for_each(boards.size(), FinishBoards{starts.get(), counts.get(), whole_row}); });
  const std::vector<uint32_t> found = counts.values();
  const uint64_t total = std::accumulate(found.begin(), found.end(), uint64_t{0});
  const uint64_t right = kSolutions[side - kSmallestBoard];
  c.report(row, Metric::rate("Msolution/s", right / 1e6), seconds,
           total == right ? "" : "the count is " + std::to_string(total) + ", not " + std::to_string(right),
           {{"board", side}, {"solutions", total}});
}

}  // namespace memsweep::compute
