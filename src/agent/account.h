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

}  // namespace berth
