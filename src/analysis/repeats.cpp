#include "analysis/repeats.hpp"

#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "shallow/kernels/vector.hpp"

namespace shallow {
namespace {

/// At most the chance that a random start is so nearly orthogonal to an eigenvector as to hide it.
constexpr double chance_to_miss = 1e-5;

void project_out(const std::vector<Eigenvalue>& pairs, Span x) {
  for (const Eigenvalue& pair : pairs) add_scaled(x, -dot(pair.vector, x), pair.vector);
}

/// Completes one end of a spectrum: the top for `outward` = 1, and the bottom for -1.
class RepeatFinder {
 public:
  RepeatFinder(const SymmetricOperator& a, const RitzSearch& search, const SpectrumRequest& request,
               int outward, Index budget)
      : a_(a),
        search_(search),
        request_(request),
        outward_(outward),
        budget_(budget),
        random_(request.seed + 1, Purpose::probe) {}

  /// Returns the products that it took.
  Index complete(std::vector<Eigenvalue>& end) {
    for (Index k = 0; k < std::ssize(end) && end[k].converged; ++k) known_.push_back(end[k]);
    if (!last_gap()) return 0;
    for (Index k = 0; k < std::ssize(known_); ++k) known_[k] = search_.pair(number(k), true);

    bool is_complete = true;
    for (bool first = true; const auto gap = last_gap(); first = false) {
      Sighting sighting = look_beyond(*gap, first ? neighbours(*gap) : std::vector<Eigenvalue>());
      if (sighting.nothing_there) break;
      is_complete = products_ < budget_ && add_eigenpair(std::move(sighting.direction));
      if (!is_complete) break;
      if (known_.size() > end.size()) known_.pop_back();
    }
    for (std::size_t k = 0; k < known_.size(); ++k) {
      end[k] = known_[k];
      end[k].converged = is_complete || same(known_[k], known_.front());
      if (!request_.vectors) end[k].vector = Vector();
    }
    return products_;
  }

 private:
  /// Between the innermost known value and the next that differs from it. Only a repeat of a value
  /// outside it would change the list.
  struct Gap {
    double outer;
    double width;

    /// How far inside `outer` the look for a repeat begins.
    double margin() const { return width / 2; }
  };
  struct Sighting {
    bool nothing_there = false;
    Vector direction;  ///< Otherwise, one with a Rayleigh quotient beyond the gap's inner end.
  };

  Index number(Index place) const { return outward_ > 0 ? search_.size() - 1 - place : place; }
  bool same(const Eigenvalue& a, const Eigenvalue& b) const {
    return std::abs(a.value - b.value) <= 2 * search_.accuracy(a.value);
  }

  std::optional<Gap> last_gap() const {
    for (Index k = std::ssize(known_) - 2; k >= 0; --k) {
      if (same(known_[k], known_.back())) continue;
      return Gap{known_[k].value, std::abs(known_[k].value - known_.back().value)};
    }
    return std::nullopt;
  }

  /// Further Ritz pairs (θ, r) whose removal shortens the look. It moves a hidden eigenvalue λ
  /// inwards by at most Σr²/|λ - θ| over 1 - Σr²/(λ - θ)², which must stay within the margin.
  std::vector<Eigenvalue> neighbours(const Gap& gap) const {
    std::vector<Eigenvalue> pairs;
    double shift = 0;
    double overlap = 0;
    for (Index k = std::ssize(known_); k < search_.size(); ++k) {
      const Eigenvalue pair = search_.pair(number(k), false);
      const double ratio = pair.residual / std::abs(gap.outer - pair.value);
      shift += ratio * pair.residual;
      overlap += ratio * ratio;
      if (shift > 0.9 * gap.margin() * (1 - overlap)) break;
      pairs.push_back(search_.pair(number(k), true));
    }
    // Without reorthogonalisation the look would find the outliers of the far end again and again.
    const Index taken = std::ssize(known_) + std::ssize(pairs);
    for (Index k = search_.size() - 1; k >= taken; --k) {
      if (!search_.pair(number(k), false).converged) break;
      pairs.push_back(search_.pair(number(k), true));
    }
    return pairs;
  }

  /// Lanczos's recurrence from a new random v₀, beside the known vectors. It gives unit vectors
  /// vⱼ = pⱼ(A)v₀, so an eigenvector u has |u·v₀| ≤ 1/|pⱼ(λ)|. While no pⱼ has a root beyond τ, a
  /// large pⱼ(τ) thus rules out all λ beyond τ. Once one has, Σpⱼ(τ)vⱼ points there.
  Sighting look_beyond(const Gap& gap, const std::vector<Eigenvalue>& also_removed) {
    const double tau = gap.outer - outward_ * gap.margin();
    const double enough = std::sqrt(static_cast<double>(a_.size)) / chance_to_miss;
    const auto remove_known = [&](Span x) {
      project_out(known_, x);
      project_out(also_removed, x);
      return norm(x);
    };
    Vector v = random_.normals(a_.size);
    scale(v, 1 / remove_known(v));
    Vector before(a_.size);
    Vector next(a_.size);
    Sighting sighting{.direction = Vector(a_.size)};
    for (double p = 1, p_before = 0, beta = 0; products_ < budget_;) {
      add_scaled(sighting.direction, p, v);
      a_.multiply(v, next);
      ++products_;
      const double alpha = dot(v, next);
      add_scaled(next, -alpha, v);
      scale(next, outward_);
      add_scaled(next, -beta, before);
      const double growth = outward_ * (tau - alpha) * p - beta * p_before;
      beta = remove_known(next);
      if (growth <= 0) break;
      if (growth >= enough * beta) return {true};
      p_before = std::exchange(p, growth / beta);
      scale(next, 1 / beta);
      std::swap(before, v);
      std::swap(v, next);
    }
    return sighting;
  }

  /// Adds the outermost eigenpair beside those known, if it converges within the budget.
  bool add_eigenpair(Vector start) {
    const double inner = known_.back().value;
    const auto multiply = [&](ConstSpan x, Span y) {
      a_.multiply(x, y);
      for (const Eigenvalue& pair : known_)
        add_scaled(y, (inner - pair.value) * dot(pair.vector, x), pair.vector);
    };
    const SymmetricOperator deflated{a_.size, multiply};  // The known values move to `inner`.
    const SpectrumRequest outermost{.largest = outward_ > 0 ? 1 : 0,
                                    .smallest = outward_ > 0 ? 0 : 1,
                                    .tolerance = request_.tolerance,
                                    .products = budget_ - products_};
    Spectrum found = RitzSearch(deflated, std::move(start), outermost, random_).ends(true);
    products_ += found.products;
    Eigenvalue& pair = (outward_ > 0 ? found.largest : found.smallest).front();
    if (!pair.converged || same(pair, known_.back())) return false;
    known_.push_back(std::move(pair));
    std::ranges::sort(known_, std::greater(),
                      [&](const Eigenvalue& known) { return outward_ * known.value; });
    return true;
  }

  const SymmetricOperator& a_;
  const RitzSearch& search_;
  const SpectrumRequest& request_;
  int outward_;
  Index budget_;
  Random random_;
  std::vector<Eigenvalue> known_;  ///< Converged, from the end inwards.
  Index products_ = 0;
};

}  // namespace

Spectrum ends_with_repeats(const SymmetricOperator& a, const RitzSearch& search,
                           const SpectrumRequest& request) {
  Spectrum ends = search.ends(request.vectors);
  Index taken = RepeatFinder(a, search, request, 1, request.products).complete(ends.largest);
  taken += RepeatFinder(a, search, request, -1, request.products - taken).complete(ends.smallest);
  ends.products += taken;
  return ends;
}

}  // namespace shallow
