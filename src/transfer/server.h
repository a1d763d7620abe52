#pragma once

#include <string>

#include "files/placing.h"
#include "transfer/wire.h"

namespace berth {

struct FileUsers {
  std::string home;  // What ~ stands for.
  // Of the sandbox's default user, who gets a secret unless it names another.
  files::Owner usual_owner;
  std::string usual_home;
  // Makes a folder such as /src for this user, who could not. It is no failure if that does not work.
  std::function<void(const std::string&)> make_top_folder;
};

// The guest's end of the file protocol. It answers requests, with the rights of this process, until the peer hangs up
// or one of them fails. `become` is called first, so that the peer hears if that fails.
void serve_files(Fd socket, const std::function<FileUsers()>& become);

}  // namespace berth
