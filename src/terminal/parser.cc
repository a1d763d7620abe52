#include "terminal/parser.h"

#include <algorithm>
#include <bit>
#include <boost/nowide/utf/utf.hpp>
#include <cstring>

namespace berth::terminal {
namespace {

namespace utf = boost::nowide::utf;

constexpr char escape = '\x1b';
constexpr char cancel = '\x18';
constexpr char substitute = '\x1a';
constexpr char rubout = '\x7f';
constexpr char32_t replacement = 0xFFFD;

bool is_printable_ascii(char byte) { return byte >= ' ' && byte < rubout && static_cast<unsigned char>(byte) < 0x80; }
bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

// Eight bytes at a time: a byte's top bit is set by the subtraction if it is below space, and by the sum from DEL up.
size_t ascii_run(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t ones = 0x0101010101010101;
  size_t size = 0;
  for (std::uint64_t word = 0; size + sizeof word <= bytes.size(); size += sizeof word) {
    std::memcpy(&word, &bytes[size], sizeof word);
    const std::uint64_t others = (word | (word - (ones * ' ')) | (word + ones)) & (ones * 0x80);
    if (others != 0) return size + (std::countr_zero(others) / 8);
  }
  while (size < bytes.size() && is_printable_ascii(bytes[size])) ++size;
  return size;
}

}  // namespace

Parser::Token Parser::next(std::string_view& bytes) {
  Token token = Token::none;
  while (token == Token::none && !bytes.empty()) {
    switch (state_) {
      case State::ground: token = in_ground(bytes); break;
      case State::escape: token = in_escape(bytes); break;
      case State::csi: token = in_csi(bytes); break;
      default: token = in_string(bytes); break;
    }
  }
  return token;
}

Parser::Token Parser::in_ground(std::string_view& bytes) {
  const auto byte = static_cast<unsigned char>(bytes.front());
  if (byte >= 0x80 || !partial_.empty()) return decode(bytes);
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

Parser::Token Parser::decode(std::string_view& bytes) {
  text_size_ = 0;
  while (!bytes.empty() && text_size_ < text_.size()) {
    if (!partial_.empty() && !is_continuation(bytes.front())) {
      text_[text_size_++] = replacement;
      partial_.clear();
      continue;
    }
    if (static_cast<unsigned char>(bytes.front()) < 0x80) break;
    std::string_view::const_iterator at = bytes.begin();
    const utf::code_point code = partial_.empty() ? utf::utf_traits<char>::decode(at, bytes.end()) : utf::illegal;
    if (code == utf::illegal || code == utf::incomplete) {
      decode_byte(bytes.front());
      bytes.remove_prefix(1);
    } else {
      text_[text_size_++] = code;
      bytes.remove_prefix(at - bytes.begin());
    }
  }
  return text_size_ > 0 ? Token::text : Token::none;
}

// These act within a sequence too.
Parser::Token Parser::on_control(unsigned char byte) {
  if (byte == escape) {
    state_ = State::escape;
    spoiled_ = false;
    sequence_.prefix = sequence_.intermediate = 0;
    sequence_.count = 0;
    sequence_.colons = 0;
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

Parser::Token Parser::in_csi(std::string_view& bytes) {
  Sequence& csi = sequence_;
  while (!bytes.empty()) {
    const char byte = bytes.front();
    bytes.remove_prefix(1);
    if (byte >= '0' && byte <= ';') {
      spoiled_ |= csi.intermediate != 0;
      if (csi.count == 0) csi.parameters[csi.count++] = 0;
      if (byte <= '9') {
        int& number = csi.parameters[csi.count - 1];
        number = std::min((number * 10) + (byte - '0'), Sequence::largest_parameter);
      } else if (csi.count == Sequence::most_parameters) {
        spoiled_ = true;
      } else {
        csi.colons |= static_cast<std::uint32_t>(byte == ':') << csi.count;
        csi.parameters[csi.count++] = 0;
      }
    } else if (!is_printable_ascii(byte)) {
      return on_control(byte);
    } else if (byte >= '@') {
      state_ = State::ground;
      csi.final = byte;
      return spoiled_ ? Token::none : Token::csi;
    } else if (byte < '0') {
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
