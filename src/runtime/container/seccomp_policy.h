#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

// System calls that no rule matches fail with ENOSYS, which is what makes a C library try an older one.
struct SeccompRule {
  // Holds if the first argument, masked, equals the value.
  struct Condition {
    std::uint64_t mask;
    std::uint64_t value;
  };

  std::vector<std::string_view> calls;
  int error = 0;  // 0 allows them.
  std::optional<Condition> when;
};

std::vector<SeccompRule> seccomp_rules();

// The rules as a BPF program for this machine's own ABI.
std::string compile_seccomp_rules();

}  // namespace berth
