#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/json.h"

namespace berth {

// To stdout. Fails if it cannot be written, and ends the program quietly if nobody reads any more.
void print(std::string_view text);

// JSON allows DEL and the C1 controls as they are, but a terminal would act on them.
std::string with_controls_escaped(std::string json);

template <class Message>
void print_json(const Message& message) {
  print(with_controls_escaped(to_json(message)) + "\n");
}

// In aligned columns. Control characters in a cell are spelled out.
using Table = std::vector<std::vector<std::string>>;
void print_table(const Table& rows);

// How long ago a time in milliseconds since 1970 was: 0s, 40s, 3h.
std::string format_age(std::int64_t then);

// One line on stderr, after "berth: ".
void tell(std::string_view message);
// The same for progress, which only a person at a terminal wants.
void tell_on_terminal(std::string_view message);

}  // namespace berth
