#include "terminal/terminal.h"

#include <algorithm>

#include "base/text.h"
#include "terminal/sgr.h"

namespace berth::terminal {
namespace {

constexpr std::string_view frame_end = "\x1b[?2026l";
constexpr size_t longest_label = 4096;

std::string label_from(std::string_view text) { return to_valid_utf8(text.substr(0, longest_label)); }

// One number for a sequence, to switch on.
constexpr int code_of(char prefix, char intermediate, char final) {
  return (prefix << 16) | (intermediate << 8) | final;
}

bool is_sgr(const Sequence& csi) { return csi.final == 'm' && csi.prefix == 0 && csi.intermediate == 0; }

}  // namespace

void Terminal::feed(std::string_view bytes) {
  while (!bytes.empty()) in_frame_ ? hold(bytes) : draw(bytes);
}

// Up to the end of the bytes, or to the beginning of a frame.
void Terminal::draw(std::string_view& bytes) {
  while (!bytes.empty() && !in_frame_) {
    switch (parser_.next(bytes)) {
      case Parser::Token::none: continue;
      case Parser::Token::ascii: screen_.print_ascii(parser_.ascii()); continue;
      case Parser::Token::text: screen_.print(parser_.text()); continue;
      case Parser::Token::control: on_control(parser_.control()); break;
      case Parser::Token::escape: on_escape(parser_.sequence()); break;
      case Parser::Token::csi:
        // Most are this one, which is worth sparing the general path.
        is_sgr(parser_.sequence()) ? apply_sgr(parser_.sequence(), screen_) : on_csi(parser_.sequence());
        break;
      case Parser::Token::osc: on_osc(parser_.string()); break;
      case Parser::Token::dcs: on_dcs(parser_.string()); break;
    }
    screen_.end_text();
  }
}

// Whatever frames begin within the bytes.
void Terminal::draw_all(std::string_view bytes) {
  for (in_frame_ = false; !bytes.empty(); in_frame_ = false) draw(bytes);
}

void Terminal::hold(std::string_view& bytes) {
  // The end may have begun in what is held.
  const size_t overlap = std::min(frame_.size(), frame_end.size() - 1);
  const std::string seam = frame_.substr(frame_.size() - overlap).append(bytes.substr(0, frame_end.size() - 1));
  const size_t in_seam = seam.find(frame_end);
  const size_t end = in_seam != std::string::npos ? in_seam : bytes.find(frame_end);
  const bool ends = end != std::string::npos;
  const size_t size = ends ? end + frame_end.size() - (in_seam != std::string::npos ? overlap : 0) : bytes.size();
  const std::string_view part = bytes.substr(0, size);
  bytes.remove_prefix(size);
  if (ends || frame_.size() + size > largest_frame) {
    release_frame();
    draw_all(part);
  } else {
    frame_ += part;
  }
}

void Terminal::release_frame() { draw_all(std::exchange(frame_, {})); }

void Terminal::resize(TerminalSize size) {
  release_frame();
  screen_.resize(size);
}

void Terminal::reply(std::string_view bytes) {
  if (replies_.size() + bytes.size() <= most_reply_bytes) replies_ += bytes;
}

void Terminal::raise(Event::Kind kind, std::string_view text) {
  if (events_.size() < most_events) events_.push_back({kind, std::string(text)});
}

void Terminal::on_control(char code) {
  switch (code) {
    case '\a': raise(Event::Kind::bell); break;
    case '\b': screen_.move_back(1); break;
    case '\t': screen_.tab(1); break;
    case '\n':
    case '\v':
    case '\f':
      screen_.index();
      if (screen_.modes().newline) screen_.move_to_column(0);
      break;
    case '\r': screen_.move_to_column(0); break;
    case '\x0e': screen_.use_charset(1); break;
    case '\x0f': screen_.use_charset(0); break;
    default: break;
  }
}

void Terminal::on_escape(const Sequence& sequence) {
  if (sequence.intermediate >= '(' && sequence.intermediate <= '+') {
    return screen_.designate_charset(sequence.intermediate - '(', sequence.final == '0' ? '0' : 'B');
  }
  switch (code_of(0, sequence.intermediate, sequence.final)) {
    case '7': screen_.save_cursor(); break;
    case '8': screen_.restore_cursor(); break;
    case '=': screen_.modes().application_keypad = true; break;
    case '>': screen_.modes().application_keypad = false; break;
    case 'E': screen_.move_to_column(0); [[fallthrough]];
    case 'D': screen_.index(); break;
    case 'H': screen_.set_tab(true); break;
    case 'M': screen_.reverse_index(); break;
    case 'c': screen_.reset(); break;
    case 'n': screen_.use_charset(2); break;
    case 'o': screen_.use_charset(3); break;
    case code_of(0, '#', '8'): screen_.fill_with_e(); break;
    default: break;
  }
}

void Terminal::on_csi(const Sequence& sequence) {
  const int count = sequence.at_least_one(0);
  const Cursor& cursor = screen_.cursor();
  const auto part = static_cast<Screen::Part>(sequence[0]);
  const bool names_part = sequence[0] <= 2;
  switch (code_of(sequence.prefix, sequence.intermediate, sequence.final)) {
    case '@': screen_.insert_characters(count); break;
    case 'F': screen_.move_to_column(0); [[fallthrough]];
    case 'A': screen_.move_down(-count); break;
    case 'E': screen_.move_to_column(0); [[fallthrough]];
    case 'B': screen_.move_down(count); break;
    case 'C':
    case 'a': screen_.move_to_column(cursor.col + count); break;
    case 'D': screen_.move_back(count); break;
    case 'G':
    case '`': screen_.move_to_column(count - 1); break;
    case 'H':
    case 'f': screen_.move_to(count - 1, sequence.at_least_one(1) - 1); break;
    case 'I': screen_.tab(count); break;
    case code_of('?', 0, 'J'):
    case 'J':
      if (names_part) screen_.erase_in_screen(part);
      if (sequence[0] == 3) screen_.erase_history();
      break;
    case code_of('?', 0, 'K'):
    case 'K':
      if (names_part) screen_.erase_in_row(part);
      break;
    case 'L': screen_.insert_rows(count); break;
    case 'M': screen_.insert_rows(-count); break;
    case 'P': screen_.insert_characters(-count); break;
    case 'S': screen_.scroll_up(count); break;
    case 'T':
      if (sequence.count <= 1) screen_.scroll_up(-count);
      break;
    case 'X': screen_.erase_characters(count); break;
    case 'Z': screen_.tab(-count); break;
    case 'b': screen_.repeat(count); break;
    case 'd': screen_.move_to(count - 1, cursor.col); break;
    case 'e':
      screen_.move_to(cursor.row + count - (screen_.modes().origin ? screen_.top_margin() : 0), cursor.col);
      break;
    case 'g':
      if (sequence[0] == 0) screen_.set_tab(false);
      if (sequence[0] == 3) screen_.clear_tabs();
      break;
    case 'h':
    case 'l':
      for (int index = 0; index < sequence.count; ++index) set_mode(sequence[index], sequence.final == 'h');
      break;
    case 'r': screen_.set_margins(count - 1, sequence[1] > 0 ? sequence[1] - 1 : TerminalSize::largest); break;
    case 's': screen_.save_cursor(); break;
    case 'u': screen_.restore_cursor(); break;
    default: on_marked_csi(sequence); break;
  }
}

void Terminal::on_marked_csi(const Sequence& sequence) {
  const int count = sequence.at_least_one(0);
  Modes& modes = screen_.modes();
  switch (code_of(sequence.prefix, sequence.intermediate, sequence.final)) {
    case code_of('?', 0, 'h'):
    case code_of('?', 0, 'l'):
      for (int index = 0; index < sequence.count; ++index) set_private_mode(sequence[index], sequence.final == 'h');
      break;
    case code_of(0, ' ', '@'): screen_.scroll_left(count); break;
    case code_of(0, ' ', 'A'): screen_.scroll_left(-count); break;
    case code_of(0, '\'', '}'): screen_.insert_columns(count); break;
    case code_of(0, '\'', '~'): screen_.insert_columns(-count); break;
    case code_of(0, ' ', 'q'): modes.cursor_style = std::min(sequence[0], 6); break;
    case code_of(0, '!', 'p'): screen_.soft_reset(); break;
    case code_of('>', 0, 'm'):
      if (sequence[0] == 4 || sequence.count == 0) modes.modify_other_keys = std::min(sequence[1], 2);
      break;
    case code_of('>', 0, 'u'): screen_.push_keyboard(sequence[0]); break;
    case code_of('<', 0, 'u'): screen_.pop_keyboard(count); break;
    case code_of('=', 0, 'u'):
      if (sequence[1] <= 1) screen_.set_keyboard(sequence[0]);
      if (sequence[1] == 2) screen_.set_keyboard(modes.kitty_keyboard | sequence[0]);
      if (sequence[1] == 3) screen_.set_keyboard(modes.kitty_keyboard & ~sequence[0]);
      break;
    default: answer_csi(sequence); break;
  }
}

void Terminal::set_mode(int number, bool on) {
  if (number == 4) screen_.modes().insert = on;
  if (number == 20) screen_.modes().newline = on;
}

void Terminal::set_private_mode(int number, bool on) {
  Modes& modes = screen_.modes();
  if (const auto* known = std::ranges::find(switches, number, &Switch::number); known != switches.end()) {
    modes.*known->state = on;
  }
  if (std::ranges::count(mouse_trackings, number) > 0) modes.mouse_tracking = on ? number : 0;
  if (std::ranges::count(mouse_encodings, number) > 0 && (on || modes.mouse_encoding == number)) {
    modes.mouse_encoding = on ? number : 0;
  }
  switch (number) {
    case 6: screen_.move_to(0, 0); break;
    case 1047:
      if (!on && screen_.shows_alternate()) screen_.erase_in_screen(Screen::Part::all);
      [[fallthrough]];
    case 47: screen_.show_alternate(on); break;
    case 1048: on ? screen_.save_cursor() : screen_.restore_cursor(); break;
    case 1049:
      if (on) screen_.save_cursor();
      screen_.show_alternate(on);
      on ? screen_.erase_in_screen(Screen::Part::all) : screen_.restore_cursor();
      break;
    case 2026: in_frame_ = on; break;
    default: break;
  }
}

void Terminal::on_osc(std::string_view text) {
  const auto [number, arguments] = cut(text, ';');
  const auto [first, rest] = cut(arguments, ';');
  switch (const int command = parse_number<int>(number).value_or(-1)) {
    case 0:
    case 2: title_ = label_from(arguments); break;
    case 7: folder_ = label_from(arguments); break;
    case 8: {
      const bool opens = !rest.empty() && arguments.size() <= Extra::longest_link;
      screen_.set_extra({screen_.extra(screen_.pen()).underline_color, opens ? to_valid_utf8(arguments) : ""});
      break;
    }
    case 9:
      // One that begins with a number is another terminal's command, such as a progress bar.
      if (!parse_number<int>(first)) raise(Event::Kind::notification, label_from(arguments));
      break;
    case 777:
      if (first == "notify") raise(Event::Kind::notification, label_from(rest));
      break;
    case 52:
      if (rest != "?") raise(Event::Kind::clipboard, rest);
      break;
    case 133:
      if (first == "A" || first == "B") shell_phase_ = ShellPhase::prompt;
      if (first == "C") shell_phase_ = ShellPhase::running;
      break;
    default: answer_colors(command, arguments); break;
  }
}

}  // namespace berth::terminal
