// The work of through_python.py in C++:  library_peer train|gradients MNIST_FOLDER
// It starts from init.npz, and prints the median seconds of three tries, and the loss.
// For interfaces.py, `library_peer again RUN_FOLDER` solves that run's problem once more.
#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <array>

#include "core/stopwatch.hpp"
#include "run/folder.hpp"
#include "run/problem.hpp"
#include "run/weights_file.hpp"
#include "shallow/kernels/vector.hpp"
#include "shallow/optimum/optimum.hpp"

using namespace shallow;

namespace {

const Architecture architecture{.inputs = 784, .width = 256, .outputs = 10, .bias = false};
const Processors processors{omp_get_max_threads()};

double train(const Dataset& rows, const Weights& start) {
  const auto network = Network::create(
      architecture, start, rows,
      {.loss = Loss::cross_entropy, .batch = 128, .precision = Precision::float32}, processors);
  Vector theta = start.to_theta(architecture);
  return minimize(*network, theta, {.steps = 10 * network->steps_per_epoch(), .lr = 0.01}).loss;
}

double follow_gradients(const Dataset& rows, const Weights& start) {
  const auto network = Network::create(architecture, start, rows.slice(0, 10'000),
                                       {.loss = Loss::cross_entropy}, processors);
  Vector theta = start.to_theta(architecture);
  Vector gradient(theta.size());
  double loss = 0;
  for (int step = 0; step < 20; ++step) {
    loss = network->gradient(theta, gradient);
    add_scaled(theta, -0.1, gradient);
  }
  return loss;
}

void solve_again(const char* folder) {
  const Options options = stored_options(folder);
  const Dataset rows = load_data(options.data).train;
  const Architecture net = shaped(options, rows.columns, options.width,
                                  output_count(rows, options.loss_for(rows.classes)));
  NetworkSettings settings = options.network;
  settings.loss = options.loss_for(rows.classes);
  if (options.gap) {
    OptimumSearch(net, rows, settings, {.gap = *options.gap}, processors).finish();
    return;
  }
  const Weights start = random_weights(net, Initialization::fan_in, 1, Random(0, Purpose::weights));
  const auto network = Network::create(net, start, rows, settings, processors);
  Vector theta = start.to_theta(net);
  const Index steps =
      options.steps.value_or(options.epochs.value_or(1) * network->steps_per_epoch());
  minimize(*network, theta, options.optimizer_settings(steps));
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  if (count != 3) return 2;
  if (std::string_view(words[1]) == "again") return solve_again(words[2]), 0;
  const auto work = std::string_view(words[1]) == "train" ? train : follow_gradients;
  const Data data = load_data({.source = words[2]});
  const Weights start = read_weights("init.npz", architecture);
  const double loss = work(data.train, start);
  std::array<double, 3> seconds{};
  for (double& taken : seconds) {
    const Stopwatch watch;
    work(data.train, start);
    taken = watch.seconds();
  }
  std::ranges::sort(seconds);
  fmt::print("{} {}\n", seconds[1], loss);
}
