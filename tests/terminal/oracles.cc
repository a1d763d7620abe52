#include "oracles.h"

#include <fmt/format.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

namespace berth::test {
namespace {

constexpr std::chrono::seconds oracle_patience{120};

class Oracle {
 public:
  explicit Oracle(const std::vector<std::string>& argv)
      : name_(join(argv, " ")),
        child_({.argv = argv, .descriptors = {in_.read.get(), out_.write.get(), STDERR_FILENO}}) {
    out_.write = Fd();
  }

  void ask(std::string_view request) const {
    if (write_all(in_.write.get(), request) != 0) fail(Fault::failed, "cannot write to `{}`", name_);
  }

  std::vector<std::string> read_screens(size_t count) const {
    std::vector<std::string> screens(1);
    for (std::array<char, 65536> buffer; screens.size() <= count;) {
      const bool ready = wait_until_readable(out_.read.get(), Clock::now() + oracle_patience);
      const ssize_t size = ready ? ::read(out_.read.get(), buffer.data(), buffer.size()) : 0;
      if (size <= 0) fail(Fault::failed, "`{}` gave no answer; scripts/test installs what it needs", name_);
      for (const char byte : std::string_view(buffer.data(), size)) {
        byte == '\0' ? void(screens.emplace_back()) : screens.back().push_back(byte);
      }
    }
    screens.pop_back();
    return screens;
  }

 private:
  std::string name_;
  Pipe in_ = make_pipe();
  Pipe out_ = make_pipe();
  Child child_;
};

}  // namespace

std::vector<std::string> xterm_js_screens(TerminalSize size, const std::vector<std::string>& pieces) {
  static const Oracle node({"node", source_file("xterm-screens.js")});
  std::string request = fmt::format("{} {}", size.cols, size.rows);
  for (const std::string& piece : pieces) {
    request += ' ';
    boost::algorithm::hex(piece, std::back_inserter(request));
  }
  node.ask(request + '\n');
  return node.read_screens(pieces.size());
}

std::vector<std::string> tmux_screens(TerminalSize size, const std::vector<std::string>& outputs) {
  std::string folder = std::filesystem::temp_directory_path() / "berth-tmux.XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) fail(Fault::failed, "cannot make {}", folder);
  for (size_t index = 0; index < outputs.size(); ++index) {
    write_file(fmt::format("{}/{:06}.in", folder, index), outputs[index]);
  }
  const Oracle tmux({source_file("tmux-screens"), folder, std::to_string(size.cols), std::to_string(size.rows)});
  std::vector<std::string> screens = tmux.read_screens(outputs.size());
  std::filesystem::remove_all(folder);
  return screens;
}

std::string source_file(std::string_view name) { return fmt::format("{}/{}", BERTH_TERMINAL_TESTS, name); }

}  // namespace berth::test
