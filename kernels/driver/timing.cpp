#include "driver/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <utility>

#include "driver/events.hpp"
#include "driver/model.hpp"

namespace memsweep {
namespace {

constexpr size_t kSamplesToJudgeNoise = 10;
constexpr int kMostSettlingRuns = 8;
constexpr double kStillSettling = 0.9;  // a run this much shorter than the last shows that pages were still moving
constexpr int kTuningRounds = 5;

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

double relative_noise(const std::vector<double>& samples) {
  const double count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double value : samples) squares += (value - mean) * (value - mean);
  return 2 * std::sqrt(squares / (count - 1) / count) / mean;
}

const Launch& named_launch(const std::string& shape, const std::vector<Launch>& launches) {
  std::vector<std::string> shapes;
  for (const Launch& launch : launches) {
    if (launch.shape == shape) return launch;
    shapes.push_back(launch.shape);
  }
  throw BadArgument("--launch is '" + shape + "'. Choose from: " + join(shapes) + ".");
}

}  // namespace

double timed(const Action& work) {
  const Stopwatch watch;
  work();
  model::synchronize();
  return std::max(watch.seconds(), 1e-9);
}

std::vector<double> sample(const Budget& budget, const std::function<double()>& take) {
  const Stopwatch watch;
  std::vector<double> samples;
  while (samples.size() < budget.max_samples) {
    samples.push_back(take());
    if (samples.size() < budget.min_samples) continue;
    if (watch.seconds() >= budget.seconds) break;
    if (samples.size() >= kSamplesToJudgeNoise && relative_noise(samples) < budget.noise) break;
  }
  return samples;
}

std::vector<double> sample_steady(const Budget& budget, const Action& work, const Action& prepare) {
  const auto take = [&] {
    if (prepare) timed(prepare);
    return timed(work);
  };
  double last = take();
  for (int run = 1; run < kMostSettlingRuns; ++run) {
    const double before = std::exchange(last, take());
    if (last > kStillSettling * before) break;
  }
  return sample(budget, take);
}

const Launch& pick_launch(const Options& options, const std::vector<Launch>& launches) {
  if (launches.size() == 1) return launches.front();
  if (!options.launch.empty()) return named_launch(options.launch, launches);
  timed(launches.front().start);  // so that no candidate pays for moving pages
  const Stopwatch watch;
  const Launch* fastest = &launches.front();
  double shortest = INFINITY;
  for (int round = 0; round < kTuningRounds; ++round) {
    for (const Launch& launch : launches) {
      if (watch.seconds() >= options.budget.seconds) return *fastest;
      const double seconds = timed(launch.start);
      if (seconds < shortest) {
        shortest = seconds;
        fastest = &launch;
      }
    }
  }
  return *fastest;
}

}  // namespace memsweep
