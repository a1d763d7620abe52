#include "runtime/tool.h"

#include "async/descriptor.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {

Task<> run_tool(Loop& loop, ChildOptions options, std::string package, ReportProgress report) {
  constexpr Duration longest_silence = std::chrono::hours(1);
  constexpr size_t longest_line = 1000;
  const std::string name = options.argv.front();
  const auto program = find_program(name);
  if (!program) fail(Fault::unavailable, "this needs {}; run: sudo apt-get install {}", name, package);
  Pipe output = make_pipe();
  options.program = *program;
  options.descriptors = {-1, output.write.get(), output.write.get()};
  Child child(options);
  output.write = Fd();

  Descriptor printed(loop, std::move(output.read));
  std::string line;
  std::string last_words;
  for (std::array<char, 4096> piece{};;) {
    const auto size = co_await printed.read_some(piece, after(longest_silence));
    if (!size) fail(Fault::timed_out, "{} said nothing for {}", name, format_duration(longest_silence));
    if (*size == 0) break;
    for (const char letter : std::string_view(piece.data(), *size)) {
      if (letter != '\n' && line.size() < longest_line) line += letter;
      if (letter != '\n' || line.empty()) continue;
      // The first error of apt's is the cause, and all after it follows from that.
      if (!last_words.starts_with("E: ")) last_words = line;
      if (report) co_await report(to_valid_utf8(line));
      line.clear();
    }
  }
  if (co_await loop.offload([&] { return child.wait(); }) == 0) co_return;
  const size_t message = last_words.find("msg=\"");
  fail(Fault::invalid, "{} failed: {}", name,
       printable(message == std::string::npos ? last_words : last_words.substr(message + 4)));
}

}  // namespace berth
