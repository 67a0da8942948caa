#include <deque>

#include "model/centre.hpp"
#include "model/pass.hpp"
#include "model/requirements.hpp"
#include "model/sample_curvature.hpp"
#include "model/used_inputs.hpp"
#include "shallow/core/error.hpp"
#include "shallow/kernels/vector.hpp"

namespace shallow {
namespace {

/// One thread's pass through whole blocks, whose intermediates can be read.
struct OpenPass {
  OpenPass(const Tiling& tiling, const double* weights, std::span<const Index> rows)
      : z(tiling.block * round_up(tiling.architecture.width, tiling.per_cache_line)),
        operands{.job = job, .rows = rows, .weight = 1, .point = weights, .kept_z = z.data()},
        pass(tiling) {
    shares.reserve(tiling, 1, tiling.block, false);
    pass.reserve(tiling.block, tiling.layout.all_slabs(), false);
    pass.begin(operands, shares, tiling.layout.all_slabs());
  }

  OutputShares<double> shares;
  Buffer<double> z;
  Job job{.quantity = Quantity::gradient, .z = Source::computed_and_kept};
  Operands<double> operands;
  Pass<double> pass;
};

/// Calls read(tiling, pass, samples) after each block's forward pass.
template <class Read>
void for_each_block(const Architecture& architecture, const Weights& weights, const Dataset& data,
                    Loss loss, Index threads, const Read& read) {
  if (data.rows == 0) return;
  require_fit(architecture, weights, data);
  Tiling tiling(architecture, data, {.loss = loss, .block = std::min<Index>(data.rows, 256)});
  tiling.centre = centre_of(architecture, weights, data, static_cast<int>(threads));
  const Buffer<double> packed(tiling.layout.size());
  tiling.layout.pack(weights, packed.data());
  Sampler sampler(data.rows, {});
  const Range blocks{0, ceil_divide(data.rows, tiling.block)};
  std::deque<OpenPass> passes;
  while (std::ssize(passes) < std::min(threads, blocks.size())) {
    passes.emplace_back(tiling, packed.data(), sampler.rows(every_row));
  }
  on_threads(std::ssize(passes), [&](Index thread) {
    OpenPass& open = passes[thread];
    const Range own = blocks.share(thread, std::ssize(passes));
    for (Index block = own.first; block < own.last; ++block) {
      open.operands.kept_samples = Range{0, data.rows}.piece(block, tiling.block);
      open.pass.forward({block, block + 1});
      read(tiling, open, open.operands.kept_samples);
    }
  });
}

/// to(k, i) = entry(k, i counted within the samples)
template <class Entry>
void fill_columns(Matrix& to, Range rows, Range samples, const Entry& entry) {
  for (Index i = 0; i < samples.size(); ++i) {
    for (Index k = 0; k < rows.size(); ++k) to(rows.first + k, samples.first + i) = entry(k, i);
  }
}

void copy_outputs(const double* from, Index stride, Range samples, double factor, Matrix& to) {
  fill_columns(to, {0, to.rows}, samples,
               [&](Index k, Index i) { return factor * from[k * stride + i]; });
}

void copy_inputs(const Inputs<double>& from, Index d, InputsAs form, Range samples, Matrix& to) {
  const ListedRows<double> listed = from.listed();
  Vector x(form == InputsAs::norms && listed.rows == 0 ? d : 0);
  for (Index i = 0; i < samples.size(); ++i) {
    const Span column = to.column(samples.first + i);
    if (form == InputsAs::vectors) {
      from.copy_sample(i, column);
      continue;
    }
    if (listed.rows == 0) {
      from.copy_sample(i, x);
    } else {
      x.clear();
      for (Index k = listed.starts[i]; k < listed.starts[i + 1]; ++k) {
        if (listed.columns[k] < d) x.push_back(listed.values[k]);
      }
    }
    column[0] = norm(x);
  }
}

Matrix outputs_of(const Architecture& architecture, const Weights& weights, const Dataset& data,
                  int threads) {
  Matrix f(architecture.outputs, data.rows);
  for_each_block(architecture, weights, data, Loss::l2, usable_threads(threads),
                 [&](const Tiling& /*tiling*/, const OpenPass& open, Range samples) {
                   const OutputLayer<double>& output = open.pass.output();
                   copy_outputs(output.f(), output.stride(), samples, 1, f);
                 });
  return f;
}

}  // namespace

Signals Network::signals(ConstSpan theta, Index first, Index count) const {
  if (first < 0 || count < 0 || first + count > data().rows)
    throw InputError("the data has no such rows");
  return signals_of(architecture(), weights(theta), data().slice(first, count), settings().loss);
}

Signals signals_of(const Architecture& architecture, const Weights& weights, const Dataset& data,
                   Loss loss, InputsAs inputs) {
  const Index n = data.rows;
  Signals all{{inputs == InputsAs::norms ? 1 : architecture.inputs, n},
              {architecture.width, n},
              {architecture.outputs, n},
              {architecture.outputs, n},
              {architecture.outputs, n},
              {architecture.width, n},
              Vector(n),
              {architecture.outputs, n}};
  const auto read = [&](const Tiling& tiling, OpenPass& open, Range samples) {
    Pass<double>& pass = open.pass;
    pass.compare();
    const OutputLayer<double>& output = pass.output();
    copy_inputs(pass.inputs(), architecture.inputs, inputs, samples, all.x);
    copy_outputs(output.f(), output.stride(), samples, 1, all.f);
    copy_outputs(output.o(), output.stride(), samples, 1, all.o);
    copy_outputs(output.g(), output.stride(), samples, 1, all.g);
    copy_outputs(output.delta(), output.stride(), samples, 1 / architecture.output_scale(),
                 all.delta);
    std::copy_n(output.losses(), samples.size(), &all.loss[samples.first]);
    for (Index number = 0; number < tiling.layout.all_slabs().size(); ++number) {
      const Slab& slab = tiling.layout.slabs()[number];
      const auto copy_units = [&](const double* from, Matrix& to) {
        fill_columns(to, slab.units, samples,
                     [&](Index h, Index i) { return from[i * slab.width + h]; });
      };
      copy_units(&open.z[slab.units.first * samples.size()], all.z);
      copy_units(pass.backpropagate(number), all.u);
    }
  };
  for_each_block(architecture, weights, data, loss, 1, read);
  return all;
}

Matrix predict(const Architecture& architecture, const Weights& weights, const Dataset& data,
               int threads) {
  if (!data.is_compressed() || data.rows == 0 || data.starts.back() >= data.columns / 2)
    return outputs_of(architecture, weights, data, threads);
  require_fit(architecture, weights, data);
  const UsedInputs used(architecture, weights, data, Sampler(data.rows, {}).rows(every_row));
  return outputs_of(used.architecture, used.weights, used.data, threads);
}

}  // namespace shallow
