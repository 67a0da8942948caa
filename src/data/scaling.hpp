#pragma once

#include "shallow/data/load.hpp"

namespace shallow {

/// What Scale::automatic means for these unscaled rows.
Scale suitable_scale(const Dataset& train);
/// The same for compressed rows from a sparse file, whose zeros must stay.
Scale scale_of_lists(const Dataset& train);

/// Finds the scaling of `data.scale` from the training rows, and gives it to both sets and the
/// encoding. `images` says whether Scale::by_type divides by 255.
void apply_scaling(Data& data, bool images);

}  // namespace shallow
