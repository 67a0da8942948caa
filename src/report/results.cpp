#include "report/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/csv.hpp"
#include "io/file.hpp"
#include "io/spelling.hpp"
#include "io/text.hpp"
#include "report/number_text.hpp"
#include "shallow/core/error.hpp"
#include "store/legible.hpp"

namespace shallow {
namespace {

using OrderedJson = nlohmann::ordered_json;

/// JSON has null for all that is not finite. A PL ratio is then infinite, and the rest undefined.
double number_in(const OrderedJson& value, const std::string& path) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number()) return value.get<double>();
  const bool is_ratio = path.starts_with("pl.") && path.find("ratio") != std::string::npos;
  return value.is_null() && is_ratio ? INFINITY : NAN;
}

/// Shallow 0.1.0 logged 0 for the relative distance 0/0 between two matrices that are zero.
void undefine_distances(Arrays& log) {
  for (const std::string matrix : {"gauss_newton", "empirical_fisher"}) {
    if (!log.contains(matrix + "_distance") || !log.contains(matrix + "_trace")) continue;
    Vector& distances = log[matrix + "_distance"];
    std::ranges::transform(
        distances, log[matrix + "_trace"], distances.begin(),
        [](double distance, double trace) { return distance == 0 && trace == 0 ? NAN : distance; });
  }
}

/// The first row at or past half of the run's steps.
std::size_t middle_row(const Arrays& log) {
  const auto steps = log.find("step");
  if (steps == log.end() || steps->second.empty()) return 0;
  const Vector& step = steps->second;
  return std::ranges::find_if(step, [&](double k) { return !(2 * k < step.back()); }) -
         step.begin();
}

/// Calls visit(path, value) for each value that is not an object or a list of objects.
template <class Visit>
void visit_leaves(const OrderedJson& value, const std::string& path, const Visit& visit) {
  const bool lists_objects = value.is_array() && !value.empty() && value.front().is_object();
  if (!value.is_object() && !lists_objects) {
    visit(path, value);
    return;
  }
  for (const auto& [key, member] : value.items()) {
    visit_leaves(member, path.empty() ? key : fmt::format("{}.{}", path, key), visit);
  }
}

void add_new(const std::vector<std::string>& names, std::vector<std::string>& known) {
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end()) known.push_back(name);
  }
}

StoredRun read_run_folder(const std::filesystem::path& folder) {
  const CsvFile log = read_csv(folder / "log.csv");
  StoredRun run{.columns = log.columns, .summary = R"({"status": "unfinished"})"};
  for (const auto& row : log.rows) {
    for (const std::string& cell : row) run.log.push_back(parse_number(cell).value_or(NAN));
  }
  if (exists(folder / "summary.json")) run.summary = read_file(folder / "summary.json");
  const auto analysis = folder / "analysis" / "analysis.json";
  if (exists(analysis)) run.analyses[0] = read_file(analysis);
  return run;
}

}  // namespace

Arrays log_columns(const StoredRun& run) {
  Arrays arrays;
  for (std::size_t column = 0; column < run.columns.size(); ++column) {
    Vector& values = arrays[run.columns[column]];
    for (Index i = 0; i < run.rows(); ++i) values.push_back(run.row(i)[column]);
  }
  undefine_distances(arrays);
  return arrays;
}

Arrays analysis_arrays(const std::string& json) {
  Arrays arrays;
  visit_leaves(OrderedJson::parse(json), "", [&](const std::string& path, const auto& value) {
    for (const auto& element : value) arrays[path].push_back(number_in(element, path));
  });
  return arrays;
}

bool rests_on_best(const std::string& json) {
  return json.find(R"("the best found")") != std::string::npos;
}

double diverged_value(std::string_view name) {
  return name.find("accuracy") == std::string::npos ? INFINITY : 0;
}

void Results::add_study(const std::filesystem::path& folder, const Manifest& manifest,
                        const std::string& prefix) {
  const auto store = std::make_shared<const Store>(folder);
  for (const auto& [stamp, method, variables] : manifest.runs) {
    const Store::Entry* entry = store->find(stamp);
    if (!store->has(stamp)) {
      missing_.push_back(id_text(stamp.id));
      continue;
    }
    const std::string& name = manifest.methods.at(method);
    StoredRun run = store->load_without_weights(*entry);
    run.options.insert(variables.begin(), variables.end());
    add(run, id_text(stamp.id),
        fmt::format("{}{}{}", prefix, prefix.empty() || name.empty() ? "" : ": ", name),
        [store, entry] { return store->load_without_weights(*entry); });
  }
  add_new(manifest.varying, varying_);
  add_new(store->damage(), damage_);
  seconds_ += store->seconds();
  restate_analyses();
}

void Results::add_run_folder(const std::filesystem::path& folder, const std::string& name,
                             std::map<std::string, std::string> options) try {
  StoredRun run = read_run_folder(folder);
  run.options = std::move(options);
  add(run, name, name, [folder] { return read_run_folder(folder); });
  for (const auto& [flag, column] : options_) {
    const bool differs = option(0, flag) != option(size() - 1, flag);
    if (differs && flag != "id" && flag != "method" && flag != "parameters")
      add_new({flag}, varying_);
  }
} catch (const nlohmann::json::exception& error) {
  throw InputError(fmt::format("a JSON file in {} is damaged: {}", folder.string(), error.what()));
}

void Results::add_log(const StoredRun& run, const std::string& name) {
  add(run, name, name, [run] { return run; });
}

void Results::add(const StoredRun& run, const std::string& id, const std::string& method,
                  std::function<StoredRun()> loader) {
  loaders_.push_back(std::move(loader));
  label_digits_.clear();
  for (const auto& [name, value] : run.options) set(options_, name, value);
  set(options_, "id", id);
  set(options_, "method", method);
  const std::size_t last = size() - 1;
  add_fields(last, run.summary, true);
  set(options_, "parameters", field(last, "parameters"));
  if (!run.analyses.empty()) add_fields(last, run.analyses.rbegin()->second, false);

  add_new(run.columns, logged_);
  log_rows_ += run.rows();
  const Arrays log = log_columns(run);
  const std::size_t middle = middle_row(log);
  for (const auto& [name, values] : log) {
    if (values.empty()) break;
    set(last, "first." + name, values.front());
    set(last, "middle." + name, values[std::min(middle, values.size() - 1)]);
    set(last, "last." + name, values.back());
    double most = NAN;
    double least = NAN;
    for (const double value : values) {
      most = std::fmax(most, value);
      least = std::fmin(least, value);
    }
    set(last, "max." + name, most);
    set(last, "min." + name, least);
  }
  add_to_problem(run);
}

void Results::add_to_problem(const StoredRun& run) {
  std::string problem = field(size() - 1, "data_hash");
  for (const auto& [name, value] : yardstick_.problem_of(run.options))
    ((problem += '\0').append(name) += '\0').append(value);
  problems_.push_back(hash_text(problem));
  double& least = least_losses_.try_emplace(problems_.back(), INFINITY).first->second;
  const auto losses = numbers_.find("min.loss");
  if (losses != numbers_.end() && losses->second.size() == size())
    least = std::fmin(least, losses->second.back());
  if (!run.analyses.empty() && rests_on_best(run.analyses.rbegin()->second))
    resting_on_best_.push_back(size() - 1);
}

void Results::restate_analyses() {
  for (const std::size_t run : std::exchange(resting_on_best_, {})) {
    add_fields(run, yardstick_.restate(load(run).analyses.rbegin()->second, least_loss(run)),
               false);
  }
}

void Results::add_fields(std::size_t run, const std::string& json, bool with_text) {
  visit_leaves(OrderedJson::parse(json), "", [&](const std::string& name, const auto& value) {
    if (value.is_array() ? value.empty() || with_text : value.is_string() && !with_text) return;
    if (!with_text && (name.find('.') == std::string::npos || name.starts_with("pl.sampled_")))
      return;
    if (!numbers_.contains(name) && !text_fields_.contains(name)) fields_.push_back(name);
    if (value.is_string()) {
      set(text_fields_, name, value.template get<std::string>());
    } else {
      set(run, name, number_in(value.is_array() ? value.front() : value, name));
    }
  });
}

void Results::set(std::size_t run, const std::string& name, double number) {
  Vector& column = numbers_[name];
  column.resize(size(), NAN);
  column[run] = number;
}

void Results::set(TextColumns& columns, const std::string& name, const std::string& text) {
  const auto [known, added] = text_numbers_.try_emplace(text, texts_.size());
  if (added) texts_.push_back(legible(text));
  auto& column = columns[name];
  column.resize(size());
  column.back() = known->second;
}

const std::string& Results::text(const TextColumns& columns, std::size_t run,
                                 const std::string& name) const {
  const auto column = columns.find(name);
  return texts_[column == columns.end() || run >= column->second.size() ? 0 : column->second[run]];
}

const std::string& Results::option(std::size_t run, const std::string& name) const {
  return text(options_, run, name);
}

std::string Results::brief_option(std::size_t run, const std::string& name) const {
  const std::string& value = option(run, name);
  const auto number = parse_number(value);
  if (!number || value.size() <= 7 || *number == std::round(*number)) return value;
  if (!label_digits_.contains(name)) {
    std::set<double> all;
    for (std::size_t other = 0; other < size(); ++other)
      all.insert(parse_number(option(other, name)).value_or(*number));
    label_digits_[name] = digits_to_tell_apart(std::move(all));
  }
  return fmt::format("{:.{}g}", *number, label_digits_[name]);
}

std::string Results::field(std::size_t run, const std::string& name) const {
  const auto column = numbers_.find(name);
  if (column == numbers_.end() || run >= column->second.size() || std::isnan(column->second[run])) {
    return text(text_fields_, run, name);
  }
  return csv_number(column->second[run]);
}

bool Results::collapsed_short_of_h_inf(std::size_t run) const {
  return collapsed(run) && field(run, "loss") != field(run, "h_inf");
}

double Results::number(std::size_t run, const std::string& name, Reading reading) const {
  constexpr std::array statuses{"converged", "finished", "stalled", "diverged", "collapsed"};
  if (std::ranges::count(statuses, name) > 0) return field(run, "status") == name;
  if (name == "h_best") return least_loss(run);
  if (name == "h_inf" && field(run, "h_inf_source") == "lower bound") {
    if (reading.h_inf_is_best) return least_loss(run);
    ++bounds_read_;
  }
  for (const std::string& spelling : {name, "last." + name}) {
    const auto column = numbers_.find(spelling);
    if (column == numbers_.end()) continue;
    const bool is_outcome = name.ends_with("loss") || name.ends_with("accuracy") ||
                            name.ends_with("grad_norm") || name.ends_with("rmse");
    if (is_outcome && !name.starts_with("first.") && !name.starts_with("middle.") &&
        (diverged(run) || (reading.collapse_fails && collapsed_short_of_h_inf(run)))) {
      return diverged_value(name);
    }
    return run < column->second.size() ? column->second[run] : NAN;
  }
  std::string flag = name.starts_with("option.") ? name.substr(7) : name;
  std::ranges::replace(flag, '_', '-');
  if (options_.contains(flag)) return parse_number(option(run, flag)).value_or(NAN);
  throw InputError(
      fmt::format("no run has a number called {}{}", in_quotes(name), suggestion(name, fields_)));
}

Vector Results::evaluate(const Formula& formula, const Runs& runs, Reading reading) const {
  Vector results;
  Vector values;
  for (const std::size_t run : runs) {
    values.clear();
    for (const std::string& name : formula.names()) values.push_back(number(run, name, reading));
    results.push_back(formula(values));
  }
  return results;
}

}  // namespace shallow
