#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace berth::terminal {

// An escape or control sequence.
struct Sequence {
  static constexpr int most_parameters = 32;
  static constexpr int largest_parameter = 65535;

  // 0 if it was left out.
  [[nodiscard]] int operator[](int index) const { return index < count ? parameters[index] : 0; }
  [[nodiscard]] int at_least_one(int index) const { return (*this)[index] > 0 ? parameters[index] : 1; }
  [[nodiscard]] bool follows_colon(int index) const { return index < count && ((colons >> index) & 1U) != 0; }

  char prefix = 0;  // One of < = > ?
  char intermediate = 0;
  char final = 0;
  int count = 0;
  std::uint32_t colons = 0;
  std::array<int, most_parameters> parameters{};
};

// Cuts output into text, controls and sequences. Bad UTF-8 becomes U+FFFD, and a bad sequence is skipped.
class Parser {
 public:
  // A string that is longer is skipped. It leaves room for what a program copies with OSC 52.
  static constexpr size_t longest_string = size_t{1} << 20;

  enum class Token : std::uint8_t { none, ascii, text, control, escape, csi, osc, dcs };

  // Takes some of the bytes, which must not be empty, up to the end of one token at most. What it holds is valid until
  // the next call.
  Token next(std::string_view& bytes);

  [[nodiscard]] std::string_view ascii() const { return ascii_; }
  [[nodiscard]] std::u32string_view text() const { return {text_.data(), text_size_}; }
  [[nodiscard]] char control() const { return control_; }
  [[nodiscard]] const Sequence& sequence() const { return sequence_; }
  [[nodiscard]] std::string_view string() const { return string_; }

  // Bytes that bring another parser into the sequence or character that this one is in.
  [[nodiscard]] std::string unfinished() const;

 private:
  enum class State : std::uint8_t { ground, escape, csi, osc, dcs, other_string };

  Token in_ground(std::string_view& bytes);
  Token decode(std::string_view& bytes);
  void decode_run(std::string_view& bytes);
  void decode_byte(unsigned char byte);
  Token in_escape(std::string_view& bytes);
  Token in_csi(std::string_view& bytes);
  void read_parameters(std::string_view& bytes);
  Token in_string(std::string_view& bytes);
  Token on_control(unsigned char byte);
  void add_intermediate(char byte);
  void begin_sequence(State state);
  void begin_string(State state);

  State state_ = State::ground;
  bool spoiled_ = false;  // The sequence is read to its end, and then skipped.
  Sequence sequence_;
  std::string string_;
  std::string partial_;  // The first bytes of a character.
  std::string_view ascii_;
  std::array<char32_t, 256> text_{};
  size_t text_size_ = 0;
  char control_ = 0;
};

}  // namespace berth::terminal
