#include "client/endpoint.h"

#include <unistd.h>

#include <algorithm>

#include "async/notifier.h"
#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/version.h"
#include "client/remote_daemon.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

// Long enough for a daemon that is stopping to finish, and the next to start.
constexpr Duration start_patience = 60s;

// Returns once the daemon listens, or has found the home taken by another. It closes its stderr when it listens.
void start_daemon(const std::string& program, const Home& home, Time deadline) {
  std::vector<std::string> environment{"BERTH_HOME=" + home.path};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("BERTH_HOME=")) environment.emplace_back(*entry);
  }
  Pipe errors = make_pipe();
  Child daemon({.argv = {program, "--background"},
                .descriptors = {-1, -1, errors.write.get()},
                .environment = std::move(environment)});
  errors.write = Fd();

  if (!wait_until_readable(errors.read.get(), deadline)) fail(Fault::timed_out, "berthd did not start in time");
  const std::string printed = read_up_to(errors.read.get(), 4096);
  constexpr std::string_view prefix = "berthd: ";
  const size_t complaint = printed.rfind(prefix);
  const auto status = daemon.wait(complaint == std::string::npos ? Clock::now() : deadline);
  if (!status) return daemon.let_go();
  if (status == home_taken_status) return;
  fail(Fault::failed, "berthd did not start: {}",
       complaint == std::string::npos ? fmt::format("exit status {}", *status)
                                      : printable(trim(printed.substr(complaint + prefix.size()))));
}

}  // namespace

Endpoint Endpoint::from_environment() {
  const auto url = environment_variable("BERTH_API");
  if (!url) return local(Home::from_environment());
  const auto token = environment_variable("BERTH_TOKEN");
  if (!token) fail(Fault::unauthorized, "BERTH_API is set, so BERTH_TOKEN must hold that daemon's token");
  return remote(*url, std::string(trim(*token)), environment_variable("BERTH_CA").value_or(""));
}

Endpoint Endpoint::local(Home home, std::string program) {
  Endpoint endpoint;
  endpoint.home_ = std::move(home);
  endpoint.program_ = std::move(program);
  return endpoint;
}

Endpoint Endpoint::remote(std::string_view url, std::string token, const std::string& trusted) {
  Endpoint endpoint;
  endpoint.remote_ = std::make_shared<RemoteDaemon>(url, trusted);
  endpoint.token_ = std::move(token);
  return endpoint;
}

void Endpoint::address(HttpRequest& request) const {
  request.fields.emplace_back("User-Agent", fmt::format("berth/{}", version()));
  if (!remote_) return;
  remote_->address(request);
  request.fields.emplace_back("Authorization", "Bearer " + token_);
}

Task<std::unique_ptr<Connection>> Endpoint::connect_as_socket(Loop& loop, Start start) const {
  return remote_ ? remote_->connect_as_socket(loop) : connect(loop, start);
}

std::string Endpoint::daemon_program() const {
  if (!program_.empty()) return program_;
  const std::string beside = program_folder() + "/berthd";
  return path_exists(beside) ? beside : "berthd";
}

Task<std::unique_ptr<Connection>> Endpoint::connect(Loop& loop, Start start) const {
  if (!home_) co_return co_await remote_->connect(loop);
  const Time deadline = after(start_patience);
  for (Duration pause = 0ms;; pause = std::min<Duration>(pause * 2 + 5ms, 250ms)) {
    try {
      co_return co_await connect_unix(loop, home_->socket());
    } catch (const Error& error) {
      const bool wanted = start == Start::yes || (start == Start::if_crashed && path_exists(home_->socket()));
      if (!wanted || error.fault() != Fault::unavailable || Clock::now() > deadline) throw;
    }
    co_await sleep_for(pause);
    co_await loop.offload([&] { start_daemon(daemon_program(), *home_, deadline); });
  }
}

}  // namespace berth
