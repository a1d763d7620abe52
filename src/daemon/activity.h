#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/fd.h"
#include "protocol/access_messages.h"

namespace berth {

// Who did what, in files of JSON lines. An entry survives the daemon's death, though not the machine's.
class Activity {
 public:
  // A file of this size becomes PATH.1, and the one before that is dropped.
  static constexpr size_t largest_file = size_t{4} << 20;
  static constexpr size_t longest_text = 200;

  // Refusals have files of their own, so that a stranger cannot push out what was done.
  enum class Kind : std::uint8_t { deed, refusal };

  explicit Activity(const std::string& folder);

  // Gives it its id, time and summary. A failure is only logged.
  void record(ActivityEntry entry, Kind kind);
  // The newest first. Blocks, and may be called from any thread.
  [[nodiscard]] std::vector<ActivityEntry> read(size_t limit, std::uint64_t after_id) const;

 private:
  struct Journal {
    void append(std::string line);

    const std::string path;
    Fd file;
    size_t size = 0;
    bool failing = false;
  };

  Journal deeds_;
  Journal refusals_;
  std::uint64_t last_id_ = 0;
};

}  // namespace berth
