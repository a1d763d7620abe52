#pragma once

#include "async/turns.h"
#include "link/link.h"
#include "link/multiplexer.h"

// A link over a virtio-serial port. A port shows no boundary between one caller and the next, and may hold bytes of an
// earlier one. So a caller begins with a mark and a nonce, the guest starts afresh and says both back, and each end
// skips what came before. The mark is random, so that no file or output that passes can be taken for it.
namespace berth {

// The host's end, by way of the socket that the VMM serves.
class SerialLink final : public Link {
 public:
  SerialLink(Loop& loop, std::string socket, std::string mark);
  ~SerialLink() override { close(); }

  Task<std::unique_ptr<Connection>> open() override;
  // Waits until the guest has answered, unless it has before. Fails with Fault::unavailable.
  Task<> establish(Time deadline);
  void close();

 private:
  Loop& loop_;
  std::string socket_;
  std::string mark_;
  Turns dialling_;
  std::shared_ptr<Multiplexer> streams_;
};

// The guest's end, for good.
Task<> serve_serial_port(Loop& loop, Fd port, std::string mark, std::function<void(Fd)> on_stream);

}  // namespace berth
