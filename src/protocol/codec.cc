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

void expect(bool holds, std::string_view name, std::string_view what) {
  if (!holds) fail(Fault::invalid, "{} must be {}", name, what);
}

}  // namespace berth::codec
