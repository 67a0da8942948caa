#pragma once

#include <optional>

#include "shallow/core/objective.hpp"
#include "shallow/data/dataset.hpp"
#include "shallow/model/architecture.hpp"

namespace shallow {

class Ranks;
class Survey;

enum class Reduction : std::uint8_t { mean, sum };
enum class Precision : std::uint8_t { float64, float32 };
enum class Sampling : std::uint8_t { shuffle, replacement, ordered };
enum class KernelChoice : std::uint8_t { automatic, blas };

enum class Split : std::uint8_t { automatic, samples, units };

struct NetworkSettings {
  Loss loss = Loss::l2;
  Reduction reduction = Reduction::mean;
  double weight_decay = 0;
  std::optional<Index> batch;  ///< All rows if empty.
  Sampling sampling = Sampling::shuffle;
  std::uint64_t seed = 0;
  Precision precision = Precision::float64;
  KernelChoice kernels = KernelChoice::automatic;
  std::optional<Index> block;      ///< The fewest samples that a rank is given.
  Split split = Split::automatic;  ///< How ranks share a step. It changes no bit.
};

/// Who does the work. It never changes a result.
struct Processors {
  int threads = 1;
  Ranks* ranks = nullptr;  ///< If set, every rank builds the same network and rank 0 uses it.
};

/// The whole objective at one θ.
struct Evaluation {
  double loss = 0;           ///< h, with the penalty.
  double mean_loss = 0;      ///< For each sample, without it.
  double accuracy = 0;       ///< With classes, from 0 to 1.
  double data_loss = 0;      ///< h without the penalty.
  double gradient_norm = 0;  ///< From Network::assess().
};

/// Rank 0's seconds in the steps that other ranks took part in. `reduce` includes waiting for them.
struct StepTimes {
  double broadcast = 0;
  double compute = 0;
  double reduce = 0;
  double update = 0;
  double most_bytes_sent = 0;  ///< By any one rank, in all of them.
  double most_bytes_received = 0;
};

/// Ranks in `groups` that each take some of a batch's samples, and in each group `parts` that each
/// take some of the hidden units.
struct RankPlan {
  int groups = 1;
  int parts = 1;
  int ranks() const { return groups * parts; }
};

/// A pass through the network for some samples, with one column a sample.
struct Signals {
  Matrix x;      ///< The scaled inputs.
  Matrix z;      ///< Wx + b
  Matrix o;      ///< sVσ(z) + c
  Matrix g;      ///< ∇_f L
  Matrix delta;  ///< ∇ₒL, of the sample's own loss.
  Matrix u;      ///< ∇_z L
  Vector loss;
  Matrix f;  ///< What the loss is given.
};

/// h(θ) = Σᵢ L(yᵢ, f(θ; xᵢ)), over N if the reduction is the mean, plus λ‖θ‖²/2.
class Network : public Objective {
 public:
  /// `weights` supplies the arrays that are not trained.
  static std::unique_ptr<Network> create(const Architecture& architecture, const Weights& weights,
                                         const Dataset& data, const NetworkSettings& settings,
                                         const Processors& processors = {});

  Network* network() final { return this; }
  std::vector<Block> blocks() const final { return architecture().blocks(); }
  virtual const Architecture& architecture() const = 0;
  virtual const Dataset& data() const = 0;
  virtual const NetworkSettings& settings() const = 0;
  virtual Weights weights(ConstSpan theta) const = 0;
  virtual Index batch() const = 0;
  virtual RankPlan rank_plan(Steps steps) const = 0;
  virtual const StepTimes& times() const = 0;

  /// Over all rows, whichever batch is selected, and without touching any cache. Writes the
  /// gradient unless that span is empty.
  virtual Evaluation evaluate(ConstSpan theta, Span gradient = {}) = 0;
  /// The same with the gradient's norm, and without the memory for a gradient.
  virtual Evaluation assess(ConstSpan theta) = 0;
  /// At a copy of θ. The first product caches Wx + b, so a run of products at one θ is cheapest.
  SymmetricOperator curvature(Curvature kind, ConstSpan theta) override = 0;
  SymmetricOperator hessian(ConstSpan theta) final { return curvature(Curvature::hessian, theta); }
  /// Computed on this rank, from at least 512 rows, and 4,096 for the inputs, if there are so many.
  KroneckerFactors kronecker_factors(Curvature kind) final;
  double weight_decay() const final { return settings().weight_decay; }
  /// For `count` rows from `first` on, computed on this rank.
  Signals signals(ConstSpan theta, Index first, Index count) const;
  /// For the library's own analyses.
  virtual Survey& survey() = 0;
};

/// The number of outputs m that `loss` needs for this data.
Index output_count(const Dataset& data, Loss loss);

/// The class that outputs f(0) to f(m - 1) stand for.
template <class Output>
Index predicted_class(Loss loss, Index m, const Output& f) {
  if (m == 1) return f(0) > (loss == Loss::logistic ? 0 : 0.5) ? 1 : 0;
  Index best = 0;
  for (Index k = 1; k < m; ++k) best = f(k) > f(best) ? k : best;
  return best;
}

/// f for each row, as a column. The rows need no targets.
Matrix predict(const Architecture& architecture, const Weights& weights, const Dataset& data,
               int threads = 1);

}  // namespace shallow
