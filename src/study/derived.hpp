#pragma once

#include <set>

#include "options/options.hpp"

// Options that a study gives as formulas of other options, such as lr = "= 1 / width".

namespace shallow {

using VariablesByOption = std::map<std::string, Settings>;

/// Puts each formula's value in its place, and takes the study's `variables` out of `settings`.
/// Returns those of them that each formula rests on.
VariablesByOption derive_options(Settings& settings, const std::set<std::string>& variables);

}  // namespace shallow
