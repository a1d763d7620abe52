// The server of a mount, faced with a kernel that keeps to no rule.

#include <gmock/gmock.h>

#include <cstring>
#include <random>
#include <set>

#include "scratch.h"
#include "share/server.h"

namespace berth::test {
namespace {

using share::Guard;

TEST(ShareGuard, SealsWhatMakesGitRunPrograms) {
  const auto guard = [](std::string_view path) {
    return share::guard_of(path, [](std::string_view git) { return git == "own/.git"; });
  };
  for (const char* path : {".git", "a/b/.GIT", ".git./Config", ".git/con\uFB01g", ".git/hooks/a/b", ".git/config.lock",
                           ".git/config.worktree", ".git/commondir", ".git/worktrees/w/gitdir",
                           ".git/modules/a/b/hooks/x", ".git/modules/a/modules/b/config", "own/host/.git/config"}) {
    EXPECT_EQ(guard(path), Guard::sealed) << path;
  }
  for (const char* path : {".git/index", ".git/refs/heads/hooks", ".git/modules", ".git/modules/config",
                           ".git/worktrees/w/index", ".git/modules/a/refs/heads/config"}) {
    EXPECT_EQ(guard(path), Guard::holder) << path;
  }
  for (const char* path : {"", "config", ".github/hooks", "own/.git/config"}) {
    EXPECT_EQ(guard(path), Guard::none) << path;
  }
}

TEST(ShareGuard, FindsTheLastHooksPathOfCore) {
  EXPECT_EQ(share::hooks_path_in("[core]\nhookspath=a\n\thooksPath = b/c # why\n[other]\nhookspath=d"), "b/c");
  EXPECT_EQ(share::hooks_path_in("[Core]\nhooksPath = \"a #b\""), "a #b");
}

TEST(ShareNodes, StayBoundedAndKeepFoldersAndOpenFiles) {
  share::Identity folder;
  folder.type = S_IFDIR;
  share::Nodes nodes(folder);
  const auto kept = nodes.look_up({FUSE_ROOT_ID, "folder"}, folder);
  const auto open = nodes.look_up({kept, "open"}, {});
  const auto idle = nodes.look_up({kept, "idle"}, {});
  nodes.at(open).open.push_back(0);
  for (size_t count = 0; count < share::Nodes::most; ++count) nodes.look_up({kept, std::to_string(count)}, {});
  EXPECT_EQ(nodes.find(idle), nullptr);
  EXPECT_EQ(nodes.path_of(open), "folder/open");
}

class HostileKernel : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"outside/a", "shared/a", "shared/.git/config", "shared/.git/hooks/a"})
      host_.write(name, "mine");
    std::filesystem::create_symlink("../outside", host_ / "shared/out");
    std::filesystem::create_symlink(".git/config", host_ / "shared/in");
  }

  template <class Part>
  static std::string bytes_of(const Part& part) {
    return {reinterpret_cast<const char*>(&part), sizeof part};
  }

  template <class Value>
  Value one_of(const std::vector<Value>& values) {
    return values[dice_() % values.size()];
  }

  std::string name() {
    return one_of<std::string>({"a", "b", ".git", "config", "hooks", "out", "in", "..", "out/a"}) + '\0';
  }

  std::pair<fuse_opcode, std::string> plausible_request() {
    const auto mode = one_of<std::uint32_t>({S_IFREG, S_IFCHR, S_IFIFO, S_IFDIR}) | 06777;
    const auto flags = one_of<std::uint32_t>({O_RDONLY, O_RDWR, O_RDONLY | O_TRUNC, O_ACCMODE});
    const std::uint64_t handle = one_of(handles_);
    const std::uint64_t node = one_of(nodes_);
    const auto bits = static_cast<std::uint32_t>(dice_());
    switch (dice_() % 20) {
      case 0: return {FUSE_MKNOD, bytes_of(fuse_mknod_in{.mode = mode}) + name()};
      case 1: return {FUSE_MKDIR, bytes_of(fuse_mkdir_in{.mode = mode}) + name()};
      case 2: return {FUSE_SYMLINK, name() + name()};
      case 3: return {FUSE_LINK, bytes_of(fuse_link_in{node}) + name()};
      case 4: return {FUSE_UNLINK, name()};
      case 5: return {FUSE_RMDIR, name()};
      case 6: return {FUSE_RENAME2, bytes_of(fuse_rename2_in{node, bits % 5}) + name() + name()};
      case 7: return {FUSE_CREATE, bytes_of(fuse_create_in{flags, mode}) + name()};
      case 8: return {FUSE_OPEN, bytes_of(fuse_open_in{flags})};
      case 9: return {FUSE_WRITE, bytes_of(fuse_write_in{.fh = handle, .size = 4}) + "evil"};
      case 10: return {FUSE_SETATTR, bytes_of(fuse_setattr_in{.valid = bits, .fh = handle, .mode = mode})};
      case 11:
        return {one_of<fuse_opcode>({FUSE_READ, FUSE_READDIR}), bytes_of(fuse_read_in{.fh = handle, .size = 99})};
      case 12: return {FUSE_RELEASE, bytes_of(fuse_release_in{handle})};
      case 13: return {FUSE_FORGET, bytes_of(fuse_forget_in{bits % 9})};
      default: return {FUSE_LOOKUP, name()};
    }
  }

  // Gives the opcodes that ever succeeded.
  std::set<fuse_opcode> assail(bool read_only) {
    std::set<fuse_opcode> done;
    for (int round = 0; round < 100; ++round) {
      share::Server server({open_file(host_ / "shared", O_RDONLY), host_ / "shared", read_only});
      nodes_ = {FUSE_ROOT_ID, FUSE_ROOT_ID};
      handles_ = {STDOUT_FILENO};
      for (int step = 0; step < 300; ++step) {
        const auto [opcode, body] = plausible_request();
        std::string request = bytes_of(fuse_in_header{.opcode = opcode, .nodeid = one_of(nodes_)}) + body;
        if (dice_() % 10 == 0) request.resize(dice_() % request.size());
        // A flipped bit may lock a folder against anyone else.
        if (dice_() % 10 == 0 && request.size() > sizeof(fuse_in_header) && ::geteuid() == 0)
          request[sizeof(fuse_in_header) + dice_() % (request.size() - sizeof(fuse_in_header))] ^= 1 << dice_() % 8;
        if (learn_from(opcode, server.answer(request))) done.insert(opcode);
      }
    }
    return done;
  }

  bool learn_from(fuse_opcode opcode, std::string_view reply) {
    const auto number_at = [&](size_t offset) {
      std::uint64_t number = 0;
      std::memcpy(&number, reply.substr(offset).data(), sizeof number);
      return number;
    };
    if (reply.empty() || number_at(0) != reply.size()) return false;  // An error stands beside the length.
    if (opcode == FUSE_OPEN || opcode == FUSE_CREATE)
      handles_.push_back(number_at(reply.size() - sizeof(fuse_open_out)));
    if (opcode == FUSE_LOOKUP && number_at(sizeof(fuse_out_header)) != 0)
      nodes_.push_back(number_at(sizeof(fuse_out_header)));
    return true;
  }

  Scratch host_;

 private:
  std::mt19937 dice_{1};
  std::vector<std::uint64_t> nodes_;
  std::vector<std::uint64_t> handles_;
};

TEST_F(HostileKernel, HarmsNothingGuardedOrOutside) {
  EXPECT_THAT(assail(false), testing::IsSupersetOf({FUSE_WRITE, FUSE_RENAME2, FUSE_LINK, FUSE_SETATTR, FUSE_MKNOD}));
  for (const std::string name : {"outside/a", "shared/.git/config", "shared/.git/hooks/a"}) {
    const auto status = share::status_of(AT_FDCWD, (host_ / name).c_str());
    EXPECT_EQ(read_file(host_ / name), "mine") << name;
    EXPECT_EQ(status.st_mode & 07111, 0) << name;
    EXPECT_EQ(status.st_nlink, 1) << name;
  }
  for (const auto& entry : std::filesystem::recursive_directory_iterator(host_.path())) {
    const std::string name = entry.path().string().substr(host_.path().size());
    const mode_t mode = share::status_of(AT_FDCWD, entry.path().c_str()).st_mode;
    EXPECT_TRUE((mode & (S_ISUID | S_ISGID)) == 0 && !S_ISCHR(mode) && !S_ISBLK(mode)) << name;
    if (!name.starts_with("/shared") || name.starts_with("/shared/.git/hooks/"))
      EXPECT_THAT(name, testing::AnyOf("/outside", "/outside/a", "/shared/.git/hooks/a"));
  }
}

TEST_F(HostileKernel, ChangesNothingInAReadOnlyFolder) {
  const auto before = host_.content();
  EXPECT_THAT(assail(true), testing::Contains(FUSE_READ));
  EXPECT_EQ(host_.content(), before);
}

}  // namespace
}  // namespace berth::test
