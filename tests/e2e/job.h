#pragma once

#include <csignal>
#include <ostream>
#include <string>
#include <vector>

#include "base/process.h"
#include "channel.h"

namespace berth::test {

struct Result {
  int status = 0;
  std::string out;
  std::string err;

  bool operator==(const Result&) const = default;
  friend std::ostream& operator<<(std::ostream& stream, const Result& result);
};

// A bash script that runs beside the test. Its process group ends with this object.
class Job {
 public:
  Job(const std::string& script, const std::string& folder, const std::vector<std::string>& environment)
      : Job(script, folder, environment, make_pipe(), make_pipe()) {}
  Job(const Job&) = delete;
  ~Job() { signal_group(SIGKILL); }

  // To the script, or to what it became by exec.
  void signal(int number) const;
  // As a terminal would.
  void signal_group(int number) const;
  // Closes stdin, and waits for the end. The result has the output that has not been read yet.
  Result finish();

  Channel in;
  Channel out;

 private:
  Job(const std::string& script, const std::string& folder, const std::vector<std::string>& environment, Pipe input,
      Pipe output);

  Fd errors_;
  Child bash_;
  bool reaped_ = false;
};

}  // namespace berth::test
