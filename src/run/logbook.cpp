#include "run/logbook.hpp"

#include <algorithm>

#include "shallow/kernels/vector.hpp"

namespace shallow {

Logbook::Logbook(const Options& options, const Data& data, const Problem& problem,
                 const Processors& processors)
    : problem_(problem),
      has_batches_(problem.objective().steps_per_epoch() > 1),
      has_classes_(data.train.classes > 0),
      columns_{"step", "epoch", "seconds", "loss", "grad_norm", "step_size", "f_evals", "g_evals"} {
  const auto on_all_rows = [&](const Dataset& rows, Precision precision) {
    NetworkSettings settings = problem.network()->settings();
    settings.batch.reset();
    settings.precision = precision;
    return Network::create(problem.architecture(), problem.start(), rows, settings, processors);
  };
  if (has_batches_) columns_.emplace_back("batch_loss");
  if (has_classes_) columns_.emplace_back("accuracy");
  if (data.test.rows > 0) {
    test_ = on_all_rows(data.test, options.network.precision);
    columns_.emplace_back("test_loss");
    if (has_classes_) columns_.emplace_back("test_accuracy");
  }
  columns_.emplace_back("data_loss");
  if (options.track.empty()) return;
  if (problem.network() != nullptr) in_float64_ = on_all_rows(data.train, Precision::float64);
  tracker_.emplace(
      options.track, in_float64_ ? *in_float64_ : problem.objective(), problem.infimum().value,
      Course{problem.start().to_theta(problem.architecture()), options.optimizer_settings()});
  columns_.insert(columns_.end(), tracker_->columns().begin(), tracker_->columns().end());
}

double Logbook::last(const std::string& column) const {
  const auto at = std::ranges::find(columns_, column) - columns_.begin();
  return at < std::ssize(last_row_) ? last_row_[at] : NAN;
}

const Vector& Logbook::add_row(Minimizer& minimizer, double seconds) {
  if (minimizer.progress().step == last_step()) restore(before_last_row_);
  const Vector& theta = minimizer.theta();
  std::optional<Standing> standing = minimizer.standing();
  Evaluation train;
  Network* network = problem_.network();
  const bool has_penalty = network != nullptr && network->settings().weight_decay > 0;
  if (standing) {
    if (has_classes_ || has_penalty) train = network->evaluate(theta);
  } else if (network != nullptr) {
    train = network->assess(theta);
    standing = {train.loss, train.gradient_norm};
  } else {
    Vector gradient(theta.size());
    const double loss = problem_.objective().gradient(theta, gradient);
    standing = {loss, norm(gradient)};
  }

  const Progress& progress = minimizer.progress();
  const auto after_a_step = [&](double value) { return progress.step == 0 ? NAN : value; };
  Vector& row = last_row_;
  row = {static_cast<double>(progress.step),
         problem_.objective().epochs_after(progress.step),
         seconds,
         standing->loss,
         standing->gradient_norm,
         progress.step_size,
         progress.f_evals,
         progress.g_evals};
  if (has_batches_) row.push_back(after_a_step(progress.batch_loss));
  if (has_classes_) row.push_back(train.accuracy);
  if (test_) {
    const Evaluation test = test_->evaluate(theta);
    row.push_back(test.mean_loss);
    if (has_classes_) row.push_back(test.accuracy);
  }
  row.push_back(has_penalty ? train.data_loss : standing->loss);
  if (tracker_) before_last_row_ = tracker_->state();
  if (tracker_ && std::isfinite(standing->loss) && std::isfinite(standing->gradient_norm)) {
    for (const double measured : tracker_->measure(theta, progress.step)) row.push_back(measured);
  }
  row.resize(columns_.size(), NAN);
  return row;
}

State Logbook::state_at(Index step) const {
  if (!tracker_) return {};
  return step == last_step() ? before_last_row_ : tracker_->state();
}

void Logbook::restore(const State& state) {
  if (tracker_) tracker_->restore(state);
}

}  // namespace shallow
