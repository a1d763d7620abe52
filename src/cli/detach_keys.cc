#include "cli/detach_keys.h"

#include <algorithm>
#include <utility>

#include "terminal/keys.h"

namespace berth {

std::string DetachKeys::pass(std::string_view typed) {
  std::string passed;
  while (!typed.empty() && !pressed_) {
    if (typed.starts_with("\x1b[200~") || typed.starts_with("\x1b[201~")) in_paste_ = typed[4] == '0';
    const size_t prefix = in_paste_ ? 0 : terminal::match_key(typed, ']', true);
    size_t size = std::max<size_t>(prefix, 1);
    if (held_.empty()) {
      (prefix > 0 ? held_ : passed) += typed.substr(0, size);
    } else if (const size_t noise = terminal::match_key_noise(typed); noise > 0) {
      size = noise;
      passed += typed.substr(0, size);
    } else if (terminal::match_key(typed, 'd', false) > 0) {
      pressed_ = true;
    } else {
      passed += std::exchange(held_, {});
      size = prefix;
    }
    typed.remove_prefix(size);
  }
  return passed;
}

}  // namespace berth
