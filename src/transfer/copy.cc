#include "transfer/copy.h"

#include "files/operations.h"
#include "files/path.h"

namespace berth {
namespace {

using files::Kind;

// From what the user typed, since a guest must not choose a name on the host. Empty if the content alone is meant.
std::string name_of_source(std::string_view path) {
  path = path.substr(0, path.find_last_not_of('/') + 1);
  const std::string_view name = files::split_path(path).second;
  return name == "." || name == ".." || path == "~" ? "" : std::string(name);
}

}  // namespace

files::Receipt copy(const CopyEnd& from, const CopyEnd& to, const OnProgress& on_progress) {
  const Location source = from.side.locate(from.path);
  if (source.kind == Kind::absent) fail(Fault::not_found, "cannot read {}: {}", from.path, describe_errno(ENOENT));
  if (source.kind != Kind::file && source.kind != Kind::folder) {
    fail(Fault::invalid, "{} is neither a file nor a folder; to pass on a stream, use berth x", from.path);
  }
  if (to.sandbox_id.empty()) files::require_no_planted_link(to.path);
  const Location target = to.side.locate(to.path);
  std::string folder = target.path;
  std::string name = name_of_source(from.path);
  if (target.kind != Kind::folder) {
    if (to.path.ends_with('/') && source.kind != Kind::folder) fail(Fault::not_found, "there is no folder {}", to.path);

    const auto [parent, last] = files::split_path(target.path);
    folder = parent.empty() ? "/" : parent;
    name = last;
  }
  const std::string root = files::join_path(folder, name);
  if (from.sandbox_id == to.sandbox_id &&
      (root == source.path || source.path == "/" || files::is_beneath(root, source.path))) {
    fail(Fault::invalid, "cannot copy {} into itself", from.path);
  }
  if (target.kind == Kind::absent && source.kind == Kind::folder && folder == "/") to.side.make_root(root);
  const auto sink = to.side.receive_tree(folder, name);
  return watch_transfer(from.path, *sink, on_progress, [&](files::TreeSink& counted) {
    from.side.send_tree(from.path, on_progress != nullptr, counted);
  });
}

}  // namespace berth
