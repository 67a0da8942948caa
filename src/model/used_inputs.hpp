#pragma once

#include "shallow/model/network.hpp"

namespace shallow {

/// A network and compressed data, without the inputs that some rows do not use. On those rows its
/// outputs are the same, and so are its derivatives but for zeros. The other rows are left empty.
struct UsedInputs {
  UsedInputs(const Architecture& whole, const Weights& all_weights, const Dataset& all_data,
             std::span<const Index> rows);

  Architecture architecture;
  Weights weights;
  Dataset data;
};

}  // namespace shallow
