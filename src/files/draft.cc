#include "files/draft.h"

#include <fcntl.h>

#include <cstdio>

#include "base/error.h"
#include "base/ids.h"

namespace berth::files {
namespace {

std::string draft_name() { return std::string(draft_prefix) + random_hex(16); }

}  // namespace

Draft::Draft(int folder, mode_t mode, const std::string& shown)
    : folder_(folder), file_(::openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)) {
  // As on NFS, and on an overlay before Linux 6.10.
  if (!file_ && errno == EOPNOTSUPP) {
    name_ = draft_name();
    file_ = Fd(::openat(folder, name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  }
  check(file_.get(), "cannot write {}", shown);
}

Draft::~Draft() {
  if (!name_.empty()) ::unlinkat(folder_, name_.c_str(), 0);
}

int Draft::link(const std::string& name) {
  if (name_.empty()) {
    return ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", fd()).c_str(), folder_, name.c_str(), AT_SYMLINK_FOLLOW);
  }
  // Some file systems cannot rename without replacing, and others have no hard links.
  if (::renameat2(folder_, name_.c_str(), folder_, name.c_str(), RENAME_NOREPLACE) < 0) {
    return errno == EINVAL ? ::linkat(folder_, name_.c_str(), folder_, name.c_str(), 0) : -1;
  }
  name_.clear();
  return 0;
}

void replace_at(int folder, const std::string& name, const std::function<int(const std::string&)>& make,
                const std::string& shown) {
  const std::string draft = draft_name();
  check(make(draft), "cannot write {}", shown);
  const int cause = ::renameat(folder, draft.c_str(), folder, name.c_str()) == 0 ? 0 : errno;
  ::unlinkat(folder, draft.c_str(), 0);  // It also stays if both were links to one file.
  if (cause != 0) throw std::system_error(cause, std::generic_category(), "cannot replace " + shown);
}

}  // namespace berth::files
