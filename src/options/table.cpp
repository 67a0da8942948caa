#include "options/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>

#include "data/reader.hpp"
#include "shallow/core/error.hpp"

#define FIELD(codec, member) bind_field(codec, [](auto& o) -> auto& { return o.member; })
#define ONLY(condition, purpose) \
  [](const Options& o) -> std::string { return (condition) ? "" : (purpose); }

namespace shallow {
namespace {

using namespace codec;

constexpr Index most_units = Index{1} << 30;

const auto needs_samples = ONLY(!o.is_population(), "data with samples, which population is not");
/// Ends an objection whose real cause is a misspelt generator.
std::string unless_misspelt(const Options& options, const std::string& purpose) {
  const std::string guess = generator_suggestion(options.data.source);
  if (guess.empty()) return purpose;
  return fmt::format("generated data, and --data is neither that nor a file{}", guess);
}

const auto needs_teacher = ONLY(o.data.source == "teacher", unless_misspelt(o, "--data teacher"));
const auto needs_file =
    ONLY(!is_generator(o.data.source) && !o.is_population(), "data from a file");
const auto needs_hidden_layer = ONLY(o.model != Model::neuron, "models with a hidden layer");
const auto needs_output_layer =
    ONLY(o.model != Model::neuron && !o.is_population(), "models with an output layer");

Codec<Scale> scale_name() {
  Codec<Scale> codec = choice<Scale>(
      {"default", "standardize", "unit-norm", "none", "pixels", "mixed", "auto", "nonzeros"});
  codec.hint =
      "auto|standardize|mixed|pixels|nonzeros|unit-norm|none";  // Runs of format 1 store "default".
  return codec;
}

std::vector<Option> data_options() {
  return {
      {"data", FIELD(text("NAME|PATH"), data.source),
       "teacher, two-gaussians, sphere, population; an MNIST or CIFAR folder; a CSV, TSV, ARFF, "
       "LIBSVM or NPZ file"},
      {"test-data", FIELD(text("PATH"), data.test_source), "Held-out rows", needs_samples},
      {"test-fraction", FIELD(real(below_one), data.test_fraction), "Share of the rows to hold out",
       needs_samples},
      {"classes", FIELD(list(), data.classes), "Keep only these classes", needs_samples},
      {"limit", FIELD(whole(1), data.limit), "Then keep only the first N training rows",
       needs_samples},
      {"target", FIELD(list(), data.target),
       "A table's target columns, by name or number from 1 (default: the last)", needs_file},
      {"ignore", FIELD(list(), data.ignore),
       "A table's columns that are neither inputs nor targets", needs_file},
      {"missing", FIELD(choice<Missing>({"drop", "mean"}), data.missing),
       "Leave out rows that lack a number, or fill in its column's mean", needs_file},
      {"encoding", FIELD(text("NAME"), data.text_encoding),
       "Of text files, such as windows-1252 (default: UTF-8)", needs_file},
      {"task", FIELD(choice<Task>({"classification", "regression"}), data.task),
       "Whether targets are classes or amounts", needs_samples},
      {"scale", FIELD(scale_name(), data.scale),
       "auto chooses from the training values, and the run prints its choice", needs_samples},
      {"pca", FIELD(whole(1), data.pca),
       "Then project the inputs on the training rows' N leading principal components",
       needs_samples},
      {"samples", FIELD(whole(1), data.samples), "Rows to generate",
       ONLY(is_generator(o.data.source) && !o.is_population(),
            unless_misspelt(o, "generated samples; --limit shortens a file"))},
      {"inputs", FIELD(whole(1, most_units), data.inputs), "Columns to generate",
       ONLY(is_generator(o.data.source) || o.is_population(),
            unless_misspelt(o, "generated data"))},
      {"teacher-width", FIELD(whole(1, most_units), teacher_width), "The teacher's hidden units",
       ONLY(o.data.source == "teacher" && o.model != Model::neuron,
            unless_misspelt(o, "--data teacher with a hidden layer"))},
      {"teacher-outputs", FIELD(whole(1, most_units), teacher_outputs), "The teacher's outputs",
       needs_teacher},
      {"noise", FIELD(real(not_negative), data.noise),
       "Standard deviation of the noise on the teacher's outputs", needs_teacher},
      {"data-seed", FIELD(whole(0), data.seed), "Seed of generated data and of the split",
       ONLY((is_generator(o.data.source) && !o.is_population()) || o.data.test_fraction > 0,
            unless_misspelt(o, "generated samples and --test-fraction"))},
  };
}

std::vector<Option> model_options() {
  return {
      {"model", FIELD(choice<Model>({"mlp", "two-layer", "two-activation", "neuron"}), model),
       "The network", needs_samples},
      {"width", FIELD(whole(1, most_units), width), "Hidden units", needs_hidden_layer},
      {"activation",
       FIELD(choice<Activation>({activation_names.begin(), activation_names.end()}), activation),
       "σ",
       ONLY(!o.is_population() || o.activation == Activation::relu,
            "data with samples; population is ReLU")},
      {"bias", FIELD(truth(), bias),
       "Train biases, or with --no-bias do not (default: for mlp and neuron)", needs_samples},
      {"freeze-output", FIELD(truth(), freeze_output), "Keep V and c at their starting values",
       needs_output_layer},
      {"output-scale", FIELD(real(above_zero), output_scale), "α: the output is α·f (default: 1)",
       needs_samples},
      {"centered", FIELD(truth(), centered),
       "Subtract the starting network's output: α(f(θ) - f(θ₀))", needs_samples},
      {"loss", FIELD(choice<Loss>({"l2", "cross-entropy", "logistic"}), loss),
       "Default: cross-entropy for classes, l2 for amounts", needs_samples},
      {"reduction", FIELD(choice<Reduction>({"mean", "sum"}), network.reduction),
       "Over the samples", needs_samples},
      {"weight-decay", FIELD(real(not_negative), network.weight_decay),
       "λ in λ‖θ‖²/2, over all trained parameters", needs_samples},
      {"init", FIELD(text("NAME|PATH"), init),
       "fan-in (default), ntk (default for two-layer), uniform, torch, or an NPZ file of weights"},
      {"init-scale", FIELD(real(not_negative), init_scale), "Multiplies the starting weights"},
      {"init-scale-output", FIELD(real(not_negative), init_scale_output),
       "Takes its place for V and c", needs_output_layer},
  };
}

/// As the run's method declares it, or else as the first method does that has it.
const MethodOption& declaration(const Options& options, const MethodOption& first) {
  const MethodOption* own = options.method().option(first.name);
  return own != nullptr ? *own : first;
}

Codec<double> codec_for(const MethodOption& option) {
  return option.choices.empty() ? real(option.allowed) : choice<double>(option.choices);
}

/// Empty if the run reads the option, else what it is for. `readers` are the methods that have it.
std::string method_objection(const Options& o, const std::string& name,
                             const std::string& readers) {
  // `--track pl` reads it too, and a proven one goes into the summary.
  if (name == "h-inf" && (!o.track.empty() || o.proves_h_inf)) return "";
  const MethodOption* option = o.method().option(name);
  if (option == nullptr) return "--optimizer " + readers;
  if (name == "lr-output")
    return o.freeze_output ? "an output layer that is trained" : needs_output_layer(o);
  const auto& [other, choices] = option->only_with;
  if (other.empty()) return "";
  const std::string chosen = codec_for(*o.method().option(other)).show(o.method_option(other, 0));
  return std::ranges::count(choices, chosen) > 0
             ? ""
             : fmt::format("--{} {}", other, fmt::join(choices, ", "));
}

Option method_option(const MethodOption& first) {
  std::vector<std::string_view> readers;
  for (const Method& method : methods()) {
    if (method.option(first.name) != nullptr) readers.push_back(method.name);
  }
  const std::string names = fmt::to_string(fmt::join(readers, ", "));
  const auto parse = [&first](Options& o, const std::string& text) {
    if (first.name == "h-inf") o.proves_h_inf = text == "proven";
    if (first.name == "h-inf" && o.proves_h_inf) return;
    o.method_options[first.name] = codec_for(declaration(o, first)).parse(text);
  };
  const auto show = [&first](const Options& o) -> std::optional<std::string> {
    if (first.name == "h-inf" && o.proves_h_inf) return "proven";
    const double value = o.method_option(first.name, first.preset);
    if (!std::isfinite(value) || o.leaves_open(first.name)) return std::nullopt;
    return codec_for(declaration(o, first)).show(value);
  };
  return {first.name,
          {first.name == "h-inf" ? "X|proven" : codec_for(first).hint, parse, show},
          fmt::format("{} ({})", first.help, names),
          [&first, names](const Options& o) { return method_objection(o, first.name, names); }};
}

Codec<std::string> method_name() {
  std::vector<std::string> names;
  for (const Method& method : methods()) names.emplace_back(method.name);
  const auto position = position_in(names);
  return {position.hint, [=](const std::string& name) { return names[position.parse(name)]; },
          std::identity()};
}

Field batch_field() {
  const auto parse = [](Options& o, const std::string& text) {
    const bool is_word = text.find_first_of("0123456789") == std::string::npos;
    try {
      o.network.batch = is_word ? (position_in({"full"}).parse(text), std::nullopt)
                                : std::optional(whole(1).parse(text));
    } catch (const InputError&) {
      throw InputError("a whole number of at least 1, or full");
    }
  };
  return {"N|full", parse, [](const Options& o) {
            return o.network.batch ? std::to_string(*o.network.batch) : "full";
          }};
}

std::vector<Option> optimizer_options() {
  std::vector<Option> all{
      {"optimizer", FIELD(method_name(), optimizer), "The method"},
      {"batch", batch_field(), "Rows a step; for line searches, full",
       ONLY(!o.network.batch || (o.method().batches != Batches::full && !o.is_population()),
            "stochastic methods on data with samples; this run needs --batch full")},
      {"sampling", FIELD(choice<Sampling>({"shuffle", "replacement", "ordered"}), network.sampling),
       "How batches are drawn",
       ONLY(o.network.batch, "minibatches, and this run uses --batch full")},
  };
  for (const Method& method : methods()) {
    for (const MethodOption& option : method.options) {
      if (std::ranges::count(all, option.name, &Option::name) == 0)
        all.push_back(method_option(option));
    }
  }
  return all;
}

std::vector<Option> stopping_options() {
  return {
      {"epochs", FIELD(whole(0), epochs),
       "With no budget: 10 epochs or 1,000 steps, whichever is more; for a small file up to 200 "
       "epochs"},
      {"steps", FIELD(whole(0), steps), "0 only evaluates"},
      {"max-time", FIELD(duration(), max_time),
       "Training time over all resumes, such as 90s or 2h"},
      {"tolerance", FIELD(real(not_negative), goal.tolerance), "On ‖∇h‖"},
      {"target-loss", FIELD(real(any_number), goal.target_loss), "On h"},
      {"gap", FIELD(real(below_one), gap), "On (loss - lower bound)/loss (default: 0.0001)"},
      {"nodes", FIELD(whole(0), nodes),
       "Boxes that the proof may examine (with no budget: up to half an hour's worth on one core)"},
  };
}

std::vector<Option> computing_options() {
  return {
      {"seed", FIELD(whole(0), network.seed), "Of the starting weights and the batches"},
      {"precision", FIELD(choice<Precision>({"float64", "float32"}), network.precision),
       "Of the network's arithmetic",
       ONLY(!o.is_population() || o.network.precision == Precision::float64,
            "data with samples; population is float64")},
      {"kernels", FIELD(choice<KernelChoice>({"auto", "blas"}), network.kernels),
       "blas puts every large product on OpenBLAS", needs_samples},
      {"split", FIELD(choice<Split>({"auto", "samples", "units"}), network.split),
       "How ranks share a step; it never changes a result", needs_samples},
      {"block", FIELD(whole(1, most_units), network.block),
       "The fewest samples that a rank is given (default: 128; 256 for sparse data)",
       needs_samples},
  };
}

std::vector<Option> output_options() {
  return {
      {"log-every", FIELD(whole(1), log_every),
       "Steps between rows of the log (default: 10 to 100 rows)"},
      {"log-per-decade", FIELD(whole(1, 1000), log_per_decade),
       "Rows at logarithmic steps: N for each factor of 10"},
      {"track", FIELD(list(), track), "Measures to log, such as sharpness,pl"},
      {"save-every", FIELD(whole(1), save_every), "Steps between files weights/STEP.npz"},
      {"checkpoint-every", FIELD(duration(), checkpoint_every), "Time between checkpoints"},
  };
}

}  // namespace

const char* to_string(Group group) {
  constexpr std::array names{"Data", "Model", "Optimiser", "Stopping", "Computing", "Output"};
  return names.at(static_cast<std::size_t>(group));
}

const std::vector<Option>& option_table() {
  static std::mutex mutex;
  static std::map<std::size_t, std::vector<Option>> tables;  // By the number of methods.
  const std::lock_guard lock(mutex);
  if (tables.contains(methods().size())) return tables[methods().size()];
  std::vector<Option> all;
  for (int group = 0;
       const auto& options : {data_options(), model_options(), optimizer_options(),
                              stopping_options(), computing_options(), output_options()}) {
    for (const Option& option : options) {
      if (std::ranges::count(all, option.name, &Option::name) > 0) {
        throw InputError(
            fmt::format("a method's option cannot be called {}, as Shallow's own is", option.name));
      }
      all.emplace_back(option).group = static_cast<Group>(group);
    }
    ++group;
  }
  return tables[methods().size()] = std::move(all);
}

}  // namespace shallow
