#pragma once

#include <array>
#include <deque>

#include "share/nodes.h"
#include "share/repositories.h"

namespace berth::share {

struct Found {
  NodeId id = 0;  // 0 if there is no such name.
  Status status{};
};

struct Opened {
  int handle = -1;
  bool is_unchanged = false;  // What the guest has cached of it is still right.
};

struct Change {
  std::optional<mode_t> mode;
  std::optional<off_t> size;
  std::optional<std::array<timespec, 2>> times;
  std::optional<std::uint64_t> handle;
};

// All that a guest can do to a shared folder. Each call finds its files anew, from the root and through no symlink, and
// refuses with an errno. Names have been checked. The umask must be 0 for modes to be as asked.
class SharedFolder {
 public:
  static constexpr size_t most_handles = 16384;

  SharedFolder(Fd root, std::string host_path, bool read_only);

  Found look_up(const Place& place);
  void forget(NodeId id, std::uint64_t lookups) { nodes_.forget(id, lookups); }
  Status status(NodeId id) { return locate(id).status; }
  std::string read_link(NodeId id);
  void check_access(NodeId id, int mask);
  void change(NodeId id, const Change& change);

  // `mode` has the type. `target` is for a symlink.
  Found make(const Place& place, mode_t mode, const std::string& target = {});
  Found link(NodeId id, const Place& place);
  void remove(const Place& place, int flags);
  void rename(const Place& from, const Place& to, unsigned flags);

  Opened open(NodeId id, int flags);
  std::pair<Found, Opened> create(const Place& place, int flags, mode_t mode);
  [[nodiscard]] int descriptor(std::uint64_t handle) const;
  void release(std::uint64_t handle);
  [[nodiscard]] int root() const { return root_.get(); }

 private:
  struct Located {
    Fd file;
    Status status{};
    std::optional<std::string> path;  // None if only an open descriptor led to it.
  };
  struct Entry {
    Fd folder;
    std::string path;
  };
  struct Handle {
    Fd file;
    NodeId node = 0;
  };

  Located locate(NodeId id);
  Located locate_without_name(NodeId id);
  Entry locate(const Place& place);
  void require_changeable(NodeId id, const Located& file);
  void require_allowed(Guard guard, mode_t type = S_IFREG) const;
  void require_movable(const Entry& from, const Place& place, const Entry& to);
  void require_spare_handle() const;
  Found found(const Place& place, const Status& status);
  int keep(NodeId id, Fd file);

  Fd root_;
  bool read_only_;
  Nodes nodes_;
  Repositories repositories_;
  std::unordered_map<std::uint64_t, Handle> handles_;
  std::deque<Handle> pinned_;
  Time contended_until_;
};

}  // namespace berth::share
