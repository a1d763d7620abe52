#pragma once

#include <algorithm>
#include <boost/container/vector.hpp>
#include <cstdint>

namespace berth::terminal {

struct Color {
  enum class Kind : std::uint8_t { usual, basic, palette, rgb };  // Basic is the 16 that have codes of their own.

  static constexpr Color of(Kind kind, std::uint32_t value) {
    return {(static_cast<std::uint32_t>(kind) << 24U) | value};
  }
  [[nodiscard]] Kind kind() const { return static_cast<Kind>(bits >> 24U); }
  // An index, or 0xRRGGBB.
  [[nodiscard]] std::uint32_t value() const { return bits & 0xFFFFFFU; }
  bool operator==(const Color&) const = default;

  std::uint32_t bits;
};

// Like Cell it has no initialisers, so that a row can grow without being written twice. `{}` is the default.
struct Pen {
  static constexpr std::uint16_t bold = 1;
  static constexpr std::uint16_t faint = 2;
  static constexpr std::uint16_t italic = 4;
  static constexpr std::uint16_t blink = 8;
  static constexpr std::uint16_t inverse = 16;
  static constexpr std::uint16_t invisible = 32;
  static constexpr std::uint16_t struck = 64;
  static constexpr std::uint16_t overlined = 128;
  // Three bits: none, single, double, curly, dotted, dashed.
  static constexpr std::uint16_t underline_unit = 256;
  static constexpr std::uint16_t underline_mask = 7 * underline_unit;

  [[nodiscard]] int underline() const { return (attributes & underline_mask) / underline_unit; }
  bool operator==(const Pen&) const = default;

  Color foreground;
  Color background;
  std::uint16_t attributes;
  std::uint16_t extra;  // The number of an Extra in the screen's store, or 0.
};

struct Cell {
  static constexpr std::uint32_t wide = 1U << 31U;
  static constexpr std::uint32_t tail = 1U << 30U;     // The right half of a wide one.
  static constexpr std::uint32_t cluster = 1U << 29U;  // The code is the number of a cluster in the screen's store.

  // 0 if nothing is written there.
  [[nodiscard]] char32_t code() const { return content & (cluster - 1); }
  [[nodiscard]] bool is(std::uint32_t flag) const { return (content & flag) != 0; }
  bool operator==(const Cell&) const = default;

  std::uint32_t content;
  Pen pen;
};

struct Row {
  [[nodiscard]] int size() const { return static_cast<int>(cells.size()); }
  [[nodiscard]] Cell at(int col) const { return col < size() ? cells[col] : Cell{}; }
  void clear() {
    cells.clear();
    wrapped = false;
  }

  // Makes those cells ready to be overwritten. Of a wide character that loses one half, the other becomes `rest`.
  [[gnu::always_inline]] Cell* claim(int from, int to, Cell rest) {
    const int old_size = size();
    if (from < old_size && cells[from].is(Cell::tail)) cells[from - 1] = rest;
    if (to < old_size && cells[to].is(Cell::tail)) cells[to] = rest;
    if (to > old_size) {
      cells.resize(to, boost::container::default_init);
      if (from > old_size) std::fill(&cells[old_size], &cells[from], Cell{});
    }
    return cells.data() + from;
  }

  // Those beyond its end are blank, so that clearing a row costs nothing.
  boost::container::vector<Cell> cells;
  bool wrapped = false;  // Its text goes on in the next row.
};

}  // namespace berth::terminal
