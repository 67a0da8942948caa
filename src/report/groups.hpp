#pragma once

#include "report/presentation.hpp"
#include "report/results.hpp"
#include "report/statistics.hpp"

namespace shallow {

using Names = std::vector<std::string>;

/// Runs that agree on some options.
struct RunGroup {
  std::string label;  ///< Those options' values, in words.
  Runs runs;
};

/// Numbers match by value, however they are spelled.
bool same_value(const std::string& a, const std::string& b);
Runs filtered(const Results& results, const Filter& filter);
Runs filtered(const Results& results, const Filter& filter, Runs runs);

/// In the order of their first runs.
std::vector<RunGroup> split(const Results& results, const Runs& runs, const Names& options);
/// Likewise, but a run to which an option does not apply joins the group of each of its values.
std::vector<RunGroup> split_sharing(const Results& results, const Runs& runs, const Names& options);

/// The selection's `by`, or else the fewest of `method` and the varying options that, with those
/// in `taken`, leave only seeds to differ within a group.
Names grouping_options(const Results& results, const Runs& runs, const Selection& selection,
                       Names taken);

/// Of the runs that measured the quantity, those where it is true. One that diverged first counts
/// as false. Where h_inf is only a bound, a run is undecided unless both of its bounds agree.
Share share_in(const Results& results, const NamedFormula& quantity, const Runs& runs,
               bool collapse_fails = true);

/// Those that meet the quantity's `given`.
Runs eligible(const Results& results, const NamedFormula& quantity, Runs runs);

struct Best {
  Runs runs;
  std::string label;  ///< Such as "lr 0.1". Empty if the option has no value.
  bool on_edge = false;
};
/// The runs at the best value of the selection's `best`; all if it has none.
Best best_runs(const Results& results, const Runs& runs, const Selection& selection);

/// The group's label with its best value, and how many of those runs diverged or collapsed.
std::string legend(const Results& results, const std::string& label, const Best& best);

/// Adds a note in parentheses, or to those that end the words.
std::string with_note(const std::string& words, const std::string& note);
/// "width 8", but "tanh", "bias" and "no bias".
std::string in_words(const std::string& option, const std::string& value);
/// With a comma between those that are not empty.
std::string joined(const Names& parts);

}  // namespace shallow
