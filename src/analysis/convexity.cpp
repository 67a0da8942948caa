#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/bounds.hpp"
#include "analysis/certificates.hpp"
#include "analysis/measures.hpp"
#include "kernels/dense.hpp"
#include "shallow/kernels/vector.hpp"

namespace shallow {
namespace {

/// A basis of the directions along which h is constant: scaling a ReLU or square unit up and its
/// outgoing weights down, and adding the same to every logit. Weight decay breaks both.
Matrix symmetries(const Landscape& at) {
  if (!at.network() || at.weight_decay() > 0) return {};
  const Architecture& net = at.network()->architecture();
  if (!net.trains_output()) return {};
  const Weights weights = at.network()->weights(at.theta());
  const bool shifts = at.network()->settings().loss == Loss::cross_entropy &&
                      net.output_activation() == Activation::identity;
  Matrix q(at.size(), 0);
  const auto add = [&](const auto& fill) {
    Weights direction(net);
    fill(direction);
    const Vector unit = direction_outside(q, direction.to_theta(net));
    if (!unit.empty()) append_column(q, unit);
  };
  for (Index j = 0; j < net.width && shifts; ++j) {
    add([&](Weights& d) { std::ranges::fill(d.V.column(j), 1); });
  }
  if (shifts && net.has_output_bias()) add([](Weights& d) { std::ranges::fill(d.c.values, 1); });
  const bool squares = net.activation == Activation::square;
  for (Index j = 0; j < net.width && (at.has_kinks() || squares); ++j) {
    add([&](Weights& d) {
      for (Index l = 0; l < net.inputs; ++l) d.W(j, l) = weights.W(j, l);
      d.b.values[j] = weights.b.values[j];
      add_scaled(d.V.column(j), squares ? -2 : -1, weights.V.column(j));
    });
  }
  return q;
}

/// The eigenvalues of H on the complement of Q: those of PHP + shift·QQᵀ with P = I - QQᵀ, less
/// the copies of the shift at the top. That matrix is H - QYᵀ - YQᵀ for Y = HQ - Q(QᵀHQ + shift)/2.
Vector eigenvalues_beside(const Matrix& h, const Matrix& q, double shift) {
  Matrix y = product(h, q);
  add_scaled(y.values, -0.5, product(q, inner_products(q, y)).values);
  add_scaled(y.values, -shift / 2, q.values);
  Matrix reduced = outer_products(q, y);
  for (Index j = 0; j < h.rows; ++j) {
    for (Index i = j; i < h.rows; ++i) reduced(i, j) = h(i, j) - reduced(i, j) - reduced(j, i);
  }
  Vector values = symmetric_eigenvalues(std::move(reduced));
  values.resize(h.rows - q.columns);
  return values;
}

/// Records the smallest of ascending eigenvalues and their signs, and describes them.
std::string record_signs(Findings& found, const std::string& prefix, const Vector& values,
                         double flat) {
  const Index negative = std::ranges::count_if(values, [=](double x) { return x < -flat; });
  const Index zero = std::ranges::count_if(values, [=](double x) { return std::abs(x) <= flat; });
  found.set(prefix + "smallest", values.front());
  found.set(prefix + "negative_directions", negative);
  found.set(prefix + "flat_directions", zero);
  return fmt::format("the smallest of {} eigenvalues is {:.4g}; {} are negative and {} are flat",
                     values.size(), values.front(), negative, zero);
}

constexpr Index most_tried = 100;
constexpr std::array trial_steps{0.1, 1.0};  ///< In radii.

/// The Hessian knows nothing of kinks, which can bend h up where it promises a way down.
void try_negative_directions(Landscape& at, Findings& found, double flat) {
  at.settings().on_solve(at.size());
  const Eigensystem system = symmetric_eigensystem(at.dense(Curvature::hessian));
  const Index tried = std::min<Index>(
      most_tried, std::ranges::count_if(system.values, [=](double x) { return x < -flat; }));
  const double radius = at.settings().radius;
  const double rounding = 64 * std::numeric_limits<double>::epsilon() * at.loss();
  Index curving_down = 0;
  Index falling = 0;
  for (Index k = 0; k < tried; ++k) {
    const auto rise = [&](double step) {
      Vector point = at.theta();
      add_scaled(point, step * radius, system.vectors.column(k));
      return at.evaluate(point) - at.loss();
    };
    bool curves_down = false;
    bool falls = false;
    for (const double step : trial_steps) {
      const double ahead = rise(step);
      const double behind = rise(-step);
      curves_down = curves_down || ahead + behind < -2 * rounding;
      falls = falls || std::min(ahead, behind) < -rounding;
    }
    curving_down += curves_down;
    falling += falls;
  }
  found.set("convexity.tried_directions", tried);
  found.set("convexity.tried_curving_down", curving_down);
  found.set("convexity.tried_falling", falling);
  found.say(fmt::format(
      "This Hessian holds only between ReLU's kinks, and a hidden unit's nearest is {:.2g} away. "
      "At steps of ±{:g} and ±{:g} along the {} most negative directions, h itself curves down "
      "along "
      "{} and falls along {}.",
      curvature_bounds(*at.network(), at.theta(), 0).kink_distance, trial_steps[0] * radius,
      trial_steps[1] * radius, tried, curving_down, falling));
}

std::string_view ball_verdict(double lowest, double flat, bool has_kinks) {
  if (lowest > flat) {
    return has_kinks ? "between kinks, nothing found speaks against strong convexity"
                     : "nothing found speaks against strong convexity";
  }
  if (lowest >= -flat) return "a flat direction speaks against strong convexity";
  return has_kinks ? "h is not convex between the kinks, though it may have a minimum on them"
                   : "h is not convex on that ball";
}

void measure_convexity(Landscape& at, Findings& found) {
  const Matrix& h = at.dense(Curvature::hessian);
  at.settings().on_solve(at.size());
  const Vector values = at.is_small() ? at.ends(Curvature::hessian).all : symmetric_eigenvalues(h);
  const double size = std::max(-values.front(), values.back());
  const double flat = 1e-9 * size;
  found.set("convexity.flat_threshold", flat);
  found.say(fmt::format("Here {} (within {:.1e} of 0).",
                        record_signs(found, "convexity.", values, flat), flat));

  const Matrix q = symmetries(at);
  if (q.columns > 0) at.settings().on_solve(at.size());
  const Vector reduced = q.columns > 0 ? eigenvalues_beside(h, q, 2 * size) : values;
  const std::string beside = record_signs(found, "convexity.reduced_", reduced, flat);
  found.set("convexity.symmetries", q.columns);
  if (q.columns > 0) found.say(fmt::format("With {} symmetries set aside {}.", q.columns, beside));

  if (at.has_kinks() && values.front() < -flat) try_negative_directions(at, found, flat);

  double lowest = values.front();
  for (Index k = 0; k < Landscape::ball_points; ++k) {
    const SymmetricOperator nearby = at.curvature(Curvature::hessian, at.ball_point(k));
    lowest = std::min(
        lowest, at.ends_of(nearby, {.largest = 0, .products = at.budget(1)}).smallest[0].value);
  }
  const Marked in_ball{lowest, Certainty::upper_bound};
  found.set("convexity.radius", at.settings().radius);
  found.set("convexity.ball_smallest", in_ball);
  found.set("convexity.positive_definite", values.front() > flat);
  found.say(fmt::format("Within {:g}, from {} sampled points, the smallest is {}: {}.",
                        at.settings().radius, Landscape::ball_points, to_text(in_ball),
                        ball_verdict(lowest, flat, at.has_kinks())));
}

}  // namespace

Measure convexity_measure() {
  return {"convexity", "Is the loss strongly convex here?", false,
          [](const Landscape& at) {
            return dense_demand(
                at, at.has_kinks() ? 4 : 3,
                Landscape::ball_points * at.budget(1) + 2 * std::ssize(trial_steps) * most_tried);
          },
          measure_convexity};
}

}  // namespace shallow
