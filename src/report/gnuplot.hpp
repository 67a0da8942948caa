#pragma once

#include "report/figure.hpp"

namespace shallow {

/// The script that makes NAME.svg and so on from NAME.csv, as figure_csv() writes it.
std::string gnuplot_script(const Figure& figure, const std::string& name, const Formats& formats);
/// Those that such a script makes.
Formats formats_of_script(const std::string& script);

}  // namespace shallow
