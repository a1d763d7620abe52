#include "agent/account.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "share/mounting.h"

namespace berth {
namespace {

constexpr uid_t default_uid = 1000;

// A static program has no name service, so it reads the files. `visit` returns true to stop.
template <class Entry, class Visit>
void scan(const char* path, int (*next)(FILE*, Entry*, char*, size_t, Entry**), Visit visit) {
  constexpr size_t longest_line = size_t{1} << 20;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path, "re"), std::fclose);
  std::string line(1024, '\0');
  Entry entry{};
  Entry* found = nullptr;
  while (file) {
    const int result = next(file.get(), &entry, line.data(), line.size(), &found);
    if (result == ERANGE && line.size() < longest_line) {
      line.resize(line.size() * 4);
    } else if (result != 0 || visit(entry)) {
      return;
    }
  }
}

std::optional<Account> find_in_passwd(std::string_view name, std::optional<uid_t> uid) {
  std::optional<Account> account;
  scan("/etc/passwd", ::fgetpwent_r, [&](const passwd& entry) {
    if (uid ? entry.pw_uid != *uid : name != entry.pw_name) return false;
    account = Account{entry.pw_uid, entry.pw_gid, {}, entry.pw_name, entry.pw_dir, entry.pw_shell};
    return true;
  });
  return account;
}

// -1 means "leave as it is" to the kernel, so it must never pass for an id.
std::optional<uid_t> parse_id(std::string_view text) {
  const auto id = parse_number<uid_t>(text);
  return id == static_cast<uid_t>(-1) ? std::nullopt : id;
}

Account find_user(std::string_view user) {
  if (user.empty() && ::geteuid() == 0) {
    if (auto usual = find_in_passwd({}, default_uid)) return *usual;
  }
  const bool own = user.empty() || user == ".";
  const std::optional<uid_t> uid = own ? ::geteuid() : parse_id(user);
  if (auto account = find_in_passwd(user, uid)) return *account;
  if (!uid) fail(Fault::invalid, "no such user: {}", user);
  return {.uid = *uid, .gid = own ? ::getegid() : *uid};
}

gid_t find_group(std::string_view name) {
  std::optional<gid_t> gid = parse_id(name);
  scan("/etc/group", ::fgetgrent_r, [&](const group& entry) {
    if (!gid && name == entry.gr_name) gid = entry.gr_gid;
    return gid.has_value();
  });
  if (!gid) fail(Fault::invalid, "no such group: {}", name);
  return *gid;
}

}  // namespace

Account find_account(std::string_view user_and_group) {
  const auto [user, group_name] = cut(user_and_group, ':');
  Account account = find_user(user);
  if (!group_name.empty()) account.gid = find_group(group_name);
  account.groups = {account.gid};
  if (!group_name.empty()) return account;
  scan("/etc/group", ::fgetgrent_r, [&](const group& entry) {
    for (char** member = entry.gr_mem; *member != nullptr; ++member) {
      if (account.name == *member && entry.gr_gid != account.gid) account.groups.push_back(entry.gr_gid);
    }
    return false;
  });
  return account;
}

void give_mount_to(std::string_view user_and_group, const std::string& path) {
  Account owner;
  try {
    owner = find_account(user_and_group);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): each command will say so, unless it names another user.
  }
  share::show_as_owned_by(path, owner.uid, owner.gid);
}

}  // namespace berth
