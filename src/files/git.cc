#include "files/git.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/process.h"
#include "files/packing.h"

namespace berth::files {

GitResult run_git(const std::string& top, const std::vector<std::string>& arguments) {
  // Named outright, or git would take a folder that looks like a bare repository for one, and obey its config.
  ChildOptions options{.argv = {"git", "--git-dir=.git", "--work-tree=.", "-c", "core.fsmonitor=false"}, .folder = top};
  // Hooks may lie in the working tree. `config` runs none, and must tell where they are.
  if (arguments.front() != "config") options.argv.insert(options.argv.end(), {"-c", "core.hooksPath=/dev/null"});
  options.argv.insert(options.argv.end(), arguments.begin(), arguments.end());
  // In a hook, this names the index of another repository.
  options.environment.emplace();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("GIT_INDEX_FILE=")) options.environment->emplace_back(*entry);
  }
  Pipe out = make_pipe();
  const Fd err(check(::memfd_create("git-errors", MFD_CLOEXEC), "cannot run git"));
  options.descriptors = {-1, out.write.get(), err.get()};
  Child git(options);
  out.write = Fd();
  GitResult result{.out = read_up_to(out.read.get(), largest_packed)};
  out.read = Fd();
  result.status = git.wait().value_or(1);
  constexpr off_t kept = 2000;
  ::lseek(err.get(), std::max<off_t>(::lseek(err.get(), 0, SEEK_END) - kept, 0), SEEK_SET);
  result.err = read_up_to(err.get(), kept);
  return result;
}

}  // namespace berth::files
