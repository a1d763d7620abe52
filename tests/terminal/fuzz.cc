// For libFuzzer. The first four bytes choose two sizes, and the terminal changes from one to the other halfway.

#include <cstdlib>

#include "describe.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace berth;
  if (size < 4) return 0;
  const auto size_at = [&](int at) { return TerminalSize(1 + (data[at] % 24), 1 + (data[at + 1] % 8)); };
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 4, size - 4);
  terminal::Terminal terminal(size_at(0), 5);
  terminal.feed(bytes.substr(0, bytes.size() / 2));
  terminal.resize(size_at(2));
  terminal.feed(bytes.substr(bytes.size() / 2));
  terminal::Terminal copy(size_at(2), 5);
  copy.feed(terminal.repaint());
  const bool same = test::describe_screen(copy.screen()) == test::describe_screen(terminal.screen());
  if (!same || !test::broken_rule(terminal.screen()).empty()) std::abort();
  return 0;
}
