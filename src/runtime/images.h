#pragma once

#include <map>
#include <memory>
#include <set>

#include "async/turns.h"
#include "image/layout.h"
#include "runtime/container/store.h"
#include "runtime/tool.h"

namespace berth {

// The images of one home, by name. A change is whole and on the disk, or has not happened.
class Images {
 public:
  struct Settings {
    std::string scratch;  // A folder for downloads.
    std::string debian_mirror;
    std::function<std::set<std::string>()> trees_in_use;
    std::function<void()> on_names_changed;
    std::function<Task<>()> after_freeing_a_tree;
  };

  Images(Loop& loop, ContainerStore& store, Settings settings);

  // The host image comes first.
  [[nodiscard]] std::vector<Image> all() const;
  // Fails with Fault::not_found.
  [[nodiscard]] Image get(const std::string& name) const;
  // Pulls or builds it if it is missing.
  Task<Image> obtain(std::string name, ReportProgress report);

  // Each replaces an image of that name.
  Task<Image> pull(std::string reference, ReportProgress report);
  Task<Image> build_debian(std::string name, std::vector<std::string> packages, ReportProgress report);
  Task<Image> import(std::string name, std::string path, ReportProgress report);
  Task<Image> add(Image image);

  Task<> remove(std::string name);

  // While the result lives, no tree is freed, so a new one may be without a name and a sandbox.
  [[nodiscard]] std::shared_ptr<void> hold();
  void free_unused_trees();
  // Waits until their files are deleted.
  Task<> settle(Time deadline);

 private:
  class Workspace;

  [[nodiscard]] std::optional<Image> find(const std::string& name) const;
  Task<Image> unpack(Image image, ImageFiles files, ReportProgress report);
  Task<Image> take_in(Image image, std::string path, std::string scratch, ReportProgress report);
  Task<> store_index(std::map<std::string, Image> images);

  Loop& loop_;
  ContainerStore& store_;
  Settings settings_;
  std::map<std::string, Image> by_name_;
  std::map<std::string, std::weak_ptr<Turns>> obtaining_;
  Turns index_turns_;
  int holds_ = 0;
  int deletions_ = 0;
  Notifier deletion_done_;
};

}  // namespace berth
