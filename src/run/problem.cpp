#include "run/problem.hpp"

#include <fmt/format.h>

#include "core/limits.hpp"
#include "model/population.hpp"
#include "optimum/proven.hpp"
#include "options/table.hpp"
#include "parallel/interruption.hpp"
#include "run/weights_file.hpp"
#include "shallow/kernels/vector.hpp"

namespace shallow {
namespace {

constexpr Index default_population_inputs = 6;

Matrix teacher_outputs(const Options& options, const Dataset& inputs) {
  const Architecture teacher =
      shaped(options, inputs.columns, options.teacher_width, options.teacher_outputs).plain();
  require_memory(memory_to_train({}, teacher, inputs, {}) + 8.0 * inputs.rows * teacher.outputs,
                 "the teacher");
  const Initialization scheme = default_initialization(options.model);
  return predict(teacher,
                 random_weights(teacher, scheme, 1, Random(options.data.seed, Purpose::teacher)),
                 inputs);
}

/// Refuses one that cannot be trained in this machine's memory, before anything is allocated.
Architecture affordable_architecture(const Options& options, const Dataset& data, Loss loss,
                                     const Processors& processors) {
  const Architecture architecture =
      options.is_population()
          ? Architecture{Model::mlp,
                         options.data.inputs.value_or(default_population_inputs),
                         options.width,
                         1,
                         Activation::relu,
                         false,
                         true}
          : shaped(options, data.columns, options.width, output_count(data, loss));
  require_memory(
      memory_to_train(options, architecture, data, processors),
      fmt::format("a network of --width {} with {:.0f} weights", architecture.width,
                  1.0 * architecture.width * (architecture.inputs + architecture.outputs)));
  return architecture;
}

Weights starting_weights(const Options& options, const Architecture& architecture) {
  const auto scheme = options.initialization();
  Weights weights = scheme ? random_weights(architecture, *scheme, 1,
                                            Random(options.network.seed, Purpose::weights))
                           : read_weights(options.init, architecture, options.is_population());
  scale_layers(weights, architecture, options.init_scale,
               options.init_scale_output.value_or(options.init_scale));
  return weights;
}

/// Weights from a centered run keep their θ₀, and so their function. It is rounded as it is stored.
void give_origin(Weights& start, Precision precision) {
  Weights origin = start.origin ? *start.origin : start;
  if (precision == Precision::float32) {
    for (Matrix* array : {&origin.W, &origin.V, &origin.b, &origin.c}) {
      for (double& value : array->values) value = static_cast<float>(value);
    }
  }
  start.origin = std::make_shared<Weights>(std::move(origin));
}

/// Logits within a range r cost each sample more than log(1 + (m - 1)e⁻ʳ).
double cross_entropy_floor(const Options& options, const Architecture& net, Index rows) {
  const Activation last = net.last_activation();
  if (last != Activation::sigmoid && last != Activation::tanh) return 0;
  const double range = net.gain * (last == Activation::tanh ? 2 : 1) * (net.centered ? 2 : 1);
  const double each = std::log1p((net.outputs - 1) * std::exp(-range));
  return options.network.reduction == Reduction::sum ? rows * each : each;
}

/// Losses are not negative, and 0 is reached where the student can copy the teacher.
Infimum infimum_of(const Options& options, const Architecture& student, const Dataset& data,
                   Loss loss) {
  const auto zero = [](bool reached) {
    return Infimum{0, reached ? Infimum::Source::known : Infimum::Source::lower_bound};
  };
  if (options.proves_h_inf) {
    require_provable(student, options.network);
    return {0, Infimum::Source::proven};
  }
  if (const double given = options.method_option("h-inf", 0); given != 0) return {given};
  if (options.is_population()) return zero(student.width >= student.inputs);
  if (loss == Loss::cross_entropy) return {cross_entropy_floor(options, student, data.rows)};
  const bool same_function =
      options.data.source == "teacher" && options.data.noise == 0 && !options.data.pca &&
      data.classes == 0 &&
      (options.data.scale == Scale::by_type || options.data.scale == Scale::none ||
       options.data.scale == Scale::automatic);
  const bool can_copy = student.model == Model::neuron ||
                        (student.width >= options.teacher_width && !student.freeze_output);
  const bool undoes_scale =
      !student.centered && (student.gain == 1 || student.last_activation() == Activation::identity);
  return zero(same_function && can_copy && undoes_scale && options.network.weight_decay == 0);
}

}  // namespace

Architecture shaped(const Options& options, Index inputs, Index width, Index outputs) {
  return {options.model,
          inputs,
          options.model == Model::neuron ? outputs : width,
          outputs,
          options.activation,
          options.bias.value_or(true),
          options.freeze_output,
          options.output_scale.value_or(1),
          options.centered.value_or(false)};
}

void scale_layers(Weights& weights, const Architecture& architecture, double hidden,
                  double output) {
  for (Matrix* array : {&weights.W, &weights.b}) scale(array->values, hidden);
  if (architecture.model == Model::neuron) return;
  for (Matrix* array : {&weights.V, &weights.c}) scale(array->values, output);
}

Data load_problem(const Options& options, const Ranks* ranks) {
  if (options.is_population()) return {};
  DataOptions wanted = options.data;
  wanted.teacher = [&](const Dataset& inputs) { return teacher_outputs(options, inputs); };
  return ranks == nullptr ? load_data(wanted) : load_shared(wanted, *ranks);
}

std::string data_key(const Options& options) {
  std::string key;
  for (const Option& option : option_table()) {
    const bool shapes_teacher =
        option.name == "model" || option.name == "activation" || option.name == "bias";
    if (option.group == Group::data || (shapes_teacher && options.data.source == "teacher")) {
      key += option.field.show(options).value_or("") + '\n';
    }
  }
  const auto task = options.data.task_if_unclear;
  return key + (task ? std::to_string(static_cast<int>(*task)) : "");
}

void note_data_choices(Options& options, const Data& data) {
  DataOptions& source = options.data;
  options.loss = options.loss_for(data.train.classes);
  source.task = data.train.classes > 0 ? Task::classification : Task::regression;
  source.scale = data.scale;
  if (options.is_population()) source.inputs = source.inputs.value_or(default_population_inputs);
  if (!is_generator(source.source)) return;
  if (!options.is_population()) source.inputs = std::ssize(data.encoding.inputs.factor);
  const bool all_rows = !source.limit && source.classes.empty() && source.test_source.empty();
  if (all_rows) source.samples = data.train.rows + data.test.rows;
}

Problem::Problem(const Options& options, const Data& data, const Processors& processors,
                 const std::optional<std::filesystem::path>& stored)
    : loss_(options.loss_for(data.train.classes)),
      architecture_(affordable_architecture(options, data.train, loss_, processors)),
      start_(architecture_),
      infimum_(infimum_of(options, architecture_, data.train, loss_)),
      processors_(processors) {
  // The other ranks get every weight with each request.
  if (processors.ranks == nullptr || processors.ranks->is_root()) {
    start_ = stored ? read_weights(*stored, architecture_, options.is_population())
                    : starting_weights(options, architecture_);
    if (architecture_.centered) give_origin(start_, options.network.precision);
  }
  if (options.is_population()) {
    objective_ = std::make_unique<Population>(architecture_.inputs, architecture_.width);
    return;
  }
  NetworkSettings settings = options.network;
  settings.loss = loss_;
  objective_ = Network::create(architecture_, start_, data.train, settings, processors);
}

Infimum Problem::infimum() const {
  const bool leads = processors_.ranks == nullptr || processors_.ranks->is_root();
  if (infimum_.source != Infimum::Source::proven || !leads) return infimum_;
  const auto goes_on = [](const OptimumSearch&) { return !is_interrupted(); };
  SearchHost host(*network(), {processors_.threads});
  const auto optimum = proven_optimum(host, yardstick_settings, goes_on);
  return {optimum->bracket.lower_bound, Infimum::Source::proven};
}

Vector Problem::take_start() {
  Vector theta = start_.to_theta(architecture_);
  start_.W = {};
  return theta;
}

Weights Problem::weights(ConstSpan theta) const {
  Weights all = start_;
  all.W = Matrix(architecture_.width, architecture_.inputs);
  all.assign(architecture_, theta);
  return all;
}

}  // namespace shallow
