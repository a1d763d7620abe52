#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace berth {

// Whose fault it was and whether trying again can help. Each edge maps this to an HTTP or exit status.
enum class Fault : std::uint8_t {
  failed,
  invalid,
  unauthorized,
  forbidden,
  not_found,
  conflict,
  too_large,
  stalled,       // The caller was too slow.
  timed_out,     // What the caller waited for was too slow.
  unavailable,   // The peer cannot be reached for now, and has done nothing.
  disconnected,  // The peer went away, and may have acted first.
};

// The message is one line for a person: the cause and, where there is one, the fix.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  [[nodiscard]] Fault fault() const noexcept { return fault_; }

 private:
  Fault fault_;
};

template <class... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fault, fmt::format(message, std::forward<Args>(args)...));
}

// Passes on the result of a system call, or fails as "cannot open /x: Permission denied".
template <class Result, class... Args>
Result check(Result result, fmt::format_string<Args...> message, Args&&... args) {
  if (result >= 0) return result;
  const int cause = errno;  // Building the message allocates, which may overwrite errno.
  throw std::system_error(cause, std::generic_category(), fmt::format(message, std::forward<Args>(args)...));
}

inline Fault fault_of(const std::exception& error) {
  const auto* known = dynamic_cast<const Error*>(&error);
  return known != nullptr ? known->fault() : Fault::failed;
}

inline std::string describe_errno(int code) { return std::generic_category().message(code); }

}  // namespace berth
