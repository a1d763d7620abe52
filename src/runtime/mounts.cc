#include "runtime/mounts.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "async/signals.h"
#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "files/folder.h"
#include "files/path.h"
#include "runtime/descriptor_passing.h"
#include "runtime/jail.h"
#include "share/mounting.h"
#include "share/server.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view helper_is_ready = "ready";

bool overlap(std::string_view first, std::string_view second) {
  return first == second || first == "/" || files::is_beneath(first, second) || files::is_beneath(second, first);
}

void require_absolute(const std::string& path) {
  if (!path.starts_with('/') || path.size() >= PATH_MAX || path.find('\0') != std::string::npos)
    fail(Fault::invalid, "a mount takes absolute paths, not \"{}\"", printable(path.substr(0, 200)));
}

std::string checked_host_path(const std::string& path, const std::string& berth_home) {
  require_absolute(path);
  std::error_code cause;
  std::string real = fs::canonical(path, cause);
  if (cause) fail(Fault::invalid, "cannot mount {}: {}", printable(path), cause.message());
  if (!fs::is_directory(real)) fail(Fault::invalid, "cannot mount {}: it is not a folder", printable(path));
  if (to_valid_utf8(real) != real) fail(Fault::invalid, "cannot mount {}: its real path is not UTF-8", printable(path));
  if (overlap(real, fs::weakly_canonical(berth_home).native())) {
    fail(Fault::invalid, "cannot mount {}: the sandbox would reach berth's token and secrets in {}", printable(path),
         berth_home);
  }
  if (overlap(real, "/proc") || overlap(real, "/sys"))
    fail(Fault::invalid, "cannot mount {}: it is the kernel's", printable(path));
  return real;
}

std::string checked_guest_path(const std::string& path) {
  require_absolute(path);
  std::string plain = (fs::path("/") / fs::path(path).relative_path() / "").lexically_normal().parent_path();
  for (const char* taken : {"/proc", "/sys", "/dev", "/run/berth", "/.berth-agent"}) {
    if (overlap(plain, taken))
      fail(Fault::invalid, "cannot mount on {}: a sandbox needs its own {}", printable(path), taken);
  }
  return plain;
}

// The path was a real one, so a symlink in it has been laid since, perhaps by a sandbox that has a folder above.
share::Status enter_folder(const std::string& path) {
  const Fd folder = files::open_beneath(open_file("/", O_PATH).get(), path.substr(1), O_PATH | O_DIRECTORY);
  if (!folder) fail(Fault::invalid, "{}", errno == ELOOP ? "it now leads through a symlink" : describe_errno(errno));
  check(::fchdir(folder.get()), "cannot enter it");
  return share::status_of(folder.get());
}

}  // namespace

std::vector<Mount> checked_mounts(std::vector<Mount> mounts, const std::string& berth_home) {
  if (mounts.size() > share::most_mounts) fail(Fault::invalid, "a sandbox has at most {} mounts", share::most_mounts);
  for (Mount& mount : mounts) {
    mount.host = checked_host_path(mount.host, berth_home);
    mount.guest = checked_guest_path(mount.guest);
  }
  std::ranges::sort(mounts, {}, &Mount::guest);
  if (const auto twice = std::ranges::adjacent_find(mounts, {}, &Mount::guest); twice != mounts.end())
    fail(Fault::invalid, "two folders cannot both be mounted on {}", printable(twice->guest));
  return mounts;
}

std::vector<Fd> start_mount_helpers(std::span<const Mount> mounts, share::Carrier carrier) {
  std::vector<Fd> sockets;
  for (const Mount& mount : mounts) {
    auto [ours, theirs] = make_socket_pair();
    Pipe report = make_pipe();
    Child helper({.program = "/proc/self/exe",
                  .argv = {"berthd", std::string(mount_helper_word), mount.host, mount.read_only ? "ro" : "rw",
                           carrier == share::Carrier::device ? "device" : "stream"},
                  .descriptors = {theirs.get(), report.write.get()},
                  .environment = std::vector<std::string>{}});
    report.write = Fd();
    const Time deadline = after(std::chrono::seconds(30));
    const std::string words = helper.wait(deadline) && wait_until_readable(report.read.get(), deadline)
                                  ? read_up_to(report.read.get(), 1000)
                                  : "it does not answer";
    if (words != helper_is_ready) fail(Fault::conflict, "cannot mount {}: {}", printable(mount.host), printable(words));
    sockets.push_back(std::move(ours));
  }
  return sockets;
}

int run_mount_helper(std::span<const std::string> arguments) try {
  if (arguments.size() != 3) fail(Fault::invalid, "{} is for berthd's own use", mount_helper_word);
  const std::string& path = arguments[0];
  const bool read_only = arguments[1] == "ro";
  const auto carrier = arguments[2] == "device" ? share::Carrier::device : share::Carrier::stream;
  occupy_standard_descriptors();
  block_broken_pipe_signal();
  raise_descriptor_limit();

  const share::Status folder = enter_folder(path);
  enter_jail({.current_folder = read_only ? Jail::Access::read : Jail::Access::write,
              .has_proc = true,
              .user = folder.st_uid,
              .group = folder.st_gid});
  ::umask(0);
  share::Server server({open_file(Jail::place_of_current_folder, O_RDONLY | O_DIRECTORY), path, read_only});
  std::ignore = write_all(STDOUT_FILENO, helper_is_ready);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);

  const Fd peer = carrier == share::Carrier::device ? receive_descriptor(STDIN_FILENO) : Fd(STDIN_FILENO);
  server.serve(peer.get(), carrier);
  ::_exit(0);
} catch (const std::exception& error) {
  std::ignore = write_all(STDOUT_FILENO, error.what());
  ::_exit(1);
}

}  // namespace berth
