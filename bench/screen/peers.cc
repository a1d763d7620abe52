#include "peers.h"

#include <libtsm.h>
#include <sys/mman.h>
#include <vterm.h>

#include <memory>

#include "base/error.h"
#include "base/process.h"
#include "inputs.h"
#include "terminal/terminal.h"

namespace berth::bench {
namespace {

constexpr size_t piece_size = size_t{64} << 10;
constexpr int history = terminal::Terminal::usual_history;

template <class Feed>
Trial in_pieces(std::string_view bytes, Feed feed) {
  return [=] {
    for (size_t at = 0; at < bytes.size(); at += piece_size) feed(bytes.substr(at, piece_size));
  };
}

}  // namespace

Trial feeding_berth(std::string_view bytes) {
  const auto model = std::make_shared<terminal::Terminal>(screen_size, history);
  return in_pieces(bytes, [model](std::string_view piece) { model->feed(piece); });
}

Trial feeding_libtsm(std::string_view bytes) {
  tsm_screen* screen = nullptr;
  tsm_vte* parser = nullptr;
  const tsm_vte_write_cb ignore_reply = [](tsm_vte*, const char*, size_t, void*) {};
  if (::tsm_screen_new(&screen, nullptr, nullptr) != 0 ||
      ::tsm_screen_resize(screen, screen_size.cols, screen_size.rows) != 0 ||
      ::tsm_vte_new(&parser, screen, ignore_reply, nullptr, nullptr, nullptr) != 0) {
    fail(Fault::failed, "cannot set up libtsm");
  }
  ::tsm_screen_set_max_sb(screen, history);
  ::tsm_screen_unref(screen);  // The parser holds it.
  const std::shared_ptr<tsm_vte> owner(parser, ::tsm_vte_unref);
  return in_pieces(bytes,
                   [owner](std::string_view piece) { ::tsm_vte_input(owner.get(), piece.data(), piece.size()); });
}

// It leaves the scrollback to its caller, and so keeps none here.
Trial feeding_libvterm(std::string_view bytes) {
  const std::shared_ptr<VTerm> owner(::vterm_new(screen_size.rows, screen_size.cols), ::vterm_free);
  ::vterm_set_utf8(owner.get(), 1);
  VTermScreen* screen = ::vterm_obtain_screen(owner.get());
  ::vterm_screen_set_damage_merge(screen, VTERM_DAMAGE_SCROLL);
  ::vterm_screen_reset(screen, 1);
  return in_pieces(bytes,
                   [owner](std::string_view piece) { ::vterm_input_write(owner.get(), piece.data(), piece.size()); });
}

Trial feeding_xterm_js(std::string_view bytes) {
  const Fd input(check(::memfd_create("input", MFD_CLOEXEC), "cannot make a file in memory"));
  if (write_all(input.get(), bytes) != 0) fail(Fault::failed, "cannot write a file in memory");
  auto [ours, theirs] = make_socket_pair();
  const auto node = std::make_shared<Child>(
      ChildOptions{.argv = {"node", std::string(BERTH_SCREEN_BENCH) + "/feed-xterm.js", "/dev/fd/3",
                            std::to_string(screen_size.cols), std::to_string(screen_size.rows), std::to_string(history),
                            std::to_string(piece_size)},
                   .descriptors = {theirs.get(), theirs.get(), STDERR_FILENO, input.get()}});
  return [node, channel = std::make_shared<Fd>(std::move(ours))] {
    if (write_all(channel->get(), "\n") != 0 || read_up_to(channel->get(), 1) != "\n") {
      fail(Fault::failed, "xterm.js gave no answer");
    }
  };
}

}  // namespace berth::bench
