// The screen model's rows of docs/performance.md. scripts/bench runs this.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <tuple>

#include "base/fd.h"
#include "base/units.h"
#include "inputs.h"
#include "peers.h"

namespace berth::bench {
namespace {

constexpr double target_ratio = 4;

void compare_on(const Input& input) {
  const std::string_view bytes = input.bytes;
  constexpr std::array names{"berth", "@xterm/headless", "libvterm", "libtsm"};
  const std::vector<double> seconds = time_in_turns(
      {feeding_berth(bytes), feeding_xterm_js(bytes), feeding_libvterm(bytes), feeding_libtsm(bytes)}, {.rounds = 9});
  const auto speed = [&](size_t index) { return static_cast<double>(bytes.size()) / seconds[index] / 1e6; };

  std::array<size_t, 3> peers{1, 2, 3};
  std::ranges::sort(peers, std::greater(), speed);
  const auto [best, second, third] = peers;
  const double ratio = speed(0) / speed(best);
  fmt::print("| The screen model, {} input | {:.0f} MB/s | {} ({} {:.0f}, {} {:.0f}) | {:.0f} MB/s ", input.name,
             speed(0), names.at(best), names.at(second), speed(second), names.at(third), speed(third), speed(best));
  fmt::print("| {:.{}f}x as fast | {}x: {} |\n", ratio, ratio < 10 ? 2 : 0, target_ratio,
             ratio >= target_ratio ? "met" : "missed");
  std::ignore = std::fflush(stdout);
}

}  // namespace
}  // namespace berth::bench

int main() try {
  using namespace berth;
  fmt::print("\n| Work | berth | Peer | Its figure | Ratio | Target |\n|---|--:|---|--:|--:|---|\n");
  for (const bench::Input& input : bench::screen_inputs(8 * mib)) bench::compare_on(input);
  return 0;
} catch (const std::exception& error) {
  std::ignore = berth::write_all(STDERR_FILENO, fmt::format("berth-screen-bench: {}\n", error.what()));
  return 1;
}
