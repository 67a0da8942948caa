#pragma once

#include "shallow/data/load.hpp"

namespace shallow {

/// What Scale::automatic means for these unscaled rows, whose source may have `settled` on one.
Scale suitable_scale(const Dataset& train, std::optional<Scale> settled);

/// Finds the scaling of `data.scale` from the training rows, and gives it to both sets and the
/// encoding. `images` says whether Scale::by_type divides by 255.
void apply_scaling(Data& data, bool images);

}  // namespace shallow
