#include "model/layout.hpp"

#include "shallow/kernels/vectorized.hpp"

namespace shallow {
namespace {

template <class From, class To>
void copy_strided(Index n, const From* from, Index from_stride, To* to, Index to_stride) {
  if (from_stride == 1 && to_stride == 1) {
    for_each_element(n, [=](Index i) { to[i] = static_cast<To>(from[i]); });
    return;
  }
  for (Index i = 0; i < n; ++i) to[i * to_stride] = static_cast<To>(from[i * from_stride]);
}

}  // namespace

Layout::Layout(const Architecture& architecture, Index per_cache_line, Index slab_cache_lines)
    : architecture_(architecture), blocks_(architecture.blocks()) {
  const Range lines{0, ceil_divide(architecture.width, per_cache_line)};
  // An even count, so that two threads get equal shares. Halving a narrow layer would leave the
  // kernels waiting for their own results.
  const Index count =
      lines.size() <= 5 ? 1 : round_up(ceil_divide(lines.size(), slab_cache_lines), 2);
  const Index features = architecture.inputs + (architecture.bias ? 1 : 0);
  const Index v_rows = architecture.model == Model::neuron ? 0 : architecture.outputs;
  Index offset = round_up(architecture.outputs, per_cache_line);
  for (Index s = 0; s < count; ++s) {
    const Range own = lines.share(s, count);
    const Index width = own.size() * per_cache_line;
    const Index v_offset = offset + features * width;
    const Index end = v_offset + v_rows * width;
    slabs_.push_back(
        {Range{0, architecture.width}.pieces(own, per_cache_line), width, offset, v_offset, end});
    offset = end;
  }
}

/// Calls copy(count, place in θ, stride in θ, place in the packed vector).
template <class Copy>
void Layout::for_each_row(const std::vector<Block>& blocks, Range slabs, const Copy& copy) const {
  for (const auto& block : blocks) {
    if (block.name == "c") {
      if (slabs.first == 0) copy(block.rows, block.offset, 1, 0);
      continue;
    }
    for (const Slab& slab : std::span(slabs_).subspan(slabs.first, slabs.size())) {
      const Index units = slab.units.size();
      if (block.name == "V") {
        for (Index k = 0; k < block.rows; ++k) {
          copy(units, block.offset + k + slab.units.first * block.rows, block.rows,
               slab.v_offset + k * slab.width);
        }
        continue;
      }
      const Index first_row = block.name == "b" ? architecture_.inputs : 0;
      for (Index j = 0; j < block.columns; ++j) {
        copy(units, block.offset + j * block.rows + slab.units.first, 1,
             slab.offset + (first_row + j) * slab.width);
      }
    }
  }
}

template <class Real>
void Layout::pack(ConstSpan theta, Real* packed, Range slabs) const {
  for_each_row(blocks_, slabs, [&](Index n, Index from, Index stride, Index to) {
    copy_strided(n, &theta[from], stride, packed + to, 1);
  });
}

template <class Real>
void Layout::unpack(const Real* packed, Span theta, Range slabs) const {
  for_each_row(blocks_, slabs, [&](Index n, Index to, Index stride, Index from) {
    copy_strided(n, packed + from, 1, &theta[to], stride);
  });
}

template <class Real>
double Layout::squares(const Real* packed, double factor, ConstSpan theta) const {
  double sum = 0;
  for_each_row(blocks_, all_slabs(), [&](Index n, Index first, Index stride, Index from) {
    double of_row = 0;
    for (Index i = 0; i < n; ++i) {
      const double x = packed[from + i] + factor * theta[first + i * stride];
      of_row += x * x;
    }
    sum += of_row;
  });
  return sum;
}

template <class Real>
void Layout::pack(const Weights& weights, Real* packed) const {
  Architecture all_trained = architecture_;
  all_trained.freeze_output = false;
  for (auto block : all_trained.blocks()) {
    block.offset = 0;
    if (weights[block.name].values.empty()) continue;
    for_each_row({block}, all_slabs(), [&](Index n, Index from, Index stride, Index to) {
      copy_strided(n, &weights[block.name].values[from], stride, packed + to, 1);
    });
  }
}

template <class Real>
void Layout::pack_output_layer(ConstSpan theta, Real* packed) const {
  for (const Block& block : blocks_) {
    if (block.name != "V" && block.name != "c") continue;
    for_each_row({block}, all_slabs(), [&](Index n, Index from, Index stride, Index to) {
      copy_strided(n, &theta[from], stride, packed + to, 1);
    });
  }
}

template double Layout::squares(const float*, double, ConstSpan) const;
template double Layout::squares(const double*, double, ConstSpan) const;
template void Layout::pack_output_layer(ConstSpan, float*) const;
template void Layout::pack_output_layer(ConstSpan, double*) const;
template void Layout::pack(ConstSpan, float*, Range) const;
template void Layout::pack(ConstSpan, double*, Range) const;
template void Layout::unpack(const float*, Span, Range) const;
template void Layout::unpack(const double*, Span, Range) const;
template void Layout::pack(const Weights&, float*) const;
template void Layout::pack(const Weights&, double*) const;

}  // namespace shallow
