#include "runtime/tool.h"

#include <csignal>

#include "async/descriptor.h"
#include "async/together.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {

namespace {

constexpr Duration longest_silence = std::chrono::hours(1);

// To its end. It keeps the line that best says why it failed.
Task<> read_lines(Descriptor& printed, std::string name, ReportProgress report, std::string& last_words) {
  constexpr size_t longest_line = 1000;
  std::string line;
  std::array<char, 4096> piece{};
  for (Time heard_at = Clock::now(); since(heard_at) < longest_silence; co_await report("")) {
    const auto size = co_await printed.read_some(piece, after(std::chrono::seconds(1)));
    if (size == 0U) co_return;
    if (size) heard_at = Clock::now();
    for (const char letter : std::string_view(piece.data(), size.value_or(0))) {
      if (letter != '\n' && line.size() < longest_line) line += letter;
      if (letter != '\n' || line.empty()) continue;
      // The first error of apt's is the cause, and all after it follows from that.
      if (!last_words.starts_with("E: ")) last_words = line;
      co_await report(to_valid_utf8(std::exchange(line, {})));
    }
  }
  fail(Fault::timed_out, "{} said nothing for {}", name, format_duration(longest_silence));
}

}  // namespace

Task<> run_tool(Loop& loop, ChildOptions options, std::string package, ReportProgress report) {
  const std::string name = options.argv.front();
  const auto program = find_program(name);
  if (!program) fail(Fault::unavailable, "this needs {}; run: sudo apt-get install {}", name, package);
  Pipe output = make_pipe();
  // It must not outlive the daemon. With SIGTERM it can take down what it has mounted.
  options.argv.front() = *program;
  options.argv.insert(options.argv.begin(), {"setpriv", "--pdeathsig", "TERM", "--"});
  options.program = find_program("setpriv").value_or("setpriv");
  options.descriptors = {-1, output.write.get(), output.write.get()};
  Child child(options);
  output.write = Fd();

  Descriptor printed(loop, std::move(output.read));
  std::string last_words;
  co_await or_undo(read_lines(printed, name, std::move(report), last_words), loop.offload([&] {
    ::kill(-child.pid(), SIGTERM);
    child.wait(after(std::chrono::seconds(30)));
  }));
  if (co_await loop.offload([&] { return child.wait(); }) == 0) co_return;
  const size_t message = last_words.find("msg=\"");
  fail(Fault::invalid, "{} failed: {}", name,
       printable(message == std::string::npos ? last_words : last_words.substr(message + 4)));
}

}  // namespace berth
