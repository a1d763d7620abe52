#include "job.h"

#include <fcntl.h>

#include <csignal>

#include "base/error.h"
#include "base/text.h"

namespace berth::test {

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << fmt::format("status {}\n--- stdout\n{}\n--- stderr\n{}", result.status,
                               printable(result.out.substr(0, 3000), "\n"),
                               printable(result.err.substr(0, 3000), "\n"));
}

Job::Job(const std::string& script, const std::string& folder, const std::vector<std::string>& environment, Pipe input,
         Pipe output)
    : in(std::move(input.write)),
      out(std::move(output.read)),
      errors_(open_file(folder, O_TMPFILE | O_RDWR | O_APPEND)),
      bash_({.argv = {"/bin/bash", "-c", script},
             .descriptors = {input.read.get(), output.write.get(), errors_.get()},
             .folder = folder,
             .environment = environment}) {}

void Job::signal(int number) const { check(::kill(bash_.pid(), number), "cannot signal the job"); }

void Job::signal_group(int number) const {
  if (!reaped_) ::killpg(bash_.pid(), number);
}

Result Job::finish() {
  in.close();
  Result result{.out = out.fd() >= 0 ? out.read_to_end() : ""};
  // The group's number stays ours only until its leader is reaped.
  const Fd process = open_process(identify_process(bash_.pid()).value_or(ProcessIdentity{}));
  if (!wait_until_readable(process.get(), after(patience))) fail(Fault::timed_out, "the job did not end");
  signal_group(SIGKILL);
  reaped_ = true;
  result.status = bash_.wait().value_or(-1);
  ::lseek(errors_.get(), 0, SEEK_SET);
  result.err = read_up_to(errors_.get(), size_t{64} << 20);
  return result;
}

}  // namespace berth::test
