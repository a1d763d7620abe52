#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/error.h"

namespace berth {

// The command line is wrong, as opposed to a request that the daemon refused.
class UsageError : public Error {
 public:
  explicit UsageError(const std::string& message) : Error(Fault::invalid, message) {}
};

// Thrown by `parse` for --help. The message is the help.
struct HelpWanted : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One verb's flags. A verb declares its own and parses, so no run pays for the flags of the others.
class Arguments {
 public:
  Arguments(std::string_view verb, std::string_view summary, std::string_view example, std::span<char* const> words);
  ~Arguments();

  void flag(const std::string& names, bool& value, const std::string& help);
  // A name without dashes is a positional argument. Only a list may be given more than once.
  void option(const std::string& names, const std::string& placeholder, std::optional<std::string>& value,
              const std::string& help);
  void option(const std::string& names, const std::string& placeholder, std::vector<std::string>& values,
              const std::string& help);
  // For options whose order matters: `take` is called with each value as it is met.
  void each(const std::string& names, const std::string& placeholder, std::function<void(const std::string&)> take,
            const std::string& help);
  // All that follows --, which must not be nothing.
  void command(std::vector<std::string>& argv);
  void optional_command(std::vector<std::string>& argv);

  void parse();

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

// Converts a flag's value, and puts the flag's name on a failure.
template <class Convert>
auto convert_flag(std::string_view flag, const std::string& text, Convert convert) {
  try {
    return convert(text);
  } catch (const std::exception& error) {
    throw UsageError(fmt::format("{}: {}", flag, error.what()));
  }
}

}  // namespace berth
