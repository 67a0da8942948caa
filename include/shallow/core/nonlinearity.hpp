#pragma once

#include <array>
#include <cstdint>

namespace shallow {

/// Each has its formulas in a file of src/kernels/activations.
enum class Activation : std::uint8_t { relu, sigmoid, tanh, softplus, identity, square };
inline constexpr std::array activation_names{"relu",     "sigmoid",  "tanh",
                                             "softplus", "identity", "square"};
/// Whether σ′ and σ″ are written in terms of z, since σ(z) does not decide them.
constexpr bool slope_needs_z(Activation sigma) { return sigma == Activation::square; }
/// Whether σ″ = 0 wherever it exists.
constexpr bool is_piecewise_linear(Activation sigma) {
  return sigma == Activation::relu || sigma == Activation::identity;
}

/// ½‖y - f‖², -log softmax(f)[y], and log(1 + exp(∓f)) for class 1 and class 0.
enum class Loss : std::uint8_t { l2, cross_entropy, logistic };

/// ∇²h, ΣJᵀΛJ (the true Fisher) and Σ∇L∇Lᵀ. Only the first includes weight decay.
enum class Curvature : std::uint8_t { hessian, gauss_newton, empirical_fisher };

}  // namespace shallow
