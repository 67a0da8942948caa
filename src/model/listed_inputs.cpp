#include <algorithm>
#include <numeric>
#include <utility>

#include "core/buffer.hpp"
#include "model/inputs.hpp"

namespace shallow {
namespace {

/// The scaled nonzeros by sample and, for the backward product, by feature within each block.
template <class Real>
class ListedInputs final : public Inputs<Real> {
 public:
  explicit ListedInputs(const Tiling& tiling) : tiling_(tiling), data_(tiling.data) {
    for (Index i = 0; i < data_.rows; ++i)
      longest_row_ = std::max(longest_row_, std::ssize(data_.nonzeros(i)));
  }

  void reserve(Index samples) override {
    // Batches drawn with replacement may repeat the longest row.
    Index entries = samples * longest_row_;
    if (tiling_.settings.sampling != Sampling::replacement)
      entries = std::min(entries, data_.starts.back());
    entries += samples * (std::ssize(shifted_) + 1) + rows_fetched_ahead;
    by_sample_.reserve(samples + 1, entries);
    by_feature_.reserve(ceil_divide(samples, tiling_.block) * tiling_.features + 2, entries);
  }

  void gather(std::span<const Index> rows) override {
    samples_ = std::ssize(rows);
    is_transposed_ = false;
    Index end = 0;
    for (Index i = 0; i < samples_; ++i) {
      const double shrink = tiling_.row_factors.empty() ? 1 : tiling_.row_factors[rows[i]];
      const auto append = [&](Index column, double x) {
        by_sample_.columns[end] = static_cast<std::int32_t>(column);
        by_sample_.values[end++] = static_cast<Real>(x);
      };
      if (!has_one_factor_ || !shifted_.empty()) {
        for_each_scaled_entry(data_, rows[i], shifted_,
                              [&](Index column, double x) { append(column, x * shrink); });
      } else {
        for (const auto& [column, value] : data_.nonzeros(rows[i]))
          append(column, value * factor_ * shrink);
      }
      if (tiling_.features > data_.columns) append(data_.columns, 1);
      by_sample_.starts[i + 1] = end;
    }
  }

  void copy_sample(Index sample, Span x) const override {
    std::ranges::fill(x, 0);
    for (Index k = by_sample_.starts[sample]; k < by_sample_.starts[sample + 1]; ++k) {
      if (by_sample_.columns[k] < data_.columns) x[by_sample_.columns[k]] = by_sample_.values[k];
    }
  }

  ListedRows<Real> listed() const override { return by_sample_.rows({0, samples_}); }

  void multiply(const Real* w, Index width, Real* z) const override {
    kernels_.multiply_listed(listed(), w, width, z);
  }

  void use(const Real* u, Index width) override {
    u_ = u;
    width_ = width;
    if (!std::exchange(is_transposed_, true)) transpose();
  }

  void multiply_transposed(Index panel_number, Index block, Real* out) const override {
    const Range features = tiling_.panel_features(panel_number);
    const Index before = block * tiling_.features;
    kernels_.multiply_listed(by_feature_.rows({before + features.first, before + features.last}),
                             u_, width_, out);
  }

 private:
  struct Lists {
    Buffer<Index> starts;
    Buffer<std::int32_t> columns;
    Buffer<Real> values;

    void reserve(Index rows, Index entries) {
      starts.reserve(rows);
      columns.reserve(entries);
      values.reserve(entries);
    }
    ListedRows<Real> rows(Range some) const {
      return {some.size(), &starts[some.first], columns.data(), values.data()};
    }
  };

  /// A counting sort, which keeps the samples in order.
  void transpose() {
    const auto for_each_entry = [&](const auto& visit) {
      for (Index i = 0; i < samples_; ++i) {
        const Index before = i / tiling_.block * tiling_.features;
        for (Index k = by_sample_.starts[i]; k < by_sample_.starts[i + 1]; ++k)
          visit(i, before + by_sample_.columns[k], by_sample_.values[k]);
      }
    };
    const std::span<Index> starts(by_feature_.starts.data(),
                                  ceil_divide(samples_, tiling_.block) * tiling_.features + 2);
    std::ranges::fill(starts, 0);
    for_each_entry([&](Index /*sample*/, Index list, Real /*x*/) { ++starts[list + 2]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for_each_entry([&](Index sample, Index list, Real x) {
      const Index place = starts[list + 1]++;
      by_feature_.columns[place] = static_cast<std::int32_t>(sample);
      by_feature_.values[place] = x;
    });
  }

  const Tiling& tiling_;
  const Dataset& data_;
  const Kernels<Real>& kernels_ = kernels<Real>();
  const std::vector<Index>& shifted_ = tiling_.shifted;
  double factor_ = data_.scaling.factor.front();  // Looking up each column's would miss the cache.
  bool has_one_factor_ = std::ranges::count(data_.scaling.factor, factor_) == data_.columns;
  Index longest_row_ = 0;
  Index samples_ = 0;
  Lists by_sample_, by_feature_;
  bool is_transposed_ = false;
  const Real* u_ = nullptr;
  Index width_ = 0;
};

}  // namespace

template <class Real>
std::unique_ptr<Inputs<Real>> listed_inputs(const Tiling& tiling) {
  return std::make_unique<ListedInputs<Real>>(tiling);
}
template std::unique_ptr<Inputs<float>> listed_inputs(const Tiling&);
template std::unique_ptr<Inputs<double>> listed_inputs(const Tiling&);

}  // namespace shallow
