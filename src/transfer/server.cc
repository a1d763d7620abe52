#include "transfer/server.h"

#include <fcntl.h>

#include <filesystem>

#include "files/extractor.h"
#include "files/operations.h"
#include "files/packing.h"
#include "files/tar.h"
#include "protocol/session_messages.h"
#include "transfer/secret_file.h"
#include "transfer/side.h"

namespace berth {

using namespace files;

namespace {

std::string with_home(const std::string& path, const std::string& home) {
  if (path.find('\0') != std::string::npos) fail(Fault::invalid, "a path holds a NUL byte");
  return path == "~" || path.starts_with("~/") ? home + path.substr(1) : path;
}

Owner owner_in(const FileRequest& request, Owner otherwise = {}) {
  return {request.uid.value_or(otherwise.user), request.gid.value_or(otherwise.group)};
}

class FileServer {
 public:
  FileServer(Wire& wire, FileUsers users) : wire_(wire), users_(std::move(users)) {}

  void answer_next() {
    const auto [part, length] = wire_.next();
    if (part != FilePart::request) fail(Fault::invalid, "a request must come first");
    auto request = from_json<FileRequest>(wire_.take(length));
    request.path = with_home(request.path, request.op == FileOp::write_secret ? users_.usual_home : users_.home);
    const bool streams = request.op == FileOp::write || request.op == FileOp::write_tar;
    wire_.put_whole(answer(request, streams ? "" : wire_.take_whole(largest_packed)));
  }

 private:
  std::string answer(const FileRequest& request, std::string_view data) {
    const std::string& path = request.path;
    switch (request.op) {
      case FileOp::locate: return to_json(disk_.locate(path));
      case FileOp::stat: return pack(std::vector{describe_path(path)});
      case FileOp::list: return pack(describe_content(path));
      case FileOp::mkdir:
        request.mode ? make_one_folder(path, *request.mode, request.recursive) : make_folders(path + "/", {});
        break;
      case FileOp::make_root:
        users_.make_top_folder(path.substr(0, path.find('/', 1)));
        disk_.make_root(path);
        break;
      case FileOp::symlink: make_symlink(path, with_home(request.target, "~")); break;
      case FileOp::remove: remove_path(path, request.recursive); break;
      case FileOp::rename: rename_path(path, with_home(request.target, users_.home), request.overwrite); break;
      case FileOp::read: read(request); break;
      case FileOp::write: write(request); break;
      case FileOp::read_tar: write_tar(path, [this](std::string_view bytes) { wire_.put_data(bytes); }); break;
      case FileOp::write_tar: unpack_tar(request); break;
      case FileOp::write_secret: return put_secret(request, data);
      case FileOp::send_tree:
        disk_.send_tree(path, request.measure, peer_);
        wire_.put(FilePart::done);
        break;
      case FileOp::receive_tree: return receive(*disk_.receive_tree(path, request.target));
      case FileOp::scan: {
        IgnoreRules rules(unpack<IgnoreSources>(data));
        if (request.watch) disk_.start_watching();
        return pack(disk_.scan(path, rules));
      }
      case FileOp::digest: return pack(disk_.digest(path, unpack<std::vector<std::string>>(data)));
      case FileOp::send_paths: {
        const auto versions = disk_.send_paths(path, unpack<std::vector<std::string>>(data), peer_);
        wire_.put(FilePart::done);
        return pack(versions);
      }
      case FileOp::receive_steps: return receive(*disk_.receive_steps(path, unpack<Steps>(data)));
      case FileOp::await_change: return disk_.await_change() ? "changed" : "";
    }
    return {};
  }

  std::string receive(TreeSink& sink) {
    receive_tree(wire_, sink);
    return pack(sink.finish());
  }

  void read(const FileRequest& request) {
    const Fd file = open_to_read(request.path);
    const std::uint64_t size = check(::lseek(file.get(), 0, SEEK_END), "cannot read {}", request.path);
    auto [offset, left] = request.range.value_or(ByteRange{.first = 0}).within(size);
    ::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET);
    peer_.expect(size);
    for (Splicer splicer; left > 0;) {
      const ssize_t moved = check(splicer.move(file.get(), left, peer_), "cannot read {}", request.path);
      if (moved == 0) fail(Fault::conflict, "{} shrank while it was read", request.path);
      left -= moved;
    }
  }

  void write(const FileRequest& request) {
    const Spot spot(request.path, owner_in(request));
    struct stat old{};
    const bool replaces_file = ::lstat(request.path.c_str(), &old) == 0 && S_ISREG(old.st_mode);
    Draft draft(spot.place.folder, 0600, request.path);
    for (std::string_view piece = wire_.take_data(); !piece.empty(); piece = wire_.take_data()) {
      errno = write_all(draft.fd(), piece);
      check(errno == 0 ? 0 : -1, "cannot write {}", request.path);
    }
    place_file(draft, {.mode = request.mode.value_or(replaces_file ? old.st_mode & ACCESSPERMS : 0644)}, spot.place);
  }

  void unpack_tar(const FileRequest& request) {
    make_folders(request.path, owner_in(request));
    Extractor extractor(open_file(request.path, O_PATH | O_DIRECTORY).get(), request.path,
                        {.owner = owner_in(request), .is_archive = true});
    bool ended = false;
    const auto next = [&] {
      const std::string_view piece = ended ? "" : wire_.take_data();
      ended = piece.empty();
      return piece;
    };
    for (TarReader tar(next); auto item = tar.next();) {
      // Libraries leave it at zero unless they are told otherwise.
      if (item->entry.mode == 0) item->entry.mode = item->entry.kind == Kind::folder ? 0755 : 0644;
      tar.pass_to(extractor, item->entry);
    }
    while (!next().empty()) continue;
    require_complete(extractor.finish());
  }

  [[nodiscard]] std::string put_secret(const FileRequest& request, std::string_view value) const {
    std::string path = std::filesystem::absolute(request.path).lexically_normal();
    write_secret(path, request.target, value, request.mode.value_or(0600), owner_in(request, users_.usual_owner));
    return path;
  }

  Wire& wire_;
  WireSink peer_{wire_};
  FileUsers users_;
  LocalSide disk_;
};

}  // namespace

void serve_files(Fd socket, const std::function<FileUsers()>& become) {
  Wire wire(std::move(socket), "the client");
  if (!wire.has_more()) return;  // Nothing may be said before the agent has sent its 101.
  try {
    for (FileServer server(wire, become()); wire.has_more();) server.answer_next();
  } catch (const std::exception& error) {
    wire.end_with(to_json(Refusal{fault_of_file_error(error), error.what()}));
  }
}

}  // namespace berth
