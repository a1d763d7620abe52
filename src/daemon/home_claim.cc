#include "daemon/home_claim.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/ids.h"
#include "net/bearer.h"

namespace berth {

Fd claim_home(const Home& home) {
  std::error_code error;
  std::filesystem::create_directories(home.path, error);
  if (error) fail(Fault::failed, "cannot make the folder {}: {}", home.path, error.message());

  struct stat status{};
  check(::stat(home.path.c_str(), &status), "cannot use {}", home.path);
  if (status.st_uid != ::geteuid()) {
    fail(Fault::forbidden, "{} belongs to another user; set BERTH_HOME to a folder of your own", home.path);
  }
  if ((status.st_mode & S_IWOTH) != 0) {
    fail(Fault::forbidden, "anyone can write to {}; set BERTH_HOME to a folder of your own", home.path);
  }
  check(::chmod(home.path.c_str(), 0700), "cannot make {} private", home.path);

  Fd lock = open_file(home.lock(), O_RDWR | O_CREAT);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) check(-1, "cannot lock {}", home.lock());
  fail(Fault::conflict, "another berthd is using {}", home.path);
}

std::string admin_token(const Home& home) {
  const std::string path = home.token();
  struct stat status{};
  if (::lstat(path.c_str(), &status) < 0 && errno == ENOENT) replace_file(path, random_hex(64) + "\n");
  check(::stat(path.c_str(), &status), "cannot read {}", path);
  if ((status.st_mode & S_IRWXO) != 0) fail(Fault::forbidden, "{0} is open to other users; run: chmod 600 {0}", path);
  return read_token_file(path);
}

}  // namespace berth
