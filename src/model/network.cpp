#include "shallow/model/network.hpp"

#include <fmt/format.h>
#include <utility>

#include "model/centre.hpp"
#include "model/deferred_descent.hpp"
#include "model/descent.hpp"
#include "model/few_rows.hpp"
#include "model/kept_products.hpp"
#include "model/requirements.hpp"
#include "model/survey.hpp"
#include "model/tiny.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

/// W is always trained, so its starting values need no room.
Weights without_w(const Weights& weights, bool centered) {
  Weights others(Architecture{});
  others.origin = weights.origin || !centered ? weights.origin : std::make_shared<Weights>(weights);
  for (const char* name : {"V", "b", "c"}) others[name] = weights[name];
  return others;
}

template <class Real>
class TiledNetwork final : public Network {
 public:
  TiledNetwork(const Architecture& architecture, const Weights& weights, const Dataset& data,
               const NetworkSettings& settings, const Processors& processors)
      : tiling_(architecture, data, settings),
        weights_(without_w(weights, architecture.centered)),
        size_(architecture.parameter_count()),
        threads_(processors.threads),
        centre_(tiling_, weights_, processors),
        sampler_(data.rows, settings),
        sums_(tiling_, weights_, sampler_, processors),
        descent_(tiling_, sampler_, sums_, processors.ranks),
        deferred_(tiling_, sums_, sampler_.batch(), processors.ranks),
        kept_(tiling_, sampler_.batch()),
        survey_(*this, processors) {
    if (FewRows<Real>::pays(tiling_, batch()))
      few_rows_.emplace(tiling_, weights_, sampler_, processors);
    if (is_tiny(tiling_, batch())) tiny_.emplace(tiling_, weights_, sampler_);
  }

  const Architecture& architecture() const override { return tiling_.architecture; }
  const Dataset& data() const override { return tiling_.data; }
  const NetworkSettings& settings() const override { return tiling_.settings; }
  Index size() const override { return size_; }
  void in_parallel(Index count, const std::function<void(Index)>& work) const override {
    const Index threads = std::clamp<Index>(count, 1, usable_threads(threads_));
    on_threads(threads, [&](Index thread) {
      const Range own = Range{0, count}.share(thread, threads);
      for (Index k = own.first; k < own.last; ++k) work(k);
    });
  }
  double rounding() const override { return std::numeric_limits<Real>::epsilon(); }
  Index batch() const override { return sampler_.batch(); }
  RankPlan rank_plan(Steps steps) const override {
    if (steps == Steps::linear_rule && DeferredRows<Real>::pays(tiling_, batch()))
      return deferred_.plan();
    if (steps == Steps::linear_rule && few_rows_) return few_rows_->plan();
    return steps != Steps::other && tiny_ ? RankPlan{} : sums_.plan(batch(), steps != Steps::other);
  }
  const StepTimes& times() const override { return sums_.times(); }
  Survey& survey() override { return survey_; }

  Weights weights(ConstSpan theta) const override {
    Weights all = weights_;
    all.W = Matrix(architecture().width, architecture().inputs);
    all.assign(architecture(), theta);
    return all;
  }

  void select_batch(Index step) override { step_ = steps_per_epoch() == 1 ? every_row : step; }
  void select_all() override { step_ = every_row; }
  Index steps_per_epoch() const override { return sampler_.steps_per_epoch(); }
  double epochs_after(Index steps) const override { return sampler_.epochs_after(steps); }
  void refresh() override { kept_.forget(); }

  /// Rounding cannot drift far in 16 steps. A resumed run replays them, in seconds at most.
  Index refresh_period() const override {
    return static_cast<Index>(std::clamp(2e11 / batch() / size(), 1.0, 16.0));
  }

  Evaluation evaluate(ConstSpan theta, Span gradient) override {
    const Quantity quantity = gradient.empty() ? Quantity::value : Quantity::gradient;
    return evaluation(sum_at(Job::probe(quantity, every_row, data().classes > 0), theta, gradient),
                      theta);
  }

  Evaluation assess(ConstSpan theta) override {
    const Sum<Real> sum =
        sum_at(Job::probe(Quantity::gradient, every_row, data().classes > 0), theta, {});
    Evaluation found = evaluation(sum, theta);
    found.gradient_norm = std::sqrt(tiling_.layout.squares(sum.vector, weight_decay(), theta));
    if (data().is_compressed()) sums_.release(Role::probe);  // The weights then outweigh the data.
    return found;
  }

  double value(ConstSpan theta) override {
    return loss(sum_at(Job::probe(Quantity::value, step_), theta, {}), theta);
  }

  double gradient(ConstSpan theta, Span gradient) override {
    require_size({theta, gradient});
    return loss(sum_at(kept_.gradient(theta, step_), theta, gradient), theta);
  }

  std::unique_ptr<Line> line(Span theta, ConstSpan direction) override {
    require_size({theta, direction});
    if (!kept_.fit(step_)) return Objective::line(theta, direction);
    return std::make_unique<KeptLine>(*this, theta, direction);
  }

  SymmetricOperator curvature(Curvature kind, ConstSpan theta) override {
    const auto point = std::make_shared<const Vector>(theta.begin(), theta.end());
    return {size(),
            [this, kind, point, step = step_, matrix = kept_.new_user()](ConstSpan x, Span y) {
              require_size({*point, x, y});
              sums_.unpack(sum(kept_.product(matrix, kind, step), *point, x).vector, y);
              if (kind == Curvature::hessian) add_decay(x, y);
            }};
  }

  std::shared_ptr<Descender> descender(Span theta, Span buffers, bool is_linear) override {
    require_size({theta});
    centre_.send();
    if (tiny_) return tiny_->descender(theta, buffers, is_linear);
    if (is_linear && DeferredRows<Real>::pays(tiling_, batch()))
      return deferred_.descender(theta, buffers);
    auto plain = descent_.descender(theta, buffers);
    return is_linear && few_rows_ ? few_rows_->descender(*this, theta, buffers, plain) : plain;
  }

 private:
  class KeptLine final : public Line {
   public:
    KeptLine(TiledNetwork& network, Span theta, ConstSpan direction)
        : network_(network),
          theta_(theta),
          direction_(direction),
          step_(network.step_),
          id_(network.kept_.new_user()) {
      if (network.settings().weight_decay == 0) return;
      squares_ = {dot(theta, theta), dot(theta, direction), dot(direction, direction)};
    }

    double value(double alpha) override { return at(alpha, Quantity::value).value; }
    Point value_and_slope(double alpha) override { return at(alpha, Quantity::slope); }

    void accept(double alpha) override {
      add_scaled(theta_, alpha, direction_);
      network_.kept_.accept(id_, theta_, alpha);
    }

   private:
    Point at(double alpha, Quantity quantity) {
      const Sum<Real> sum = network_.sum(network_.kept_.trial(id_, theta_, step_, alpha, quantity),
                                         theta_, direction_);
      const double decay = network_.settings().weight_decay;
      const auto [tt, td, dd] = squares_;
      return {sum.weight * sum.totals.loss + decay / 2 * (tt + alpha * (2 * td + alpha * dd)),
              sum.weight * sum.totals.slope + decay * (td + alpha * dd)};
    }

    TiledNetwork& network_;
    Span theta_;
    ConstSpan direction_;
    Index step_;
    Index id_;
    std::array<double, 3> squares_{};  // θᵀθ, θᵀd and dᵀd, for the penalty.
  };

  void require_size(std::initializer_list<ConstSpan> vectors) const {
    for (const ConstSpan vector : vectors) {
      if (std::ssize(vector) == size_) continue;
      throw InputError(fmt::format("a vector has {} elements, but the network has {} parameters",
                                   vector.size(), size_));
    }
  }

  void add_decay(ConstSpan x, Span y) const {
    if (settings().weight_decay != 0) add_scaled(y, settings().weight_decay, x);
  }
  double loss(const Sum<Real>& sum, ConstSpan theta) const {
    const double decay = settings().weight_decay;
    return sum.weight * sum.totals.loss + (decay == 0 ? 0 : decay / 2 * dot(theta, theta));
  }

  Evaluation evaluation(const Sum<Real>& sum, ConstSpan theta) const {
    return {loss(sum, theta), sum.totals.loss / data().rows, sum.totals.correct / data().rows,
            sum.weight * sum.totals.loss};
  }

  Sum<Real> sum(const Job& job, ConstSpan point, ConstSpan direction) {
    centre_.send();
    if (job.sends_point && job.reads_w()) sums_.pack(point, sums_.vector(job.point));
    if (job.sends_point && !job.reads_w())
      tiling_.layout.pack_output_layer(point, sums_.vector(job.point));
    if (job.sends_direction) sums_.pack(direction, sums_.vector(Role::direction));
    return sums_.sum(job);
  }

  Sum<Real> sum_at(const Job& job, ConstSpan theta, Span gradient) {
    require_size({theta, gradient.empty() ? theta : gradient});
    const Sum<Real> sum = this->sum(job, theta, {});
    if (!gradient.empty()) {
      sums_.unpack(sum.vector, gradient);
      add_decay(theta, gradient);
    }
    return sum;
  }

  Tiling tiling_;
  Weights weights_;
  Index size_;
  int threads_;
  SharedCentre centre_;
  Sampler sampler_;
  RankSum<Real> sums_;
  PackedDescent<Real> descent_;
  DeferredDescent<Real> deferred_;
  KeptProducts kept_;
  Survey survey_;
  std::optional<TinyNetwork<Real>> tiny_;
  std::optional<FewRows<Real>> few_rows_;
  Index step_ = every_row;
};

}  // namespace

std::unique_ptr<Network> Network::create(const Architecture& architecture, const Weights& weights,
                                         const Dataset& data, const NetworkSettings& settings,
                                         const Processors& processors) {
  limit_instruction_set();  // A bad setting shows now, and not in the middle of a sum.
  require_consistent(architecture, weights, data, settings);
  if (settings.precision == Precision::float32) {
    return std::make_unique<TiledNetwork<float>>(architecture, weights, data, settings, processors);
  }
  return std::make_unique<TiledNetwork<double>>(architecture, weights, data, settings, processors);
}

}  // namespace shallow
