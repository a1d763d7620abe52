#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace berth {

struct Account {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string name;
  std::string home = "/";
  std::string shell;
};

// The account that Command::user names. A number needs no entry in /etc/passwd. Fails if a name is unknown.
Account find_account(std::string_view user_and_group);

// Has the files of a new mount show as that user's, or as root's if there is no such user.
void give_mount_to(std::string_view user_and_group, const std::string& path);

}  // namespace berth
