#pragma once

#include <boost/json/object.hpp>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "base/units.h"
#include "measure.h"

namespace berth::bench {

// A conversation with qemu-ga. Calls block, and fail with its own words.
class GuestAgent {
 public:
  static constexpr size_t largest_output = 16 * mib;  // It drops the rest.

  explicit GuestAgent(Fd port) : port_(std::move(port)) {}

  // Gives its output. Fails unless it exits with 0.
  std::string run(const Words& argv);
  void write_file(const std::string& path, std::string_view content);
  std::string read_file(const std::string& path);

 private:
  boost::json::value call(std::string_view command, boost::json::object arguments);

  Fd port_;
};

}  // namespace berth::bench
