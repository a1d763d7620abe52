#include "share/server.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/statfs.h>
#include <sys/uio.h>

#include <climits>
#include <cstring>

namespace berth::share {

// The parts of one message, in turn.
class Request {
 public:
  explicit Request(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(size_t size) {
    if (size > rest_.size()) refuse(EINVAL);
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  // An older kernel sends only the first `size` bytes of some.
  template <class Part>
  Part take(size_t size = sizeof(Part)) {
    Part part{};
    bytes(size).copy(reinterpret_cast<char*>(&part), size);
    return part;
  }

  std::string text() {
    std::string text(bytes(rest_.find('\0')));
    bytes(1);
    return text;
  }

  Place place_in(NodeId folder) {
    std::string name = text();
    if (name.size() > NAME_MAX) refuse(ENAMETOOLONG);
    if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos) refuse(EINVAL);
    return {folder, std::move(name)};
  }

 private:
  std::string_view rest_;
};

namespace {

constexpr std::uint32_t oldest_minor_version = 28;
constexpr std::uint64_t folder_name_seconds = 1;
// Long enough for the stat that follows a lookup. Only a file that stays open can show it.
constexpr std::uint32_t file_attribute_nanoseconds = 100'000'000;

std::uint32_t lifetime_of_attributes(const Status& status) {
  return S_ISDIR(status.st_mode) ? 0 : file_attribute_nanoseconds;
}

timespec time_to_set(std::uint32_t valid, std::uint32_t given, std::uint32_t now, std::uint64_t seconds,
                     std::uint32_t nanoseconds) {
  if ((valid & given) == 0) return {0, UTIME_OMIT};
  return {static_cast<time_t>(seconds), (valid & now) != 0 ? UTIME_NOW : nanoseconds};
}

// Requests come in runs, and waking from sleep for each costs more than serving it.
void linger_for_request(int peer) {
  constexpr std::chrono::microseconds longest{50};
  pollfd request{.fd = peer, .events = POLLIN};
  for (const auto end = Clock::now() + longest; ::poll(&request, 1, 0) == 0 && Clock::now() < end;) continue;
}

}  // namespace

Server::Server(SharedFolder folder)
    : folder_(std::move(folder)), device_(status_of(folder_.root()).st_dev), reply_(largest_message) {}

void Server::put_bytes(std::string_view bytes) {
  if (bytes.size() > reply_.size() - reply_size_) refuse(EOVERFLOW);
  reply_size_ += bytes.copy(reply_.data() + reply_size_, bytes.size());
}

// The guest sees one device, where the folder may span several.
std::uint64_t Server::inode_number(dev_t device, ino_t inode) const { return inode ^ ((device ^ device_) << 44); }

fuse_attr Server::attributes_of(const Status& status) const {
  const auto [user, group] = owner_.value_or(std::pair(0U, 0U));
  return {.ino = inode_number(status.st_dev, status.st_ino),
          .size = static_cast<std::uint64_t>(status.st_size),
          .blocks = static_cast<std::uint64_t>(status.st_blocks),
          .atime = static_cast<std::uint64_t>(status.st_atim.tv_sec),
          .mtime = static_cast<std::uint64_t>(status.st_mtim.tv_sec),
          .ctime = static_cast<std::uint64_t>(status.st_ctim.tv_sec),
          .atimensec = static_cast<std::uint32_t>(status.st_atim.tv_nsec),
          .mtimensec = static_cast<std::uint32_t>(status.st_mtim.tv_nsec),
          .ctimensec = static_cast<std::uint32_t>(status.st_ctim.tv_nsec),
          .mode = status.st_mode,
          .nlink = static_cast<std::uint32_t>(status.st_nlink),
          .uid = user,
          .gid = group,
          .blksize = 65536};  // Programs size their buffers by it, and each write is a round trip.
}

void Server::put_attributes(NodeId id) {
  const Status status = folder_.status(id);
  put(fuse_attr_out{.attr_valid_nsec = lifetime_of_attributes(status), .attr = attributes_of(status)});
}

void Server::put_entry(const Found& found) {
  put(fuse_entry_out{.nodeid = found.id,
                     .entry_valid = S_ISDIR(found.status.st_mode) ? folder_name_seconds : 0,
                     .attr_valid_nsec = lifetime_of_attributes(found.status),
                     .attr = attributes_of(found.status)});
}

void Server::put_handle(Opened opened) {
  put(fuse_open_out{.fh = static_cast<std::uint64_t>(opened.handle),
                    .open_flags = opened.is_unchanged ? FOPEN_KEEP_CACHE : 0U});
}

void Server::begin(Request& request) {
  const auto offered = request.take<fuse_init_in>(offsetof(fuse_init_in, flags) + sizeof(std::uint32_t));
  if (offered.major != FUSE_KERNEL_VERSION || offered.minor < oldest_minor_version) refuse(EPROTO);
  constexpr std::uint32_t wanted = FUSE_ASYNC_READ | FUSE_ATOMIC_O_TRUNC | FUSE_BIG_WRITES | FUSE_AUTO_INVAL_DATA |
                                   FUSE_PARALLEL_DIROPS | FUSE_MAX_PAGES;
  put(fuse_init_out{.major = FUSE_KERNEL_VERSION,
                    .minor = FUSE_KERNEL_MINOR_VERSION,
                    .max_readahead = offered.max_readahead,
                    .flags = offered.flags & wanted,
                    .max_write = largest_transfer,
                    .time_gran = 1,
                    .max_pages = static_cast<std::uint16_t>(largest_transfer / ::getpagesize())});
}

void Server::set_attributes(NodeId id, const fuse_setattr_in& asked) {
  const auto has = [&](std::uint32_t parts) { return (asked.valid & parts) != 0; };
  if (id == FUSE_ROOT_ID && !owner_ && has(FATTR_UID)) {
    owner_.emplace(asked.uid, asked.gid);
    return put_attributes(id);
  }
  Change change;
  if (has(FATTR_MODE)) change.mode = asked.mode;
  if (has(FATTR_SIZE)) change.size = asked.size;
  if (has(FATTR_FH)) change.handle = asked.fh;
  if (has(FATTR_ATIME | FATTR_MTIME)) {
    change.times = {time_to_set(asked.valid, FATTR_ATIME, FATTR_ATIME_NOW, asked.atime, asked.atimensec),
                    time_to_set(asked.valid, FATTR_MTIME, FATTR_MTIME_NOW, asked.mtime, asked.mtimensec)};
  }
  if (change.mode || change.size || change.times) folder_.change(id, change);
  put_attributes(id);
}

void Server::read(const fuse_read_in& asked) {
  if (asked.size > largest_transfer) refuse(EINVAL);
  reply_size_ += must(
      ::pread(folder_.descriptor(asked.fh), reply_.data() + reply_size_, asked.size, static_cast<off_t>(asked.offset)));
}

void Server::write(Request& request) {
  const auto asked = request.take<fuse_write_in>();
  const iovec data{const_cast<char*>(request.bytes(asked.size).data()), asked.size};
  // The host may have appended too, so the guest's idea of the end does not count.
  const bool appends = (asked.flags & O_APPEND) != 0 && (asked.write_flags & FUSE_WRITE_CACHE) == 0;
  const ssize_t written =
      ::pwritev2(folder_.descriptor(asked.fh), &data, 1, static_cast<off_t>(asked.offset), appends ? RWF_APPEND : 0);
  put(fuse_write_out{.size = static_cast<std::uint32_t>(must(written))});
}

void Server::list(const fuse_read_in& asked) {
  const int folder = folder_.descriptor(asked.fh);
  const dev_t device = status_of(folder).st_dev;
  alignas(dirent64) std::array<char, size_t{32} << 10> records;
  must(::lseek(folder, static_cast<off_t>(asked.offset), SEEK_SET));
  const ssize_t size = must(::getdents64(folder, records.data(), std::min<size_t>(asked.size, records.size())));
  for (ssize_t at = 0, room = asked.size; at < size;) {
    const auto* record = reinterpret_cast<const dirent64*>(&records.at(at));
    const std::string_view name = static_cast<const char*>(record->d_name);
    const fuse_dirent entry{.ino = inode_number(device, record->d_ino),
                            .off = static_cast<std::uint64_t>(record->d_off),
                            .namelen = static_cast<std::uint32_t>(name.size()),
                            .type = record->d_type};
    room -= FUSE_DIRENT_SIZE(&entry);
    if (room < 0) return;
    put(entry);
    put_bytes(name);
    put_bytes(std::string(FUSE_DIRENT_ALIGN(name.size()) - name.size(), '\0'));
    at += record->d_reclen;
  }
}

void Server::report_space() {
  struct statfs space{};
  must(::fstatfs(folder_.root(), &space));
  put(fuse_kstatfs{.blocks = space.f_blocks,
                   .bfree = space.f_bfree,
                   .bavail = space.f_bavail,
                   .files = space.f_files,
                   .ffree = space.f_ffree,
                   .bsize = static_cast<std::uint32_t>(space.f_bsize),
                   .namelen = NAME_MAX,
                   .frsize = static_cast<std::uint32_t>(space.f_frsize)});
}

void Server::dispatch(const fuse_in_header& header, Request& request) {
  const NodeId id = header.nodeid;
  switch (header.opcode) {
    case FUSE_INIT: return begin(request);
    case FUSE_LOOKUP: return put_entry(folder_.look_up(request.place_in(id)));
    case FUSE_FORGET: return folder_.forget(id, request.take<fuse_forget_in>().nlookup);
    case FUSE_BATCH_FORGET:
      for (auto left = request.take<fuse_batch_forget_in>().count; left > 0; --left) {
        const auto one = request.take<fuse_forget_one>();
        folder_.forget(one.nodeid, one.nlookup);
      }
      return;
    case FUSE_GETATTR: return put_attributes(id);
    case FUSE_SETATTR: return set_attributes(id, request.take<fuse_setattr_in>());
    case FUSE_ACCESS: return folder_.check_access(id, static_cast<int>(request.take<fuse_access_in>().mask));
    case FUSE_READLINK: return put_bytes(folder_.read_link(id));
    case FUSE_STATFS: return report_space();

    case FUSE_SYMLINK: {
      const Place place = request.place_in(id);
      return put_entry(folder_.make(place, S_IFLNK, request.text()));
    }
    case FUSE_MKNOD: {
      const mode_t mode = request.take<fuse_mknod_in>().mode;
      return put_entry(folder_.make(request.place_in(id), mode));
    }
    case FUSE_MKDIR: {
      const mode_t mode = request.take<fuse_mkdir_in>().mode;
      return put_entry(folder_.make(request.place_in(id), S_IFDIR | (mode & ALLPERMS)));
    }
    case FUSE_LINK: {
      const NodeId file = request.take<fuse_link_in>().oldnodeid;
      return put_entry(folder_.link(file, request.place_in(id)));
    }
    case FUSE_UNLINK: return folder_.remove(request.place_in(id), 0);
    case FUSE_RMDIR: return folder_.remove(request.place_in(id), AT_REMOVEDIR);
    case FUSE_RENAME:
    case FUSE_RENAME2: {
      const auto asked = request.take<fuse_rename2_in>(header.opcode == FUSE_RENAME ? sizeof(fuse_rename_in)
                                                                                    : sizeof(fuse_rename2_in));
      const Place from = request.place_in(id);
      return folder_.rename(from, request.place_in(asked.newdir), asked.flags);
    }

    case FUSE_OPEN: return put_handle(folder_.open(id, static_cast<int>(request.take<fuse_open_in>().flags)));
    case FUSE_OPENDIR: return put_handle({folder_.open(id, O_RDONLY).handle});
    case FUSE_CREATE: {
      const auto asked = request.take<fuse_create_in>();
      const auto [found, opened] = folder_.create(request.place_in(id), static_cast<int>(asked.flags), asked.mode);
      put_entry(found);
      return put_handle(opened);
    }
    case FUSE_READ: return read(request.take<fuse_read_in>());
    case FUSE_READDIR: return list(request.take<fuse_read_in>());
    case FUSE_WRITE: return write(request);
    case FUSE_FALLOCATE: {
      const auto asked = request.take<fuse_fallocate_in>();
      must(::fallocate(folder_.descriptor(asked.fh), static_cast<int>(asked.mode), static_cast<off_t>(asked.offset),
                       static_cast<off_t>(asked.length)));
      return;
    }
    case FUSE_FSYNC:
    case FUSE_FSYNCDIR: {
      const auto asked = request.take<fuse_fsync_in>();
      must(((asked.fsync_flags & FUSE_FSYNC_FDATASYNC) != 0 ? ::fdatasync : ::fsync)(folder_.descriptor(asked.fh)));
      return;
    }
    case FUSE_RELEASE:
    case FUSE_RELEASEDIR: return folder_.release(request.take<fuse_release_in>().fh);

    // The kernel then never asks again. That leaves locks to it, and extended attributes unsupported.
    default: refuse(ENOSYS);
  }
}

std::string_view Server::answer(std::string_view message) {
  if (message.size() < sizeof(fuse_in_header)) return {};
  Request request(message);
  const auto header = request.take<fuse_in_header>();
  fuse_out_header reply{.unique = header.unique};
  reply_size_ = sizeof reply;
  try {
    dispatch(header, request);
  } catch (const std::system_error& error) {
    reply.error = -error.code().value();
    reply_size_ = sizeof reply;
  }
  if (header.opcode == FUSE_FORGET || header.opcode == FUSE_BATCH_FORGET) return {};
  reply.len = reply_size_;
  std::memcpy(reply_.data(), &reply, sizeof reply);
  return {reply_.data(), reply_size_};
}

void Server::serve(int peer, Carrier carrier) {
  std::vector<char> buffer(largest_message);
  for (std::string_view request; !(request = read_message(peer, carrier, buffer)).empty();) {
    std::ignore = write_all(peer, answer(request));  // If the peer has gone, the next read says so.
    linger_for_request(peer);
  }
}

}  // namespace berth::share
