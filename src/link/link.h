#pragma once

#include <memory>
#include <string>

#include "net/connection.h"

namespace berth {

// A way to open a byte stream to one agent. Nothing above this knows which kind it has.
class Link {
 public:
  virtual ~Link() = default;

  // Fails with Fault::unavailable.
  virtual Task<std::unique_ptr<Connection>> open() = 0;
};

class UnixLink final : public Link {
 public:
  UnixLink(Loop& loop, std::string path) : loop_(loop), path_(std::move(path)) {}
  Task<std::unique_ptr<Connection>> open() override;

 private:
  Loop& loop_;
  std::string path_;
};

}  // namespace berth
