// The Kronecker factors of the Fisher matrices.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/limits.hpp"
#include "core/range.hpp"
#include "data/storage.hpp"
#include "kernels/activation.hpp"
#include "kernels/dense.hpp"
#include "model/sampler.hpp"
#include "shallow/core/error.hpp"
#include "shallow/kernels/vector.hpp"
#include "shallow/kernels/vectorized.hpp"

namespace shallow {
namespace {

constexpr Index rows_for_factors = 512;
constexpr Index rows_for_inputs = 4096;
constexpr Index rows_of_a_piece = 256;
constexpr Index most_parts = 4;

/// Columns of `height` numbers times `factor`, with a 1 below each if there is a bias.
Matrix layer_inputs(ConstSpan columns, Index height, double factor, bool bias) {
  Matrix x(height + (bias ? 1 : 0), std::ssize(columns) / height);
  for (Index i = 0; i < x.columns; ++i) {
    x(x.rows - 1, i) = 1;
    for (Index j = 0; j < height; ++j) x(j, i) = factor * columns[i * height + j];
  }
  return x;
}

class Factors {
 public:
  Factors(Network& network, Curvature kind)
      : network_(network),
        net_(network.architecture()),
        kind_(kind),
        sampler_(network.data().rows, network.settings()) {}

  std::vector<LayerFactors> operator()(ConstSpan theta, Index step) {
    if (!inputs_) inputs_ = input_moments(theta);
    const Matrix v = network_.weights(theta).V;
    const Index height = net_.trains_output() ? net_.width + (net_.bias ? 1 : 0) : 0;
    const auto add = [&](const Signals& signals, double share, auto& sums) {
      add_factors(v, signals, share, sums[0], sums[1], sums[2]);
    };
    auto [hidden, output, activations] =
        summed<3>({net_.width, net_.outputs, height}, theta, step, rows_for_factors, add);
    const std::vector<Block> blocks = net_.blocks();
    const auto bias = [&](std::size_t from_end) {
      return net_.bias ? std::optional(blocks[blocks.size() - from_end]) : std::nullopt;
    };
    if (!net_.trains_output()) return {{blocks[0], bias(1), inputs_, std::move(hidden)}};
    return {
        {blocks[0], bias(2), inputs_, std::move(hidden)},
        {blocks[1], bias(1), std::make_shared<Matrix>(std::move(activations)), std::move(output)}};
  }

 private:
  /// Square matrices of these sizes, to which add(signals, 1/rows, sums) has added whole batches
  /// from `step` on, with `least` rows or all.
  template <std::size_t Count, class Add>
  std::array<Matrix, Count> summed(const std::array<Index, Count>& sizes, ConstSpan theta,
                                   Index step, Index least, const Add& add) {
    const Dataset& data = network_.data();
    std::vector<Index> rows;
    while (std::ssize(rows) < std::min(least, data.rows))
      std::ranges::copy(sampler_.rows(data.rows <= least ? every_row : step++),
                        std::back_inserter(rows));
    const Range all{0, std::ssize(rows)};
    const Range pieces{0, ceil_divide(all.size(), rows_of_a_piece)};
    const auto some =
        Network::create(net_, network_.weights(theta), gather_rows(data, rows, allocate_private),
                        {.loss = network_.settings().loss});

    // Their number follows from the problem alone, and so do the bits.
    std::vector<std::array<Matrix, Count>> parts(std::min(pieces.size(), most_parts));
    for (auto& part : parts)
      std::ranges::transform(sizes, part.begin(), [](Index n) { return Matrix(n, n); });
    network_.in_parallel(std::ssize(parts), [&](Index k) {
      const Range own = pieces.share(k, std::ssize(parts));
      for (Index number = own.first; number < own.last; ++number) {
        const Range piece = all.piece(number, rows_of_a_piece);
        add(some->signals(theta, piece.first, piece.size()), 1.0 / all.size(), parts[k]);
      }
    });
    for (const auto& part : std::span(parts).subspan(1)) {
      for (std::size_t k = 0; k < Count; ++k) add_scaled(parts[0][k].values, 1, part[k].values);
    }
    return std::move(parts[0]);
  }

  std::shared_ptr<const Matrix> input_moments(ConstSpan theta) {
    const auto add = [&](const Signals& signals, double share, auto& sums) {
      add_outer_products(sums[0], share, layer_inputs(signals.x.values, net_.inputs, 1, net_.bias));
    };
    return std::make_shared<Matrix>(std::move(
        summed<1>({net_.inputs + (net_.bias ? 1 : 0)}, theta, 0, rows_for_inputs, add)[0]));
  }

  void add_factors(const Matrix& v, const Signals& signals, double share, Matrix& hidden,
                   Matrix& output, Matrix& activations) const {
    const double s = net_.output_scale();
    const double weight =
        network_.settings().reduction == Reduction::sum ? share * network_.data().rows : share;
    const Activated sigma = activate(net_.activation, signals.z.values);
    if (net_.trains_output())
      add_outer_products(activations, share, layer_inputs(sigma.value, net_.width, s, net_.bias));
    if (kind_ == Curvature::empirical_fisher) {
      add_outer_products(output, weight, signals.delta);
      return add_outer_products(hidden, weight, signals.u);
    }
    for_each_root(signals, [&](const Matrix& root) {
      add_outer_products(output, weight, root);
      Matrix back = inner_products(v, root);
      for_each_element(std::ssize(back.values),
                       [s, u = back.values.data(), slope = sigma.slope.data()](Index i) {
                         u[i] *= s * slope[i];
                       });
      add_outer_products(hidden, weight, back);
    });
  }

  /// Each sample's τ′Λτ′ is RRᵀ. Calls visit with column k of every sample's R, for each k. For the
  /// cross-entropy, Λ = Σₖ πₖ(eₖ - π)(eₖ - π)ᵀ.
  template <class Visit>
  void for_each_root(const Signals& signals, const Visit& visit) const {
    const Loss loss = network_.settings().loss;
    const Index m = net_.outputs;
    const Activated tau = activate(net_.output_activation(), signals.o.values);
    std::vector<Vector> pi;
    for (Index i = 0; i < signals.o.columns && loss != Loss::l2; ++i) {
      const ConstSpan f = signals.f.column(i);
      pi.push_back(loss == Loss::logistic ? softmax(Vector{f[0], 0}) : softmax(f));
    }
    Matrix root(m, signals.o.columns);
    for (Index k = 0; k < m; ++k) {
      for (Index i = 0; i < root.columns; ++i) {
        for (Index j = 0; j < m; ++j) {
          double entry = j == k ? 1 : 0;
          if (loss == Loss::logistic) entry = std::sqrt(pi[i][0] * pi[i][1]);
          if (loss == Loss::cross_entropy) entry = std::sqrt(pi[i][k]) * (entry - pi[i][j]);
          root(j, i) = entry * net_.gain * tau.slope[i * m + j];
        }
      }
      visit(root);
    }
  }

  Network& network_;
  Architecture net_;
  Curvature kind_;
  Sampler sampler_;
  std::shared_ptr<const Matrix> inputs_;
};

}  // namespace

KroneckerFactors Network::kronecker_factors(Curvature kind) {
  if (kind == Curvature::hessian)
    throw InputError("only the Fisher matrices have Kronecker factors");
  const double d = architecture().inputs;
  const double p = architecture().width;
  const double m = architecture().outputs;
  // Each factor's partial sums, and an inverse.
  if (const double bytes = 8 * (most_parts + 1) * (d * d + 2 * p * p + m * m); bytes > 1e7)
    require_memory(bytes, fmt::format("a Kronecker factor for {} inputs and {} units", d, p));
  return Factors(*this, kind);
}

}  // namespace shallow
