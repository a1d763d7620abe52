#include "runtime/container/id_map.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr std::uint32_t default_user = 1000;

// The last block of the range that systemd sets aside for containers, far above what useradd hands out.
constexpr std::uint32_t range_for_root = 0x6FFF0000;

std::string own_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> storage{};
  ::getpwuid_r(::geteuid(), &entry, storage.data(), storage.size(), &found);
  return found != nullptr ? entry.pw_name : "";
}

}  // namespace

std::optional<std::uint32_t> find_subordinate_range(std::string_view table, std::string_view user, std::uint32_t uid) {
  for (const std::string_view line : split(table, '\n')) {
    const auto fields = split(trim(line), ':');
    if (fields.size() != 3 || (fields[0] != user && fields[0] != std::to_string(uid))) continue;
    const auto start = parse_number<std::uint32_t>(fields[1]);
    if (start > 0U && parse_number<std::uint32_t>(fields[2]) >= ids_in_container) return start;
  }
  return std::nullopt;
}

std::vector<IdRange> ranges_around_own_id(std::uint32_t own, std::uint32_t range_start) {
  return {{0, range_start, default_user},
          {default_user, own, 1},
          {default_user + 1, range_start + default_user, ids_in_container - default_user - 1}};
}

IdMap IdMap::for_this_user() {
  const std::uint32_t uid = ::geteuid();
  const std::uint32_t gid = ::getegid();
  const std::string name = own_name();
  const auto range_in = [&](const char* path) {
    return find_subordinate_range(try_read_file(path, size_t{64} << 20).value_or(""), name, uid);
  };
  const auto users = range_in("/etc/subuid");
  const auto groups = range_in("/etc/subgid");
  if (uid == 0) {
    return {{{0, users.value_or(range_for_root), ids_in_container}},
            {{0, groups.value_or(range_for_root), ids_in_container}}};
  }
  if (users && groups && find_program("newuidmap") && find_program("newgidmap")) {
    return {ranges_around_own_id(uid, *users), ranges_around_own_id(gid, *groups)};
  }
  return {{{0, uid, 1}}, {{0, gid, 1}}};
}

}  // namespace berth
