#pragma once

#include <memory>
#include <optional>

#include "files/ignore_files.h"
#include "files/scan.h"
#include "files/sender.h"
#include "files/watcher.h"
#include "transfer/wire.h"

namespace berth {

// The files of one machine, as a copy or a sync uses them. Every call blocks.
class Side {
 public:
  virtual ~Side() = default;

  virtual Location locate(const std::string& path) = 0;
  // Makes the folder that a tree is to arrive in, if it is missing. The path is one that `locate` gave.
  virtual void make_root(const std::string& path) = 0;

  virtual void send_tree(const std::string& root, bool measure, files::TreeSink& sink) = 0;
  // The tree's root gets that name in the folder, or without one is the folder.
  virtual std::unique_ptr<files::TreeSink> receive_tree(const std::string& folder, const std::string& name) = 0;

  virtual std::vector<files::Digest> digest(const std::string& root, const std::vector<std::string>& paths) = 0;
  virtual std::vector<files::Version> send_paths(const std::string& root, const std::vector<std::string>& paths,
                                                 files::TreeSink& sink) = 0;

  virtual std::unique_ptr<files::TreeSink> receive_steps(const std::string& root, files::Steps steps) = 0;

  // From now on, each scan watches its folders.
  virtual void start_watching() = 0;
  // Whether something has changed since the last scan began. It gives up after a second.
  virtual bool await_change() = 0;
};

class LocalSide final : public Side {
 public:
  void make_root(const std::string& path) override;
  Location locate(const std::string& path) override;
  void send_tree(const std::string& root, bool measure, files::TreeSink& sink) override;
  std::unique_ptr<files::TreeSink> receive_tree(const std::string& folder, const std::string& name) override;
  std::vector<files::Digest> digest(const std::string& root, const std::vector<std::string>& paths) override;
  std::vector<files::Version> send_paths(const std::string& root, const std::vector<std::string>& paths,
                                         files::TreeSink& sink) override;
  std::unique_ptr<files::TreeSink> receive_steps(const std::string& root, files::Steps steps) override;
  void start_watching() override;
  bool await_change() override;

  // From now on, the files that ignore rules depend on are watched, with or without the tree.
  void start_watching_rules();
  // Empty if nothing is watched.
  files::OnRuleFile on_rule_file();
  // Does not wait for a change to begin.
  bool has_changed() { return watcher_.value().wait(Clock::now()); }

  files::Listing scan(const std::string& root, files::IgnoreRules& rules, const files::OnFolder& on_folder = {});

 private:
  std::optional<files::Watcher> watcher_;
  bool watches_tree_ = false;
};

// A sandbox's files, by way of the file protocol. After a failure it is of no more use.
class RemoteSide final : public Side {
 public:
  explicit RemoteSide(Fd socket) : wire_(std::move(socket), "the sandbox") {}

  void make_root(const std::string& path) override { call({FileOp::make_root, path}); }
  Location locate(const std::string& path) override;
  void send_tree(const std::string& root, bool measure, files::TreeSink& sink) override;
  std::unique_ptr<files::TreeSink> receive_tree(const std::string& folder, const std::string& name) override;
  std::vector<files::Digest> digest(const std::string& root, const std::vector<std::string>& paths) override;
  std::vector<files::Version> send_paths(const std::string& root, const std::vector<std::string>& paths,
                                         files::TreeSink& sink) override;
  std::unique_ptr<files::TreeSink> receive_steps(const std::string& root, files::Steps steps) override;
  void start_watching() override { watching_ = true; }
  bool await_change() override;

  // The listing is as the guest sent it.
  files::Listing scan(const std::string& root, const files::IgnoreSources& rules);

  // Any operation that takes and gives one piece of data.
  std::string call(const FileRequest& request, std::string_view data = {});

 private:
  void ask(const FileRequest& request, std::string_view data = {});

  Wire wire_;
  bool watching_ = false;
};

}  // namespace berth
