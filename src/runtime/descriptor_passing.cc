#include "runtime/descriptor_passing.h"

#include <sys/socket.h>

#include <array>
#include <cstring>

#include "base/error.h"

namespace berth {
namespace {

struct Envelope {
  explicit Envelope(std::string& bytes) : data{bytes.data(), bytes.size()} {}

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace

void send_with_descriptor(int socket, std::string bytes, int fd) {
  Envelope envelope(bytes);
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message);
  *rights = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  check(::sendmsg(socket, &envelope.message, MSG_NOSIGNAL), "cannot pass on a descriptor");
}

Fd receive_descriptor(int socket) {
  std::string byte(1, '\0');
  Envelope envelope(byte);
  if (::recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC) != 1 || envelope.message.msg_controllen == 0) return {};
  int fd = -1;
  std::memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&envelope.message)), sizeof fd);
  return Fd(fd);
}

}  // namespace berth
