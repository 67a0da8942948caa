#pragma once

#include "core/range.hpp"
#include "shallow/model/architecture.hpp"

namespace shallow {

/// Some hidden units with all their weights: a row for each input, one for the bias if there is
/// one, and a row of V for each output unless V is a neuron's identity. Rows are padded with zeros
/// to whole cache lines.
struct Slab {
  Range units;
  Index width;     ///< Of a row.
  Index offset;    ///< Of the first row.
  Index v_offset;  ///< Of V's first row.
  Index end;
};

/// Parameters as the kernels want them: c, then slab after slab. A thread's slabs are contiguous,
/// and no row stride is large enough to make rows collide in the cache.
class Layout {
 public:
  /// `per_cache_line` numbers fill a cache line, and a slab is at most `slab_cache_lines` of them
  /// wide.
  Layout(const Architecture& architecture, Index per_cache_line, Index slab_cache_lines);

  const std::vector<Slab>& slabs() const { return slabs_; }
  Range all_slabs() const { return {0, std::ssize(slabs_)}; }
  Index size() const { return slabs_.back().end; }
  /// The stretch that these slabs fill. c goes with the first slab.
  Range extent(Range slabs) const {
    return {slabs.first == 0 ? 0 : slabs_[slabs.first].offset, slabs_[slabs.last - 1].end};
  }

  /// These slabs' share of a vector in θ's order, and back. What is not trained stays as it is.
  template <class Real>
  void pack(ConstSpan theta, Real* packed, Range slabs) const;
  template <class Real>
  void unpack(const Real* packed, Span theta, Range slabs) const;
  /// ‖packed + factor·θ‖², over what is trained.
  template <class Real>
  double squares(const Real* packed, double factor, ConstSpan theta) const;
  /// Packs V and c alone.
  template <class Real>
  void pack_output_layer(ConstSpan theta, Real* packed) const;
  /// Every array, trained or not.
  template <class Real>
  void pack(const Weights& weights, Real* packed) const;

 private:
  template <class Copy>
  void for_each_row(const std::vector<Block>& blocks, Range slabs, const Copy& copy) const;

  Architecture architecture_;
  std::vector<Block> blocks_;
  std::vector<Slab> slabs_;
};

}  // namespace shallow
