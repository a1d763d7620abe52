#include "link/listener.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

Fd open_listener(std::string_view address) {
  const auto [kind, place] = cut(address, ':');
  if (kind == "unix") return listen_unix(std::string(place));
  if (kind == "tcp") return listen_tcp(TcpAddress::parse(place));
  const int fd = parse_number<int>(place).value_or(-1);
  check(::fcntl(fd, F_SETFD, FD_CLOEXEC), "cannot listen on descriptor {}", place);
  return Fd(fd);
}

}  // namespace

Listener::Guard Listener::guard_of(std::string_view address) {
  const auto [kind, place] = cut(address, ':');
  if (kind == "unix" && !place.empty()) return Guard::owner;
  if (kind == "tcp") return Guard::token;
  if (kind == "fd") return is_unix_socket(parse_number<int>(place).value_or(-1)) ? Guard::nothing : Guard::token;
  fail(Fault::invalid, "cannot listen on \"{}\"; write unix:PATH, tcp:HOST:PORT or fd:N", address);
}

Listener::Listener(Loop& loop, std::string_view address)
    : loop_(loop), guard_(guard_of(address)), address_(address), socket_(loop, open_listener(address)) {
  if (address.starts_with("tcp:")) address_ = "tcp:" + TcpAddress::of_listener(socket_.get()).text();
}

Listener::~Listener() {
  if (guard_ == Guard::owner) ::unlink(std::string(cut(address_, ':').second).c_str());
}

}  // namespace berth
