#include "report/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "io/text.hpp"
#include "report/groups.hpp"
#include "report/number_text.hpp"
#include "report/option_axis.hpp"

namespace shallow {
namespace {

constexpr std::size_t most_table_rows = 200;
constexpr std::size_t most_columns_on_a_page = 6;

std::string cell_text(const Results& results, const NamedFormula& column, const Runs& runs) {
  const Runs kept = eligible(results, column, runs);
  std::string text;
  std::size_t used = kept.size();
  if (column.is_share) {
    const Share share = share_in(results, column, runs);
    text = share_text(share);
    used = static_cast<std::size_t>(share.trials);
  } else {
    text = spread_text(results.evaluate(Formula(column.formula), kept));
  }
  return used < runs.size() ? fmt::format("{} [of {}]", text, count_text(used, "run")) : text;
}

std::string reading_note(const TableRequest& request) {
  Names sentences;
  if (!std::ranges::all_of(request.columns, &NamedFormula::is_share))
    sentences.emplace_back("Numbers are medians, with the range.");
  if (std::ranges::any_of(request.columns, &NamedFormula::is_share))
    sentences.emplace_back("Shares have 95% intervals.");
  std::map<std::string, Names> conditions;
  for (const NamedFormula& column : request.columns) {
    if (!column.given.empty())
      conditions[column.given_words].push_back("“" + axis_words(column.name) + "”");
  }
  for (const auto& [words, columns] : conditions)
    sentences.push_back(fmt::format("Only runs {} count for {}.", words, joined(columns)));
  return fmt::to_string(fmt::join(sentences, " "));
}

/// The values that an option takes among the runs.
Names values_of(const Results& results, const Runs& runs, const std::string& option) {
  Names values;
  for (const RunGroup& group : split(results, runs, {option}))
    values.push_back(results.brief_option(group.runs.front(), option));
  std::erase(values, "");
  std::ranges::sort(values, {},
                    [](const auto& text) { return std::pair(parse_number(text), text); });
  return values;
}

}  // namespace

Table make_table(const Results& results, const TableRequest& request) {
  Table table{request.name, request.title, {{"", "runs"}}, reading_note(request)};
  for (const NamedFormula& column : request.columns)
    table.rows.front().push_back(axis_words(column.name));
  const Runs runs = filtered(results, request.runs.where);
  const auto groups = split(results, runs, grouping_options(results, runs, request.runs, {}));
  for (const RunGroup& group : groups) {
    if (table.rows.size() > most_table_rows) {
      table.note +=
          fmt::format(" For {} more rows, see runs.csv.", groups.size() - most_table_rows);
      break;
    }
    const Best best = best_runs(results, group.runs, request.runs);
    Names row{legend(results, group.label, best), std::to_string(best.runs.size())};
    for (const NamedFormula& column : request.columns)
      row.push_back(cell_text(results, column, best.runs));
    table.rows.push_back(std::move(row));
  }
  return table;
}

TableRequest default_table(const Results& results) {
  TableRequest table{.title = "At the end", .name = "end"};
  for (const char* name :
       {"loss", "grad_norm", "test_accuracy", "test_rmse", "steps", "train_seconds"}) {
    if (std::ranges::count(results.fields(), name) > 0) table.columns.push_back({name, name});
  }
  return table;
}

Table settings_table(const Results& results) {
  const auto methods = split(results, filtered(results, {}), {"method"});
  Table table{"method-settings", "The settings in which the methods differ"};
  std::vector<Names> settings(methods.size());
  for (const std::string& option : results.varying()) {
    std::vector<Names> values;
    values.reserve(methods.size());
    for (const RunGroup& method : methods)
      values.push_back(values_of(results, method.runs, option));
    if (std::set(values.begin(), values.end()).size() == 1) continue;
    table.rows = {{"", "settings"}};
    for (std::size_t i = 0; const Names& own : values) {
      Names& words = settings[i++];
      if (own.size() > 5) {
        words.push_back(
            fmt::format("{} {}, …, {} ({} values)", option, own.front(), own.back(), own.size()));
      } else if (!own.empty()) {
        words.push_back(fmt::format("{} {}", option, fmt::join(own, " or ")));
      }
    }
  }
  for (std::size_t i = 0; !table.rows.empty() && i < std::min(methods.size(), most_table_rows); ++i)
    table.rows.push_back({methods[i].label, fmt::to_string(fmt::join(settings[i], "; "))});
  return table;
}

std::vector<Table> narrow_parts(const Table& table) {
  const std::size_t columns = table.rows.front().size() - 1;
  const std::size_t count = (columns + most_columns_on_a_page - 1) / most_columns_on_a_page;
  std::vector<Table> parts(count);
  for (std::size_t k = 0; k < count; ++k) {
    for (const Names& row : table.rows) {
      Names& cells = parts[k].rows.emplace_back(1, row.front());
      for (std::size_t i = k * columns / count; i < (k + 1) * columns / count; ++i)
        cells.push_back(row[1 + i]);
    }
  }
  return parts;
}

}  // namespace shallow
