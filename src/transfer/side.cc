#include "transfer/side.h"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>

#include "files/extractor.h"
#include "files/operations.h"
#include "files/packing.h"
#include "files/path.h"

namespace berth {

using namespace files;

namespace {

template <class Item>
std::vector<Item> one_for_each(const std::vector<std::string>& paths, std::string_view packed) {
  auto items = unpack<std::vector<Item>>(packed);
  if (items.size() != paths.size()) fail(Fault::failed, "the sandbox answered for other paths than were asked");
  return items;
}

}  // namespace

Location LocalSide::locate(const std::string& path) {
  struct statx status{};
  const int result = ::statx(AT_FDCWD, path.c_str(), 0, STATX_TYPE | STATX_BTIME, &status);
  if (result < 0 && errno != ENOENT) check(result, "cannot look at {}", path);
  std::string real = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  if (real.size() > 1 && real.ends_with('/')) real.pop_back();
  return {std::move(real), result < 0 ? Kind::absent : kind_of({.st_mode = status.stx_mode}),
          in_nanoseconds(status.stx_btime.tv_sec, status.stx_btime.tv_nsec)};
}

void LocalSide::make_root(const std::string& path) { make_folders(path, {}); }

void LocalSide::send_tree(const std::string& root, bool measure, TreeSink& sink) {
  files::send_tree(root, {.measure = measure}, sink);
}

std::unique_ptr<TreeSink> LocalSide::receive_tree(const std::string& folder, const std::string& name) {
  return std::make_unique<Extractor>(open_file(folder, O_PATH | O_DIRECTORY).get(), folder, Extractor::Options{name});
}

std::vector<Digest> LocalSide::digest(const std::string& root, const std::vector<std::string>& paths) {
  return digest_paths(root, paths);
}

std::vector<Version> LocalSide::send_paths(const std::string& root, const std::vector<std::string>& paths,
                                           TreeSink& sink) {
  return files::send_paths(root, paths, sink);
}

std::unique_ptr<TreeSink> LocalSide::receive_steps(const std::string& root, Steps steps) {
  return std::make_unique<Extractor>(open_file(root, O_PATH | O_DIRECTORY).get(), root,
                                     Extractor::Options{.steps = std::move(steps)});
}

void LocalSide::start_watching() {
  start_watching_rules();
  watches_tree_ = true;
}

void LocalSide::start_watching_rules() {
  if (!watcher_) watcher_.emplace();
}

OnRuleFile LocalSide::on_rule_file() {
  return watcher_ ? std::bind_front(&Watcher::watch_file, &*watcher_) : OnRuleFile();
}

// Not for long: a client that waits for a sandbox has its own rules to look after, or may have gone.
bool LocalSide::await_change() { return watcher_.value().wait(after(std::chrono::seconds(1))); }

Listing LocalSide::scan(const std::string& root, IgnoreRules& rules, const OnFolder& on_folder) {
  Listing listing = files::scan(root, rules, [&](int folder, const std::string& path) {
    if (watcher_ && watches_tree_) watcher_->watch(folder, path);
    if (on_folder) on_folder(folder, path);
  });
  if (watcher_) watcher_->overlook_ignored(listing);
  return listing;
}

void RemoteSide::ask(const FileRequest& request, std::string_view data) {
  wire_.put(FilePart::request, to_json(request));
  wire_.put_whole(data);
}

std::string RemoteSide::call(const FileRequest& request, std::string_view data) {
  ask(request, data);
  return wire_.take_whole(largest_packed);
}

Location RemoteSide::locate(const std::string& path) { return from_json<Location>(call({FileOp::locate, path})); }

void RemoteSide::send_tree(const std::string& root, bool measure, TreeSink& sink) {
  ask({.op = FileOp::send_tree, .path = root, .measure = measure});
  berth::receive_tree(wire_, sink);
  wire_.take_whole(0);
}

std::unique_ptr<TreeSink> RemoteSide::receive_tree(const std::string& folder, const std::string& name) {
  ask({FileOp::receive_tree, folder, name});
  return std::make_unique<WireSink>(wire_);
}

std::vector<Digest> RemoteSide::digest(const std::string& root, const std::vector<std::string>& paths) {
  return one_for_each<Digest>(paths, call({FileOp::digest, root}, pack(paths)));
}

std::vector<Version> RemoteSide::send_paths(const std::string& root, const std::vector<std::string>& paths,
                                            TreeSink& sink) {
  ask({FileOp::send_paths, root}, pack(paths));
  berth::receive_tree(wire_, sink);
  return one_for_each<Version>(paths, wire_.take_whole(largest_packed));
}

std::unique_ptr<TreeSink> RemoteSide::receive_steps(const std::string& root, Steps steps) {
  ask({FileOp::receive_steps, root}, pack(steps));
  return std::make_unique<WireSink>(wire_);
}

bool RemoteSide::await_change() { return !call({FileOp::await_change}).empty(); }

Listing RemoteSide::scan(const std::string& root, const IgnoreSources& rules) {
  return unpack<Listing>(call({.op = FileOp::scan, .path = root, .watch = watching_}, pack(rules)));
}

}  // namespace berth
