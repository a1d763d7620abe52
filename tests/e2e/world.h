#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <string>

#include "base/error.h"
#include "base/file.h"
#include "job.h"

namespace berth::test {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;
using testing::StartsWith;

inline constexpr bool sanitized = __has_feature(address_sanitizer);

// Matches a Result with that status, whose stderr has that text.
testing::Matcher<Result> fails(int status, const std::string& message);

// A folder and a BERTH_HOME for one test, in which scripts run with tests/fixtures/prelude.sh. At the end it removes
// every sandbox, and checks that nothing is left of them and that the daemon logged no error.
class World : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] Job start(const std::string& script) const;
  // With /dev/null for stdin.
  [[nodiscard]] Result sh(const std::string& script) const;
  // The script must succeed. `out` gives its stdout, and `number` the number that is there.
  void run(const std::string& script) const { std::ignore = out(script); }
  [[nodiscard]] std::string out(const std::string& script) const;
  [[nodiscard]] std::int64_t number(const std::string& script) const;

  // Adds to the start of every later script.
  void define(const std::string& script) { definitions_ += script + "\n"; }
  void configure(const std::string& yaml) const;
  // Starts berth-agent with these arguments until the test ends, and gives what it logged last of its addresses.
  std::string start_agent(const std::string& arguments);

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }
  [[nodiscard]] std::string home() const { return path("home"); }
  [[nodiscard]] int daemon_port() const { return static_cast<int>(number("daemon_url | cut -d: -f3")); }
  [[nodiscard]] static bool on_vms() { return environment_variable("BERTH_TEST_VM_SEED").has_value(); }
  [[nodiscard]] bool has_cgroups() const { return offers("cgroups"); }
  [[nodiscard]] bool has_several_users() const { return offers("users"); }

 private:
  [[nodiscard]] bool offers(const std::string& finding) const;

  std::string folder_;
  std::string definitions_;
  std::optional<Job> agent_;
};

// With a sandbox named box.
class WorldWithBox : public World {
 protected:
  void SetUp() override {
    World::SetUp();
    run("berth new -n box");
  }
};

inline constexpr const char* without_cgroups = "this user has no cgroups";
inline constexpr const char* without_users = "this user has no subordinate ids, so a sandbox has only root";

}  // namespace berth::test
