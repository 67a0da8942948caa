#include "run/request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "options/settings_file.hpp"
#include "options/table.hpp"
#include "run/folder.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

/// If no option says what to train: a teacher that takes four ranks a few seconds to learn.
const Settings demonstration{{"samples", "32768"},   {"inputs", "64"},  {"teacher-width", "8"},
                             {"activation", "tanh"}, {"batch", "4096"}, {"lr", "0.3"},
                             {"momentum", "0.98"},   {"epochs", "500"}, {"target-loss", "3e-4"},
                             {"log-every", "40"}};

std::optional<std::string> take(Settings& settings, const std::string& name) {
  const auto entry = settings.extract(name);
  return entry ? std::optional(entry.mapped()) : std::nullopt;
}

Settings read_operand(const std::string& file) try {
  return read_settings(file);
} catch (const InputError& error) {
  if (file.ends_with(".toml")) throw;
  if (holds_run(file)) {
    throw InputError(
        fmt::format("{0} is a run's folder; to go on with it, give --resume --out {0}", file));
  }
  throw InputError(
      fmt::format("{0} is no TOML file of options; if it is data, give --data {0}. As TOML: {1}",
                  file, error.what()));
}

/// Drops those of `under` that `over` has made pointless, such as the momentum after --optimizer
/// sgd. One that never applied stays, and is refused later.
Settings overlay(const Settings& under, const Settings& over) {
  Settings all = over;
  all.insert(under.begin(), under.end());
  Settings applied_before = under;
  Settings applies = all;
  drop_inapplicable(applied_before);
  drop_inapplicable(applies);
  std::erase_if(all, [&](const auto& setting) {
    const std::string& name = setting.first;
    return !over.contains(name) && applied_before.contains(name) && !applies.contains(name);
  });
  return all;
}

}  // namespace

TrainRequest read_request(const std::optional<std::string>& file, const Settings& flags) {
  Settings from_file = file ? read_operand(*file) : Settings();
  Settings from_flags;
  for (const auto& [name, value] : flags) {
    if (!from_flags
             .insert(name == "out" ? std::pair(name, value) : normal_setting(name, value, "."))
             .second) {
      throw InputError("--bias and --no-bias contradict each other");
    }
  }
  TrainRequest request;
  for (Settings* source : {&from_file, &from_flags}) {
    if (const auto out = take(*source, "out")) request.out = *out;
    if (const auto resume = take(*source, "resume")) request.resume = *resume == "true";
  }
  if (request.out && request.out->empty()) throw InputError("--out needs a folder's name");
  if (request.resume && !request.out)
    throw InputError("--resume needs --out, the folder of the run");
  request.settings = from_file.empty() ? from_flags : overlay(from_file, from_flags);

  if (request.out && request.resume && holds_run(*request.out)) {
    Settings stored = to_settings(stored_options(*request.out));
    if (request.settings.contains("epochs") || request.settings.contains("steps")) {
      stored.erase("epochs");  // Either replaces the other too.
      stored.erase("steps");
    }
    request.start = stored_start(*request.out);
    request.settings = overlay(stored, request.settings);
  } else if (request.out) {
    require_no_run(*request.out);
  }
  const auto shapes_problem = [](const auto& setting) {
    const Group group = find_option(setting.first).group;
    return group != Group::output && group != Group::computing;
  };
  if (std::ranges::none_of(request.settings, shapes_problem)) {
    request.settings.insert(demonstration.begin(), demonstration.end());
  }
  return request;
}

Settings from_root(const Settings& settings, const Ranks& ranks) {
  std::string bytes = pack(settings);
  ranks.broadcast(bytes);
  return unpack(bytes);
}

}  // namespace shallow
