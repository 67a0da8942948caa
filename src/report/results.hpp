#pragma once

#include <functional>

#include "report/formula.hpp"
#include "store/manifest.hpp"

namespace shallow {

/// Runs by their number in a Results.
using Runs = std::vector<std::size_t>;
/// Arrays by name: the columns of a log, or the lists in an analysis.
using Arrays = std::map<std::string, Vector>;

Arrays log_columns(const StoredRun& run);
/// By path, as in `hessian.largest`.
Arrays analysis_arrays(const std::string& json);
/// Whether that analysis takes the best found for h_inf.
bool rests_on_best(const std::string& json);

/// What it takes to hold a run against the least loss of all runs on its problem.
struct Yardstick {
  using Options = std::map<std::string, std::string>;
  /// Those of a run's options that decide h.
  std::function<Options(const Options&)> problem_of = std::identity();
  /// An analysis, stated anew if it takes the best found for h_inf.
  std::function<std::string(const std::string& json, double least)> restate =
      [](const std::string& json, double) { return json; };
};

/// How a formula reads a run.
struct Reading {
  bool h_inf_is_best = false;   ///< Where h_inf is only a lower bound, take its upper bound.
  bool collapse_fails = false;  ///< A collapse above h_inf counts as a divergence.
};

/// The runs of studies or of run folders: their options and final figures as columns in memory,
/// and their curves left on disk.
class Results {
 public:
  explicit Results(Yardstick yardstick = {}) : yardstick_(std::move(yardstick)) {}

  /// Adds the runs of a study that have ended. `prefix` goes before the names of its methods.
  void add_study(const std::filesystem::path& folder, const Manifest& manifest,
                 const std::string& prefix = "");
  void add_run_folder(const std::filesystem::path& folder, const std::string& name,
                      std::map<std::string, std::string> options);
  /// One that another program wrote. Add it last, since it has no options to differ in.
  void add_log(const StoredRun& run, const std::string& name);

  std::size_t size() const { return loaders_.size(); }
  /// Without its weights.
  StoredRun load(std::size_t run) const { return loaders_[run](); }
  /// The planned runs that the store lacks.
  const std::vector<std::string>& missing() const { return missing_; }
  const std::vector<std::string>& damage() const { return damage_; }
  double seconds() const { return seconds_; }
  /// The columns of all logs, and their rows in all.
  const std::vector<std::string>& logged() const { return logged_; }
  std::size_t log_rows() const { return log_rows_; }

  /// The options that differ between the runs of a study.
  const std::vector<std::string>& varying() const { return varying_; }
  /// An option, a variable, `method`, `id` or `parameters`. Empty where it does not apply.
  const std::string& option(std::size_t run, const std::string& name) const;
  /// For a label: a long fraction has only the digits that tell it from the option's other values.
  std::string brief_option(std::size_t run, const std::string& name) const;
  /// The summary's fields, and then the analysis's numbers.
  const std::vector<std::string>& fields() const { return fields_; }
  std::string field(std::size_t run, const std::string& name) const;
  bool diverged(std::size_t run) const { return field(run, "status") == "diverged"; }
  bool collapsed(std::size_t run) const { return field(run, "status") == "collapsed"; }
  /// Where all targets are equal, a constant output can be the global minimum.
  bool collapsed_short_of_h_inf(std::size_t run) const;
  /// That any run on the same problem has logged: an upper bound on h_inf.
  double least_loss(std::size_t run) const { return least_losses_.at(problems_[run]); }
  /// How often a formula has read an h_inf that is only a lower bound.
  std::size_t bounds_read() const { return bounds_read_; }

  /// The number that a formula means by `name`, or NaN. Refuses a name that no run has.
  double number(std::size_t run, const std::string& name, Reading reading = {}) const;
  Vector evaluate(const Formula& formula, const Runs& runs, Reading reading = {}) const;

 private:
  /// Cells are numbers in texts_, where 0 is empty. A column ends at its last cell.
  using TextColumns = std::map<std::string, std::vector<std::uint32_t>>;

  void add(const StoredRun& run, const std::string& id, const std::string& method,
           std::function<StoredRun()> loader);
  void add_fields(std::size_t run, const std::string& json, bool with_text);
  void add_to_problem(const StoredRun& run);
  void restate_analyses();
  void set(std::size_t run, const std::string& name, double number);
  void set(TextColumns& columns, const std::string& name, const std::string& text);
  const std::string& text(const TextColumns& columns, std::size_t run,
                          const std::string& name) const;

  Yardstick yardstick_;
  std::vector<std::uint64_t> problems_;  ///< By run.
  std::unordered_map<std::uint64_t, double> least_losses_;
  Runs resting_on_best_;  ///< Those whose analysis takes the best found for h_inf.
  mutable std::size_t bounds_read_ = 0;
  mutable std::map<std::string, int> label_digits_;  ///< By option, once asked for.

  std::vector<std::function<StoredRun()>> loaders_;
  std::vector<std::string> texts_{""};
  std::unordered_map<std::string, std::uint32_t> text_numbers_{{"", 0}};
  TextColumns options_;
  TextColumns text_fields_;
  Arrays numbers_;
  std::vector<std::string> fields_;
  std::vector<std::string> logged_;
  std::vector<std::string> varying_;
  std::vector<std::string> missing_;
  std::vector<std::string> damage_;
  double seconds_ = 0;
  std::size_t log_rows_ = 0;
};

/// What a run that has diverged counts as: no accuracy, and an infinite value of anything else.
double diverged_value(std::string_view name);

}  // namespace shallow
