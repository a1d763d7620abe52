#pragma once

#include <map>
#include <optional>
#include <vector>

#include <boost/describe.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/mp11/algorithm.hpp>

#include "base/error.h"
#include "protocol/json.h"

namespace berth {
namespace codec {

namespace json = boost::json;

inline constexpr size_t deepest_nesting = 32;
inline constexpr size_t largest_array_bytes = size_t{16} << 20;

// Text may hold any bytes, since arguments and paths may.
json::value parse(std::string_view text);

template <class T>
inline constexpr bool is_optional = boost::mp11::mp_similar<T, std::optional<int>>::value;
template <class T>
inline constexpr bool is_nullable = boost::mp11::mp_similar<T, OrNull<int>>::value;
template <class T>
inline constexpr bool is_vector = boost::mp11::mp_similar<T, std::vector<int>>::value;
template <class T>
inline constexpr bool is_map = boost::mp11::mp_similar<T, std::map<int, int>>::value;

template <class Struct, class Visit>
void for_each_member(Visit visit) {
  boost::mp11::mp_for_each<boost::describe::describe_members<Struct, boost::describe::mod_public>>(visit);
}

template <class T>
void encode(const T& from, json::value& to) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    to = from;
  } else if constexpr (is_nullable<T>) {
    if (from) encode(*from, to);
  } else if constexpr (std::is_enum_v<T>) {
    to = boost::describe::enum_to_string(from, "");
  } else if constexpr (is_vector<T>) {
    json::array& items = to.emplace_array();
    for (const auto& item : from) encode(item, items.emplace_back(nullptr));
  } else if constexpr (is_map<T>) {
    json::object& fields = to.emplace_object();
    for (const auto& [name, item] : from) encode(item, fields[name]);
  } else {
    json::object& fields = to.emplace_object();
    for_each_member<T>([&](auto member) {
      const auto& field = from.*member.pointer;
      if constexpr (!is_optional<std::decay_t<decltype(field)>>) {
        encode(field, fields[member.name]);
      } else if (field) {
        encode(*field, fields[member.name]);
      }
    });
  }
}

void expect(bool holds, std::string_view name, std::string_view what);

// False for a field that is missing, null, false or empty.
bool asks_for_something(const json::value* field);
void refuse_fields(const json::object& fields, std::initializer_list<const char*> names);

template <class T>
void decode(const json::value& from, T& to, std::string_view name) {
  if (from.is_null()) return;
  if constexpr (is_optional<T> || is_nullable<T>) {
    decode(from, to.emplace(), name);
  } else if constexpr (std::is_same_v<T, bool>) {
    expect(from.is_bool(), name, "true or false");
    to = from.get_bool();
  } else if constexpr (std::is_arithmetic_v<T>) {
    json::error_code error;
    to = from.to_number<T>(error);
    expect(!error, name, std::is_integral_v<T> ? "a whole number in range" : "a number");
  } else if constexpr (std::is_same_v<T, std::string>) {
    expect(from.is_string(), name, "a string");
    to = from.get_string().subview();
  } else if constexpr (std::is_enum_v<T>) {
    expect(from.is_string() && boost::describe::enum_from_string(from.get_string().c_str(), to), name, "a known word");
  } else if constexpr (is_vector<T>) {
    expect(from.is_array(), name, "an array");
    // Three bytes of JSON can stand for a struct of hundreds.
    expect(from.get_array().size() * sizeof(typename T::value_type) <= largest_array_bytes, name, "shorter");
    for (const json::value& item : from.get_array()) decode(item, to.emplace_back(), name);
  } else if constexpr (is_map<T>) {
    expect(from.is_object(), name, "an object");
    for (const auto& field : from.get_object()) decode(field.value(), to[field.key()], field.key());
  } else {
    expect(from.is_object(), name, "an object");
    for_each_member<T>([&](auto member) {
      if (const auto* field = from.get_object().if_contains(member.name))
        decode(*field, to.*member.pointer, member.name);
    });
  }
}

}  // namespace codec

template <class Message>
std::string to_json(const Message& message) {
  boost::json::value value;
  codec::encode(message, value);
  return boost::json::serialize(value);
}

template <class Message>
Message from_json(std::string_view text) {
  Message message{};
  codec::decode(codec::parse(text), message, "the JSON");
  return message;
}

}  // namespace berth

// Makes to_json and from_json of a described type available to every other file.
#define BERTH_JSON(...)                             \
  template std::string to_json(const __VA_ARGS__&); \
  template __VA_ARGS__ from_json(std::string_view);

#define BERTH_MESSAGE(Type, ...)                 \
  BOOST_DESCRIBE_STRUCT(Type, (), (__VA_ARGS__)) \
  BERTH_JSON(Type)
