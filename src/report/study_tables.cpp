#include "report/study_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/csv.hpp"
#include "io/file.hpp"
#include "report/groups.hpp"
#include "report/number_text.hpp"

namespace shallow {

void write_runs_table(const Results& results, const std::filesystem::path& out) {
  Names options{"id", "method"};
  options.insert(options.end(), results.varying().begin(), results.varying().end());
  Names cells;
  for (const std::string& option : options) {
    const bool clashes = std::ranges::count(results.fields(), option) > 0;
    cells.push_back(clashes ? "option." + option : option);
  }
  cells.insert(cells.end(), results.fields().begin(), results.fields().end());
  std::string csv = csv_line(cells);
  for (std::size_t run = 0; run < results.size(); ++run) {
    cells.clear();
    for (const std::string& option : options) cells.push_back(results.option(run, option));
    for (const std::string& field : results.fields()) cells.push_back(results.field(run, field));
    csv += csv_line(cells);
  }
  write_file(out / "runs.csv", csv);
}

void write_curves_table(const Results& results, const std::filesystem::path& out) {
  if (results.log_rows() > 1'000'000) {
    std::filesystem::remove(out / "curves.csv");
    return;
  }
  const Names& columns = results.logged();
  std::string csv = "id," + csv_line(columns);
  for (std::size_t run = 0; run < results.size(); ++run) {
    StoredRun stored = results.load(run);
    stored.use_columns(columns);
    const std::string id = csv_text(results.option(run, "id")) + ',';
    for (Index i = 0; i < stored.rows(); ++i) csv.append(id).append(csv_line(stored.row(i)));
  }
  write_file(out / "curves.csv", csv);
}

StudyTotals::StudyTotals(const Results& results)
    : seconds(results.seconds()), runs(results.size()), missing(results.missing().size()) {
  for (std::size_t run = 0; run < runs; ++run) ++statuses[results.field(run, "status")];
}

StudyTotals& StudyTotals::operator+=(const StudyTotals& other) {
  seconds += other.seconds;
  runs += other.runs;
  missing += other.missing;
  for (const auto& [status, count] : other.statuses) statuses[status] += count;
  return *this;
}

std::string StudyTotals::in_words() const {
  Names counts;
  for (const auto& [status, count] : statuses)
    counts.push_back(fmt::format("{} {}", count, status));
  if (missing > 0) counts.push_back(fmt::format("{} missing", missing));
  return fmt::format("{}{}: {}.", count_text(runs + missing, "run"),
                     seconds > 0 ? fmt::format(" in {:.1f} s", seconds) : "", joined(counts));
}

void write_study_summary(const StudyTotals& totals, const std::vector<Section>& sections,
                         const std::filesystem::path& out) {
  nlohmann::ordered_json json{{"format_version", 1},
                              {"version", SHALLOW_VERSION},
                              {"seconds", totals.seconds},
                              {"runs", totals.runs},
                              {"missing", totals.missing}};
  json["statuses"] = totals.statuses;
  json["verdicts"] = json["answers"] = nlohmann::ordered_json::array();
  for (const Section& section : sections) {
    if (!section.answer.empty())
      json["answers"].push_back({{"question", section.title}, {"answer", section.answer}});
    for (const Verdict& verdict : section.verdicts) {
      json["verdicts"].push_back({{"claim", verdict.claim},
                                  {"outcome", to_string(verdict.outcome)},
                                  {"evidence", verdict.evidence}});
    }
  }
  write_file(out / "summary.json",
             json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

}  // namespace shallow
