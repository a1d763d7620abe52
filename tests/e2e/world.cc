#include "world.h"

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "async/signals.h"
#include "base/text.h"

namespace berth::test {

testing::Matcher<Result> fails(int status, const std::string& message) {
  return AllOf(testing::Field("status", &Result::status, status),
               testing::Field("stderr", &Result::err, HasSubstr(message)));
}

void World::SetUp() {
  block_broken_pipe_signal();
  // Not /tmp, which may be a tmpfs that an older kernel cannot lay an overlay on.
  folder_ = "/var/tmp/berth-test.XXXXXX";
  ASSERT_NE(::mkdtemp(folder_.data()), nullptr);
  make_folder(home(), 0700);
  configure("");
  if (const auto seed = environment_variable("BERTH_TEST_VM_SEED")) {
    // A VM needs only the disk that was made from an image's files.
    run("seed=" + *seed +
        R"(; cp -al $seed/vms home; mkdir -p home/containers/{trees,boxes,trash}; cp $seed/containers/*.json home/containers
                             ls $seed/containers/trees | (cd home/containers/trees; xargs mkdir))");
  }
}

void World::TearDown() {
  if (agent_) {
    agent_->signal(SIGTERM);
    EXPECT_EQ(agent_->finish().status, 0);
  }
  definitions_.clear();
  configure("");
  if (path_exists(home() + "/state.db")) {
    EXPECT_EQ(sh("names | xargs -r berth rm --force"), Result{});
    run("berth down");
    EXPECT_EQ(sh("find home/containers/{boxes,trash} home/vms/machines -mindepth 1 -maxdepth 1").out, "");
    EXPECT_EQ(sh("grep -E -A20 'level=error|Sanitizer|runtime error' home/berthd.log").out, "");
    EXPECT_EQ(out(R"(sed -n 's/.*"creating sandbox".* id=/berth-/p' home/berthd.log >cgroups
                     find /sys/fs/cgroup -name 'berth-*' 2>/dev/null | grep -Ff cgroups || true)"),
              "");
  }
  // The image's layer belongs to the guest's users.
  run(R"(rm -rf "$PWD" 2>/dev/null || unshare --map-auto --map-root-user rm -rf "$PWD")");
}

Job World::start(const std::string& script) const {
  const std::string fixtures = program_folder() + "/../fixtures";
  return {fmt::format(". \"$FIXTURES/prelude.sh\"\n{}{}", definitions_, script),
          folder_,
          {"PATH=" + program_folder() + ":/usr/bin:/usr/sbin", "HOME=" + folder_, "FIXTURES=" + fixtures,
           "BERTH_HOME=" + home(), "BERTH_LISTEN=127.0.0.1:0", "LANG=C.UTF-8"}};
}

Result World::sh(const std::string& script) const { return start("exec </dev/null\n" + script).finish(); }

std::string World::out(const std::string& script) const {
  Result result = sh(script);
  if (result.status != 0) fail(Fault::failed, "{}\n{}", script, testing::PrintToString(result));
  return std::move(result.out);
}

std::int64_t World::number(const std::string& script) const { return std::stoll(out(script)); }

void World::configure(const std::string& yaml) const {
  const auto runtime = environment_variable("BERTH_TEST_OCI_RUNTIME");
  write_file(home() + "/config.yaml", yaml + (yaml.find("network:") == std::string::npos ? "\nnetwork: none" : "") +
                                          (runtime ? "\noci_runtime: " + *runtime : "") +
                                          (on_vms() ? "\nruntime: qemu" : ""));
}

std::string World::start_agent(const std::string& arguments) {
  agent_.emplace(fmt::format("exec {}/berth-agent {} 2>&1", program_folder(), arguments), folder_,
                 std::vector<std::string>{"PATH=/usr/bin", "AGENT_SECRET=hidden"});
  std::string line;
  for (size_t at = 0; (at = arguments.find("listen ", at)) != std::string::npos; ++at) line = agent_->out.read_line();
  return std::string(trim(line.substr(line.rfind('=') + 1)));
}

// Where tests/as made the user, the answer is known, so a wrong diagnosis cannot make a test skip itself.
bool World::offers(const std::string& finding) const {
  if (const auto who = environment_variable("BERTH_TEST_AS")) return *who != "bare-user";
  return out("berth doctor --json | jq -r '.[] | select(.name == \"" + finding + "\").verdict'") == "ok\n";
}

}  // namespace berth::test
