#pragma once

#include <map>

#include "async/descriptor.h"
#include "runtime/runtime.h"

namespace berth {

// Fails, naming the one that cannot be.
void validate(const std::vector<Forward>& forwards);

// The listeners of one sandbox's forwards. Each connection goes over the link, so it needs no network.
class Forwards {
 public:
  static constexpr size_t most = 1000;
  // Far below what the agent and the daemon can hold, so that commands always get through.
  static constexpr size_t most_connections_each = 1024;
  static constexpr size_t most_connections_in_all = 4096;

  // Null while it cannot answer.
  using FindMachine = std::function<std::shared_ptr<Machine>()>;

  // The connections of all sandboxes, by the host's port.
  using Callers = std::multimap<std::uint16_t, Connection*>;

  Forwards(Loop& loop, Callers& callers) : loop_(loop), callers_(callers) {}

  // Gives the host's port. Fails with Fault::conflict if that is taken.
  std::uint16_t listen(Forward forward, FindMachine find_machine);
  void close(std::uint16_t host_port);
  void close_all();

  void note_error(std::uint16_t host_port, std::string error) { errors_[host_port] = std::move(error); }
  [[nodiscard]] std::optional<std::string> error_of(std::uint16_t host_port) const;

 private:
  Loop& loop_;
  Callers& callers_;
  std::shared_ptr<size_t> connections_ = std::make_shared<size_t>();  // They may outlive this.
  std::map<std::uint16_t, std::shared_ptr<Descriptor>> listeners_;
  std::map<std::uint16_t, std::string> errors_;
};

}  // namespace berth
