#include "runtime/qemu/monitor.h"

#include <boost/json.hpp>

#include "async/notifier.h"
#include "base/error.h"
#include "base/text.h"
#include "net/socket.h"
#include "runtime/descriptor_passing.h"

namespace berth {
namespace {

constexpr Duration migration_patience = std::chrono::minutes(30);

std::string qmp_line(std::string_view command, std::string_view arguments) {
  return fmt::format(R"({{"execute":"{}","arguments":{}}})", command, arguments);
}

}  // namespace

Task<Monitor> Monitor::open(Loop& loop, std::string socket, Duration patience) {
  Monitor monitor(co_await connect_unix(loop, socket), patience);
  co_await monitor.connection_->read_line(size_t{1} << 20, after(patience));
  co_await monitor.execute("qmp_capabilities");
  co_return monitor;
}

Task<std::string> Monitor::read_answer(std::string command) {
  for (const Time deadline = after(patience_);
       const auto line = co_await connection_->read_line(size_t{1} << 20, deadline);) {
    const boost::json::value message = boost::json::parse(*line);
    boost::json::error_code missing;
    if (const auto* error = message.find_pointer("/error/desc", missing)) {
      fail(Fault::failed, "QEMU refused {}: {}", command, printable(error->as_string()));
    }
    if (const auto* status = message.find_pointer("/return/status", missing))
      co_return std::string(status->as_string());
    if (message.find_pointer("/return", missing) != nullptr) co_return "";
  }
  fail(Fault::disconnected, "QEMU has ended");
}

Task<std::string> Monitor::execute(std::string command, std::string arguments) {
  co_await connection_->write(qmp_line(command, arguments), after(patience_));
  co_return co_await read_answer(std::move(command));
}

Task<> Monitor::hand_over(std::string name, Fd fd) {
  send_with_descriptor(connection_->stream().socket()->get(),
                       qmp_line("getfd", fmt::format(R"({{"fdname":"{}"}})", name)), std::exchange(fd, {}).get());
  co_await read_answer("getfd");
}

Task<> Monitor::add_serial_port(size_t number, Fd socket) {
  const std::string name = fmt::format("port{}", number);
  co_await hand_over(name, std::move(socket));
  const std::string address = fmt::format(R"({{"type":"fd","data":{{"str":"{}"}}}})", name);
  co_await execute(
      "chardev-add",
      fmt::format(R"({{"id":"{}","backend":{{"type":"socket","data":{{"addr":{},"server":false}}}}}})", name, address));
  co_await execute("device_add", fmt::format(R"({{"driver":"virtserialport","chardev":"{}","nr":{}}})", name, number));
}

Task<> Monitor::begin_migration(Fd to) {
  co_await execute("migrate-set-parameters", R"({"max-bandwidth":1000000000000})");
  co_await hand_over("memory", std::move(to));
  co_await execute("migrate", R"({"uri":"fd:memory"})");
}

Task<> Monitor::finish_migration() {
  const Time started = Clock::now();
  for (std::string status; (status = co_await execute("query-migrate")) != "completed";) {
    if (status == "failed" || status == "cancelled") fail(Fault::failed, "QEMU could not pass on the machine's memory");
    if (since(started) > migration_patience)
      fail(Fault::timed_out, "QEMU did not pass on the machine's memory in time");
    co_await sleep_for(std::clamp<Duration>(since(started) / 20, Duration(1), Duration(50)));
  }
}

}  // namespace berth
