#include "terminal/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace berth::terminal {
namespace {

// A sequence carries the sum of these, plus 1.
constexpr unsigned with_shift = 1;
constexpr unsigned with_alt = 2;
constexpr unsigned with_control = 4;
constexpr unsigned with_locks = 64 | 128;

constexpr unsigned kitty_disambiguates = 1;
constexpr unsigned kitty_alternates = 4;
constexpr unsigned kitty_all_keys = 8;
constexpr unsigned kitty_text = 16;

struct Key {
  unsigned code = 0;  // The character without Shift, or the first parameter of a function key's sequence.
  char final = 'u';   // Anything else marks a function key.
  unsigned modifiers = 0;

  bool operator==(const Key&) const = default;
};

constexpr unsigned escape_code = 27;
constexpr unsigned backspace_code = 127;

struct KeyName {
  std::string_view name;
  Key key;
};
constexpr auto key_names = std::to_array<KeyName>({{"enter", {'\r'}},
                                                   {"return", {'\r'}},
                                                   {"tab", {'\t'}},
                                                   {"space", {' '}},
                                                   {"escape", {escape_code}},
                                                   {"esc", {escape_code}},
                                                   {"backspace", {backspace_code}},
                                                   {"bspace", {backspace_code}},
                                                   {"up", {1, 'A'}},
                                                   {"down", {1, 'B'}},
                                                   {"right", {1, 'C'}},
                                                   {"left", {1, 'D'}},
                                                   {"home", {1, 'H'}},
                                                   {"end", {1, 'F'}},
                                                   {"insert", {2, '~'}},
                                                   {"delete", {3, '~'}},
                                                   {"pageup", {5, '~'}},
                                                   {"pagedown", {6, '~'}},
                                                   {"f1", {1, 'P'}},
                                                   {"f2", {1, 'Q'}},
                                                   {"f3", {1, 'R'}},
                                                   {"f4", {1, 'S'}},
                                                   {"f5", {15, '~'}},
                                                   {"f6", {17, '~'}},
                                                   {"f7", {18, '~'}},
                                                   {"f8", {19, '~'}},
                                                   {"f9", {20, '~'}},
                                                   {"f10", {21, '~'}},
                                                   {"f11", {23, '~'}},
                                                   {"f12", {24, '~'}}});

struct ModifierName {
  std::string_view name;
  unsigned bit;
};
constexpr auto modifier_names = std::to_array<ModifierName>({{"c", with_control},
                                                             {"ctrl", with_control},
                                                             {"m", with_alt},
                                                             {"a", with_alt},
                                                             {"alt", with_alt},
                                                             {"s", with_shift},
                                                             {"shift", with_shift}});

constexpr std::string_view lower_legends = R"(abcdefghijklmnopqrstuvwxyz`1234567890-=[]\;',./)";
constexpr std::string_view upper_legends = R"(ABCDEFGHIJKLMNOPQRSTUVWXYZ~!@#$%^&*()_+{}|:"<>?)";

// The character of `to` that stands where `code` does in `from`.
std::optional<unsigned> counterpart(unsigned code, std::string_view from, std::string_view to) {
  const size_t at = code < 128 ? from.find(static_cast<char>(code)) : std::string_view::npos;
  if (at == std::string_view::npos) return std::nullopt;
  return static_cast<unsigned char>(to[at]);
}

Key key_that_types(unsigned code, unsigned modifiers) {
  if (const auto lower = counterpart(code, upper_legends, lower_legends)) return {*lower, 'u', modifiers | with_shift};
  return {code, 'u', modifiers};
}

Key key_named_by(unsigned code, unsigned modifiers) {
  const bool shouted = (modifiers & with_control) != 0 && code >= 'A' && code <= 'Z';
  return key_that_types(shouted ? code - 'A' + 'a' : code, modifiers);
}

bool is_text_key(Key key) { return key.final == 'u' && key.code >= ' ' && key.code != backspace_code; }

unsigned typed_by(Key key) {
  if ((key.modifiers & with_shift) == 0) return key.code;
  return counterpart(key.code, lower_legends, upper_legends).value_or(key.code);
}

// What X11 makes of the character with Control, if anything.
std::optional<unsigned> control_code_of(unsigned code) {
  using namespace std::string_view_literals;
  if (code >= '@' && code <= '~') return code & 31U;
  return counterpart(code, " 2345678/?-", "\0\0\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x7f\x1f"sv);
}

// The code of a text that is one printable character.
std::optional<unsigned> sole_character(std::string_view text) {
  const auto begins_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80; };
  if (std::ranges::count_if(text, begins_character) != 1 || printable(text) != text) return std::nullopt;
  unsigned code = static_cast<unsigned char>(text[0]) & (0xFFU >> text.size());
  for (const unsigned char byte : text.substr(1)) code = (code << 6U) | (byte & 0x3FU);
  return code;
}

// Leaves `name` without its prefixes.
std::optional<Key> parse_key(std::string_view& name) {
  unsigned modifiers = 0;
  for (size_t end = 0; (end = name.find_first_of("-+")) != std::string_view::npos; name.remove_prefix(end + 1)) {
    const auto* prefix = std::ranges::find(modifier_names, lower_case(name.substr(0, end)), &ModifierName::name);
    if (prefix == modifier_names.end()) break;
    modifiers |= prefix->bit;
  }
  if (const auto code = sole_character(name)) return key_named_by(*code, modifiers);
  const auto* known = std::ranges::find(key_names, lower_case(name), &KeyName::name);
  if (known == key_names.end()) return std::nullopt;
  return Key{known->key.code, known->key.final, modifiers};
}

std::string key_sequence(Key key) {
  if (key.modifiers != 0) return fmt::format("\x1b[{};{}{}", key.code, key.modifiers + 1, key.final);
  return key.code == 1 ? fmt::format("\x1b[{}", key.final) : fmt::format("\x1b[{}{}", key.code, key.final);
}

// Nothing for a key that keeps its legacy bytes.
std::optional<std::string> kitty_encoding(Key key, unsigned flags) {
  if ((flags & (kitty_disambiguates | kitty_all_keys)) == 0) return std::nullopt;
  if (key.final == 'R') return key_sequence({13, '~', key.modifiers});  // Or F3 would read as a cursor position.
  if (key.final != 'u') return key_sequence(key);
  const bool types = is_text_key(key) && (key.modifiers & ~with_shift) == 0;
  const bool plain = types || (key.modifiers == 0 && key.code != escape_code);
  if (plain && (flags & kitty_all_keys) == 0) return std::nullopt;

  std::string bytes = fmt::format("\x1b[{}", key.code);
  if ((flags & kitty_alternates) != 0 && typed_by(key) != key.code) bytes += fmt::format(":{}", typed_by(key));
  if (key.modifiers != 0) bytes += fmt::format(";{}", key.modifiers + 1);
  if (types && (flags & kitty_text) != 0) bytes += fmt::format("{};{}", key.modifiers == 0 ? ";" : "", typed_by(key));
  return bytes + 'u';
}

// Whether modifyOtherKeys applies. Level 1 spares the combinations that have a well-known meaning.
bool is_modified_other_key(Key key, int level) {
  if (level == 0 || key.modifiers == 0) return false;
  if (key.modifiers == with_shift && (key.code == '\t' || (is_text_key(key) && key.code != ' '))) return false;
  if (level >= 2) return true;
  if (key.code == '\r') return key.modifiers != with_alt;
  return is_text_key(key) && (key.modifiers & with_control) != 0 && !control_code_of(typed_by(key));
}

// Without regard to Alt. `spelling` serves for a character beyond ASCII.
std::string legacy_encoding(Key key, std::string_view spelling, const Modes& modes) {
  if (key.code > backspace_code) return std::string(spelling);
  if (key.code == '\r' && modes.newline) return "\r\n";
  if (key.code == '\t' && (key.modifiers & with_shift) != 0) return "\x1b[Z";
  unsigned code = typed_by(key);
  if ((key.modifiers & with_control) != 0) code = code == backspace_code ? '\b' : control_code_of(code).value_or(code);
  return {static_cast<char>(code)};
}

// CSI code:shifted:base ; modifiers:event ; text final, or xterm's CSI 27 ; modifiers ; code ~.
struct KeyEvent {
  size_t size = 0;
  char final = 0;
  unsigned code = 0;
  unsigned shifted = 0;
  unsigned base = 0;  // The key in that place on a US keyboard.
  unsigned modifiers = 0;
  bool press = true;
};

std::optional<KeyEvent> parse_key_event(std::string_view bytes) {
  if (!bytes.starts_with("\x1b[")) return std::nullopt;
  const size_t end = bytes.find_first_not_of("0123456789:;", 2);
  if (end == std::string_view::npos) return std::nullopt;
  const auto field = [&](int parameter, int part, unsigned otherwise) {
    std::string_view text = bytes.substr(2, end - 2);
    while (parameter-- > 0) text = cut(text, ';').second;
    for (text = cut(text, ';').first; part > 0; --part) text = cut(text, ':').second;
    return parse_number<unsigned>(cut(text, ':').first).value_or(otherwise);
  };
  const bool from_xterm = bytes[end] == '~' && field(0, 0, 0) == 27;
  return KeyEvent{.size = end + 1,
                  .final = from_xterm ? 'u' : bytes[end],
                  .code = field(from_xterm ? 2 : 0, 0, 0),
                  .shifted = field(0, 1, 0),
                  .base = field(0, 2, 0),
                  .modifiers = (field(1, 0, 1) - 1) & ~with_locks,
                  .press = field(1, 1, 1) == 1};
}

}  // namespace

std::string encode_key(std::string_view name, const Modes& modes) {
  constexpr size_t longest_quoted = 64;
  std::string_view spelling = name;
  const auto key = parse_key(spelling);
  if (!key) {
    fail(Fault::invalid, "no such key: '{}'; use one character or a name such as Enter, Esc, Up, F5, C-c or S-Tab",
         printable(name.substr(0, longest_quoted)));
  }
  if (auto bytes = kitty_encoding(*key, modes.kitty_keyboard)) return std::move(*bytes);
  if (key->final != 'u') {
    const bool single_shift = key->code == 1 && key->modifiers == 0 && (key->final >= 'P' || modes.application_cursor);
    return single_shift ? fmt::format("\x1bO{}", key->final) : key_sequence(*key);
  }
  if (is_modified_other_key(*key, modes.modify_other_keys)) {
    return fmt::format("\x1b[27;{};{}~", key->modifiers + 1, typed_by(*key));
  }
  return ((key->modifiers & with_alt) != 0 ? "\x1b" : "") + legacy_encoding(*key, spelling, modes);
}

std::string encode_paste(std::string_view text, const Modes& modes) {
  std::string lines;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) != "\r\n") lines += text[at] == '\n' ? '\r' : text[at];
  }
  if (!modes.bracketed_paste) return lines;
  // Once the text is valid, what stands on both sides of a removal cannot join into a new CSI.
  std::string bytes = "\x1b[200~";
  for (const char byte : to_valid_utf8(lines)) {
    if (std::string_view("\x1b\x03\x1a\x1c").find(byte) == std::string_view::npos) bytes += byte;
    if (bytes.ends_with("\xc2\x9b")) bytes.resize(bytes.size() - 2);
  }
  return bytes + "\x1b[201~";
}

size_t match_key(std::string_view bytes, char letter, bool control) {
  const unsigned code = static_cast<unsigned char>(letter);
  const auto event = parse_key_event(bytes);
  if (!event) {
    const auto legacy = control ? control_code_of(code) : code;
    return legacy && bytes.starts_with(static_cast<char>(*legacy)) ? 1 : 0;
  }
  if (event->final != 'u' || !event->press) return 0;
  const Key wanted = key_named_by(code, control ? with_control : 0);
  const auto is_wanted = [&](unsigned sent, unsigned modifiers) { return key_that_types(sent, modifiers) == wanted; };
  // Another layout may need Shift for the character, or have no Latin letters.
  const bool matches = is_wanted(event->code, event->modifiers) ||
                       is_wanted(event->shifted, event->modifiers & ~with_shift) ||
                       (event->code > backspace_code && is_wanted(event->base, event->modifiers));
  return matches ? event->size : 0;
}

size_t match_key_noise(std::string_view bytes) {
  const auto event = parse_key_event(bytes);
  if (!event || std::string_view("u~ABCDEFHPQRS").find(event->final) == std::string_view::npos) return 0;
  const bool lock = event->code >= 57358 && event->code <= 57360;
  const bool modifier = event->code >= 57441 && event->code <= 57454;
  return !event->press || lock || modifier ? event->size : 0;
}

}  // namespace berth::terminal
