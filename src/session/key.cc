#include "session/key.h"

#include <fmt/core.h>

#include "base/ids.h"

namespace berth {
namespace {

constexpr size_t key_length = 20;

}  // namespace

std::string make_session_key() { return random_hex(key_length); }

bool is_session_key(std::string_view text) {
  return text.size() == key_length && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string public_session_id(std::string_view sandbox_id, std::string_view key) {
  return fmt::format("{}-{}-{}-{}-{}", key.substr(0, 8), key.substr(8, 4), key.substr(12, 4), key.substr(16),
                     sandbox_id.substr(sandbox_id.rfind('-') + 1));
}

std::optional<std::string> session_key_in(std::string_view sandbox_id, std::string_view id) {
  std::string key(id.substr(0, id.rfind('-')));
  std::erase(key, '-');
  if (!is_session_key(key) || public_session_id(sandbox_id, key) != id) return std::nullopt;
  return key;
}

}  // namespace berth
