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

  // Null while it cannot answer.
  using FindMachine = std::function<std::shared_ptr<Machine>()>;

  explicit Forwards(Loop& loop) : loop_(loop) {}

  // Gives the host's port. Fails with Fault::conflict if that is taken.
  std::uint16_t listen(Forward forward, FindMachine find_machine);
  // Connections that are open go on.
  void close(std::uint16_t host_port);
  void close_all();

  void note_error(std::uint16_t host_port, std::string error) { errors_[host_port] = std::move(error); }
  [[nodiscard]] std::optional<std::string> error_of(std::uint16_t host_port) const;

 private:
  Loop& loop_;
  std::map<std::uint16_t, std::shared_ptr<Descriptor>> listeners_;
  std::map<std::uint16_t, std::string> errors_;
};

}  // namespace berth
