#pragma once

#include <memory>
#include <string>

#include "daemon/api/found_session.h"

namespace berth {

// A WebSocket client's hold on a terminal: a stream for its input alone. It is let go with this object.
class Lease {
 public:
  Lease(Loop& loop, const FoundSession& session, std::string client)
      : loop_(loop), session_(session), client_(std::move(client)) {}
  Lease(const Lease&) = delete;
  ~Lease() { release(); }

  // False if another holds it.
  Task<bool> acquire();
  void release();
  [[nodiscard]] bool held() const;

  // These return once the terminal has taken it, and fail with Fault::forbidden without the lease.
  Task<> write(std::string_view bytes, Connection& client);
  Task<> resize(TerminalSize size);
  Task<> signal(int number);

 private:
  class Holder;
  [[nodiscard]] Attachment& attachment() const;
  Task<> flush(Connection* client = nullptr);

  Loop& loop_;
  const FoundSession& session_;
  std::string client_;
  std::shared_ptr<Holder> holder_;
};

}  // namespace berth
