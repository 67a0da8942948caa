#include "report/verdicts.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "report/groups.hpp"
#include "report/number_text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

using Outcome = Verdict::Outcome;

/// With `best`, each group's best runs. Otherwise all, as one group.
std::vector<Best> judged_groups(const Results& results, const Selection& selection,
                                const Filter& side) {
  const Runs runs = filtered(results, side, filtered(results, selection.where));
  if (selection.best.empty()) return {{runs}};
  std::vector<Best> groups;
  for (const RunGroup& group : split(results, runs, grouping_options(results, runs, selection, {})))
    groups.push_back(best_runs(results, group.runs, selection));
  return groups;
}

/// The runs that a verdict speaks of.
Runs judged_runs(const Results& results, const Selection& selection, const Filter& side = {}) {
  Runs chosen;
  for (const Best& best : judged_groups(results, selection, side))
    chosen.insert(chosen.end(), best.runs.begin(), best.runs.end());
  return chosen;
}

/// A wider grid might change a claim about the best value.
std::string edge_note(const Results& results, const VerdictRequest& request) {
  std::size_t count = 0;
  for (const Filter& side : std::set{request.lower, request.higher})
    count += std::ranges::count_if(judged_groups(results, request.runs, side), &Best::on_edge);
  if (count == 0) return "";
  return fmt::format("; the best {} is on the grid's edge for {}", request.runs.best,
                     count_text(count, "group"));
}

constexpr const char* only_a_bound = "h_inf is only a lower bound";

void require_measured(const NamedFormula& quantity, const Share& share) {
  if (share.trials > 0) return;
  throw InputError(fmt::format("no run{} measured it",
                               quantity.given.empty() ? "" : " " + quantity.given_words));
}

Vector measured(const Results& results, const NamedFormula& quantity, const Runs& runs) {
  Vector values = results.evaluate(Formula(quantity.formula), eligible(results, quantity, runs));
  require_measured(quantity, share_of(values));
  return values;
}

/// Refuses a share that the runs leave open.
Share decided_share(const Results& results, const NamedFormula& quantity, const Runs& runs) {
  const Share share = share_in(results, quantity, runs);
  require_measured(quantity, share);
  if (share.undecided == 0) return share;
  throw InputError(fmt::format("{}: {}, as {}", quantity.name, share_text(share), only_a_bound));
}

/// `all` and `some` read a run that collapsed as it was measured, and name it.
void judge_count(const Results& results, const VerdictRequest& request, Verdict& verdict) {
  const Runs runs = judged_runs(results, request.runs);
  const Share share = share_in(results, request.quantity, runs, false);
  require_measured(request.quantity, share);
  const auto [hits, trials, undecided] = share;
  const double needed = request.test == VerdictRequest::Test::all ? trials : 1;
  if (hits >= needed) verdict.outcome = Outcome::holds;
  if (hits + undecided < needed) verdict.outcome = Outcome::fails;
  verdict.evidence = fmt::format("{} in {} of {} runs", request.quantity.name, hits, trials);
  if (!request.quantity.given.empty()) verdict.evidence += " " + request.quantity.given_words;
  if (const double left = eligible(results, request.quantity, runs).size() - trials; left > 0)
    verdict.evidence += fmt::format(" (in {} more it is undefined or was not measured)", left);
  Runs collapsed = runs;
  std::erase_if(collapsed, [&](std::size_t run) { return !results.collapsed(run); });
  if (const double count = share_in(results, request.quantity, collapsed, false).hits; count > 0)
    verdict.evidence += fmt::format("; {} of those collapsed", count);
  if (undecided > 0)
    verdict.evidence += fmt::format("; cannot tell for {}, as {}", undecided, only_a_bound);
}

std::string side_text(const Filter& side) {
  Names words;
  for (const auto& [option, values] : side) {
    words.push_back(
        fmt::format("{}{}", option == "method" ? "" : option + " ", fmt::join(values, " or ")));
  }
  return joined(words);
}

/// The two sides of an ordering, compared.
struct Comparison {
  Outcome outcome = Outcome::unclear;
  double gap = 0;  ///< Positive in the claimed order.
  std::string lower, higher, test;
};

Comparison compare_shares(const Results& results, const NamedFormula& quantity, const Runs& lower,
                          const Runs& higher) {
  const Share low = decided_share(results, quantity, lower);
  const Share high = decided_share(results, quantity, higher);
  const Spread gap = difference(high, low);
  Outcome outcome = gap.low > 0 ? Outcome::holds : Outcome::unclear;
  if (gap.high < 0) outcome = Outcome::fails;
  return {outcome, gap.value, share_text(low), share_text(high)};
}

/// Runs that share their seeds are not independent, so each seed gives one value to each side.
std::map<std::string, double> medians_by_seed(const Results& results, const VerdictRequest& request,
                                              const Runs& runs) {
  Names seeds{"seed", "data-seed"};
  std::erase_if(seeds, [&](const std::string& seed) { return request.lower.contains(seed); });
  const Formula formula(request.quantity.formula);
  std::map<std::string, double> medians;
  for (const RunGroup& group : split(results, runs, seeds))
    medians[group.label] = median_and_band(results.evaluate(formula, group.runs), 0).value;
  return medians;
}

Comparison compare_medians(const Results& results, const VerdictRequest& request, const Runs& lower,
                           const Runs& higher) {
  const Vector low = measured(results, request.quantity, lower);
  const Vector high = measured(results, request.quantity, higher);
  const double gap = median_and_band(high, 0).value - median_and_band(low, 0).value;
  Comparison found{Outcome::unclear, gap, spread_text(low), spread_text(high),
                   "not tested for significance"};
  bool ahead = gap > 0;
  bool behind = gap < 0;
  if (request.significance) {
    const auto highs = medians_by_seed(results, request, higher);
    Index pairs = 0;
    Index wins = 0;
    Index losses = 0;
    for (const auto& [seed, value] : medians_by_seed(results, request, lower)) {
      if (!highs.contains(seed) || std::isunordered(value, highs.at(seed))) continue;
      ++pairs;
      wins += value < highs.at(seed);
      losses += value > highs.at(seed);
    }
    const double p = sign_test(wins, losses);
    found.test =
        fmt::format("lower for {} and higher for {} of {} (sign test, p = {:.2g}{})", wins, losses,
                    count_text(pairs, "seed"), p, pairs < 6 ? "; it takes 6 seeds to tell" : "");
    ahead = ahead && wins > losses && p < 0.05;
    behind = behind && wins < losses && p < 0.05;
  }
  if (ahead || behind) found.outcome = ahead ? Outcome::holds : Outcome::fails;
  return found;
}

Comparison compare_sides(const Results& results, const VerdictRequest& request, const Runs& runs) {
  const Runs lower = filtered(results, request.lower, runs);
  const Runs higher = filtered(results, request.higher, runs);
  return request.quantity.is_share ? compare_shares(results, request.quantity, lower, higher)
                                   : compare_medians(results, request, lower, higher);
}

/// A claim about runs of several kinds does not hold if one kind shows the reverse.
void check_groups(const Results& results, const VerdictRequest& request, const Runs& runs,
                  Verdict& verdict) {
  Names sides;
  for (const Filter* side : {&request.lower, &request.higher}) {
    for (const auto& entry : *side) sides.push_back(entry.first);
  }
  const Names kinds =
      grouping_options(results, filtered(results, request.runs.where), request.runs, sides);
  std::size_t groups = 0;
  std::size_t agreeing = 0;
  Names reversed;
  for (const RunGroup& group : split_sharing(results, runs, kinds)) {
    try {
      const Comparison own = compare_sides(results, request, group.runs);
      ++groups;
      agreeing += own.gap > 0;
      if (own.outcome == Outcome::fails)
        reversed.push_back(fmt::format("{} ({} against {})", group.label, own.lower, own.higher));
    } catch (const InputError&) {
      continue;  // The group has only one of the sides.
    }
  }
  if (groups < 2) return;
  verdict.evidence +=
      fmt::format("; in this order in {} of the {} groups pooled", agreeing, groups);
  if (reversed.empty()) return;
  reversed.resize(std::min<std::size_t>(reversed.size(), 3));
  verdict.evidence += fmt::format(", but the reverse for {}", fmt::join(reversed, "; "));
  if (verdict.outcome == Outcome::holds) verdict.outcome = Outcome::unclear;
}

void judge_ordering(const Results& results, const VerdictRequest& request, Verdict& verdict) {
  Runs runs = judged_runs(results, request.runs, request.lower);
  std::ranges::copy(judged_runs(results, request.runs, request.higher), std::back_inserter(runs));
  std::ranges::sort(runs);
  runs.erase(std::ranges::unique(runs).begin(), runs.end());
  const std::size_t bounds_read = results.bounds_read();
  const Comparison all = compare_sides(results, request, runs);
  verdict.outcome = all.outcome;
  verdict.evidence =
      fmt::format("{}: {} for {}, against {} for {}", request.quantity.name, all.lower,
                  side_text(request.lower), all.higher, side_text(request.higher));
  if (!request.quantity.given.empty())
    verdict.evidence += ", of the runs " + request.quantity.given_words;
  if (!all.test.empty()) verdict.evidence += "; " + all.test;
  check_groups(results, request, runs, verdict);
  if (!request.quantity.is_share && results.bounds_read() > bounds_read) {
    verdict.outcome = Outcome::unclear;
    verdict.evidence += fmt::format("; cannot tell, as {}", only_a_bound);
  }
}

void judge_published(const Results& results, const VerdictRequest& request, Verdict& verdict) {
  const Share ours = decided_share(results, request.quantity, judged_runs(results, request.runs));
  const Spread gap =
      difference(ours, {request.published * request.published_runs, request.published_runs});
  verdict.outcome = gap.low <= 0 && gap.high >= 0 ? Outcome::holds : Outcome::fails;
  verdict.evidence = fmt::format(
      "{:.1f}% of {} runs, against {:.1f}% of {} published: the difference is {:.1f} to {:.1f} "
      "points, at 95% confidence",
      100 * estimate(ours).value, ours.trials, 100 * request.published, request.published_runs,
      100 * gap.low, 100 * gap.high);
}

}  // namespace

std::string_view to_string(Outcome outcome) {
  return std::array{"holds", "fails", "unclear"}.at(static_cast<std::size_t>(outcome));
}

Verdict judge(const Results& results, const VerdictRequest& request) {
  Verdict verdict{request.claim, request.meaning, Outcome::unclear, "", request.see, request.aside};
  try {
    if (request.test == VerdictRequest::Test::ordering) {
      judge_ordering(results, request, verdict);
    } else if (request.test == VerdictRequest::Test::published) {
      judge_published(results, request, verdict);
    } else {
      judge_count(results, request, verdict);
    }
    verdict.evidence += edge_note(results, request);
    if (request.show) {
      const Runs runs = eligible(results, request.quantity, judged_runs(results, request.runs));
      const Vector values = measured(results, *request.show, runs);
      verdict.evidence += fmt::format("; {}: {}", request.show->name, spread_text(values));
    }
  } catch (const InputError& error) {
    verdict.evidence = joined({verdict.evidence, error.what()});
  }
  return verdict;
}

std::string earned_answer(const std::string& answer, const std::vector<Verdict>& verdicts) {
  for (const Outcome outcome : {Outcome::fails, Outcome::unclear}) {
    for (const Verdict& verdict : verdicts) {
      if (answer.empty() || verdict.aside || verdict.outcome != outcome) continue;
      return fmt::format("{}: “{}”",
                         outcome == Outcome::fails
                             ? "Not as expected. These runs contradict the claim"
                             : "Open. These runs do not settle the claim",
                         verdict.claim);
    }
  }
  return answer;
}

}  // namespace shallow
