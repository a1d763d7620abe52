// The conventions that every verb keeps.

#include "base/text.h"
#include "world.h"

namespace berth::test {
namespace {

using Cli = World;

TEST_F(Cli, HasAnExampleInTheHelpOfEveryVerbAndStartsNoDaemonForIt) {
  const std::string verbs = out("berth --help | sed -nE 's/^  ([a-z]+( [a-z]+)?)  .*/\\1/p'");
  ASSERT_THAT(verbs, AllOf(HasSubstr("run\n"), HasSubstr("agent health\n")));
  for (const std::string_view verb : split(verbs, '\n')) {
    EXPECT_THAT(out(fmt::format("berth {} --help", verb)), ContainsRegex(fmt::format("Example:\n .*berth {}", verb)));
  }
  EXPECT_THAT(out("berth version"), MatchesRegex("berth [0-9.]+\n"));
  EXPECT_FALSE(path_exists(home() + "/state.db"));
}

TEST_F(Cli, NamesWrongUsage) {
  EXPECT_THAT(sh("berth frobnicate"), fails(2, "no verb \"frobnicate\""));
  EXPECT_THAT(sh("berth ls --wide"), fails(2, "unknown option --wide"));
  EXPECT_THAT(sh("berth new -m lots"), fails(2, "--memory: \"lots\" is not a size"));
  EXPECT_THAT(sh("berth session"), fails(2, "list, new"));
  EXPECT_THAT(sh("berth x box ls -l"), fails(125, "after --"));
  EXPECT_THAT(sh("berth run --timeout 5 -- true"), fails(125, "not a duration"));
  EXPECT_THAT(sh("berth run --env-file none -- true"), fails(125, "cannot open none"));
}

TEST_F(Cli, GuessesASandboxOnlyIfThereIsOne) {
  EXPECT_THAT(sh("berth status"), fails(1, "berth new"));
  EXPECT_EQ(out("berth new; berth x -- uname -n; berth new"), "sbox-1\nsbox-1\nsbox-2\n");
  EXPECT_THAT(sh("berth stop"), fails(2, "sbox-1, sbox-2"));
}

TEST_F(Cli, PrintsJsonFromEveryVerbThatPrintsData) {
  for (const std::string verb :
       {"new", "ls", "status", "stats", "logs", "agent health", "session list", "info", "doctor", "version"}) {
    EXPECT_THAT(out("berth " + verb + " --json | jq -r type"), MatchesRegex("(object|array)\n")) << verb;
  }
}

TEST_F(Cli, ShowsControlCharactersAsText) {
  run(R"(berth new -n box --label $'a=\e[2J'; berth x --detach -- sh -c 'sleep 1000' $'\e]0;title\a')");
  EXPECT_THAT(out("berth ls; berth status; berth session list"), AllOf(HasSubstr("\\x1b[2J"), Not(HasSubstr("\x1b"))));
  run(R"(new_session printf '\033]2;a\302\2332J\007'; tui_wait --exit)");
  EXPECT_THAT(out("berth tui snapshot box/t --json"), HasSubstr(R"("title":"a\u009b2J")"));
  EXPECT_THAT(sh(R"(X $'\e[2J')").err, Not(HasSubstr("\x1b")));
}

TEST_F(Cli, WorksWithItsStandardDescriptorsClosed) {
  EXPECT_EQ(sh("berth run -- sh -c 'cat; echo out; echo err >&2; exit 3' <&- >&- 2>&-").status, 3);
}

TEST_F(Cli, DoctorTriesASandbox) {
  EXPECT_THAT(out("berth doctor; names"), ContainsRegex("ok +sandbox +made, used and removed in [^\n]*\n$"));
  if (has_cgroups()) EXPECT_THAT(out("berth doctor"), ContainsRegex("ok +cgroups"));
  run("echo 'oci_runtime: nonesuch' >home/config.yaml; berth down");
  const Result result = sh("berth doctor");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("nonesuch that config.yaml names is not installed"));
}

}  // namespace
}  // namespace berth::test
