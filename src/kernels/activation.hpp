#pragma once

#include "shallow/core/matrix.hpp"
#include "shallow/core/nonlinearity.hpp"

namespace shallow {

/// σ, σ′ and σ″ at each of some points.
struct Activated {
  Vector value;
  Vector slope;
  Vector curvature;
};
Activated activate(Activation activation, ConstSpan z);

/// The probabilities that logits stand for.
Vector softmax(ConstSpan logits);

}  // namespace shallow
