#include "report/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/curves.hpp"
#include "report/option_axis.hpp"
#include "report/panel_scales.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

constexpr std::size_t most_panels = 24;
constexpr std::size_t most_groups = 28;

bool has_no_values(const Series& series) {
  return std::ranges::all_of(series.y, [](double y) { return std::isnan(y); });
}

bool is_blank(const Panel& panel) { return std::ranges::all_of(panel.series, has_no_values); }

class ChartMaker {
 public:
  ChartMaker(const Results& results, const FigureRequest& request)
      : results_(results), request_(request), runs_(filtered(results, request.runs.where)) {
    if (runs_.empty()) throw InputError("no run matches its `where`");
    panel_options_ = request.panels;
    panel_for_each_y_ = std::erase(panel_options_, "y") > 0 || request.kind == Kind::heatmap;
    if (std::erase(panel_options_, "step") > 0) {
      steps_.clear();
      for (const auto& analysis : results.load(runs_.front()).analyses) {
        steps_.emplace_back(analysis.first);
      }
    }
    Names taken = panel_options_;
    if (by_option()) taken.insert(taken.end(), {request.x, request.rows});
    by_ = grouping_options(results, runs_, request.runs, taken);
    if (request.kind == Kind::heatmap) {
      panel_options_.insert(panel_options_.end(), by_.begin(), by_.end());
      by_.clear();
    }
    for (const RunGroup& group : split(results, runs_, by_))
      colours_.emplace(group.label, colours_.size());
  }

  Chart make() {
    const auto panels = split_sharing(results_, runs_, panel_options_);
    if (panels.size() > most_panels || colours_.size() > most_groups) {
      throw InputError(fmt::format(
          "{} panels of {} groups are too many to read; narrow them with `where`, `by` or `best`",
          panels.size(), colours_.size()));
    }
    Figure figure{.title = request_.title, .columns = request_.columns, .inches = request_.inches};
    const std::size_t together = panel_for_each_y_ ? 1 : request_.y.size();
    for (std::size_t first = 0; first < request_.y.size(); first += together) {
      for (const RunGroup& group : panels) {
        for (const auto& step : steps_) {
          figure.panels.push_back(
              panel(group, std::span(request_.y).subspan(first, together), step));
        }
      }
    }
    if (!std::ranges::all_of(figure.panels, is_blank)) std::erase_if(figure.panels, is_blank);
    const auto diverged = [&](std::size_t run) { return results_.diverged(run); };
    if (request_.kind == Kind::curves && std::ranges::any_of(runs_, diverged))
      keep_divergence_in_scale(figure);
    const std::string text = caption(figure, request_, results_, census_);
    count_runs_in_legend(figure);
    return {figure, text};
  }

 private:
  using Kind = FigureRequest::Kind;
  using Quantities = std::span<const NamedFormula>;

  bool by_option() const { return request_.kind == Kind::final || request_.kind == Kind::heatmap; }

  Panel frame(const NamedFormula& y, bool name_y) const {
    Panel panel{.x = request_.x_axis, .y = request_.y_axis};
    if (panel.x.label.empty()) panel.x.label = axis_words(request_.x);
    if (panel.y.label.empty() && name_y) panel.y.label = axis_words(y.name);
    const bool is_fraction = y.is_share || y.formula.find("accuracy") != std::string::npos;
    const std::string log = request_.log.value_or(is_fraction ? "none" : "y");
    panel.x.log = log.starts_with('x');
    panel.y.log = log.ends_with('y');
    if (y.is_share && !panel.y.log) {
      const double margin = request_.kind == Kind::heatmap ? 0 : 0.03;
      panel.y.min = panel.y.min.value_or(-margin);
      panel.y.max = panel.y.max.value_or(1 + margin);
    }
    return panel;
  }

  Panel panel(const RunGroup& members, Quantities ys, std::optional<Index> step) {
    Panel panel = frame(ys.front(), ys.size() == 1);
    panel.title = joined({members.label, step ? fmt::format("step {}", *step) : ""});
    std::optional<OptionAxis> across;
    if (by_option()) {
      across.emplace(results_, members.runs, request_.x)
          .label(panel.x, request_.kind == Kind::heatmap);
      const double least = across->place(0);
      if (!request_.log)
        panel.x.log = least > 0 && across->place(across->values.size() - 1) >= 8 * least;
    }
    if (across && request_.kind == Kind::heatmap) {
      fill_heat_map(panel, members.runs, *across, ys.front());
      return panel;
    }

    std::vector<NamedFormula> quantities(ys.begin(), ys.end());
    quantities.insert(quantities.end(), request_.theory.begin(), request_.theory.end());
    for (const RunGroup& group : split(results_, members.runs, by_)) {
      Best chosen;
      auto family = across ? finals(group.runs, *across, quantities, chosen)
                           : along_runs(group.runs, quantities, step, chosen);
      add_family(panel, std::move(family), ys, group.label, chosen);
    }
    for (const NamedFormula& theory : request_.theory) {
      panel.series.push_back({.name = theory.name, .mark = Mark::dashed, .colour = Series::ink});
    }
    for (int kind = 0; Series series : request_.published) {
      series.colour = Series::ink - kind++;
      panel.series.push_back(std::move(series));
    }

    return panel;
  }

  std::string band_words(const NamedFormula& y) const {
    return y.is_share ? "95% interval" : fmt::format("middle {:g}% of runs", 100 * request_.band);
  }

  /// Names and colours one group's series: those of `ys`, and then the theory's.
  void add_family(Panel& panel, std::vector<Series> family, Quantities ys, const std::string& label,
                  const Best& chosen) {
    for (std::size_t k = 0; k < family.size(); ++k) {
      Series& series = family[k];
      series.colour = static_cast<int>(colours_.at(label) * ys.size() + (k < ys.size() ? k : 0));
      series.group = joined({label, chosen.label});
      series.quantity =
          axis_words(k < ys.size() ? ys[k].name : request_.theory[k - ys.size()].name);
      if (k < ys.size()) {
        if (!series.low.empty()) series.band = band_words(ys[k]);
        if (has_no_values(series))
          census_.absent.push_back(joined({panel.title, label, ys.size() > 1 ? ys[k].name : ""}));
        series.name = legend(results_, joined({label, ys.size() > 1 ? ys[k].name : ""}), chosen);
        if (series.name.empty() && family.size() > ys.size()) series.name = "measured";
      } else {
        series.mark = Mark::dashed;
        series.low = series.high = series.runs = {};
        if (colours_.size() == 1 || request_.kind == Kind::scatter) series.colour = Series::ink;
      }
      panel.series.push_back(std::move(series));
    }
  }

  std::vector<Series> along_runs(const Runs& runs, Quantities quantities, std::optional<Index> step,
                                 Best& chosen) {
    chosen = best_runs(results_, runs, request_.runs);
    if (request_.kind == Kind::scatter) return scatter(chosen.runs, quantities);
    auto family = median_curves(results_, chosen.runs, request_, quantities, step, census_);
    for (Series& series : family) {
      if (request_.kind == Kind::spectrum && series.x.size() <= 30) series.mark = Mark::line_points;
    }
    return family;
  }

  std::vector<Series> scatter(Runs runs, Quantities quantities) {
    const Formula x(request_.x);
    census_.cut_short |= runs.size() > most_runs_in_a_curve;
    runs.resize(std::min(runs.size(), most_runs_in_a_curve));
    for (const NamedFormula& y : quantities.first(quantities.size() - request_.theory.size())) {
      const Formula height(y.formula);
      for (const std::size_t run : eligible(results_, y, runs)) {
        const bool lacks_place =
            std::isunordered(results_.evaluate(x, {run})[0], results_.evaluate(height, {run})[0]);
        (lacks_place ? census_.undefined : census_.used).insert(run);
      }
    }
    std::erase_if(runs,
                  [&](std::size_t run) { return std::isnan(results_.evaluate(x, {run})[0]); });
    std::ranges::sort(runs, {}, [&](std::size_t run) { return results_.evaluate(x, {run})[0]; });
    std::vector<Series> family;
    family.reserve(quantities.size());
    for (const NamedFormula& y : quantities) {
      family.push_back({"", results_.evaluate(x, runs), results_.evaluate(Formula(y.formula), runs),
                        Mark::points});
    }
    return family;
  }

  /// Also gives the series the count of the runs behind it.
  Spread summarise(const NamedFormula& quantity, const Runs& runs, Series& series,
                   bool measured = true) {
    const Runs kept = eligible(results_, quantity, runs);
    const Vector values = results_.evaluate(Formula(quantity.formula), kept);
    for (std::size_t i = 0; measured && i < kept.size(); ++i) {
      const bool counts_as_false =
          quantity.is_share && quantity.given.empty() && results_.diverged(kept[i]);
      (std::isnan(values[i]) && !counts_as_false ? census_.undefined : census_.used)
          .insert(kept[i]);
    }
    const Share share = quantity.is_share ? share_in(results_, quantity, runs) : share_of(values);
    series.runs.push_back(share.trials);
    census_.undecided |= share.undecided > 0;
    if (!quantity.is_share) return median_and_band(values, request_.band);
    return share.undecided > 0 ? Spread{NAN, NAN, NAN} : estimate(share);
  }

  std::vector<Series> finals(const Runs& runs, const OptionAxis& across, Quantities quantities,
                             Best& chosen) {
    std::vector<Series> family(quantities.size(),
                               {.mark = across.numeric ? Mark::line_points : Mark::points});
    std::map<std::string, Runs> by_value;
    for (const std::size_t run : runs) by_value[results_.option(run, request_.x)].push_back(run);
    for (std::size_t i = 0; i < across.values.size(); ++i) {
      const Runs& own = by_value[across.values[i]];
      const Best best = best_runs(results_, own.empty() ? by_value[""] : own, request_.runs);
      if (best.runs.empty()) continue;
      chosen.runs.insert(chosen.runs.end(), best.runs.begin(), best.runs.end());
      chosen.on_edge |= best.on_edge;
      for (std::size_t k = 0; k < family.size(); ++k) {
        const auto [value, low, high] = summarise(quantities[k], best.runs, family[k],
                                                  k + request_.theory.size() < family.size());
        family[k].x.push_back(across.place(i));
        family[k].y.push_back(value);
        family[k].low.push_back(low);
        family[k].high.push_back(high);
      }
    }
    return family;
  }

  void fill_heat_map(Panel& panel, const Runs& runs, const OptionAxis& across,
                     const NamedFormula& quantity) {
    const OptionAxis upward(results_, runs, request_.rows);
    panel.shade = std::exchange(panel.y, {axis_words(request_.rows)});
    upward.label(panel.y, true);
    Series& cells = panel.series.emplace_back(
        Series{.mark = Mark::cells, .quantity = axis_words(quantity.name)});
    const auto place = [&](const OptionAxis& axis, const std::string& option,
                           const RunGroup& cell) {
      return std::ranges::find(axis.values, results_.option(cell.runs.front(), option)) -
             axis.values.begin();
    };
    for (const RunGroup& cell : split(results_, runs, {request_.x, request_.rows})) {
      const auto column = place(across, request_.x, cell);
      const auto row = place(upward, request_.rows, cell);
      if (column == std::ssize(across.values) || row == std::ssize(upward.values)) continue;
      const Runs best = best_runs(results_, cell.runs, request_.runs).runs;
      cells.x.push_back(column);
      cells.y.push_back(row);
      cells.low.push_back(summarise(quantity, best, cells).value);
    }
  }

  const Results& results_;
  const FigureRequest& request_;
  Runs runs_;
  Names panel_options_;
  bool panel_for_each_y_;
  std::vector<std::optional<Index>> steps_{std::nullopt};
  Names by_;
  std::map<std::string, std::size_t> colours_;  ///< By the group's label.
  Census census_;
};

}  // namespace

Chart make_chart(const Results& results, const FigureRequest& request) {
  return ChartMaker(results, request).make();
}

}  // namespace shallow
