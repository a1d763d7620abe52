#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

struct IdRange {
  std::uint32_t guest = 0;
  std::uint32_t host = 0;
  std::uint32_t count = 0;
  bool operator==(const IdRange&) const = default;
};

// Which of the host's users and groups those of a container are. Guest root is the host's root in none of them.
struct IdMap {
  // The best that this user may have.
  static IdMap for_this_user();

  [[nodiscard]] bool single() const { return users.size() == 1 && users.front().count == 1; }

  std::vector<IdRange> users;  // The first holds the guest's root, like the first of `groups`.
  std::vector<IdRange> groups;
  bool operator==(const IdMap&) const = default;
};

inline constexpr std::uint32_t ids_in_container = 65536;

// The start of the first range that is large enough, in text like /etc/subuid.
std::optional<std::uint32_t> find_subordinate_range(std::string_view table, std::string_view user, std::uint32_t uid);

// The guest's default user is the caller, who thus owns what it makes; all others come from the range.
std::vector<IdRange> ranges_around_own_id(std::uint32_t own, std::uint32_t range_start);

}  // namespace berth
