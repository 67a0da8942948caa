#include "data/scaling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "data/storage.hpp"

namespace shallow {
namespace {

/// The columns of a set's inputs, of the stored type T.
template <class T>
class NumberColumns {
 public:
  explicit NumberColumns(const Dataset& set)
      : set_(set),
        rows_(set.rows),
        columns_(set.columns),
        least_(columns_, HUGE_VAL),
        most_(columns_, -HUGE_VAL) {
    const auto include = [least = least_.data(), most = most_.data()](double x, Index j) {
      least[j] = x < least[j] ? x : least[j];
      most[j] = x > most[j] ? x : most[j];
    };
    for_each_stored(set, include);
    const Vector zeros = unstored_zeros(set);
    for (Index j = 0; j < columns_; ++j) {
      if (zeros[j] > 0) include(0, j);
    }
  }

  /// To mean 0 and variance 1. A constant column gets `constant_factor`. So does one that varies
  /// only by rounding, but not under Scale::standardize, which stored runs rely on. What it says of
  /// indicators under Scale::mixed is not to be used.
  Scaling standardization(double constant_factor, Scale scale) const {
    // In units of its magnitude no column overflows, and from its first row a constant one is 0.
    Vector unit(columns_);
    for (Index j = 0; j < columns_; ++j) {
      unit[j] = std::ldexp(1.0, -std::clamp(std::ilogb(magnitude(j)), -1000, 1000));
    }
    Vector first(columns_);
    for_each_full_row(set_.slice(0, std::min<Index>(rows_, 1)),
                      [&](const auto* row) { std::copy_n(row, columns_, first.begin()); });
    const auto shifted = [u = unit.data(), start = first.data()](double x, Index j) {
      return x * u[j] - start[j] * u[j];
    };
    const std::vector<Index> centred = centred_columns(scale);
    Vector mean = sums(centred, shifted);
    for (double& sum : mean) sum /= rows_;
    const Vector squares = sums(centred, [shifted, middle = mean.data()](double x, Index j) {
      return (shifted(x, j) - middle[j]) * (shifted(x, j) - middle[j]);
    });
    Scaling scaling;
    for (Index j = 0; j < columns_; ++j) {
      const double factor = unit[j] / std::sqrt(squares[j] / rows_);
      scaling.offset.push_back((first[j] * unit[j] + mean[j]) / unit[j]);
      const bool varies = std::isfinite(factor) && (scale == Scale::standardize || !is_constant(j));
      scaling.factor.push_back(varies ? factor : constant_factor);
    }
    return scaling;
  }

  /// Whether some column varies, but only by rounding.
  bool has_jitter() const {
    for (Index j = 0; j < columns_; ++j) {
      if (least_[j] < most_[j] && is_constant(j)) return true;
    }
    return false;
  }

  /// Which columns hold 0 and 1, and nothing else.
  std::vector<bool> indicators() const {
    std::vector<bool> found(columns_);
    for (Index j = 0; j < columns_; ++j) found[j] = least_[j] == 0 && most_[j] == 1;
    if (std::ranges::count(found, true) == 0) return found;
    const Vector others = count([](double x) { return x != 0 && x != 1; });
    for (Index j = 0; j < columns_; ++j) found[j] = found[j] && others[j] == 0;
    return found;
  }

  /// Whether there are many columns between 0 and `white`, most of which span much of that range.
  bool are_shades(double white) const {
    if (columns_ < 16 || std::ranges::min(least_) < 0 || std::ranges::max(most_) > white) {
      return false;
    }
    Index wide = 0;
    for (Index j = 0; j < columns_; ++j) wide += most_[j] - least_[j] >= 0.625 * white;
    return wide > 0 && 3 * wide >= 2 * (columns_ - std::ranges::count(most_, 0));
  }

  /// Whether standardising would change no column by much. Zeros do not count against a spread.
  bool are_moderate() const {
    const auto [mean, inverse_deviation, unit_norm] = standardization(0, Scale::mixed);
    Vector filled;
    const std::vector<bool> is_indicator = indicators();
    for (Index j = 0; j < columns_; ++j) {
      if (is_indicator[j]) continue;
      if (std::abs(mean[j]) > 1) return false;
      if (is_constant(j)) continue;
      const double deviation = 1 / inverse_deviation[j];
      if (deviation > 2) return false;
      if (deviation >= 0.2) continue;
      if (filled.empty()) filled = count([](double x) { return x != 0; });
      if (deviation < 0.2 * std::sqrt(filled[j] / rows_)) return false;
    }
    return true;
  }

 private:
  /// Of compressed rows, the columns whose zeros a standardisation fills.
  std::vector<Index> centred_columns(Scale scale) const {
    std::vector<Index> centred;
    if (!set_.is_compressed()) return centred;
    const auto spared = scale == Scale::mixed ? indicators() : std::vector<bool>(columns_);
    for (Index j = 0; j < columns_; ++j) {
      if (magnitude(j) > 0 && !spared[j]) centred.push_back(j);
    }
    if (!stays_compressed(std::ssize(centred), columns_)) {
      require_memory(
          1.0 * rows_ * row_bytes(set_),
          fmt::format("this --scale, which unlike nonzeros and unit-norm fills the zeros "
                      "of {} rows and {} inputs,",
                      rows_, columns_));
    }
    return centred;
  }

  /// Σ term(x, j) over the rows, for each column j; of compressed rows, only for those `listed`.
  /// Zeros are added in their turn, so that both stores give the same bits.
  template <class Term>
  Vector sums(const std::vector<Index>& listed, const Term& term) const {
    Vector totals(columns_);
    const auto add = [total = totals.data(), term](double x, Index j) { total[j] += term(x, j); };
    if (set_.is_compressed()) {
      for_each_full_row(set_, [&](const auto* row) {
        for (const Index j : listed) add(row[j], j);
      });
    } else {
      for_each_stored(set_, add);
    }
    return totals;
  }

  /// How many of each column's numbers pass a test that 0 fails.
  template <class Test>
  Vector count(const Test& test) const {
    Vector counts(columns_);
    for_each_stored(set_,
                    [test, n = counts.data()](double x, Index j) { n[j] += test(x) ? 1 : 0; });
    return counts;
  }

  double magnitude(Index j) const { return std::max(-least_[j], most_[j]); }

  /// Up to the rounding of a few operations in the stored type.
  bool is_constant(Index j) const {
    return most_[j] - least_[j] <= (std::is_same_v<T, float> ? 0x1p-22 : 0x1p-46) * magnitude(j);
  }

  Dataset set_;
  Index rows_;
  Index columns_;
  Vector least_;
  Vector most_;
};

template <class Measure>
auto measure_inputs(const Dataset& set, const Measure& measure) {
  return set.with_inputs([&]<class T>(const T*) { return measure(NumberColumns<T>(set)); });
}

NumberColumns<double> target_columns(const Dataset& set) {
  const std::shared_ptr<const std::byte[]> borrowed(
      std::shared_ptr<void>(), reinterpret_cast<const std::byte*>(set.targets.values.data()));
  return NumberColumns<double>({.rows = set.rows, .columns = set.targets.rows, .inputs = borrowed});
}

Scaling times(double factor, Index columns) {
  return {Vector(columns, 0), Vector(columns, factor)};
}

/// The power of 2 that is nearest to one over the root mean square of the nonzeros.
double nonzeros_factor(const Dataset& set) {
  double squares = 0;
  double count = 0;
  const auto add = [&](double x) {
    squares += x * x;
    count += x != 0 ? 1 : 0;
  };
  if (set.is_compressed()) {
    for (Index i = 0; i < set.rows; ++i) {
      for (const Nonzero& entry : set.nonzeros(i)) add(entry.value);
    }
  } else {
    for_each_full_row(set, [&](const auto* row) { std::for_each_n(row, set.columns, add); });
  }
  return std::isnormal(squares) ? std::exp2(std::round(std::log2(count / squares) / 2)) : 1;
}

Scaling input_scaling(const Dataset& train, Scale scale, bool images,
                      std::vector<std::string>& notes) {
  if (scale == Scale::nonzeros) return times(nonzeros_factor(train), train.columns);
  if (scale == Scale::standardize || scale == Scale::mixed) {
    return measure_inputs(train, [&](const auto& columns) {
      // An input that was constant has taught its weights nothing, so it stays 0 in new rows too.
      Scaling scaling = columns.standardization(0, scale);
      if (scale == Scale::standardize) {
        if (columns.has_jitter()) {
          notes.emplace_back(
              "An input varies only by rounding, which is now magnified; --scale mixed takes it as "
              "constant.");
        }
        return scaling;
      }
      const std::vector<bool> is_indicator = columns.indicators();
      for (Index j = 0; j < train.columns; ++j) {
        if (is_indicator[j]) std::tie(scaling.offset[j], scaling.factor[j]) = std::pair(0, 1);
      }
      return scaling;
    });
  }
  const bool pixels = scale == Scale::pixels || (scale == Scale::by_type && images);
  Scaling scaling = times(pixels ? 1.0 / 255 : 1, train.columns);
  scaling.unit_norm = scale == Scale::unit_norm;
  return scaling;
}

Scaling target_scaling(const Dataset& train, Scale scale) {
  const bool standardizes = scale == Scale::standardize || scale == Scale::mixed ||
                            (scale == Scale::pixels && !target_columns(train).are_moderate());
  return standardizes ? target_columns(train).standardization(1, scale)
                      : times(1, train.targets.rows);
}

}  // namespace

Scale suitable_scale(const Dataset& train, std::optional<Scale> settled) {
  if (settled) {
    // Beside rows of length 1, as text has them, the hidden biases take over and kill their units.
    return train.is_compressed() && nonzeros_factor(train) != 1 ? Scale::nonzeros : *settled;
  }
  return measure_inputs(train, [&](const auto& columns) {
    if (columns.are_shades(255)) return Scale::pixels;
    if ((columns.are_shades(1) || columns.are_moderate()) && target_columns(train).are_moderate()) {
      return Scale::none;
    }
    const std::vector<bool> is_indicator = columns.indicators();
    const bool spares_some = std::ranges::count(is_indicator, true) > 0 || columns.has_jitter() ||
                             target_columns(train).has_jitter();
    return spares_some ? Scale::mixed : Scale::standardize;
  });
}

void apply_scaling(Data& data, bool images) {
  data.encoding.inputs = input_scaling(data.train, data.scale, images, data.notes);
  const Scaling& targets = data.encoding.targets = target_scaling(data.train, data.scale);
  for (Dataset* set : {&data.train, &data.test}) {
    set->scaling = data.encoding.inputs;
    for (Index row = 0; row < set->targets.columns; ++row) {
      for (Index k = 0; k < set->targets.rows; ++k) {
        set->targets(k, row) = (set->targets(k, row) - targets.offset[k]) * targets.factor[k];
      }
    }
  }
}

}  // namespace shallow
