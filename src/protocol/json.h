#pragma once

#include <optional>
#include <string>
#include <string_view>

// An optional that is written as null, and not left out, when it is empty.
template <class Value>
struct OrNull : std::optional<Value> {};

// A message is a struct whose members are its fields. An empty optional is left out. On reading, a field that is
// missing or null keeps its default, and one that is unknown is ignored. The definitions are in codec.h, which only
// the files that list a message's fields include.
namespace berth {

template <class Message>
std::string to_json(const Message& message);

// Fails with Fault::invalid, naming the field that is wrong.
template <class Message>
Message from_json(std::string_view text);

}  // namespace berth
