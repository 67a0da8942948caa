#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/moments.hpp"
#include "shallow/analysis/spectrum.hpp"
#include "shallow/model/network.hpp"

namespace shallow {

class OptimumSearch;
class SearchHost;
struct ProvenOptimum;

/// The least value of h, as far as anyone knows it.
struct Infimum {
  enum class Source : std::uint8_t { lower_bound, known, given, best_found, proven };
  double value = 0;
  Source source = Source::lower_bound;
};

struct AnalysisSettings {
  Index top = 5;         ///< Eigenvalues from each end.
  Index products = 300;  ///< The budget for the Hessian's ends. The others are shares of it.
  double radius = 0.01;  ///< Of the ball around θ.
  double epsilon = 1e-3;
  Infimum h_inf;
  std::optional<double> path_secant;  ///< The largest secant ratio that training logged.
  Index dense_up_to = 1000;           ///< Spectra of so few parameters come from the whole matrix.
  double float32_from = 1e8;      ///< Rows times parameters, from which products may use float32.
  std::function<void()> on_pass;  ///< Called after each product or gradient.
  /// Called before the eigenvalues of a dense matrix with so many rows are solved for.
  std::function<void(Index rows)> on_solve = [](Index /*rows*/) {};

  double gap = 1e-4;  ///< A loss this near the proven bound, as a share of it, counts as optimal.
  std::optional<Index> nodes;
  int threads = 1;             ///< For that proof.
  SearchHost* host = nullptr;  ///< If set, its ranks and threads make the proof.
  std::function<void(const OptimumSearch&)> on_search;  ///< Between its steps, in place of on_pass.

  void watch(const OptimumSearch& search) const {
    if (on_search) return on_search(search);
    if (on_pass) on_pass();
  }
  std::shared_ptr<const ProvenOptimum> optimum_of(const Network& network) const;
};

/// "hessian", "gauss_newton" or "empirical_fisher".
std::string key_of(Curvature kind);

/// An objective around one θ. It computes on demand, and once, what several measures need.
class Landscape {
 public:
  Landscape(Objective& objective, ConstSpan theta, AnalysisSettings settings);

  Objective& objective() const { return objective_; }
  /// Null for an objective that is no network.
  Network* network() const { return network_; }
  const AnalysisSettings& settings() const { return settings_; }
  const Vector& theta() const { return theta_; }
  Index size() const { return std::ssize(theta_); }
  double loss() const { return loss_; }
  const Vector& gradient() const { return gradient_; }
  double gradient_norm() const;
  double weight_decay() const { return network_ ? network_->settings().weight_decay : 0; }
  bool has_kinks() const {
    return network_ && network_->architecture().activation == Activation::relu;
  }

  /// h elsewhere, with the gradient unless that span is empty. No cache of the objective changes.
  double evaluate(ConstSpan point, Span gradient = {});
  /// θ + radius·d for a few unit vectors d: along the gradient, against it, and at random.
  Vector ball_point(Index number) const;
  static constexpr Index ball_points = 8;

  /// Products taken so far.
  Index products() const { return products_; }
  /// The budget of products over `parts`, but enough to mean something.
  Index budget(Index parts) const { return std::max<Index>(settings_.products / parts, 4); }
  bool is_small() const { return size() <= settings_.dense_up_to; }

  SymmetricOperator curvature(Curvature kind, ConstSpan point);
  SymmetricOperator curvature(Curvature kind) { return curvature(kind, theta_); }
  /// For estimates: in float32, where that saves time and its products agree.
  SymmetricOperator rough_curvature(Curvature kind);
  const Matrix& dense(Curvature kind);
  /// Of any operator: from its whole matrix if that is small, else by Lanczos.
  Spectrum ends_of(const SymmetricOperator& a, const SpectrumRequest& request) const;
  /// Of a block on the diagonal. The search may be in float32, but the values are float64's.
  Spectrum ends_of(Curvature kind, const Block& block, const SpectrumRequest& request);
  /// The top eigenvalues at both ends.
  const Spectrum& ends(Curvature kind);
  /// The first probe is the start of the search for the ends, whose products it shares.
  Density density(Curvature kind, Index probes);
  /// Exact for a network.
  Estimate trace(Curvature kind);
  /// ‖H - A‖/‖H‖ in the Frobenius norm.
  Estimate distance_from_hessian(Curvature kind);

  /// One pass over a network's samples.
  Matrices moment(Moment which, const Matrices& given = {});
  /// These are cached. See Moment::totals.
  const Matrices& totals();
  /// Proven: Gauss-Newton has no eigenvalue above this.
  double gauss_newton_bound();

 private:
  SymmetricOperator counted(SymmetricOperator a);
  /// The relative errors of one product with each matrix, summed.
  double float32_error();
  /// Refining makes up for so much.
  bool float32_can_search() { return float32_error() < 3e-5; }
  bool is_cheaper_whole(const SymmetricOperator& a, const SpectrumRequest& request) const {
    return a.size <= std::min(request.products, settings_.dense_up_to);
  }
  Matrices v_norm() const;
  /// Az for each sign probe z, as columns.
  const Matrix& probed(Curvature kind);

  Objective& objective_;
  Network* network_;
  AnalysisSettings settings_;
  Vector theta_;
  Vector gradient_;
  double loss_;
  Index products_ = 0;
  std::map<Curvature, Matrix> dense_;
  std::map<Curvature, Matrix> probed_;
  std::map<Curvature, Spectrum> ends_;
  std::optional<double> float32_error_;
  Matrices totals_;
  std::optional<double> gauss_newton_bound_;
};

}  // namespace shallow
