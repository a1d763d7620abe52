#include "terminal/parser.h"

#include <algorithm>
#include <bit>
#include <boost/nowide/utf/utf.hpp>
#include <cstring>
#include <experimental/simd>
#include <utility>

namespace berth::terminal {
namespace {

namespace utf = boost::nowide::utf;

constexpr char escape = '\x1b';
constexpr char cancel = '\x18';
constexpr char substitute = '\x1a';
constexpr char rubout = '\x7f';
constexpr char32_t replacement = 0xFFFD;

bool is_printable_ascii(char byte) { return byte >= ' ' && byte < rubout && static_cast<unsigned char>(byte) < 0x80; }
bool is_parameter(char byte) { return byte >= '0' && byte <= ';'; }
bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

size_t ascii_run(std::string_view bytes) {
  namespace simd = std::experimental;
  using Block = simd::native_simd<signed char>;
  size_t size = 0;
  for (; size + Block::size() <= bytes.size(); size += Block::size()) {
    const Block block(reinterpret_cast<const signed char*>(&bytes[size]), simd::element_aligned);
    const auto others = block < Block(std::int8_t{' '}) || block == Block(std::int8_t{rubout});
    if (simd::any_of(others)) return size + simd::find_first_set(others);
  }
  while (size < bytes.size() && is_printable_ascii(bytes[size])) ++size;
  return size;
}

// Most scripts of Asia take three bytes. It reads four, and gives 0 for any other character.
char32_t three_byte_character(const char* bytes) {
  static_assert(std::endian::native == std::endian::little);
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  const char32_t code = ((word & 0x0FU) << 12U) | ((word & 0x3F00U) >> 2U) | ((word >> 16U) & 0x3FU);
  const bool valid = (word & 0xC0C0F0U) == 0x8080E0U && code >= 0x800 && (code & 0xF800U) != 0xD800;
  return valid ? code : 0;
}

}  // namespace

Parser::Token Parser::next(std::string_view& bytes) {
  switch (state_) {
    case State::ground: return in_ground(bytes);
    case State::escape: return in_escape(bytes);
    case State::csi: return in_csi(bytes);
    default: return in_string(bytes);
  }
}

Parser::Token Parser::in_ground(std::string_view& bytes) {
  const auto byte = static_cast<unsigned char>(bytes.front());
  if (byte >= 0x80 || !partial_.empty()) return decode(bytes);
  if (bytes.starts_with("\x1b[")) {
    bytes.remove_prefix(2);
    begin_sequence(State::csi);
    return in_csi(bytes);
  }
  if (is_printable_ascii(bytes.front())) {
    ascii_ = bytes.substr(0, ascii_run(bytes));
    bytes.remove_prefix(ascii_.size());
    return Token::ascii;
  }
  bytes.remove_prefix(1);
  return on_control(byte);
}

// Bytes that could not be decoded in one go. All that begin a character and do not end it give one U+FFFD.
void Parser::decode_byte(unsigned char byte) {
  partial_ += static_cast<char>(byte);
  auto at = partial_.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(at, partial_.end());
  if (code == utf::incomplete) return;
  text_[text_size_++] = code == utf::illegal ? replacement : code;
  partial_.clear();
}

// Takes whole and valid characters, up to anything else.
void Parser::decode_run(std::string_view& bytes) {
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  size_t size = text_size_;
  while (size < text_.size() && at != end && static_cast<unsigned char>(*at) >= 0x80) {
    if (const char32_t code = end - at >= 4 ? three_byte_character(at) : 0; code != 0) [[likely]] {
      text_[size++] = code;
      at += 3;
      continue;
    }
    const char* next = at;
    const utf::code_point code = utf::utf_traits<char>::decode(next, end);
    if (code == utf::illegal || code == utf::incomplete) break;
    text_[size++] = code;
    at = next;
  }
  text_size_ = size;
  bytes = {at, end};
}

Parser::Token Parser::decode(std::string_view& bytes) {
  text_size_ = 0;
  for (;;) {
    if (partial_.empty()) decode_run(bytes);
    if (bytes.empty() || text_size_ == text_.size()) break;
    if (!partial_.empty() && !is_continuation(bytes.front())) {
      text_[text_size_++] = replacement;
      partial_.clear();
      continue;
    }
    if (static_cast<unsigned char>(bytes.front()) < 0x80) break;
    decode_byte(bytes.front());
    bytes.remove_prefix(1);
  }
  return text_size_ > 0 ? Token::text : Token::none;
}

void Parser::begin_sequence(State state) {
  state_ = state;
  spoiled_ = false;
  sequence_.prefix = sequence_.intermediate = 0;
  sequence_.count = 0;
  sequence_.colons = 0;
}

// These act within a sequence too.
Parser::Token Parser::on_control(unsigned char byte) {
  if (byte == escape) {
    begin_sequence(State::escape);
    return Token::none;
  }
  if (byte == cancel || byte == substitute || byte >= 0x80) state_ = State::ground;
  control_ = static_cast<char>(byte);
  return byte < ' ' ? Token::control : Token::none;
}

void Parser::add_intermediate(char byte) {
  spoiled_ |= sequence_.intermediate != 0;
  sequence_.intermediate = byte;
}

void Parser::begin_string(State state) {
  state_ = state;
  string_.clear();
}

Parser::Token Parser::in_escape(std::string_view& bytes) {
  const char byte = bytes.front();
  bytes.remove_prefix(1);
  if (!is_printable_ascii(byte)) return on_control(byte);
  if (byte < '0') {
    add_intermediate(byte);
    return Token::none;
  }
  switch (sequence_.intermediate == 0 ? byte : 0) {
    case '[': state_ = State::csi; return Token::none;
    case ']': begin_string(State::osc); return Token::none;
    case 'P': begin_string(State::dcs); return Token::none;
    case 'X':
    case '^':
    case '_': begin_string(State::other_string); return Token::none;
    default: break;
  }
  state_ = State::ground;
  sequence_.final = byte;
  return spoiled_ ? Token::none : Token::escape;
}

// Takes digits and separators, up to anything else.
void Parser::read_parameters(std::string_view& bytes) {
  Sequence& csi = sequence_;
  spoiled_ |= csi.intermediate != 0;
  int last = std::max(csi.count - 1, 0);
  int number = csi[last];
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  for (; at != end && is_parameter(*at); ++at) {
    if (*at <= '9') {
      number = std::min((number * 10) + (*at - '0'), Sequence::largest_parameter);
    } else if (last + 1 == Sequence::most_parameters) {
      spoiled_ = true;
    } else {
      csi.parameters[last++] = std::exchange(number, 0);
      if (*at == ':') csi.colons |= 1U << last;
    }
  }
  csi.parameters[last] = number;
  csi.count = last + 1;
  bytes = {at, end};
}

Parser::Token Parser::in_csi(std::string_view& bytes) {
  Sequence& csi = sequence_;
  while (!bytes.empty()) {
    if (is_parameter(bytes.front())) read_parameters(bytes);
    if (bytes.empty()) break;
    const char byte = bytes.front();
    bytes.remove_prefix(1);
    if (!is_printable_ascii(byte)) return on_control(byte);
    if (byte >= '@') {
      state_ = State::ground;
      csi.final = byte;
      return spoiled_ ? Token::none : Token::csi;
    }
    if (byte < '0') {
      add_intermediate(byte);
    } else {
      spoiled_ |= csi.count > 0 || csi.prefix != 0 || csi.intermediate != 0;
      csi.prefix = byte;
    }
  }
  return Token::none;
}

Parser::Token Parser::in_string(std::string_view& bytes) {
  const size_t size = std::ranges::find_if(bytes, [](unsigned char byte) { return byte < ' '; }) - bytes.begin();
  spoiled_ |= state_ == State::other_string || string_.size() + size > longest_string;
  if (!spoiled_) string_ += bytes.substr(0, size);
  bytes.remove_prefix(size);
  if (bytes.empty()) return Token::none;

  const char byte = bytes.front();
  bytes.remove_prefix(1);
  const bool ends = byte == escape || (byte == '\a' && state_ == State::osc);
  if (!ends && byte != cancel && byte != substitute) return Token::none;
  const Token token = state_ == State::osc ? Token::osc : Token::dcs;
  const bool whole = ends && !spoiled_;
  state_ = State::ground;
  on_control(byte);
  return whole ? token : Token::none;
}

std::string Parser::unfinished() const {
  std::string bytes;
  switch (state_) {
    case State::ground: return partial_;
    case State::osc: return spoiled_ ? "\x1b]9999;" : "\x1b]" + string_;
    case State::dcs: return spoiled_ ? "\x1b_" : "\x1bP" + string_;
    case State::other_string: return "\x1b_";
    case State::escape: bytes = "\x1b"; break;
    case State::csi: bytes = "\x1b["; break;
  }
  if (spoiled_) return bytes + "//";
  if (sequence_.prefix != 0) bytes += sequence_.prefix;
  for (int index = 0; index < sequence_.count; ++index) {
    if (index > 0) bytes += sequence_.follows_colon(index) ? ':' : ';';
    if (sequence_[index] != 0 || sequence_.count == 1) bytes += std::to_string(sequence_[index]);
  }
  if (sequence_.intermediate != 0) bytes += sequence_.intermediate;
  return bytes;
}

}  // namespace berth::terminal
