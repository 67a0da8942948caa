#include "run/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "data/encoding.hpp"
#include "io/csv.hpp"
#include "kernels/activation.hpp"
#include "run/problem.hpp"
#include "run/weights_file.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

Encoding stored_encoding(const Options& options, const NpzReader& file) {
  if (options.is_population()) throw InputError("a run on `population` has no rows to predict");
  require_known_format(file.number("format_version"), file.source());
  return read_encoding(file);
}

Architecture stored_architecture(const Options& options, const Encoding& encoding, Loss loss) {
  const Dataset kind{.classes = std::ssize(encoding.class_labels),
                     .targets = Matrix(std::ssize(encoding.targets.factor), 0)};
  return shaped(options, encoding.network_inputs(), options.width, output_count(kind, loss));
}

/// One logit is that of the second of two classes.
Vector class_probabilities(const Vector& logits) {
  return softmax(logits.size() == 1 ? Vector{0, logits[0]} : logits);
}

}  // namespace

Predictor::Predictor(const Options& options, const NpzReader& weights)
    : encoding_(stored_encoding(options, weights)),
      loss_(options.loss_for(classes())),
      architecture_(stored_architecture(options, encoding_, loss_)),
      weights_(read_weights(weights, architecture_)) {}

std::vector<std::string> Predictor::columns() const {
  if (classes() == 0 && !encoding_.target_names.empty()) return encoding_.target_names;
  std::vector<std::string> names;
  if (classes() > 0) names.emplace_back("label");
  for (Index k = 0; k < architecture_.outputs; ++k) {
    const std::string which = classes() > 0 ? encoding_.class_labels[k] : std::to_string(k + 1);
    names.push_back(architecture_.outputs == 1 ? "output" : "output_" + which);
  }
  if (loss_ != Loss::l2) {
    for (const std::string& label : encoding_.class_labels) names.push_back("probability_" + label);
  }
  return names;
}

Vector Predictor::numbers(ConstSpan f) const {
  Vector outputs(f.begin(), f.end());
  const Index m = architecture_.outputs;
  if (classes() == 0) {
    const Scaling& scaling = encoding_.targets;
    for (Index k = 0; k < m; ++k) outputs[k] = outputs[k] / scaling.factor[k] + scaling.offset[k];
    return outputs;
  }
  const Index chosen = predicted_class(loss_, m, [&](Index k) { return outputs[k]; });
  if (loss_ != Loss::l2)
    std::ranges::copy(class_probabilities(outputs), std::back_inserter(outputs));
  outputs.insert(outputs.begin(), static_cast<double>(chosen));
  return outputs;
}

std::string Predictor::line(ConstSpan f) const {
  const Vector cells = numbers(f);
  if (classes() == 0) return csv_line(cells);
  return csv_text(encoding_.class_labels[static_cast<Index>(cells[0])]) + ',' +
         csv_line(ConstSpan(cells).subspan(1));
}

Matrix Predictor::predict_numbers(const DataOptions& source, int threads) const {
  const NewRows loaded = load_new_rows(source, encoding_);
  const Matrix f = predict(architecture_, weights_, loaded.inputs, threads);
  Matrix all(std::ssize(columns()), f.columns);
  for (Index i = 0; i < f.columns; ++i)
    std::ranges::copy(numbers(f.column(i)), all.column(i).begin());
  for (const Index i : loaded.dropped) std::ranges::fill(all.column(i), NAN);
  return all;
}

std::vector<std::string> Predictor::predict_rows(
    const DataOptions& source, int threads,
    const std::function<void(const std::string&)>& write) const {
  const NewRows loaded = load_new_rows(source, encoding_);
  const Dataset& rows = loaded.inputs;
  // Readers of CSV pass over an empty line, but not over an empty cell in quotes.
  const std::string no_prediction = "\"\"" + std::string(columns().size() - 1, ',') + '\n';
  write(csv_line(columns()));
  const Index piece = std::clamp<Index>((1 << 22) / architecture_.outputs, 1, 1 << 14);
  for (Index first = 0; first < rows.rows; first += piece) {
    const Dataset some = rows.slice(first, std::min(piece, rows.rows - first));
    const Matrix f = predict(architecture_, weights_, some, threads);
    std::string lines;
    for (Index i = 0; i < f.columns; ++i) {
      const bool dropped = std::ranges::binary_search(loaded.dropped, first + i);
      lines += dropped ? no_prediction : line(f.column(i));
    }
    write(lines);
  }
  return loaded.notes;
}

}  // namespace shallow
