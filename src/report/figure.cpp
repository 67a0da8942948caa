#include "report/figure.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "io/file.hpp"
#include "io/text.hpp"
#include "report/figure_csv.hpp"
#include "report/gnuplot.hpp"

namespace shallow {
namespace {

/// Returns why gnuplot did not succeed, if it did not.
std::optional<std::string> run_gnuplot(const std::filesystem::path& folder, std::string script) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  std::string program = "gnuplot";
  std::string ignore_settings = "--default-settings";
  const std::array<char*, 4> arguments{program.data(), ignore_settings.data(), script.data()};
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return "gnuplot is not installed";
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) return "gnuplot failed";
  return {};
}

}  // namespace

std::optional<std::string> draw(const Figure& figure, const std::filesystem::path& stem,
                                const Formats& more_formats) {
  Formats formats{"svg"};
  const auto add = [&](const std::string& format) {
    if (std::ranges::count(formats, format) == 0) formats.push_back(format);
  };
  std::ranges::for_each(more_formats, add);
  const auto folder = std::filesystem::absolute(stem).parent_path();
  const std::string name = stem.filename();
  if (const auto earlier = folder / (name + ".gp"); exists(earlier)) {
    for (const std::string& format : formats_of_script(read_file(earlier))) {
      if (exists(folder / fmt::format("{}.{}", name, format))) add(format);
    }
  }
  const std::string script = gnuplot_script(figure, name, formats);
  std::filesystem::create_directories(folder);
  write_file(folder / (name + ".csv"), figure_csv(figure));
  write_file(folder / (name + ".gp"), script);

  const std::string script_file = "./" + name + ".gp";
  const auto failure = run_gnuplot(folder, script_file);
  if (!failure) return {};
  // Neither an older picture nor half of a new one may pass for this figure.
  for (const std::string& format : formats) {
    std::filesystem::remove(folder / fmt::format("{}.{}", name, format));
  }
  return fmt::format("{}.{} was not drawn, as {}. To draw it, run `gnuplot {}` in {}", name,
                     formats.front(), *failure, shell_word(script_file), folder.string());
}

}  // namespace shallow
