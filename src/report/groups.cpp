#include "report/groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "io/text.hpp"
#include "report/statistics.hpp"

namespace shallow {

bool same_value(const std::string& a, const std::string& b) {
  const auto x = parse_number(a);
  const auto y = parse_number(b);
  return a == b || (x && y && std::abs(*x - *y) <= 1e-12 * std::abs(*x));
}

std::string in_words(const std::string& option, const std::string& value) {
  if (option == "method" || option == "id") return value;
  if (value == "true") return option;
  if (value == "false") return "no " + option;
  return parse_number(value) ? option + " " + value : value;
}

std::string with_note(const std::string& words, const std::string& note) {
  if (words.empty() || note.empty()) return words + note;
  const bool has_notes =
      words.ends_with("diverged)") || words.ends_with("collapsed)") || words.ends_with("edge)");
  return has_notes ? fmt::format("{}, {})", words.substr(0, words.size() - 1), note)
                   : fmt::format("{} ({})", words, note);
}

std::string joined(const Names& parts) {
  std::string text;
  for (const std::string& part : parts) text += text.empty() || part.empty() ? part : ", " + part;
  return text;
}

Runs filtered(const Results& results, const Filter& filter) {
  Runs runs(results.size());
  std::iota(runs.begin(), runs.end(), 0);
  return filtered(results, filter, std::move(runs));
}

Runs filtered(const Results& results, const Filter& filter, Runs runs) {
  for (const auto& allowed : filter) {
    std::erase_if(runs, [&](std::size_t run) {
      return std::ranges::none_of(allowed.second, [&](const std::string& value) {
        return same_value(results.option(run, allowed.first), value);
      });
    });
  }
  return runs;
}

std::vector<RunGroup> split(const Results& results, const Runs& runs, const Names& options) {
  std::vector<RunGroup> groups;
  std::unordered_map<std::string, std::size_t> places;
  for (const std::size_t run : runs) {
    std::string key;
    for (const std::string& option : options) key.append(results.option(run, option)) += '\0';
    const auto [place, is_new] = places.try_emplace(key, groups.size());
    if (is_new) {
      Names words;
      for (const auto& option : options)
        words.push_back(in_words(option, results.brief_option(run, option)));
      groups.push_back({joined(words)});
    }
    groups[place->second].runs.push_back(run);
  }
  return groups;
}

std::vector<RunGroup> split_sharing(const Results& results, const Runs& runs,
                                    const Names& options) {
  std::vector<RunGroup> groups{{"", runs}};
  for (const std::string& option : options) {
    std::vector<RunGroup> finer;
    for (const RunGroup& group : groups) {
      auto parts = split(results, group.runs, {option});
      const Runs shared =
          parts.size() > 1 ? filtered(results, {{option, {""}}}, group.runs) : Runs{};
      for (RunGroup& part : parts) {
        if (part.runs == shared) continue;
        part.runs.insert(part.runs.end(), shared.begin(), shared.end());
        std::ranges::sort(part.runs);
        finer.push_back({joined({group.label, part.label}), std::move(part.runs)});
      }
    }
    groups = std::move(finer);
  }
  return groups;
}

Names grouping_options(const Results& results, const Runs& runs, const Selection& selection,
                       Names taken) {
  if (selection.by) return *selection.by;
  Names chosen;
  if (std::ranges::count(taken, "method") == 0) chosen.emplace_back("method");
  taken.insert(taken.end(), {"method", selection.best});
  std::size_t count = split(results, runs, taken).size();
  for (const std::string& option : results.varying()) {
    if (option == "seed" || option == "data-seed") continue;
    taken.push_back(option);
    const std::size_t finer = split(results, runs, taken).size();
    if (std::exchange(count, finer) < finer) chosen.push_back(option);
  }
  if (chosen.size() > 1 && split(results, runs, {"method"}).size() == 1)
    std::erase(chosen, "method");
  return chosen;
}

Share share_in(const Results& results, const NamedFormula& quantity, const Runs& runs,
               bool collapse_fails) {
  const Formula formula(quantity.formula);
  Vector values = results.evaluate(formula, runs, {false, collapse_fails});
  const Vector at_best = results.evaluate(formula, runs, {true, collapse_fails});
  double undecided = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const bool open =
        std::isnan(values[i]) != std::isnan(at_best[i]) || (values[i] == 0) != (at_best[i] == 0);
    const bool cut_off =
        std::isnan(values[i]) && quantity.given.empty() && results.diverged(runs[i]);
    if (open || cut_off) values[i] = 0;
    undecided += open;
  }
  Share share = share_of(values);
  share.undecided = undecided;
  return share;
}

Runs eligible(const Results& results, const NamedFormula& quantity, Runs runs) {
  if (quantity.given.empty()) return runs;
  const Formula given(quantity.given);
  std::erase_if(
      runs, [&](std::size_t run) { return !(std::abs(results.evaluate(given, {run})[0]) > 0); });
  return runs;
}

Best best_runs(const Results& results, const Runs& runs, const Selection& selection) {
  const std::string& option = selection.best;
  if (option.empty() || runs.empty()) return {runs};
  auto candidates = split(results, runs, {option});
  const auto value = [&](const RunGroup& group) {
    return parse_number(results.option(group.runs.front(), option));
  };
  std::ranges::sort(candidates, {}, [&](const RunGroup& group) {
    return std::pair(value(group), group.runs.front());
  });
  const Formula cost(selection.best_by);
  Vector medians;
  for (const RunGroup& candidate : candidates) {
    Vector costs = results.evaluate(cost, candidate.runs);
    for (std::size_t i = 0; i < costs.size(); ++i) {
      if (results.collapsed_short_of_h_inf(candidate.runs[i])) costs[i] = INFINITY;
    }
    const double median = median_and_band(costs, 0).value;
    medians.push_back(std::isnan(median) ? INFINITY : median);
  }
  const auto best = candidates.begin() + (std::ranges::min_element(medians) - medians.begin());
  const bool outermost = best == candidates.begin() || best + 1 == candidates.end();
  return {best->runs, best->label, outermost && candidates.size() > 1 && value(*best)};
}

std::string legend(const Results& results, const std::string& label, const Best& best) {
  const auto ended = [&](const std::string& status) {
    const auto count = std::ranges::count(
        best.runs, status, [&](std::size_t run) { return results.field(run, "status"); });
    return count > 0 ? fmt::format("{} of {} {}", count, best.runs.size(), status) : "";
  };
  const std::string notes =
      joined({best.on_edge ? "grid's edge" : "", ended("diverged"), ended("collapsed")});
  return with_note(joined({label, best.label}), notes);
}

}  // namespace shallow
