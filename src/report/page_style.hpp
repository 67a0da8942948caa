#pragma once

#include <string_view>

namespace shallow {

// Letters in formulas are slanted by the style, since MathML's own italics need a font for
// mathematics.
constexpr std::string_view page_style = R"(
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1b1b; background: white;
       max-width: 70rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1, h2, h3 { line-height: 1.2; break-after: avoid }
h2 { margin-top: 3rem; padding-top: 1rem; border-top: 1px solid #ccc }
p, li, figcaption, .verdict { max-width: 50rem }
a { color: #0072B2 }
.contents { list-style: none; padding: 0 }
.contents li { margin: 0.6rem 0 }
.contents a { display: block; font-weight: 600 }
.answer { background: #eef5fa; padding: 0.6rem 0.9rem; box-sizing: border-box; break-inside: avoid }
math { font-size: 1.1em; font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", "DejaVu Math TeX Gyre", math, serif }
math[display] { margin: 0.6rem 0; padding: 0.2rem 0; overflow: auto hidden }
mi { text-transform: none; font-style: italic }
mi[class] { font-style: normal }
mtext { white-space: pre }
figure { margin: 1.5rem 0; break-inside: avoid }
img { max-width: 100% }
figcaption, .note { color: #555; font-size: 0.9rem }
.scroll { overflow-x: auto }
.table { margin: 1.5rem 0; break-inside: avoid }
.table > p { margin: 0.3rem 0 }
.heading { font-weight: 600; break-after: avoid }
table { border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums;
        overflow-wrap: normal; margin-bottom: 0.5rem }
tr { break-inside: avoid }
th, td { padding: 0.2rem 0.7rem; text-align: left; vertical-align: top; border-bottom: 1px solid #e4e4e4 }
th { vertical-align: bottom; border-color: #999 }
td small { display: block; color: #555; white-space: nowrap }
th:first-child, td:first-child { padding-left: 0; min-width: 9em }
pre { background: #f5f5f5; padding: 0.7rem; white-space: pre-wrap; font-size: 0.85rem }
.verdict, .problem { margin: 0.7rem 0; padding: 0.2rem 0.8rem; border-left: 4px solid #999;
                     break-inside: avoid }
.verdict > b { text-transform: capitalize }
.holds { border-color: #009E73 }
.fails, .problem { border-color: #D55E00 }
@media screen { img { min-width: calc(0.8 * var(--width)) } }
@page { size: A4; margin: 16mm 14mm }
@media print {
  html { font-size: 10pt }
  body { font-size: 1rem; max-width: none; margin: 0; padding: 0 }
  p, li, figcaption, .verdict { max-width: none }
  h2 { break-before: page; border: none; margin-top: 0 }
  a { color: inherit; text-decoration: none }
  img { width: calc(0.7 * var(--width)); max-height: 220mm; object-fit: contain }
  table { font-size: 7.5pt; overflow-wrap: anywhere }
  th, td { padding: 0.15rem 0.4rem; min-width: 4.5em }
  th:nth-child(n + 3) { min-width: 6.5em }
  td small { white-space: normal; font-size: 6.5pt }
  pre { font-size: 7pt }
  .scroll, math[display] { overflow: visible }
  .links { display: none }
}
)";

}  // namespace shallow
