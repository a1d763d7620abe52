#pragma once

#include <string>

#include "base/error.h"
#include "base/fd.h"
#include "files/packing.h"

namespace berth::files {

// One value that a sync keeps for later runs. While this lives, no other run can have it.
class Record {
 public:
  static constexpr std::uint64_t current_version = 1;

  // In that folder, there is one for each root on this machine and `topic`. Waits for a run that is under way.
  Record(const std::string& folder, std::string_view host_root, std::string_view topic);

  static bool exists(const std::string& folder, std::string_view host_root, std::string_view topic);

  // Empty if there is none yet.
  template <class Value>
  Value load() {
    if (!read()) return {};
    try {
      return unpack<Value>(std::string_view(stored_).substr(sizeof current_version));
    } catch (const Error&) {
      fail_as_damaged();
    }
  }

  // It is on the disk when this returns.
  template <class Value>
  void save(const Value& value) {
    write(pack(value));
  }

 private:
  bool read();
  void write(std::string bytes);
  [[noreturn]] void fail_as_damaged() const;

  std::string path_;
  Fd lock_;
  std::string stored_;
};

// A file name that stands for any bytes.
std::string name_for(std::string_view key);

// Notes that this folder of records is in use now. If that is news, its siblings that were so noted are cut down to the
// `most` last used, and those of the last day, which a run may still have.
void mark_as_used(const std::string& folder, size_t most);
// Takes it out of the reach of that.
void keep_for_good(const std::string& folder);

}  // namespace berth::files
