#include "image/host_image.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"

namespace berth::host_image {
namespace {

namespace fs = std::filesystem;

constexpr uid_t user_id = 1000;

// What programs in /usr need from /etc. It is a list of what is safe, since most of /etc describes the host, and some
// of it holds credentials that anyone there may read.
constexpr std::array shared_etc{"alternatives",
                                "bash_completion",
                                "debian_version",
                                "fonts",
                                "groff",
                                "inputrc",
                                "java-*",
                                "ld.so.cache",
                                "ld.so.conf",
                                "ld.so.conf.d",
                                "locale.alias",
                                "localtime",
                                "lsb-release",
                                "magic",
                                "magic.mime",
                                "manpath.config",
                                "mime.types",
                                "nanorc",
                                "os-release",
                                "perl",
                                "protocols",
                                "python3*",
                                "rpc",
                                "services",
                                "shells",
                                "terminfo",
                                "timezone",
                                "vim",
                                "xml"};
// These lie beside keys or passwords.
constexpr std::array shared_parts{"/etc/maven/logging", "/etc/maven/m2.conf", "/etc/ssl/certs", "/etc/ssl/openssl.cnf"};

constexpr std::array watched{"/etc/alternatives", "/etc/ld.so.cache",    "/etc/localtime",     "/etc/ssl/certs",
                             "/usr/local",        "/usr/local/bin",      "/usr/local/include", "/usr/local/lib",
                             "/usr/local/share",  "/var/lib/dpkg/status"};

constexpr std::string_view bashrc = R"sh([ -n "${PS1-}" ] || return
PS1='\u@\h:\w\$ '
shopt -s checkwinsize
[ ! -r /usr/share/bash-completion/bash_completion ] || . /usr/share/bash-completion/bash_completion
)sh";

constexpr std::string_view profile = R"sh(PATH="$HOME/.local/bin:$PATH"
[ -z "${BASH-}" ] || [ -z "${PS1-}" ] || . /etc/bash.bashrc
)sh";

bool is_public(const fs::file_status& status) {
  const fs::perms needed = fs::perms::others_read | (is_directory(status) ? fs::perms::others_exec : fs::perms::none);
  return (status.permissions() & needed) == needed;
}

void copy_public(const fs::path& from, const fs::path& to) {
  std::error_code missing;
  const fs::file_status status = fs::symlink_status(from, missing);
  if (missing || !is_public(status)) return;
  if (is_symlink(status)) fs::copy_symlink(from, to);
  if (is_regular_file(status)) fs::copy_file(from, to);
  if (!is_directory(status)) return;
  fs::create_directory(to);
  for (const auto& entry : fs::directory_iterator(from)) copy_public(entry, to / entry.path().filename());
}

// Nothing can be added to a folder whose owner does not exist in the guest, unless a higher layer has that folder too.
void mirror_folders(const fs::path& from, const fs::path& to) {
  fs::create_directory(to);
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(from, unreadable)) {
    if (entry.is_symlink(unreadable) || !entry.is_directory(unreadable)) continue;
    if (is_public(entry.status(unreadable))) mirror_folders(entry, to / entry.path().filename());
  }
}

void make_skeleton(const fs::path& root) {
  for (const char* folder : {"dev", "etc", "home", "mnt", "opt", "proc", "root", "run/lock", "srv", "sys", "tmp", "usr",
                             "var/cache", "var/lib/berth", "var/log", "var/tmp", "work"}) {
    fs::create_directories(root / folder);
  }
  for (const char* shared : {"tmp", "var/tmp", "run/lock"}) fs::permissions(root / shared, fs::perms(01777));
  fs::permissions(root / "root", fs::perms::owner_all);
  fs::create_symlink("../run", root / "var/run");
  if (!fs::is_symlink("/bin")) fail(Fault::failed, "the host image needs /bin to be a link into /usr");
  for (const char* link : {"bin", "sbin", "lib", "lib32", "lib64", "libx32"}) {
    if (fs::is_symlink(fs::path("/") / link)) fs::copy_symlink(fs::path("/") / link, root / link);
  }
}

void copy_etc(const fs::path& root) {
  for (const auto& entry : fs::directory_iterator("/etc")) {
    const fs::path file = entry.path().filename();
    const auto matches = [&](const char* pattern) { return ::fnmatch(pattern, file.c_str(), 0) == 0; };
    if (std::ranges::any_of(shared_etc, matches)) copy_public(entry, root / "etc" / file);
  }
  for (const fs::path path : shared_parts) {
    fs::create_directories(root / path.parent_path().relative_path());
    copy_public(path, root / path.relative_path());
  }
}

void make_up_etc(const fs::path& root, bool second_user) {
  const std::string shell = path_exists("/bin/bash") ? "/bin/bash" : "/bin/sh";
  std::string users =
      fmt::format("root:x:0:0:root:/root:{}\nnobody:x:65534:65534::/nonexistent:/usr/sbin/nologin\n", shell);
  std::string groups = "root:x:0:\ntty:x:5:\nnogroup:x:65534:\n";
  if (second_user) {
    users += fmt::format("user:x:{0}:{0}:user:/home/user:{1}\n", user_id, shell);
    groups += fmt::format("users:x:100:user\nuser:x:{}:\n", user_id);
    fs::create_directory(root / "home/user");
    for (const char* owned : {"home/user", "work"}) {
      check(::chown((root / owned).c_str(), user_id, user_id), "cannot give /{} to its user", owned);
    }
  }
  write_file(root / "etc/passwd", users);
  write_file(root / "etc/group", groups);
  write_file(root / "etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
  write_file(root / "etc/resolv.conf", "");
  write_file(root / "etc/profile", profile);
  write_file(root / "etc/bash.bashrc", bashrc);
  fs::create_symlink("../proc/self/mounts", root / "etc/mtab");
}

}  // namespace

std::string fingerprint() {
  std::string text;
  for (const char* path : watched) {
    struct stat status{};
    ::lstat(path, &status);
    text += fmt::format("{}.{} ", status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return text;
}

void build(const std::string& layer, bool second_user) {
  const fs::path root = fs::path(layer) / "root";
  make_skeleton(root);
  copy_etc(root);
  make_up_etc(root, second_user);
  mirror_folders("/usr/local", fs::path(layer) / "local");
}

}  // namespace berth::host_image
