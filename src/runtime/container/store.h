#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/fd.h"
#include "runtime/container/records.h"

namespace berth {

// One container's folder: its disk, and what is needed to find it again.
struct Box {
  [[nodiscard]] std::string socket() const { return path + "/agent.sock"; }
  [[nodiscard]] std::string process() const { return path + "/process.json"; }
  [[nodiscard]] std::string placement() const { return path + "/placement.json"; }

  // The helper, the OCI runtime and the agent all inherit it locked, so the lock is held while any of them lives.
  [[nodiscard]] std::string console() const { return path + "/console.log"; }
  [[nodiscard]] bool in_use() const;

  // Nothing if the file is missing, or was cut short by a crash.
  [[nodiscard]] std::optional<Placement> read_placement() const;
  [[nodiscard]] std::optional<ProcessIdentity> read_process() const;

  std::string path;
  std::string relative;
};

// The folders of the container runtime: layers/, trees/, boxes/ and trash/. Every call may block, on any thread.
class ContainerStore {
 public:
  explicit ContainerStore(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] Box box(const std::string& id) const { return {path_ + "/boxes/" + id, "boxes/" + id}; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string image_index() const { return path_ + "/images.json"; }
  void make_box(const Box& box);

  const IdMap& ids();

  // The layer for the host as it is now, built if need be. Relative to the store.
  std::string current_layer();

  // A step of the helper, in the staging namespace. The descriptors follow stdin.
  ChildOptions helper(std::vector<std::string> arguments, std::vector<int> descriptors);

  // Moves a folder into the trash, which is quick, and gives its new place; nothing if there was none.
  std::optional<std::string> discard(const std::string& relative) const;
  void remove(const std::string& relative);
  // Gives their places in the trash. It leaves any that cannot be moved.
  std::vector<std::string> discard_trees_but(const std::set<std::string>& needed) const noexcept;

  // Discards old layers, and throwaway boxes that a crash has made unknown. Gives all that is in the trash.
  std::vector<std::string> sweep(const std::set<std::string>& known);

 private:
  void open();
  IdMap settle_ids() const;
  void make_for_guest_root(const std::string& folder) const;
  [[nodiscard]] std::string layer_name() const;

  std::string path_;
  std::mutex open_mutex_;
  std::mutex layer_mutex_;
  IdMap ids_;
  Fd namespace_;
};

}  // namespace berth
