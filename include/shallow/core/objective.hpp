#pragma once

#include <cmath>
#include <limits>
#include <memory>
#include <optional>

#include "shallow/core/matrix.hpp"
#include "shallow/core/nonlinearity.hpp"
#include "shallow/core/operator.hpp"
#include "shallow/core/step_rule.hpp"

namespace shallow {

/// φ(α) = h(θ + αd): all that a line search sees.
class Line {
 public:
  struct Point {
    double value;
    double slope;
  };

  virtual ~Line() = default;
  virtual double value(double alpha) = 0;
  virtual Point value_and_slope(double alpha) = 0;
  /// Moves the line's θ to θ + αd, which ends the line's use.
  virtual void accept(double alpha) = 0;
};

/// What ends a minimisation before its budget does.
struct Goal {
  double tolerance = 0;  ///< On ‖∇h‖.
  double target_loss = -std::numeric_limits<double>::infinity();

  bool met(double value, double gradient_norm) const {
    return gradient_norm <= tolerance || value <= target_loss;
  }
};

/// Where a descent ended, with the figures of the last batch evaluated, taken before its update.
struct Descended {
  Index step = 0;
  double value = 0;
  double gradient_norm = 0;
  bool stopped = false;  ///< That batch met the goal or was not finite, and its step was not taken.
};

/// Some steps of a rule, from number `first` on.
struct Descent {
  std::span<const RuleStep> steps;
  Index first = 0;
  Goal goal;                         ///< Tested only where a batch is the whole objective.
  bool (*should_pause)() = nullptr;  ///< If true before a step, that step is the last.

  bool ends_with(Index step) const {
    return step + 1 == first + std::ssize(steps) || (should_pause != nullptr && should_pause());
  }
  bool stops_at(const Descended& batch, bool is_whole) const {
    return !std::isfinite(batch.value) || (is_whole && goal.met(batch.value, batch.gradient_norm));
  }
};

/// Applies a rule's steps to θ and to the vectors that the rule carries. It may work on copies,
/// even on other ranks, so both are out of date until they are fetched.
class Descender {
 public:
  virtual ~Descender() = default;
  /// For each step: the gradient on its batch, then the rule. It stops before the update of a step
  /// whose value is not finite or that meets the goal.
  virtual Descended descend(const Descent& descent) = 0;
  virtual void fetch(bool /*with_buffers*/) {}

  /// For a checkpoint. One that defers steps writes θ and the buffers without those, and returns
  /// them; the next fetch() makes θ whole again. defer() hands them to a new one.
  virtual Vector fetch_for_checkpoint() {
    fetch(true);
    return {};
  }
  virtual void defer(const Vector& /*steps*/) {}
};

/// A stretch of θ that is vec of one array, such as a layer's weights.
struct Block {
  std::string_view name;
  Index offset;
  Index rows;
  Index columns;
  Index size() const { return rows * columns; }
};

/// A layer's block of a Fisher matrix is close to inputs ⊗ outputs, on vec [weights bias].
struct LayerFactors {
  Block weights;
  std::optional<Block> bias;
  /// The mean of xxᵀ over the layer's inputs x, which end in 1 if it has a bias. It stays the same
  /// object where θ has no part in it.
  std::shared_ptr<const Matrix> inputs;
  Matrix outputs;  ///< The Fisher matrix for a shift of the layer's pre-activations.
};
/// Those of each trained layer at θ, from the rows of a step's batch and those after it.
using KroneckerFactors = std::function<std::vector<LayerFactors>(ConstSpan theta, Index step)>;

class Network;

/// A function h(θ) to minimise. Only size() and gradient() are required.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual Index size() const = 0;
  /// In θ's order.
  virtual std::vector<Block> blocks() const { return {{"theta", 0, size(), 1}}; }
  /// Null unless it is one.
  virtual Network* network() { return nullptr; }
  /// Writes ∇h(θ) and returns h(θ).
  virtual double gradient(ConstSpan theta, Span gradient) = 0;
  virtual double value(ConstSpan theta);
  /// The line from θ along d. Both outlive it, and only one line is in use at a time.
  virtual std::unique_ptr<Line> line(Span theta, ConstSpan direction);
  /// ∇²h at a copy of θ; by default central differences of the gradient.
  virtual SymmetricOperator hessian(ConstSpan theta);
  /// Likewise. By default there is only the Hessian, and any other kind is refused.
  virtual SymmetricOperator curvature(Curvature kind, ConstSpan theta);

  /// By default refused, as there are no layers.
  virtual KroneckerFactors kronecker_factors(Curvature kind);
  /// λ, where h has a term λ‖θ‖²/2.
  virtual double weight_decay() const { return 0; }

  /// Calls work(k) for each k below `count`, on the threads that the objective has. It must not
  /// throw.
  virtual void in_parallel(Index count, const std::function<void(Index)>& work) const {
    for (Index k = 0; k < count; ++k) work(k);
  }

  /// The relative rounding error of its arithmetic.
  virtual double rounding() const { return std::numeric_limits<double>::epsilon(); }

  /// How a sum over samples offers its batches; callers use Batch. After select_batch(step) the
  /// functions above give that step's unbiased estimate of h; after select_all(), and at first, h
  /// itself.
  virtual void select_batch(Index /*step*/) {}
  virtual void select_all() {}
  /// 1 where every batch is the whole objective.
  virtual Index steps_per_epoch() const { return 1; }
  /// The share of the samples that the first `steps` batches visit, counted with repeats.
  virtual double epochs_after(Index steps) const { return static_cast<double>(steps); }

  /// Drops what accepted lines have left cached, so that the next results depend on θ alone.
  virtual void refresh() {}
  /// The steps between refreshes, or 0 if lines leave nothing cached.
  virtual Index refresh_period() const { return 0; }

  /// `buffers` holds vectors of θ's size, one after another. Both outlive it, and only it changes
  /// them.
  virtual std::shared_ptr<Descender> descender(Span theta, Span buffers, bool is_linear);
};

/// An objective's estimate on the batch of one step. The objective itself stays whole.
class Batch final : public Objective {
 public:
  Batch(Objective& whole, Index step) : whole_(whole), step_(step) {}

  Index size() const override { return whole_.size(); }
  std::vector<Block> blocks() const override { return whole_.blocks(); }
  double rounding() const override { return whole_.rounding(); }
  double weight_decay() const override { return whole_.weight_decay(); }
  double gradient(ConstSpan theta, Span gradient) override;
  double value(ConstSpan theta) override;
  std::unique_ptr<Line> line(Span theta, ConstSpan direction) override;
  SymmetricOperator hessian(ConstSpan theta) override {
    return curvature(Curvature::hessian, theta);
  }
  SymmetricOperator curvature(Curvature kind, ConstSpan theta) override;

 private:
  Objective& whole_;
  Index step_;
};

}  // namespace shallow
