#include "report/gnuplot.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "report/figure_layout.hpp"
#include "report/gnuplot_strokes.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

/// `per_inch` is the number of pixels to a printed inch.
std::string terminal(const std::string& format, int width, int height, double per_inch) {
  if (format == "svg") {
    return fmt::format("svg size {},{} dynamic font 'sans-serif,13' background 'white'", width,
                       height);
  }
  if (format == "pdf") {
    const double shrink = 96 / per_inch;
    return fmt::format(
        "pdfcairo size {:g}in,{:g}in font 'sans,{:g}' linewidth {:g} pointscale {:g}",
        width / per_inch, height / per_inch, 13 * shrink, 0.75 * shrink, shrink);
  }
  if (format == "png") {
    return fmt::format("pngcairo size {},{} font 'sans,19' linewidth 2 pointscale 2", 2 * width,
                       2 * height);
  }
  if (format == "jpg") {
    return fmt::format("jpeg truecolor size {},{} font 'sans,19' linewidth 2", 2 * width,
                       2 * height);
  }
  throw InputError(fmt::format("'{}' is no format of a figure: use svg, pdf, png or jpg", format));
}

std::string placement(const FigureLayout& layout, int index, const Panel& panel) {
  const int left = index % layout.columns * layout.cell_width;
  const int top = layout.top + index / layout.columns * layout.cell_height() + layout.heading;
  const int bottom = top + layout.plot_height;
  const int right = left + layout.cell_width - right_of_plot(panel);
  std::string script = fmt::format(
      "set lmargin at screen {:.4f}; set rmargin at screen {:.4f}\n"
      "set tmargin at screen {:.4f}; set bmargin at screen {:.4f}\n",
      layout.across(left + layout.left_of_plot), layout.across(right), layout.down(top),
      layout.down(bottom));
  // gnuplot's own places for the labels shift with the terminal and the ticks.
  const auto label = [&](int tag, const std::string& text, double x, double y, int angle) {
    script +=
        fmt::format("set label {} {} at screen {:.4f}, {:.4f} center rotate by {} noenhanced\n",
                    tag, shown_text(text), layout.across(x), layout.down(y), angle);
  };
  label(2, panel.title, (left + layout.left_of_plot + right) / 2., top - 16, 0);
  label(3, panel.x.label, (left + layout.left_of_plot + right) / 2.,
        bottom + layout.below_plot - 18, 0);
  label(4, panel.y.label, left + 16, (top + bottom) / 2., 90);
  label(5, panel.shade.label, right + 82, (top + bottom) / 2., 90);
  script +=
      fmt::format("set colorbox user origin screen {:.4f}, {:.4f} size screen {:.4f}, {:.4f}\n",
                  layout.across(right + 10), layout.down(bottom), layout.across(16),
                  layout.down(top) - layout.down(bottom));
  if (layout.shared_legend && index > 0) return script + "unset key\n";
  const double centre =
      layout.shared_legend ? 0.5 : layout.across(left + 20 + layout.cell_width / 2.);
  const int key_top =
      layout.shared_legend ? layout.height() - layout.legend_height : bottom + layout.below_plot;
  return script + fmt::format(
                      "set key at screen {:.4f}, {:.4f} center top vertical maxrows {} "
                      "Left reverse samplen 2 noenhanced\n",
                      centre, layout.down(key_top), layout.legend_rows);
}

std::string axis_commands(std::string_view name, const Axis& axis, const AxisScale& scale) {
  std::string script = fmt::format("unset logscale {0}; set {0}range [{1:.9g}:{2:.9g}]\n", name,
                                   scale.min, scale.max);
  if (scale.log) script += fmt::format("set logscale {}\n", name);
  std::vector<std::string> ticks;
  ticks.reserve(scale.ticks.size() + axis.categories.size());
  for (const auto& [position, label] : scale.ticks) {
    ticks.push_back(fmt::format("'{}' {:e}", label, position));
  }
  for (std::string category : axis.categories) {
    // A tick's label is also its format.
    for (auto at = category.find('%'); at != std::string::npos; at = category.find('%', at + 2)) {
      category.insert(at, "%");
    }
    ticks.push_back(fmt::format("{} {}", shown_text(category), ticks.size()));
  }
  return script + fmt::format("set {0}tics nomirror out scale 0.5 {1} ({2})\n", name,
                              axis.categories.empty() ? "enhanced" : "noenhanced",
                              fmt::join(ticks, ", "));
}

/// `row` is the number of the panel's first row of data, and moves past its last.
std::string panel_commands(const Panel& panel, const Figure& figure, const FigureLayout& layout,
                           std::size_t& row) {
  const PanelScales scales(panel, figure);
  std::string script = axis_commands("x", panel.x, scales.x);
  script += layout.turns_categories(panel) ? "set xtics rotate by 90 right\n"
                                           : "set xtics norotate center\n";
  script += axis_commands("y", panel.y, scales.y);
  if (is_heat_map(panel)) script += axis_commands("cb", panel.shade, scales.shade);

  return script + plot_command(panel, scales, row);
}

constexpr std::string_view house_style = R"(set encoding utf8
set datafile separator comma
clip(value, low, high) = value < low ? low : value > high ? high : value
finite(value) = abs(value) < 1e308
set border 3 lc rgb '#444444'
set grid back lt 1 lw 0.6 lc rgb '#E4E4E4'
set clip two
# Viridis
set palette defined (0 '#440154', 1 '#3B528B', 2 '#21918C', 3 '#5EC962', 4 '#FDE725')
)";

}  // namespace

void check_formats(const Formats& formats) {
  for (const std::string& format : formats) terminal(format, 1, 1, 1);
}

Formats formats_of_script(const std::string& script) {
  Formats formats{"svg", "pdf", "png", "jpg"};
  std::erase_if(formats, [&](const std::string& format) {
    return script.find(fmt::format("\nif (format eq '{}')", format)) == std::string::npos;
  });
  return formats;
}

std::string gnuplot_script(const Figure& figure, const std::string& name, const Formats& formats) {
  const FigureLayout layout(figure);
  std::string terminals;
  for (const std::string& format : formats) {
    terminals += fmt::format("if (format eq '{}') {{ set terminal {} }}\n", format,
                             terminal(format, layout.width(), layout.height(), layout.per_inch));
  }
  std::string script = fmt::format(
      "# This script is written anew with the figure. To restyle that, edit a copy in this folder\n"
      "# and run gnuplot on it here: the pictures take the copy's name.\n"
      "# The ./ keeps a name that starts with | from being a command.\n"
      "name = (ARG0[1:1] eq '/' ? '' : './') . ARG0[1:strlen(ARG0) - 3]\ndata = {}\n{}\ndo for "
      "[format in '{}'] {{\n{}"
      "gt = format eq 'svg' ? '&#x3E;' : '>'; amp = format eq 'svg' ? '&#x26;' : '&'\n"
      "set output name . '.' . format\nset multiplot\n"
      "set label 1 {} at screen 0.5, {:.4f} center noenhanced\n",
      gnuplot_literal("./" + name + ".csv"), house_style, fmt::join(formats, " "), terminals,
      shown_text(figure.title), layout.down(18));
  std::size_t row = 0;
  for (int index = 0; const Panel& panel : figure.panels) {
    script += "\n" + placement(layout, index, panel) + panel_commands(panel, figure, layout, row);
    if (index++ == 0) script += "unset label 1\n";
  }
  return script + "\nunset multiplot\nunset output\n}\n";
}

}  // namespace shallow
