#include "report/caption.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "report/curves.hpp"
#include "report/number_text.hpp"
#include "report/option_axis.hpp"
#include "report/panel_scales.hpp"

namespace shallow {
namespace {

/// The fewest and the most runs behind a point.
struct RunCounts {
  double fewest = INFINITY;
  double most = 0;

  explicit RunCounts(const Series& series) { add(series); }
  explicit RunCounts(const Figure& figure) {
    for (const Panel& panel : figure.panels) {
      for (const Series& series : panel.series) add(series);
    }
  }
  void add(const Series& series) {
    for (const double count : series.runs) {
      if (count > 0) fewest = std::min(fewest, count);
      most = std::max(most, count);
    }
  }
  std::string words() const {
    return fewest < most ? fmt::format("{} to {} runs", fewest, most)
                         : count_text(static_cast<std::size_t>(most), "run");
  }
};

bool has_bands(const Figure& figure) {
  return std::ranges::any_of(figure.panels, [](const Panel& panel) {
    return std::ranges::any_of(
        panel.series, [](const Series& series) { return is_line(series) && !series.low.empty(); });
  });
}

std::string what_is_drawn(const Figure& figure, const FigureRequest& request,
                          const Census& census) {
  using Kind = FigureRequest::Kind;
  const RunCounts counts(figure);
  const NamedFormula& y = request.y.front();
  const bool one_condition =
      std::ranges::all_of(request.y, [&](const auto& other) { return other.given == y.given; });
  const std::string which = one_condition && !y.given.empty() ? " " + y.given_words : "";
  if (request.kind == Kind::scatter)
    return fmt::format("Each point is one of {} runs{}.", census.used.size(), which);
  std::string count = counts.words() + which;
  if (request.kind == Kind::heatmap)
    return fmt::format("Each cell is the {} of {}.", y.is_share ? "share" : "median", count);
  if (counts.fewest < counts.most)
    count += fmt::format(" ({} unless the legend says otherwise)", counts.most);
  if (y.is_share) return fmt::format("Shares of {}, with Wilson's 95% intervals.", count);
  if (counts.most <= 1) return counts.most == 1 ? "Each is one run" + which + "." : "";
  if (request.band == 1) return fmt::format("Medians of {}, with their range.", count);
  return fmt::format("Medians of {}; {} hold the middle {:g}%.", count,
                     has_bands(figure) ? "bands" : "bars", 100 * request.band);
}

std::string early_ends(const Results& results, const Census& census) {
  std::map<std::string, int> counts;
  for (const std::size_t run : census.used) {
    const std::string status = results.field(run, "status");
    if (status != "finished" && status != "outside") ++counts[status];
  }
  Names words;
  for (const auto& [status, count] : counts) words.push_back(fmt::format("{} {}", count, status));
  if (words.empty()) return "";
  return fmt::format(
      "Of the {} runs, {}. A run that stops early keeps its last value{}, and a line ends with its "
      "last run.",
      census.used.size(), joined(words),
      counts.contains("diverged") ? ", or one that diverged the worst" : "");
}

/// Whether `upper` is drawn over all of `lower`, to about a line's thickness.
bool covers(const Series& upper, const Series& lower, const AxisScale& axis) {
  const auto height = [&](double y) {
    y = std::clamp(y, axis.min, axis.max);
    return axis.log ? std::log(y) : y;
  };
  const double thickness = 0.005 * (height(axis.max) - height(axis.min));
  return (upper.mark == Mark::line || upper.mark == Mark::line_points) && upper.x == lower.x &&
         !lower.y.empty() && std::ranges::equal(upper.y, lower.y, [&](double a, double b) {
           return std::abs(height(a) - height(b)) <= thickness;
         });
}

std::string hidden_lines(const Figure& figure) {
  std::set<std::string> names;
  for (const Panel& panel : figure.panels) {
    const AxisScale axis = PanelScales(panel, figure).y;
    for (auto lower = panel.series.begin(); lower != panel.series.end(); ++lower) {
      const auto hides = [&](const Series& upper) { return covers(upper, *lower, axis); };
      if (lower->mark != Mark::dashed && std::any_of(lower + 1, panel.series.end(), hides))
        names.insert(lower->name);
    }
  }
  if (names.empty()) return "";
  return fmt::format("Hidden under another line{}: {}.",
                     figure.panels.size() > 1 ? " in some panel" : "", fmt::join(names, "; "));
}

/// Why values stand at the edges.
class EdgeNotes {
 public:
  explicit EdgeNotes(const Figure& figure) {
    for (const Panel& panel : figure.panels) {
      const PanelScales scales(panel, figure);
      for (const Series& series : panel.series) add(series, scales);
    }
  }

  Names sentences() const {
    Names all(others_.begin(), others_.end());
    for (const auto& [edge, kinds] : kinds_) {
      all.push_back(fmt::format("{} marks a value that is {}.", edge == Edge::low ? "▽" : "△",
                                fmt::join(kinds, " or ")));
    }
    return all;
  }

 private:
  void add(const Series& series, const PanelScales& scales) {
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      if (series.mark == Mark::cells && !std::isfinite(series.low[i]))
        others_.insert("A grey cell is infinite or undefined.");
      if (i < series.high.size() &&
          (series.low[i] < scales.y.lowest() || series.high[i] > scales.y.highest()))
        others_.insert("A band or bar that touches the frame goes on beyond it.");
      const Edge edge = scales.edge_of(series, i);
      if (edge == Edge::none) continue;
      const bool by_height =
          edge == Edge::low ? series.y[i] < scales.y.lowest() : series.y[i] > scales.y.highest();
      const double value = by_height ? series.y[i] : series.x[i];
      const bool has_no_logarithm = value <= 0 && (by_height ? scales.y : scales.x).log;
      const char* kind = edge == Edge::low ? "below the axis" : "above the axis";
      if (has_no_logarithm) kind = value == 0 ? "exactly 0" : "negative";
      kinds_[edge].insert(std::isinf(value) ? "infinite" : kind);
    }
  }

  std::map<Edge, std::set<std::string>> kinds_;
  std::set<std::string> others_;
};

}  // namespace

std::string caption(const Figure& figure, const FigureRequest& request, const Results& results,
                    const Census& census) {
  Names sentences{request.caption, what_is_drawn(figure, request, census)};
  if (census.cut_short)
    sentences.push_back(
        fmt::format("Of a larger group, the first {} runs are used.", most_runs_in_a_curve));
  if (!request.runs.best.empty()) {
    sentences.push_back(fmt::format("Each at the {} with the least median final {}.",
                                    axis_words(request.runs.best),
                                    axis_words(request.runs.best_by)));
  }
  if (request.kind == FigureRequest::Kind::curves) sentences.push_back(early_ends(results, census));
  if (const std::size_t count = census.undefined.size(); count > 0) {
    sentences.push_back(
        fmt::format("In {} a value is undefined, as 0/0 is, or was not measured, and is left out.",
                    count_text(count, "run")));
  }
  if (census.undecided)
    sentences.emplace_back("No share is drawn where the bounds on h_inf leave it open.");
  if (!census.absent.empty()) {
    sentences.push_back(census.absent == Names{""} ? "There is nothing to draw."
                                                   : fmt::format("There is nothing to draw for {}.",
                                                                 fmt::join(census.absent, "; ")));
  }
  sentences.push_back(hidden_lines(figure));
  std::ranges::move(EdgeNotes(figure).sentences(), std::back_inserter(sentences));
  std::erase(sentences, "");
  return fmt::to_string(fmt::join(sentences, " "));
}

void count_runs_in_legend(Figure& figure) {
  const double most = RunCounts(figure).most;
  for (Panel& panel : figure.panels) {
    for (Series& series : panel.series) {
      const RunCounts own(series);
      const bool is_counted =
          series.mark != Mark::cells && series.mark != Mark::dashed && !series.quantity.empty();
      if (is_counted && most > 0 && std::min(own.fewest, own.most) < most)
        series.name = with_note(series.name, own.words());
    }
  }
}

}  // namespace shallow
