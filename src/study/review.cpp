#include "study/review.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/spelling.hpp"
#include "io/text.hpp"
#include "report/groups.hpp"

namespace shallow {
namespace {

/// A figure, table or verdict.
struct Item {
  std::string words;
  std::vector<Filter> sides;  ///< Each must leave some run of the selection.
  Selection runs;
  std::vector<NamedFormula> quantities;
};

std::vector<Item> items_of(const Presentation& presentation) {
  std::vector<Item> items;
  for (const FigureRequest& figure : presentation.figures) {
    Item& item = items.emplace_back(
        Item{"the figure " + in_quotes(figure.name), {{}}, figure.runs, figure.y});
    item.quantities.insert(item.quantities.end(), figure.theory.begin(), figure.theory.end());
    if (figure.kind != FigureRequest::Kind::final && figure.kind != FigureRequest::Kind::heatmap)
      item.quantities.push_back({.formula = figure.x});
  }
  for (const TableRequest& table : presentation.tables)
    items.push_back({"the table " + in_quotes(table.name), {{}}, table.runs, table.columns});
  for (const VerdictRequest& verdict : presentation.verdicts) {
    items.push_back({"the claim " + in_quotes(verdict.claim),
                     {verdict.lower, verdict.higher},
                     verdict.runs,
                     {verdict.quantity, verdict.show.value_or(verdict.quantity)}});
  }
  return items;
}

/// Calls visit(options) for the planned runs, with their method and variables, until it is true.
template <class Visit>
bool any_run(const StudyPlan& plan, bool every_seed, const Visit& visit) {
  std::set<std::tuple<std::size_t, std::size_t, std::string_view>> seen;
  return std::ranges::any_of(plan.runs, [&](const StudyPlan::Run& run) {
    if (!every_seed && !seen.emplace(run.method, run.configuration, run.variables).second)
      return false;
    Settings options = plan.settings(run);
    options.merge(unpack(run.variables));
    options.insert({{"method", plan.methods[run.method]}, {"id", id_text(run.id)}});
    return visit(options);
  });
}

bool passes(Settings& options, const Filter& filter) {
  return std::ranges::all_of(filter, [&](const auto& allowed) {
    const auto matches = [&](const std::string& value) {
      return same_value(options[allowed.first], value);
    };
    return allowed.first == "parameters" || std::ranges::any_of(allowed.second, matches);
  });
}

}  // namespace

std::vector<std::string> unknown_names(const Presentation& presentation, const StudyPlan& plan,
                                       std::set<std::string> known) {
  std::set<std::string> options = plan.applied;
  for (const std::string& configuration : plan.configurations) {
    for (const auto& setting : unpack(configuration)) options.insert(setting.first);
  }
  for (std::string name : options) {
    std::ranges::replace(name, '-', '_');
    known.insert({name, "option." + name});
  }
  std::vector<std::string> faults;
  for (const Item& item : items_of(presentation)) {
    std::set<std::string> used;
    for (const NamedFormula& quantity : item.quantities) {
      for (const std::string& text : {quantity.formula, quantity.x, item.runs.best_by}) {
        if (text.empty()) continue;
        const Formula formula(text);
        used.insert(formula.names().begin(), formula.names().end());
      }
    }
    for (const std::string& name : used) {
      if (known.contains(name)) continue;
      faults.push_back(fmt::format("{} uses the unknown name {}, which no run will measure{}",
                                   item.words, in_quotes(name),
                                   suggestion(name, {known.begin(), known.end()})));
    }
  }
  return faults;
}

std::vector<std::string> empty_selections(const Presentation& presentation, const StudyPlan& plan) {
  std::vector<std::string> notes;
  for (const Item& item : items_of(presentation)) {
    const auto has_runs = [&](const Filter& side) {
      const auto names = [&](const char* key) {
        return side.contains(key) || item.runs.where.contains(key);
      };
      return any_run(plan, names("seed") || names("id"), [&](Settings& options) {
        return passes(options, item.runs.where) && passes(options, side);
      });
    };
    if (!std::ranges::all_of(item.sides, has_runs))
      notes.push_back(item.words + " speaks of runs that are not among those planned");
  }
  return notes;
}

}  // namespace shallow
