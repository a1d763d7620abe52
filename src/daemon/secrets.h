#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "link/link.h"
#include "protocol/file_messages.h"

namespace berth {

// As it is stored.
struct Secret {
  static constexpr int current_version = 1;

  [[nodiscard]] std::string value() const;
  // Without the value.
  [[nodiscard]] SecretMessage describe() const;

  int version = current_version;
  std::string name;
  std::string data_base64;
  std::uint16_t mode = 0600;
  std::optional<std::uint32_t> uid;  // Without them, it is the sandbox's default user's.
  std::optional<std::uint32_t> gid;
  std::int64_t updated_at = 0;
};

// A file for each secret, in a folder that only the daemon's user can enter. Calls block, and may come from any thread.
class Secrets {
 public:
  explicit Secrets(std::string folder);

  // By name.
  [[nodiscard]] std::vector<SecretMessage> list() const;
  // These fail with Fault::not_found.
  [[nodiscard]] Secret get(const std::string& name) const;
  Secret change(const std::string& name, const std::function<void(Secret&)>& edit);
  void remove(const std::string& name);

  // It is on the disk when this returns.
  Secret put(Secret secret);

 private:
  [[nodiscard]] std::string path_of(const std::string& name) const;

  std::string folder_;
  std::recursive_mutex writing_;
};

// Gives the path that it has in the guest. If `path` is empty, that is the usual one.
Task<std::string> inject(Link& agent, Secret secret, std::string path);

}  // namespace berth
