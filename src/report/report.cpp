#include "report/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "io/file.hpp"
#include "report/charts.hpp"
#include "report/figure_layout.hpp"
#include "report/page.hpp"
#include "report/study_tables.hpp"
#include "shallow/core/error.hpp"

namespace shallow {
namespace {

namespace fs = std::filesystem;

/// The folders' last names, with as many parents as it takes to tell them apart.
std::vector<std::string> short_names(const std::vector<fs::path>& folders) {
  std::vector<fs::path> rests;
  rests.reserve(folders.size());
  for (const fs::path& folder : folders) rests.push_back(fs::canonical(folder));
  if (std::set(rests.begin(), rests.end()).size() < rests.size()) {
    throw InputError("a folder or file is named twice");
  }
  std::vector<std::string> names(folders.size());
  do {
    for (std::size_t i = 0; i < names.size(); ++i) {
      names[i] = rests[i].filename().string() + (names[i].empty() ? "" : "/" + names[i]);
      rests[i] = rests[i].parent_path();
    }
  } while (std::set(names.begin(), names.end()).size() < names.size());
  return names;
}

std::string first_few(const std::vector<std::string>& ids) {
  const auto shown = std::span(ids).first(std::min<std::size_t>(ids.size(), 5));
  return fmt::format("{}{}", fmt::join(shown, ", "), shown.size() < ids.size() ? ", …" : "");
}

/// What a reader must know about the runs before any figure.
std::vector<std::string> problems_of(const Results& results) {
  std::vector<std::string> problems;
  for (const std::string& damage : results.damage()) problems.push_back(damage + '.');
  if (const auto& missing = results.missing(); !missing.empty()) {
    problems.push_back(
        fmt::format("{} of {} runs are missing ({}). Running the study again adds them.",
                    missing.size(), missing.size() + results.size(), first_few(missing)));
  }
  std::vector<std::string> collapsed;
  for (std::size_t run = 0; run < results.size(); ++run) {
    if (results.collapsed(run)) collapsed.push_back(results.option(run, "id"));
  }
  if (!collapsed.empty()) {
    problems.push_back(fmt::format(
        "{} of {} runs collapsed ({}): with dead or saturated units, every row gets the same "
        "output. In shares, those above h_inf count as having an infinite loss and gradient.",
        collapsed.size(), results.size(), first_few(collapsed)));
  }
  return problems;
}

class Reporter {
 public:
  Reporter(const ReportRequest& request, std::ostream& console)
      : request_(request), console_(console) {}

  /// The study's section, and then those of its parts.
  std::vector<Section> study(const fs::path& folder, const fs::path& out, StudyTotals& all,
                             const std::string& whole_command = "") {
    const Manifest manifest = read_manifest(folder);
    const Presentation presentation = parse_presentation(manifest.presentation);
    std::vector sections{
        Section{.folder = out,
                .title = presentation.title,
                .derivations = presentation.derivations,
                .text = manifest.misfit.empty() ? presentation.text : "",
                .data = manifest.data,
                .command = manifest.command.empty() ? whole_command : manifest.command,
                .file = manifest.file,
                .source = manifest.source}};
    if (!manifest.misfit.empty()) sections.front().problems.push_back(manifest.misfit);
    fs::create_directories(out);
    StudyTotals totals;
    if (!manifest.runs.empty()) {
      Results results(request_.yardstick);
      results.add_study(folder, manifest);
      present(results, presentation, out, sections.front());
      totals = StudyTotals(results);
    }
    for (const std::string& part : manifest.parts) {
      for (Section& section : study(folder / part, out / part, totals, manifest.command)) {
        if (section.file.empty()) section.file = part + ".toml";
        sections.push_back(std::move(section));
      }
    }
    sections.front().count = totals.in_words();
    write_study_summary(totals, sections, out);
    write_file(out / "report.html", html_page(sections));
    all += totals;
    return sections;
  }

  void compare() {
    std::vector<fs::path> paths = request_.folders;
    for (const auto& log : request_.logs) paths.push_back(log.first);
    const auto names = short_names(paths);
    Results results(request_.yardstick);
    for (std::size_t i = 0; i < request_.folders.size(); ++i) {
      const fs::path& folder = request_.folders[i];
      if (is_study(folder)) {
        results.add_study(folder, read_manifest(folder), names[i]);
      } else {
        results.add_run_folder(folder, names[i], request_.options_of(folder));
      }
    }
    for (std::size_t i = request_.folders.size(); i < paths.size(); ++i)
      results.add_log(request_.logs.at(paths[i]), names[i]);
    fs::create_directories(request_.out);
    std::vector sections{Section{.folder = request_.out,
                                 .title = fmt::format("{}", fmt::join(names, ", ")),
                                 .count = StudyTotals(results).in_words(),
                                 .command = request_.command}};
    present(results, {}, request_.out, sections.front());
    StudyTotals unused;
    for (std::size_t i = 0; i < request_.folders.size(); ++i) {
      if (!is_study(request_.folders[i])) continue;
      std::ranges::move(study(request_.folders[i], request_.out / "studies" / names[i], unused),
                        std::back_inserter(sections));
    }
    write_file(request_.out / "report.html", html_page(sections));
  }

 private:
  void present(const Results& results, Presentation presentation, const fs::path& out,
               Section& section) {
    write_runs_table(results, out);
    write_curves_table(results, out);
    section.has_runs = true;
    std::ranges::move(problems_of(results), std::back_inserter(section.problems));
    if (results.size() > 0) {
      if (presentation.figures.empty()) presentation.figures = default_figures(results);
      if (presentation.tables.empty()) presentation.tables = {default_table(results)};
      fill(results, presentation, out, section);
    }
    if (results.bounds_read() > 0) {
      section.problems.emplace_back(
          "For some runs h_inf is only a lower bound, so loss - h_inf is only an upper bound. "
          "Where the report cannot tell whether a run counts, a table says so and a figure shows "
          "no "
          "share. h_best is the least loss of all runs on a problem.");
    }
    console_ << section.title << "\n  " << StudyTotals(results).in_words() << '\n';
    if (!section.answer.empty()) console_ << "  Answer: " << section.answer << '\n';
    for (const Verdict& verdict : section.verdicts) {
      console_ << fmt::format("  {}: {}\n    {}\n", to_string(verdict.outcome), verdict.claim,
                              verdict.evidence);
    }
    for (const std::string& problem : section.problems) console_ << "  " << problem << '\n';
  }

  void fill(const Results& results, const Presentation& presentation, const fs::path& out,
            Section& section) const {
    // A figure or table that cannot be made costs no other.
    const auto attempt = [&](const std::string& what, const auto& make) {
      try {
        make();
      } catch (const InputError& error) {
        section.problems.push_back(fmt::format("{} is left out: {}", what, error.what()));
      }
    };
    for (const FigureRequest& figure : presentation.figures) {
      attempt("The figure " + figure.name, [&] {
        const Chart chart = make_chart(results, figure);
        Formats formats;
        for (const Formats& more : {presentation.formats, figure.formats, request_.formats}) {
          formats.insert(formats.end(), more.begin(), more.end());
        }
        const fs::path stem = out / "figures" / figure.name;
        if (const auto advice = draw(chart.figure, stem, formats)) {
          section.problems.push_back(*advice);
        } else {
          section.pictures.push_back({figure.name, read_file(stem.string() + ".svg"),
                                      FigureLayout(chart.figure).width(), chart.caption, formats});
        }
      });
    }
    for (const TableRequest& table : presentation.tables) {
      attempt("The table " + table.title,
              [&] { section.tables.push_back(make_table(results, table)); });
    }
    if (Table settings = settings_table(results); !settings.rows.empty()) {
      while (std::ranges::count(section.tables, settings.name, &Table::name) > 0)
        settings.name += '_';
      section.tables.push_back(std::move(settings));
    }
    fs::create_directories(out / "tables");
    for (const Table& table : section.tables)
      write_file(out / "tables" / (table.name + ".tex"), latex_table(table));
    for (const VerdictRequest& verdict : presentation.verdicts) {
      section.verdicts.push_back(judge(results, verdict));
    }
    section.answer = earned_answer(presentation.answer, section.verdicts);
  }

  const ReportRequest& request_;
  std::ostream& console_;
};

}  // namespace

void write_report(const ReportRequest& request, std::ostream& console) {
  check_formats(request.formats);
  for (const fs::path& folder : request.folders) {
    if (!is_study(folder) && !fs::exists(folder / "log.csv")) {
      throw InputError(folder.string() +
                       " is the folder of neither a run nor a study, and no log's file");
    }
  }
  const bool one_study =
      request.folders.size() == 1 && request.logs.empty() && is_study(request.folders.front());
  const bool in_place =
      one_study && fs::exists(request.out) && fs::equivalent(request.out, request.folders.front());
  if (is_study(request.out) ? !in_place : one_study && fs::exists(request.out / "log.csv")) {
    throw InputError(request.out.string() + " holds other results, which this would overwrite");
  }
  for (const auto& [file, log] : request.logs) {
    const fs::path within =
        fs::canonical(file).lexically_relative(fs::weakly_canonical(fs::absolute(request.out)));
    if (within == "runs.csv" || within == "curves.csv" || within.parent_path() == "figures")
      throw InputError(file.string() +
                       " could be overwritten by this report; choose another --out");
  }
  Reporter reporter(request, console);
  if (one_study) {
    StudyTotals totals;
    reporter.study(request.folders.front(), request.out, totals);
  } else {
    reporter.compare();
  }
  console << "Report: " << (request.out / "report.html").string() << '\n';
}

}  // namespace shallow
