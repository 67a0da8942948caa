#include <fmt/format.h>

#include "analysis/certificates.hpp"
#include "analysis/measures.hpp"
#include "shallow/kernels/vector.hpp"

namespace shallow {
namespace {

/// Starts a certificate's file with the claim that it makes.
auto& open_certificate(const Landscape& at, Findings& found, const std::string& stem,
                       double length) {
  auto& arrays = found.archives[stem];
  arrays["format_version"] = 1.0;
  arrays["theta"] = at.theta();
  arrays["radius"] = at.settings().radius;
  arrays["epsilon"] = at.settings().epsilon;
  arrays["norm"] = length;
  return arrays;
}

bool measure_goldstein(Landscape& at, Findings& found) {
  const GoldsteinCertificate certificate = find_goldstein_certificate(at);
  Matrix points(std::ssize(certificate.points), at.size());
  for (Index k = 0; k < points.rows; ++k) {
    for (Index i = 0; i < at.size(); ++i) points(k, i) = certificate.points[k][i];
  }
  const bool holds = certificate.norm <= at.settings().epsilon;
  found.set("stationarity.goldstein", holds);
  found.set("stationarity.goldstein_norm", Marked{certificate.norm, Certainty::upper_bound});
  found.set("stationarity.goldstein_points", points.rows);
  found.say(fmt::format(
      "Goldstein: {}. The shortest convex combination found, of {} gradients, has norm {:.3g}.",
      holds ? "certified" : "no certificate", points.rows, certificate.norm));
  auto& arrays = open_certificate(at, found, "goldstein", certificate.norm);
  arrays["points"] = std::move(points);
  arrays["weights"] = certificate.weights;
  return holds;
}

bool measure_near_approximate(Landscape& at, Findings& found) {
  const PointCertificate certificate = find_point_certificate(at);
  const double move = distance(certificate.point, at.theta());
  const bool holds = certificate.exact && certificate.norm <= at.settings().epsilon;
  found.set("stationarity.near_approximate", holds);
  found.set(
      "stationarity.near_approximate_norm",
      Marked{certificate.norm, certificate.exact ? Certainty::upper_bound : Certainty::estimate});
  found.set("stationarity.near_approximate_distance", move);
  found.set("stationarity.kinks", std::ssize(certificate.kinks));
  found.say(fmt::format(
      "Near-approximate: {}. The best point found, {:.2g} away and on {} kinks, has a subgradient "
      "of norm {:.3g}{}.",
      holds ? "certified" : "no certificate", move, certificate.kinks.size(), certificate.norm,
      certificate.exact ? "" : " that may not be Clarke's, as its kinks are not independent"));

  Vector units;
  Vector rows;
  Vector chosen;
  for (const auto& kink : certificate.kinks) {
    units.push_back(static_cast<double>(kink.unit));
    rows.push_back(static_cast<double>(kink.row));
    chosen.push_back(kink.slope);
  }
  auto& arrays = open_certificate(at, found, "near_approximate", certificate.norm);
  arrays["point"] = certificate.point;
  arrays["units"] = units;
  arrays["rows"] = rows;
  arrays["slopes"] = chosen;
  arrays["exact"] = certificate.exact ? 1.0 : 0.0;
  return holds;
}

void measure_stationarity(Landscape& at, Findings& found) {
  found.set("stationarity.radius", at.settings().radius);
  found.set("stationarity.epsilon", at.settings().epsilon);
  found.say(fmt::format("For ε = {:g} within δ = {:g}, where ‖∇h‖ = {:.3g}:", at.settings().epsilon,
                        at.settings().radius, at.gradient_norm()));
  const bool goldstein = measure_goldstein(at, found);
  const bool near_approximate = measure_near_approximate(at, found);
  if (near_approximate && !goldstein) found.say("The second implies the first, so both hold.");
  if (!near_approximate) found.say("Finding no certificate proves nothing.");
}

Demand stationarity_demand(const Landscape& at) {
  Demand demand{48.0 * at.size() * std::min(at.budget(1), at.size()),
                2 * at.budget(1) + most_trial_points, dense_demand(at, 0).slow};
  if (at.has_kinks()) {
    const Architecture& net = at.network()->architecture();
    demand.bytes += 8.0 * at.network()->data().rows * (3 * net.inputs + 5 * net.width);
  }
  return demand;
}

}  // namespace

Measure stationarity_measure() {
  return {"stationarity", "Is this point approximately stationary?", false, stationarity_demand,
          measure_stationarity};
}

}  // namespace shallow
