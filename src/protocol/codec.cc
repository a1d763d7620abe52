#include "protocol/codec.h"

#include <boost/json/parse.hpp>

#include "base/text.h"

namespace berth::codec {

json::value parse(std::string_view text) {
  json::error_code error;
  json::value value =
      json::parse(without_byte_order_mark(text), error, {}, {.max_depth = deepest_nesting, .allow_invalid_utf8 = true});
  if (error == json::error::too_deep) fail(Fault::invalid, "invalid JSON: nested deeper than {}", deepest_nesting);
  if (error) fail(Fault::invalid, "invalid JSON: {}", error.message());
  return value;
}

bool asks_for_something(const json::value* field) {
  if (field == nullptr || field->is_null()) return false;
  return *field != false && *field != "" && *field != json::array();
}

void refuse_fields(const json::object& fields, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (asks_for_something(fields.if_contains(name))) fail(Fault::invalid, "\"{}\" is not supported", name);
  }
}

void expect(bool holds, std::string_view name, std::string_view what) {
  if (!holds) fail(Fault::invalid, "{} must be {}", name, what);
}

}  // namespace berth::codec
