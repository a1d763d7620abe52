#pragma once

#include <memory>
#include <string>

#include "daemon/api/found_session.h"

namespace berth {

// A WebSocket client's hold on a terminal: a stream for its input alone. It is let go with this object.
class Lease {
 public:
  Lease(const Api& api, const FoundSession& session, std::string client)
      : api_(api), session_(session), client_(std::move(client)) {}
  Lease(const Lease&) = delete;
  ~Lease() { release(); }

  // False if another holds it. Fails with Fault::forbidden if the caller may not.
  Task<bool> acquire();
  void release();
  // Releases it once the agent has all that was written, or after a few seconds.
  Task<> finish();
  [[nodiscard]] bool held() const;
  // Returns when it is no longer held. True if that is because another client took it.
  Task<bool> wait_for_loss();

  // These fail with Fault::forbidden without the lease. A write waits only while the window for input is full.
  Task<> write(std::string_view bytes, Connection& client);
  void resize(TerminalSize size) { attachment().resize(size); }
  void signal(int number) { attachment().signal(number); }
  // Until the terminal has taken all of it. False if the lease is lost first.
  Task<bool> flush();

 private:
  class Holder;
  [[nodiscard]] Attachment& attachment() const;

  const Api& api_;
  const FoundSession& session_;
  std::string client_;
  std::shared_ptr<Holder> holder_;
};

}  // namespace berth
