#include "report/page.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cctype>
#include <set>

#include "report/markup.hpp"
#include "report/page_style.hpp"

namespace shallow {
namespace {

/// Nothing for no text.
std::string element(std::string_view tag, const std::string& text, std::string_view style = "") {
  if (text.empty()) return "";
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag,
                     style.empty() ? "" : fmt::format(" class=\"{}\"", style), html_text(text));
}

std::string base64(const std::string& bytes) {
  namespace iterators = boost::archive::iterators;
  using Digits = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  std::string text(Digits(bytes.data()), Digits(bytes.data() + bytes.size()));
  return text.append((3 - bytes.size() % 3) % 3, '=');
}

std::string url_of(const std::filesystem::path& relative) {
  std::string url;
  for (const unsigned char c : relative.string()) {
    const bool plain =
        c < 0x80 && (std::isalnum(c) != 0 || c == '/' || c == '.' || c == '-' || c == '_');
    url += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return url;
}

/// The range and the counts go below the number.
std::string cell_html(const std::string& text, bool is_number) {
  const std::size_t rest =
      is_number ? std::min(text.find(" ("), text.find(" [")) : std::string::npos;
  if (rest == std::string::npos) return html_text(text);
  const std::string details =
      boost::replace_all_copy(html_text(text.substr(rest + 1)), " [", "</small> <small>[");
  return fmt::format("{} <small>{}</small>", html_text(text.substr(0, rest)), details);
}

std::string grid_html(const Table& table) {
  std::string html = "<div class=\"scroll\"><table>\n<thead><tr>";
  for (const std::string& heading : table.rows.front())
    html += "<th>" + html_text(heading) + "</th>";
  html += "</tr></thead>\n";
  const bool holds_numbers = table.rows.front().back() != "settings";
  for (const auto& row : std::span(table.rows).subspan(1)) {
    html += "<tr>";
    for (const std::string& text : row)
      html += "<td>" + cell_html(text, holds_numbers && &text != &row.front()) + "</td>";
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

class SectionWriter {
 public:
  /// `number` is 0 for the section that heads the page.
  SectionWriter(const Section& section, std::size_t number,
                const std::filesystem::path& page_folder)
      : section_(section),
        number_(number),
        folder_(section.folder.lexically_relative(page_folder)) {}

  std::string answer() const {
    if (section_.answer.empty()) return "";
    return "<p class=\"answer\"><b>Answer.</b> " + html_text(section_.answer) + "</p>\n";
  }

  std::string text() const {
    return boost::replace_all_copy(element("p", section_.text), "\n\n", "</p>\n<p>");
  }

  /// `says_command` is false for a part whose command the page has already given.
  std::string findings(bool says_command) const {
    std::string html;
    for (const std::string& sentence : section_.data) html += element("p", sentence, "note");
    for (const std::string& problem : section_.problems) html += element("p", problem, "problem");
    for (const Verdict& verdict : section_.verdicts) html += verdict_html(verdict);
    for (std::size_t i = 0; i < section_.pictures.size(); ++i) html += figure_html(i);
    for (std::size_t i = 0; i < section_.tables.size(); ++i) html += table_html(i);
    html += "<p class=\"note\">" + html_text(section_.count);
    if (section_.has_runs) html += " Each is a row of " + link("runs.csv", "runs.csv") + ".";
    if (!section_.source.empty())
      html += fmt::format(" They come from <a href=\"#file-{}\">{}</a>{}", number_,
                          html_text(file()), says_command ? ", by this command:" : ".");
    return html + "</p>\n" + (says_command ? element("pre", section_.command) : "");
  }

  std::string source() const {
    if (section_.source.empty()) return "";
    return fmt::format("<h3 id=\"file-{}\">{}</h3>\n{}", number_, html_text(file()),
                       element("pre", section_.source));
  }

 private:
  std::string file() const { return section_.file.empty() ? "the study's file" : section_.file; }

  std::string label(std::size_t i) const {
    return number_ == 0 ? std::to_string(i + 1) : fmt::format("{}.{}", number_, i + 1);
  }

  std::string link(const std::filesystem::path& file, const std::string& words) const {
    return fmt::format("<a href=\"{}\">{}</a>", url_of((folder_ / file).lexically_normal()), words);
  }

  std::string verdict_html(const Verdict& verdict) const {
    std::vector<std::string> references;
    const auto refer = [&](const auto& items, const char* kind) {
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (std::ranges::count(verdict.see, items[i].name) > 0)
          references.push_back(
              fmt::format("<a href=\"#{0}-{1}\">{0}&nbsp;{1}</a>", kind, label(i)));
      }
    };
    refer(section_.pictures, "Figure");
    refer(section_.tables, "Table");
    // What a claim means is true only if the claim is.
    return fmt::format(
        "<div class=\"verdict {0}\"><b>{0}:</b> {1} {2}\n<div class=\"note\">{3}.{4}</div></div>\n",
        to_string(verdict.outcome), html_text(verdict.claim),
        verdict.outcome == Verdict::Outcome::holds ? html_text(verdict.meaning) : "",
        html_text(verdict.evidence),
        references.empty() ? "" : fmt::format(" See {}.", fmt::join(references, " and ")));
  }

  std::string figure_html(std::size_t i) const {
    const Section::Picture& picture = section_.pictures[i];
    const std::string stem = "figures/" + picture.name + ".";
    std::vector links{link(stem + "svg", "Full size (SVG)"), link(stem + "csv", "data"),
                      link(stem + "gp", "script")};
    for (const std::string& format : std::set(picture.formats.begin(), picture.formats.end())) {
      if (format != "svg") links.push_back(link(stem + format, format));
    }
    links.push_back(link("runs.csv", "runs.csv"));
    // As an image, a figure can neither run a script nor clash with another's ids.
    return fmt::format(
        "<figure id=\"Figure-{0}\"><div class=\"scroll\"><img alt=\"{1}\" style=\"--width: {2}px\" "
        "src=\"data:image/svg+xml;base64,{3}\"></div>\n<figcaption><b>Figure {0}.</b> {4} "
        "<span class=\"links\">{5}</span></figcaption></figure>\n",
        label(i), html_text(picture.name), picture.width, base64(picture.svg),
        html_text(picture.caption), fmt::join(links, " · "));
  }

  std::string table_html(std::size_t i) const {
    const Table& table = section_.tables[i];
    std::string html = fmt::format(
        "<div class=\"table\" id=\"Table-{0}\"><p class=\"heading\">Table {0}. {1}</p>\n", label(i),
        html_text(table.title));
    for (const Table& part : narrow_parts(table)) html += grid_html(part);
    return html + fmt::format("<p class=\"note\">{} <span class=\"links\">{}</span></p></div>\n",
                              html_text(table.note),
                              link("tables/" + table.name + ".tex", "LaTeX"));
  }

  const Section& section_;
  std::size_t number_;
  std::filesystem::path folder_;
};

std::string contents_html(const std::vector<Section>& sections) {
  if (sections.size() == 1) return "";
  std::string html = "<ul class=\"contents\">\n";
  for (std::size_t i = 1; i < sections.size(); ++i) {
    html += fmt::format("<li><a href=\"#part-{}\">{}</a> {}</li>\n", i,
                        html_text(sections[i].title), html_text(sections[i].answer));
  }
  return html + "</ul>\n";
}

}  // namespace

std::string html_page(const std::vector<Section>& sections) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      html_text(sections.front().title), page_style);
  std::string sources;
  std::set<std::string> shown;  // Parts may share their notation.
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const SectionWriter section(sections[i], i, sections.front().folder);
    std::string theory;
    for (const std::string& derivation : sections[i].derivations) {
      if (shown.insert(derivation).second) theory += prose_html(derivation);
    }
    if (i > 0) html += fmt::format("<h2 id=\"part-{}\">{}</h2>\n", i, html_text(sections[i].title));
    html += section.answer();
    if (i == 0 && sections.size() > 1) {
      html += section.text() + contents_html(sections) +
              (theory.empty() ? "" : "<h3>Notation</h3>\n" + theory);
    } else {
      html += (theory.empty() ? "" : "<h3>Theory</h3>\n" + theory + "<h3>Experiment</h3>\n") +
              section.text();
    }
    html += section.findings(i == 0 || sections[i].command != sections.front().command);
    sources += section.source();
  }
  if (!sources.empty()) html += "<h2>The study's files</h2>\n" + sources;
  return html + "<p class=\"note\">Made by Shallow " SHALLOW_VERSION ".</p>\n</html>\n";
}

}  // namespace shallow
