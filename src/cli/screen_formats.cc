#include "cli/screen_formats.h"

#include <array>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/property_tree/detail/xml_parser_utils.hpp>

#include "base/error.h"
#include "terminal/palette.h"
#include "terminal/sgr.h"
#include "terminal/text.h"

namespace berth {
namespace {

using terminal::Color;
using terminal::Pen;

struct Run {
  int col;
  int width;
  Pen pen;
  std::string text;
};

std::vector<Run> runs_of(const terminal::Screen& screen, int index) {
  const terminal::Row& row = screen.grid()[index];
  int size = row.size();
  while (size > 0 && row.cells[size - 1] == terminal::Cell{}) --size;
  std::vector<Run> runs;
  for (int col = 0; col < size; ++col) {
    if (runs.empty() || runs.back().pen != row.cells[col].pen) runs.push_back({col, 0, row.cells[col].pen});
    append_cell(screen, row.cells[col], runs.back().text);
    ++runs.back().width;
  }
  return runs;
}

bool has(Pen pen, std::uint16_t attribute) { return (pen.attributes & attribute) != 0; }

std::string css_color(Color color, std::uint32_t usual) {
  if (color.kind() == Color::Kind::usual) return fmt::format("#{:06x}", usual);
  return fmt::format("#{:06x}",
                     color.kind() == Color::Kind::rgb ? color.value() : terminal::palette_color(color.value()));
}

boost::json::object describe_run(const terminal::Screen& screen, const Run& run) {
  boost::json::object cells{{"col", run.col}, {"width", run.width}, {"text", run.text}};
  for (const auto& [name, color] : {std::pair("fg", run.pen.foreground), std::pair("bg", run.pen.background)}) {
    if (color.kind() == Color::Kind::rgb) {
      cells[name] = css_color(color, 0);
    } else if (color.kind() != Color::Kind::usual) {
      cells[name] = color.value();
    }
  }
  constexpr std::array<std::pair<const char*, std::uint16_t>, 9> attributes{{{"bold", Pen::bold},
                                                                             {"faint", Pen::faint},
                                                                             {"italic", Pen::italic},
                                                                             {"underline", Pen::underline_mask},
                                                                             {"blink", Pen::blink},
                                                                             {"inverse", Pen::inverse},
                                                                             {"invisible", Pen::invisible},
                                                                             {"struck", Pen::struck},
                                                                             {"overlined", Pen::overlined}}};
  for (const auto& [name, bit] : attributes) {
    if (has(run.pen, bit)) cells[name] = true;
  }
  const std::string& link = screen.extra(run.pen).link;
  if (!link.empty()) cells["link"] = link.substr(link.find(';') + 1);
  return cells;
}

}  // namespace

std::string screen_as_ansi(const terminal::Screen& screen) {
  std::string text;
  for (int row = 0; row < screen.size().rows; ++row) {
    const auto runs = runs_of(screen, row);
    for (const Run& run : runs) text += fmt::format("\x1b[{}m{}", sgr_parameters(screen, run.pen), run.text);
    text += runs.empty() ? "\n" : "\x1b[0m\n";
  }
  return text.substr(0, text.find_last_not_of('\n') + 2);
}

std::string screen_as_cells(const terminal::Screen& screen) {
  boost::json::array rows;
  for (int row = 0; row < screen.size().rows; ++row) {
    boost::json::array& runs = rows.emplace_back(nullptr).emplace_array();
    for (const Run& run : runs_of(screen, row)) runs.push_back(describe_run(screen, run));
  }
  return boost::json::serialize(rows) + "\n";
}

std::string screen_as_svg(const terminal::Screen& screen) {
  constexpr int width = 9;
  constexpr int height = 18;
  const std::string usual_background = css_color({}, terminal::usual_background);
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="monospace" font-size="15" )"
      R"(xml:space="preserve"><rect width="100%" height="100%" fill="{}"/>)",
      screen.size().cols * width, screen.size().rows * height, usual_background);
  for (int row = 0; row < screen.size().rows; ++row) {
    for (const Run& run : runs_of(screen, row)) {
      std::string ink = css_color(run.pen.foreground, terminal::usual_foreground);
      std::string paper = css_color(run.pen.background, terminal::usual_background);
      if (has(run.pen, Pen::inverse)) std::swap(ink, paper);
      if (paper != usual_background) {
        svg += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)", run.col * width, row * height,
                           run.width * width, height, paper);
      }
      if (has(run.pen, Pen::invisible) || run.text.find_first_not_of(' ') == std::string::npos) continue;
      svg += fmt::format(R"(<text x="{}" y="{}" textLength="{}" fill="{}"{}{}{}>{}</text>)", run.col * width,
                         (row * height) + 14, run.width * width, ink,
                         has(run.pen, Pen::bold) ? R"( font-weight="bold")" : "",
                         has(run.pen, Pen::italic) ? R"( font-style="italic")" : "",
                         run.pen.underline() > 0 ? R"( text-decoration="underline")" : "",
                         boost::property_tree::xml_parser::encode_char_entities(run.text));
    }
  }
  return svg + "</svg>\n";
}

}  // namespace berth
