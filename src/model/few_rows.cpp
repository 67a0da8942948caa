#include "model/few_rows.hpp"

#include "kernels/dense.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

constexpr Index most_rows_of_gram = 8192;  // K takes 512 MB.
constexpr double least_step_cost =
    1e8;  // Below that, a step takes 2 ms, and K is not worth making.
constexpr Index widest_dense_panel = 128;

/// One column a sample, which ends in a 1 if `with_ones`.
Matrix scaled_inputs(const Dataset& data, bool with_ones) {
  Matrix x(data.columns + (with_ones ? 1 : 0), data.rows);
  std::ranges::fill(x.values, 1);
  for (Index i = 0; i < data.rows; ++i) data.scaled_row(i, x.column(i).first(data.columns));
  return x;
}

/// With zeros up to so many rows.
Matrix transposed(const Matrix& a, Index rows) {
  Matrix flipped(rows, a.rows);
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) flipped(j, i) = a(i, j);
  }
  return flipped;
}

/// AB on threads, with bits that depend on neither their number nor BLAS.
Matrix times(Matrix a, const Matrix& b, int threads) {
  const Architecture linear{Model::neuron, a.columns, a.rows, a.rows, Activation::identity, false};
  Weights weights(Architecture{});
  weights.b = Matrix(a.rows, 1);
  weights.W = std::move(a);
  return predict(linear, weights, regression_set(b, Matrix(0, b.columns)), threads);
}

/// The same problem with so many dense inputs, and as yet no numbers for them.
Tiling with_inputs(const Tiling& tiling, Index inputs, bool bias) {
  Architecture architecture = tiling.architecture;
  architecture.inputs = inputs;
  architecture.bias = bias;
  NetworkSettings settings = tiling.settings;
  // Each block's gradient has 2N rows to add, so blocks are long if ranks can split the units.
  if (!settings.block && tiling.layout.all_slabs().size() >= 16) settings.block = 1024;
  const Dataset& data = tiling.data;
  return {
      architecture,
      {.rows = data.rows, .classes = data.classes, .labels = data.labels, .targets = data.targets},
      settings};
}

}  // namespace

template <class Real>
class FewRows<Real>::Session final : public Descender {
 public:
  Session(FewRows& owner, Network& network, Span theta, Span buffer,
          std::shared_ptr<Descender> plain)
      : owner_(owner), network_(network), theta_(theta), buffer_(buffer), plain_(std::move(plain)) {
    is_plain_ = std::ranges::any_of(buffer, [](double x) { return x != 0; });
  }

  Descended descend(const Descent& descent) override {
    if (!is_plain_ && descent.goal.tolerance > 0) {
      fetch(true);
      is_plain_ = true;
    }
    if (is_plain_) return plain_->descend(descent);
    if (!inner_) begin(starting_point());
    Descended end = inner_->descend(descent);
    is_stale_ = is_stale_ || end.step > descent.first;
    if (end.stopped && end.gradient_norm != 0) {  // It is the norm for Z and A.
      fetch(false);
      Vector gradient(theta_.size());
      network_.evaluate(theta_, gradient);
      end.gradient_norm = norm(gradient);
    }
    return end;
  }

  void fetch(bool with_buffers) override {
    if (is_plain_) return plain_->fetch(with_buffers);
    if (!inner_) return;
    inner_->fetch(with_buffers);
    if (std::exchange(is_stale_, false))
      expand(ConstSpan(held_).first(inner_size()), start_, theta_);
    if (with_buffers && !buffer_.empty())
      expand(ConstSpan(held_).last(inner_size()), Vector(theta_.size()), buffer_);
  }

  Vector fetch_for_checkpoint() override {
    if (is_plain_ || !inner_) return plain_->fetch_for_checkpoint();
    inner_->fetch(true);
    std::ranges::copy(start_, theta_.begin());
    is_stale_ = true;
    return held_;
  }

  void defer(const Vector& steps) override {
    if (std::ssize(steps) != inner_size() * (buffer_.empty() ? 1 : 2)) {
      throw InputError("the saved state's deferred steps belong to another problem");
    }
    begin(steps);
    is_stale_ = true;
  }

 private:
  Index inner_size() const { return inner_net_.parameter_count(); }

  /// Z = XW, A = 0, and V and c as they are; then a buffer of zeros.
  Vector starting_point() const {
    const Weights weights = network_.weights(theta_);
    Weights inner(inner_net_);
    inner.V = weights.V;
    inner.c = weights.c;
    Matrix w = weights.W;
    if (net_.bias) append_column(w, weights.b.values);
    std::ranges::copy(
        times(std::move(w), scaled_inputs(network_.data(), net_.bias), owner_.threads_).values,
        inner.W.values.begin());
    Vector point = inner.to_theta(inner_net_);
    point.resize(point.size() * (buffer_.empty() ? 1 : 2));
    return point;
  }

  void begin(Vector held) {
    start_.assign(theta_.begin(), theta_.end());
    held_ = std::move(held);
    inner_ = owner_.descent_.descender(Span(held_).first(inner_size()),
                                       Span(held_).subspan(inner_size()));
  }

  /// out = base + XᵀA for W and b.
  void expand(ConstSpan point, ConstSpan base, Span out) const {
    const Index rows = network_.data().rows;
    Weights inner(inner_net_);
    inner.assign(inner_net_, point);
    Matrix a(net_.width, rows);
    std::copy_n(inner.W.column(owner_.padded_rows_).begin(), a.values.size(), a.values.begin());
    const Matrix moves = times(std::move(a), transposed(scaled_inputs(network_.data(), true), rows),
                               owner_.threads_);
    Weights weights = network_.weights(base);
    add_scaled(weights.W.values, 1, ConstSpan(moves.values).first(weights.W.values.size()));
    add_scaled(weights.b.values, 1, moves.column(net_.inputs));
    weights.V = inner.V;
    weights.c = inner.c;
    std::ranges::copy(weights.to_theta(net_), out.begin());
  }

  FewRows& owner_;
  Network& network_;
  const Architecture& net_ = network_.architecture();
  const Architecture& inner_net_ = owner_.tiling_.architecture;
  Span theta_;
  Span buffer_;
  std::shared_ptr<Descender> plain_;
  bool is_plain_;
  Vector start_;  ///< θ where A = 0.
  Vector held_;   ///< The inner network's θ, then its buffer.
  std::shared_ptr<Descender> inner_;
  bool is_stale_ = false;
};

template <class Real>
bool FewRows<Real>::pays(const Tiling& tiling, Index batch) {
  const Index rows = tiling.data.rows;
  const double inputs = tiling.density * tiling.features;
  // The rule then sweeps 2N rows of weights, so the gain ends somewhat before N = 2d.
  return batch == rows && rows <= std::min<double>(1.25 * inputs, most_rows_of_gram) &&
         inputs * rows * tiling.architecture.width >= least_step_cost &&
         tiling.settings.weight_decay == 0 && tiling.product != InputProduct::blas &&
         tiling.architecture.model != Model::neuron && !tiling.architecture.centered;
}

template <class Real>
FewRows<Real>::FewRows(const Tiling& tiling, const Weights& weights, Sampler& sampler,
                       const Processors& processors)
    : original_(tiling),
      threads_(processors.threads),
      padded_rows_(round_up(tiling.data.rows, widest_dense_panel)),
      tiling_(with_inputs(tiling, 2 * padded_rows_, tiling.architecture.bias)),
      sums_(tiling_, weights, sampler, processors),
      descent_(tiling_, sampler, sums_, processors.ranks) {
  tiling_.density = 0.25;  // One product with half of the features, and not two with all.
  tiling_.gram = [this]() -> const Tiling& { return gram(); };
}

template <class Real>
const Tiling& FewRows<Real>::gram() {
  if (gram_) return *gram_;
  const Matrix x = scaled_inputs(original_.data, original_.architecture.bias);
  gram_.emplace(with_inputs(original_, padded_rows_, false));
  gram_->data =
      regression_set(times(transposed(x, padded_rows_), x, threads_), Matrix(0, x.columns));
  return *gram_;
}

template <class Real>
std::shared_ptr<Descender> FewRows<Real>::descender(Network& network, Span theta, Span buffer,
                                                    std::shared_ptr<Descender> plain) {
  return std::make_shared<Session>(*this, network, theta, buffer, std::move(plain));
}

template class FewRows<float>;
template class FewRows<double>;

}  // namespace shallow
