#include "terminal/screen.h"

#include <algorithm>
#include <utility>

namespace berth::terminal {
namespace {

void extend_tabs(std::vector<bool>& tabs, size_t cols) {
  while (tabs.size() < cols) tabs.push_back(tabs.size() % 8 == 0);
}

// Through a reflow, a cursor that waits to wrap stands one past the last column.
void reflow_around(Grid& grid, int old_cols, TerminalSize size, Cursor& cursor) {
  if (cursor.wraps_next) ++cursor.col;
  grid.reflow(old_cols, size, cursor);
  cursor.wraps_next = cursor.col >= size.cols;
}

void fit(Cursor& cursor, TerminalSize size) {
  cursor.row = std::min(cursor.row, size.rows - 1);
  cursor.col = std::min(cursor.col, size.cols - 1);
}

}  // namespace

Screen::Screen(TerminalSize size, int history_rows)
    : size_(size), shown_{Grid(size.rows, history_rows)}, hidden_{Grid(size.rows, 0)}, bottom_(size.rows - 1) {
  extend_tabs(tabs_, size.cols);
}

template <class Visit>
void Screen::for_each_cell(Visit visit) const {
  visit(Cell{0, cursor_.pen});
  for (const Page* page : {&shown_, &hidden_}) {
    if (page->saved) visit(Cell{0, page->saved->pen});
    for (int row = -page->grid.history(); row < size_.rows; ++row) std::ranges::for_each(page->grid[row].cells, visit);
  }
}

void Screen::set_extra(const Extra& extra) {
  cursor_.pen.extra = extras_.add(
      extra, [this](std::vector<bool>& used) { for_each_cell([&](Cell cell) { used[cell.pen.extra] = true; }); });
}

std::uint16_t Screen::add_cluster(const std::u32string& cluster) {
  return clusters_.add(cluster, [this](std::vector<bool>& used) {
    for_each_cell([&](Cell cell) { used[cell.is(Cell::cluster) ? cell.code() : 0] = true; });
  });
}

void Screen::move_to(int row, int col) {
  cursor_.row = modes_.origin ? std::clamp(top_ + row, top_, bottom_) : std::clamp(row, 0, size_.rows - 1);
  move_to_column(col);
}

void Screen::move_to_column(int col) {
  cursor_.col = std::clamp(col, 0, size_.cols - 1);
  cursor_.wraps_next = false;
}

void Screen::move_down(int count) {
  const int highest = cursor_.row >= top_ ? top_ : 0;
  const int lowest = cursor_.row <= bottom_ ? bottom_ : size_.rows - 1;
  cursor_.row = std::clamp(cursor_.row + count, highest, lowest);
  cursor_.wraps_next = false;
}

void Screen::move_back(int count) {
  if (!modes_.reverse_wrap || !modes_.autowrap) return move_to_column(cursor_.col - count);
  const int place = std::max(0, (cursor_.row * size_.cols) + cursor_.col + (cursor_.wraps_next ? 1 : 0) - count);
  move_down((place / size_.cols) - cursor_.row);
  move_to_column(place % size_.cols);
}

void Screen::index() {
  cursor_.wraps_next = false;
  cursor_.row == bottom_ ? scroll_up(1) : move_down(1);
}

void Screen::reverse_index() {
  cursor_.wraps_next = false;
  cursor_.row == top_ ? scroll_up(-1) : move_down(-1);
}

void Screen::tab(int count) {
  const int step = count > 0 ? 1 : -1;
  const int last = count > 0 ? size_.cols - 1 : 0;
  while (count != 0 && cursor_.col != last) {
    move_to_column(cursor_.col + step);
    if (tabs_[cursor_.col]) count -= step;
  }
}

void Screen::save_cursor() {
  shown_.saved = cursor_;
  shown_.saved->wraps_next = false;
  shown_.saved_origin = modes_.origin;
}

void Screen::restore_cursor() {
  cursor_ = shown_.saved.value_or(Cursor{});
  modes_.origin = shown_.saved && shown_.saved_origin;
  if (modes_.origin) cursor_.row = std::clamp(cursor_.row, top_, bottom_);
}

void Screen::set_margins(int top, int bottom) {
  bottom = std::min(bottom, size_.rows - 1);
  if (top >= bottom) return;
  top_ = top;
  bottom_ = bottom;
  move_to(0, 0);
}

void Screen::show_alternate(bool alternate) {
  if (shows_alternate_ && !alternate) depart_screen();
  if (std::exchange(shows_alternate_, alternate) == alternate) return;
  std::swap(shown_, hidden_);
  occupy_wrapping_cell();
  modes_.kitty_keyboard = shown_.keyboard_stack.back();
}

void Screen::push_keyboard(int flags) {
  auto& stack = shown_.keyboard_stack;
  if (stack.size() == Page::deepest_keyboard_stack) stack.erase(stack.begin());
  stack.emplace_back();
  set_keyboard(flags);
}

void Screen::pop_keyboard(int count) {
  auto& stack = shown_.keyboard_stack;
  stack.resize(stack.size() - std::min<size_t>(count, stack.size()));
  if (stack.empty()) stack.emplace_back();
  modes_.kitty_keyboard = stack.back();
}

void Screen::set_keyboard(int flags) { modes_.kitty_keyboard = shown_.keyboard_stack.back() = flags & 31; }

void Screen::resize(TerminalSize size) {
  if (size == size_) return;
  Page& main = shows_alternate_ ? hidden_ : shown_;
  Cursor main_cursor = main.saved.value_or(cursor_);
  const std::int64_t scrolled = main.grid.scrolled();
  reflow_around(main.grid, size_.cols, size, shows_alternate_ ? main_cursor : cursor_);
  const auto pushed_off = std::min<std::int64_t>(main.grid.scrolled() - scrolled, main.grid.history());
  for (int row = static_cast<int>(-pushed_off); row < 0 && !shows_alternate_; ++row) depart_row(row);
  if (shows_alternate_ && main.saved) main.saved = main_cursor;
  (shows_alternate_ ? shown_ : hidden_).grid.crop(size);

  if (shows_alternate_) cursor_.wraps_next = false;
  fit(cursor_, size);
  for (Page* page : {&shown_, &hidden_}) {
    if (!page->saved) continue;
    fit(*page->saved, size);
    page->saved->wraps_next = false;
  }
  size_ = size;
  top_ = 0;
  bottom_ = size.rows - 1;
  extend_tabs(tabs_, size.cols);
  occupy_wrapping_cell();
  end_text();
}

void Screen::soft_reset() {
  cursor_ = Cursor{{cursor_.row, cursor_.col}};
  shown_.saved.reset();
  top_ = 0;
  bottom_ = size_.rows - 1;
  modes_.application_cursor = modes_.application_keypad = modes_.insert = modes_.origin = modes_.reverse_wrap = false;
  modes_.autowrap = modes_.cursor_visible = true;
}

// The rows are kept, so that it is cheap and their numbers go on.
void Screen::reset() {
  cursor_ = {};
  show_alternate(false);
  depart_screen();
  for (Page* page : {&shown_, &hidden_}) {
    page->grid.clear_history();
    for (int row = 0; row < size_.rows; ++row) page->grid[row].clear();
    *page = {std::move(page->grid)};
  }
  soft_reset();
  modes_ = {};
  tabs_.clear();
  extend_tabs(tabs_, size_.cols);
}

}  // namespace berth::terminal
