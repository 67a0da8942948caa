#include "cli/command_line.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "io/spelling.hpp"
#include "io/text.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

std::string help_footer(const Command& command, std::span<const Command> others) {
  std::string text;
  if (!others.empty()) text = "Other commands, each with its own --help:\n";
  for (const Command& other : others)
    text += fmt::format("  trainer {:<9} {}\n", other.name, other.summary);
  return fmt::format("{}{}Examples:\n  {}", text, text.empty() ? "" : "\n",
                     fmt::join(command.examples, "\n  "));
}

void check_operands(const Command& command, const std::vector<std::string>& operands) {
  std::vector<std::string> flags;
  flags.reserve(command.flags.size());
  for (const Flag& flag : command.flags) flags.push_back("--" + flag.name);
  for (const std::string& word : operands) {
    if (!word.starts_with('-')) continue;
    const std::string flag = word.substr(0, word.find('='));
    if (flag == "-n") throw InputError("-n is the launcher's option, as in `mpirun -n 4 trainer`");
    throw InputError(fmt::format("`trainer {}` has no option {}{}", command.name, in_quotes(flag),
                                 suggestion(flag, flags)));
  }
  if (std::ssize(operands) < command.least_operands) {
    throw InputError(fmt::format("`trainer {}` needs {}, as in `{}`", command.name, command.operand,
                                 command.examples.front()));
  }
  if (std::ssize(operands) > command.most_operands) {
    throw InputError(fmt::format("`trainer {}` did not expect {}; an example is `{}`", command.name,
                                 in_quotes(operands[command.most_operands]),
                                 command.examples.front()));
  }
}

}  // namespace

Invocation parse_command_line(std::span<const Command> commands, std::vector<std::string> words) {
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const std::string first = words.empty() ? "-" : words.front();
  const auto named = std::ranges::find(commands, first, &Command::name);
  if (named != commands.end()) {
    words.erase(words.begin());
  } else if (first.find_first_of("-./") == std::string::npos) {
    std::vector<std::string> names;
    for (const Command& command : commands) names.push_back(command.name);
    throw InputError(fmt::format("there is no command {} ({}){}", in_quotes(first),
                                 fmt::join(names, ", "), suggestion(first, names)));
  }
  const Command& command = named == commands.end() ? commands.front() : *named;

  CLI::App app(command.summary, fmt::format("trainer {} {}", command.name, command.operand));
  app.allow_extras();
  app.set_version_flag("--version", "Shallow " SHALLOW_VERSION);
  app.footer(
      help_footer(command, named == commands.end() ? commands.subspan(1) : commands.first(0)));
  Invocation invocation{&command};
  for (const Flag& flag : command.flags) {
    const bool is_choice = flag.hint.size() > 12;
    CLI::Option* option = flag.hint.empty()
                              ? app.add_flag("--" + flag.name, flag.help)
                              : app.add_option("--" + flag.name, CLI::callback_t(),
                                               is_choice ? flag.help + ": " + flag.hint : flag.help)
                                    ->type_name(is_choice ? "NAME" : flag.hint);
    option->group(flag.group)->take_last();
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return {.answer = app.help()};
  } catch (const CLI::CallForVersion& version) {
    return {.answer = version.what()};
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  invocation.arguments.operands = app.remaining();
  check_operands(command, invocation.arguments.operands);
  for (const Flag& flag : command.flags) {
    const auto& values = app.get_option("--" + flag.name)->results();
    if (!values.empty()) invocation.arguments.flags[flag.name] = values;
  }
  return invocation;
}

}  // namespace shallow
