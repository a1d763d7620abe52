#include "guest_agent.h"

#include <array>
#include <boost/json.hpp>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "net/base64.h"

namespace berth::bench {
namespace {

namespace json = boost::json;
using namespace std::chrono_literals;

// Larger chunks and shorter pauses were no faster: each poll takes time from the command.
constexpr size_t chunk_size = mib;
constexpr auto poll_pause = 3ms;

std::string bytes_in(const json::value& reply, std::string_view name) {
  const json::value* encoded = reply.as_object().if_contains(name);
  return encoded != nullptr ? from_base64(encoded->as_string()).value() : "";
}

}  // namespace

json::value GuestAgent::call(std::string_view command, json::object arguments) {
  const std::string request = json::serialize(json::object{{"execute", command}, {"arguments", std::move(arguments)}});
  if (write_all(port_.get(), request) != 0) fail(Fault::failed, "qemu-ga has gone");
  std::string line;
  for (std::array<char, 64 * kib> buffer; !line.ends_with('\n');) {
    const bool ready = wait_until_readable(port_.get(), after(2min));
    const ssize_t size = ready ? ::read(port_.get(), buffer.data(), buffer.size()) : 0;
    if (size <= 0) fail(Fault::failed, "qemu-ga did not answer {}", command);
    line.append(buffer.data(), size);
  }
  json::value reply = json::parse(line);
  if (!reply.as_object().contains("return")) fail(Fault::failed, "qemu-ga refused {}: {}", command, trim(line));
  return std::move(reply.at("return"));
}

std::string GuestAgent::run(const Words& argv) {
  const json::value started =
      call("guest-exec",
           {{"path", argv.at(0)}, {"arg", json::array(argv.begin() + 1, argv.end())}, {"capture-output", true}});
  for (const Time deadline = after(2min); Clock::now() < deadline;) {
    std::this_thread::sleep_for(poll_pause);
    const json::value status = call("guest-exec-status", {{"pid", started.at("pid")}});
    if (!status.at("exited").as_bool()) continue;
    const json::value* code = status.as_object().if_contains("exitcode");
    if (code == nullptr || *code != 0)
      fail(Fault::failed, "`{}` failed: {}", join(argv, " "), bytes_in(status, "err-data"));
    return bytes_in(status, "out-data");
  }
  fail(Fault::timed_out, "`{}` did not end", join(argv, " "));
}

void GuestAgent::write_file(const std::string& path, std::string_view content) {
  const json::value handle = call("guest-file-open", {{"path", path}, {"mode", "w"}});
  for (size_t offset = 0; offset < content.size(); offset += chunk_size)
    call("guest-file-write", {{"handle", handle}, {"buf-b64", to_base64(content.substr(offset, chunk_size))}});
  call("guest-file-close", {{"handle", handle}});
}

std::string GuestAgent::read_file(const std::string& path) {
  const json::value handle = call("guest-file-open", {{"path", path}});
  std::string content;
  for (bool ended = false; !ended;) {
    const json::value chunk = call("guest-file-read", {{"handle", handle}, {"count", chunk_size}});
    content += bytes_in(chunk, "buf-b64");
    ended = chunk.at("eof").as_bool();
  }
  call("guest-file-close", {{"handle", handle}});
  return content;
}

}  // namespace berth::bench
