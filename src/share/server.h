#pragma once

#include <linux/fuse.h>

#include "share/folder.h"
#include "share/transport.h"

namespace berth::share {

class Request;

// Speaks FUSE for one folder, to a kernel that may be hostile.
//
// That kernel caches no name of a file and no absence, and a request beneath a folder that has been replaced is sent
// back as stale. So each use of a path costs one lookup, which brings fresh attributes and sees all that the host did.
class Server {
 public:
  explicit Server(SharedFolder folder);

  // Empty if it needs no reply. The result lasts until the next call.
  std::string_view answer(std::string_view message);
  // Until the guest has gone.
  void serve(int peer, Carrier carrier);

 private:
  void dispatch(const fuse_in_header& header, Request& request);
  void begin(Request& request);
  void set_attributes(NodeId id, const fuse_setattr_in& asked);
  void read(const fuse_read_in& asked);
  void write(Request& request);
  void list(const fuse_read_in& asked);
  void report_space();

  [[nodiscard]] std::uint64_t inode_number(dev_t device, ino_t inode) const;
  [[nodiscard]] fuse_attr attributes_of(const Status& status) const;
  void put_attributes(NodeId id);
  void put_entry(const Found& found);
  void put_handle(Opened opened);
  void put_bytes(std::string_view bytes);
  template <class Part>
  void put(const Part& part) {
    put_bytes({reinterpret_cast<const char*>(&part), sizeof part});
  }

  SharedFolder folder_;
  dev_t device_;
  std::optional<std::pair<uid_t, gid_t>> owner_;
  std::vector<char> reply_;
  size_t reply_size_ = 0;
};

}  // namespace berth::share
