#pragma once

#include <optional>
#include <string>
#include <string_view>

// A client names a session with a key, and an agent knows nothing but keys. The public id adds the random end of the
// sandbox's id, so that it is unique on the host whatever a guest claims, and leads back to its sandbox.
namespace berth {

std::string make_session_key();

// 20 hex digits in lower case.
bool is_session_key(std::string_view text);

std::string public_session_id(std::string_view sandbox_id, std::string_view key);

// The key, if `id` is the public id of a session in that sandbox.
std::optional<std::string> session_key_in(std::string_view sandbox_id, std::string_view id);

}  // namespace berth
