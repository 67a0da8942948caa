#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "shallow/core/matrix.hpp"

namespace shallow {

struct Axis {
  std::string label;
  bool log = false;  ///< Ignored if no value is positive.
  std::optional<double> min;
  std::optional<double> max;
  std::vector<std::string> categories;  ///< Names of the positions 0, 1, ..., in place of numbers.
  Vector ticks;                         ///< Round numbers if empty.
};

enum class Mark : std::uint8_t { line, dashed, points, line_points, cells };

/// NaN leaves a gap. A value beyond an axis, such as 0 on a logarithmic one, is marked at its edge.
struct Series {
  std::string name;  ///< Left out of the legend if empty.
  Vector x;
  Vector y;
  Mark mark = Mark::line;
  Vector low;  ///< If given: a band around a line, error bars on points, or the values of cells.
  Vector high;
  std::optional<int> colour;  ///< In the palette, or `ink`. By default the series' place.

  // For the figure's CSV.
  Vector runs;           ///< How many each point rests on.
  std::string group;     ///< By default the name.
  std::string quantity;  ///< By default the label of the y axis.
  std::string band;      ///< What `low` and `high` enclose.

  static constexpr int ink =
      -1;  ///< Black, with hollow points. So are -2, -3, ..., in other shapes.
};

inline bool is_line(const Series& series) {
  return series.mark == Mark::line || series.mark == Mark::dashed;
}

struct Panel {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
  Axis shade;  ///< The colour scale of a series of cells, which is a heat map.
};

/// All text is drawn as it is written: nothing in it is markup or a command.
struct Figure {
  std::string title;
  std::vector<Panel> panels;
  int columns = 0;  ///< Of panels. 0 chooses.
  Vector inches;    ///< The printed width and height, with text of 8 points. Empty chooses.
};

/// Of "svg", "pdf", "png" and "jpg".
using Formats = std::vector<std::string>;
/// Refuses any other.
void check_formats(const Formats& formats);

/// Writes STEM.csv and the script STEM.gp, and has gnuplot make STEM.svg and any more formats,
/// as well as those that it made before, which would otherwise show old results.
/// Returns nothing if it did, else a sentence that says why not and how to get the figure.
std::optional<std::string> draw(const Figure& figure, const std::filesystem::path& stem,
                                const Formats& more_formats = {});

/// Draws a run's convergence.svg from its log.csv. Returns as draw() does.
std::optional<std::string> plot_convergence(const std::filesystem::path& run_folder);

}  // namespace shallow
