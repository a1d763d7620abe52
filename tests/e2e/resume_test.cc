// A command outlives its connection, its daemon and, for a while, its client.

#include <sys/socket.h>

#include <csignal>

#include "cutting_proxy.h"
#include "net/socket.h"
#include "world.h"

namespace berth::test {
namespace {

class Resume : public WorldWithBox {
 protected:
  static std::string through(const CuttingProxy& proxy) {
    return fmt::format("export BERTH_API=http://127.0.0.1:{} BERTH_TOKEN=$(cat home/token)\n", proxy.port());
  }
};

TEST_F(Resume, LosesAndRepeatsNoByteInEitherDirection) {
  run("head -c 20M /dev/urandom >data");
  const CuttingProxy proxy(daemon_port(), 2'000'000, 1);
  run(through(proxy) + R"(X sh -c 'echo ran >>runs; cat' <data | cmp - data
                          X sh -c 'echo ran >>runs; cat' <data >copy; cmp copy data)");
  EXPECT_GT(proxy.cuts(), 20);
  EXPECT_EQ(out("X cat runs"), "ran\nran\n");
}

TEST_F(Resume, StartsACommandOnceWhereverTheHandshakeIsCut) {
  const CuttingProxy proxy(daemon_port(), 1500, 2);
  const std::string runs = R"(for n in $(seq 60); do echo $n | X sh -c 'tee -a runs; exit 3' || [ $? = 3 ]; done)";
  EXPECT_EQ(out(through(proxy) + runs), out("seq 60"));
  EXPECT_GT(proxy.cuts(), 20);
  EXPECT_EQ(out("X cat runs"), out("seq 60"));
}

TEST_F(Resume, GivesABuildTheHostsResultThoughTheDaemonIsKilledTwice) {
  // The archive comes first on stdin, and the lines that the job waits for follow it.
  define(
      R"(tar -C "$FIXTURES/job" --owner 1000 -c . >job.tar; job="head -c $(stat -c%s job.tar) | tar x && make check")");
  const Result on_host = sh(R"(mkdir here; cd here; { cat ../job.tar; echo; echo; } | sh -c "$job")");
  ASSERT_THAT(on_host, fails(2, "usage: primes"));

  Job job = start(R"(cat job.tar - | berth run -n build -- sh -c "$job")");
  std::string printed;
  for (const char* step : {"built\n", "listed\n"}) {
    printed += job.out.read_until(step);
    run("kill_daemon");
    job.in.send("\n");
  }
  Result in_sandbox = job.finish();
  in_sandbox.out.insert(0, printed);
  EXPECT_EQ(in_sandbox, on_host);
  EXPECT_EQ(out("names"), "box\n");
}

TEST_F(Resume, KeepsAFloodWholeAcrossKilledDaemons) {
  Job job = start("seq 3000000 | X cat");
  std::string printed;
  for (int round = 0; round < 5; ++round) {
    printed += job.out.read(3'000'000);
    run("kill_daemon");
  }
  const Result rest = job.finish();
  EXPECT_EQ(rest.status, 0) << rest.err;
  EXPECT_TRUE(printed + rest.out == out("seq 3000000"));
}

TEST_F(Resume, KeepsItsPlaceWhileItsReaderIsStuck) {
  configure("abandon_after: 8s\nlisten: 127.0.0.1:0");
  run("berth down --all; berth start");
  define(fmt::format("BERTH_LISTEN=127.0.0.1:{}", daemon_port()));
  Job local = start("X seq 3000000");
  Job remote = start("BERTH_API=http://$BERTH_LISTEN BERTH_TOKEN=$(cat home/token) X seq 3000000");
  const std::string first = local.out.read_line();
  remote.out.read_line();
  // A client that is really gone shows when the time is up.
  Job gone = start("exec berth x -- sleep 1000");
  run("await runs_in_box 'sleep 1000'; kill_daemon; berth up");
  gone.signal(SIGKILL);
  run("await not runs_in_box 'sleep 1000'");
  for (Job* job : {&local, &remote}) {
    const Result rest = job->finish();
    EXPECT_THAT(rest, fails(0, ""));
    EXPECT_TRUE(first + rest.out == out("seq 3000000"));
  }
}

TEST_F(Resume, WaitsForADaemonThatWasStoppedOnPurpose) {
  Job job = start("X cat");
  job.in.send("before\n");
  job.out.read_until("before\n");
  EXPECT_THAT(sh("berth down").err, HasSubstr("1 sandbox runs on"));
  job.in.send("after\n");
  EXPECT_THAT(sh("berth down").err, HasSubstr("not running"));
  run("berth up");
  EXPECT_EQ(job.finish(), (Result{0, "after\n", ""}));
}

TEST_F(Resume, NeverRunsACommandAgainInARestartedSandbox) {
  Job job = start("exec berth x -- sh -c 'echo ran >>runs; echo ready; exec sleep 1000'");
  job.out.read_until("ready\n");
  job.signal(SIGSTOP);
  run("kill_and_wait $(agent_pid); berth stop; berth start");
  job.signal(SIGCONT);
  EXPECT_THAT(job.finish(), fails(125, "restarted"));
  EXPECT_EQ(out("X cat runs"), "ran\n");
}

TEST_F(Resume, DoesNotRepeatAStartThatARestartLeftInDoubt) {
  const Fd listener = listen_tcp({"127.0.0.1", 0});
  Job job = start(fmt::format("BERTH_API=http://{} BERTH_TOKEN=$(cat home/token) X sh -c 'echo ran >>runs'",
                              TcpAddress::of_listener(listener.get()).text()));
  const auto next_request = [&] {
    if (!wait_until_readable(listener.get(), after(patience))) fail(Fault::timed_out, "the CLI did not dial");
    Channel client(Fd(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)));
    std::string request = client.read_until(R"("view":"log"})");
    return std::pair(std::move(client), request);
  };
  const auto deliver = [&](const std::string& request) {
    Channel daemon = Channel::to_port(daemon_port());
    daemon.send(request);
    return daemon;
  };

  deliver(next_request().second).read_until("exited");
  auto [client, retry] = next_request();
  run("berth stop; berth start");
  client.send(deliver(retry).read_to_end());
  EXPECT_THAT(job.finish(), fails(125, "may have run already"));
  EXPECT_EQ(out("X cat runs"), "ran\n");
}

TEST_F(Resume, EndsACommandThatNobodyComesBackToUnlessItIsDetached) {
  configure("abandon_after: 300ms");
  run("berth down --all; berth start; berth x --detach -- sleep 2000");
  Job job = start("exec berth x -- sleep 1000");
  run("await runs_in_box 'sleep 1000'");
  job.signal(SIGKILL);
  run(R"(was_abandoned() { berth session list --json | jq -e '.[1].outcome.stopped == "abandoned"'; }
         await was_abandoned; not runs_in_box 'sleep 1000'; runs_in_box 'sleep 2000')");
}

}  // namespace
}  // namespace berth::test
