// Tokens, what each may ask for, and the activity log.

#include "session/frame.h"
#include "world.h"

namespace berth::test {
namespace {

class Access : public WorldWithBox {
 protected:
  void SetUp() override {
    WorldWithBox::SetUp();
    define(R"sh(token() { berth token create --name "$1" --role "${@:2}" >"$1.token"; }
      become() { url=$(daemon_url); export BERTH_API=$url BERTH_TOKEN=$(cat "$1.token"); }
      call() { curl -sS -H "Authorization: Bearer $BERTH_TOKEN" -X "$1" "$BERTH_API$2" "${@:3}"; }
      code() { call "$@" -o /dev/null -w '%{http_code} '; }
      socket() { exec python3 -W ignore "$FIXTURES/socket_client.py" "ws${BERTH_API#http}$1" "$BERTH_TOKEN" "${@:2}"; }
      pty() { socket /agents/box/sessions/$(cat id)/attach pty-ws.v1; }
      deeds() { berth activity --json --limit 500 | jq -r "reverse[] | select(.actor == \"$1\") | \"\(.action) \(.status)\""; }
      has_done() { deeds "$1" | grep -x "$2" >/dev/null; })sh");
    run("token dev controller; token eye observer");
  }

  // As an observer, on the session protocol.
  [[nodiscard]] Channel open_as_observer(const std::string& key, const std::string& opening) const {
    Channel stream = Channel::to_port(daemon_port());
    stream.send(
        fmt::format("GET /vms/box/sessions/{} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nConnection: "
                    "Upgrade\r\nUpgrade: berth-session.v1\r\n\r\n{}",
                    key, out("tr -d '\\n' <eye.token"), encode_frame(FrameType::open, opening)));
    return stream;
  }
};

TEST_F(Access, KeepsOnlyHashesAndKeepsThemAcrossARestart) {
  EXPECT_EQ(out(R"(kill_daemon; berth token ls --json | jq -r '.[] | .name + " " + .role'; become dev; X echo works)"),
            "dev controller\neye observer\nworks\n");
  run("(become dev; not berth token rm $BERTH_TOKEN); berth token rm $(cat dev.token); kill_daemon");
  EXPECT_EQ(sh("grep -rlF $(cut -c7- dev.token) home/state.db* home/activity home/berthd.log").out, "");
  EXPECT_THAT(sh("become dev; berth ls"), fails(4, "refused the token"));
}

TEST_F(Access, NamesWhatIsWrongWithARequestForAToken) {
  EXPECT_THAT(sh("berth token create"), fails(2, "admin, controller or observer"));
  EXPECT_THAT(sh("token dev admin"), fails(3, "taken"));
  EXPECT_THAT(sh("token 'a b' admin"), fails(1, "a token's name"));
  EXPECT_THAT(sh("token t observer --secret key"), fails(1, "can use no secret"));
  EXPECT_THAT(sh("token t admin --sandbox ''"), fails(1, "not found"));
  EXPECT_THAT(out(R"(api POST /tokens -d '{"role":"admin","sandbx":"box"}')"), HasSubstr("has no field"));
  EXPECT_EQ(number("berth token ls --json | jq length"), 2);
}

TEST_F(Access, ClosesTheStreamsOfATokenThatIsRevoked) {
  run("new_session cat");
  Job events = start("become dev; call GET /api/v1/events -N");
  Job socket = start("become dev; pty");
  Job command = start("become dev; X sh -c 'echo started; sleep 1000'");
  Job bystander = start("become eye; call GET /api/v1/events -N");
  socket.in.send(R"({"op":"pty.request_role","payload":{"role":"controller"}})"
                 "\n");
  socket.out.read_until("role_assigned");
  events.out.read_until("listening");
  bystander.out.read_until("listening");
  command.out.read_until("started");
  run("berth token rm dev");
  events.out.read_to_end();
  socket.out.read_to_end();
  EXPECT_THAT(command.finish(), fails(125, "refused the token"));
  run("tui_send --wait-lease 10m --text free --until-text free; berth rm --force box");
  bystander.out.read_until("sandbox.removed");
}

TEST_F(Access, ClosesTheStreamsOfATokenThatExpires) {
  // Each round gives it longer, until a stream has opened in time.
  EXPECT_THAT(out(R"(for ((ms = 200; ; ms *= 2)); do
                       token t$ms observer --ttl ${ms}ms; (become t$ms; call GET /api/v1/events >seen || code GET /vms >>seen)
                       if grep -q listening seen; then break; fi
                     done; cat seen)"),
              EndsWith("401 "));
}

TEST_F(Access, LetsAnObserverWatchAndNeverWrite) {
  run("new_session sh -c 'echo shown; cat'; tui_wait --text shown");
  EXPECT_EQ(out("become eye; tui_wait --text shown; berth tui snapshot box/t; berth session log box/t | tr -d '\\r'"),
            "shown\nshown\nshown\n");
  EXPECT_THAT(sh("become eye; tui_send --text typed"), fails(4, "role controller"));
  EXPECT_THAT(sh("become eye; berth session attach --takeover box/t"), fails(125, "role controller"));
  EXPECT_THAT(sh("become eye; X touch made"), fails(125, "role controller"));
  EXPECT_THAT(sh("become eye; socket /ws/sessions/$(cat id)/orchestrate?role=controller"), fails(1, "403"));

  Job screens = start("become eye; socket /ws/sessions/$(cat id)/orchestrate");
  screens.in.send(R"({"type":"write","text":"typed"})"
                  "\n");
  screens.out.read_until("only the controller");
  Job pty = start("become eye; pty");
  for (const std::string frame : {R"({"op":"pty.request_role","payload":{"role":"controller"}})",
                                  R"({"op":"pty.join_session","payload":{"role":"controller"}})", "PW1Ityped"}) {
    pty.in.send(frame + "\n");
    pty.out.read_until("pty.permission_denied");
  }

  const std::string key = out("berth session list --json | jq -j '.[0].command_id'");
  EXPECT_THAT(open_as_observer(key, R"({"view":"archive"})").read_until("}"), HasSubstr("role controller"));
  Channel stream = open_as_observer(key, "{}");
  stream.read_until("shown");
  stream.send(encode_frame(FrameType::input, "typed"));
  stream.read_to_end();
  EXPECT_EQ(out("berth tui snapshot box/t --json | jq .input_seq; X ls"), "0\n");
}

TEST_F(Access, HidesFromAnObserverWhatHasNoTranscript) {
  Job command = start("X sh -c 'echo private; sleep 1000'");
  command.out.read_line();
  const std::string key = out("berth session list --json | jq -j '.[0].command_id'");
  EXPECT_THAT(open_as_observer(key, "{}").read_until("}"), HasSubstr("role controller"));
  EXPECT_THAT(
      out("become eye; for what in screen transcript recording; do call GET /api/v1/sessions/" + key + "/$what; done"),
      Not(HasSubstr("private")));
  run("berth new -n base -e WORD=private; berth stop base; berth image commit base mine");
  EXPECT_EQ(out("become eye; call GET /images | jq -c '[.[].env] | add'"), "{}\n");
}

TEST_F(Access, KeepsAScopedTokenToItsSandbox) {
  run("berth new -n other; berth session new other -- echo hidden >theirs; token one admin --sandbox box");
  EXPECT_EQ(out("become one; berth session new --name t -- cat >id; names"), "box\n");
  EXPECT_THAT(out("become one; for list in /vms /api/v1/{agents,sessions} /api/v2/admin/instances /metrics; do call "
                  "GET $list; done"),
              AllOf(HasSubstr("box"), Not(HasSubstr("other")), HasSubstr("\nberth_vms_running 1\n")));
  Job events = start("become one; call GET /api/v1/events -N");
  events.out.read_until("listening");
  run("berth rm --force other; berth rm --force box; berth new -n box");
  EXPECT_THAT(events.out.read_until("sandbox.removed") + events.out.read_line() + events.out.read_line(),
              Not(HasSubstr("other")));
  EXPECT_EQ(out("become one; names; code GET /vms/box; code DELETE /vms/other?purge=true; for s in theirs id; do code "
                "GET /api/v1/sessions/$(cat $s)/transcript; done"),
            "403 403 404 200 ");
}

TEST_F(Access, LeavesTheHostToAdmins) {
  for (const std::string flags :
       {"-v /etc:/host", "-P 80", "--network open", "--allow example.test", "--secret key", "-i 127.0.0.1:1/image"}) {
    EXPECT_THAT(sh("become dev; berth new " + flags), fails(4, "only an admin")) << flags;
  }
  EXPECT_EQ(out(R"(become dev; code POST /api/v2/admin/instances -d '{"name":"a","mounts":["/etc:/host"]}'; names)"),
            "403 box\n");
  EXPECT_THAT(sh("become dev; berth image pull localhost/image"), fails(4, "only an admin can pull"));
  EXPECT_THAT(sh("become dev; berth image commit box python:3.12"), fails(4, "team/python:3.12"));
  run("become dev; berth stop box; berth image commit box team/mine; berth run -i team/mine -- true; berth fork box "
      "child");
  EXPECT_THAT(sh("become dev; berth image commit box team/mine"), fails(4, "only an admin can replace"));
}

TEST_F(Access, TakesAnAdminsMountsAsTextAndKeepsControllersOut) {
  if (::access("/dev/fuse", R_OK | W_OK) != 0) GTEST_SKIP() << "this user cannot open /dev/fuse";
  run(R"sh(mkdir shared; api POST /api/v2/admin/instances -d "{\"name\":\"web\",\"mounts\":[\"$PWD/shared:/data:ro\"]}"
           await is_listed web)sh");
  EXPECT_EQ(out("berth status web --json | jq -j '.mounts[] | .host, .guest, .read_only'"), path("shared/datatrue"));
  EXPECT_THAT(sh("become dev; berth x web -- true"), fails(125, "has a folder of the host"));
  EXPECT_THAT(out(R"(api POST /api/v2/admin/instances -d '{"name":"a","mounts":["src:/work"]}')"),
              HasSubstr("absolute"));
}

TEST_F(Access, LendsOnlyTheSecretsThatATokenNames) {
  run(R"(printf lent | berth secret set lent; printf kept | berth secret set kept; token ci controller --secret lent
         berth new -n vault --secret kept=K; berth session new vault --name t -- cat; token keeper controller --sandbox vault)");
  EXPECT_EQ(out("become ci; berth run --secret lent=V -- printenv V; berth x box --secret lent=V -- printenv V; X cat "
                "$(berth secret inject box lent)"),
            "lent\nlent\nlent");
  for (const std::string attempt : {"x box --secret kept=V -- true", "x box --secret kept -- true",
                                    "run --secret kept -- true", "x vault -- true"}) {
    EXPECT_THAT(sh("become ci; berth " + attempt), fails(125, "the secret kept")) << attempt;
  }
  for (const std::string attempt : {"fork vault mine", "image commit vault team/mine", "cp vault:/etc/hostname .",
                                    "tui send vault/t --yes-controller --text a"}) {
    EXPECT_THAT(sh("become ci; berth " + attempt), fails(4, "the secret kept")) << attempt;
  }
  EXPECT_EQ(out(R"(become ci; code POST /vms -d '{"from":"vault"}')"), "403 ");
  EXPECT_EQ(out("become keeper; berth x -- printenv K"), "kept\n");
}

TEST_F(Access, RecordsWhoDidWhat) {
  run(R"(printf hunter2 | berth secret set key; new_session cat; mark=$(berth activity --json | jq -r '.[0].id'); echo $mark >mark
         become dev; berth x box -e A=hunter2 -- echo hunter2; call POST '/vms/box/exec?cmd=echo&args=hunter2'; berth ls; not berth secret ls)");
  Job socket = start("become dev; pty");
  socket.in.send(R"({"op":"pty.request_role","payload":{"role":"controller"}})"
                 "\n");
  socket.out.read_until("role_assigned");
  run(R"(printf '\035d' | berth session attach --takeover box/t; await has_done token:dev 'lease.lose success'
         await has_done uid:$UID 'lease.release success'; has_done uid:$UID 'lease.takeover success'; kill_daemon)");
  EXPECT_EQ(out("deeds token:dev"),
            "session.start success\nexec success\nrequest error\nsession.attach success\nlease.acquire "
            "success\nlease.lose success\n");
  EXPECT_EQ(out("berth activity --json --since $(cat mark) | jq -r '.[-1] | .summary, .detail, .address'"),
            "token:dev: session.start box\necho\n127.0.0.1\n");
  EXPECT_EQ(out("become dev; BERTH_TOKEN=wrong call GET /vms -H 'X-Grain-Client: probe' >/dev/null; api GET "
                "/activity?limit=1 | jq -r '.[] | .actor, .source, .detail'"),
            "unknown\nprobe\n401: unauthorized\n");
  EXPECT_EQ(sh("grep -rl hunter2 home/activity").out, "");
}

TEST_F(Access, BoundsItsLogWithoutLettingRefusalsPushOutDeeds) {
  run(R"sh(long=$(printf 'z%.0s' $(seq 200)); curl -s -A $long "$(daemon_url)/$long[1-16000]" >/dev/null)sh");
  EXPECT_LT(number("cat home/activity/* | wc -c"), 8.1 * mib);
  EXPECT_EQ(number("api GET /activity?limit=9999 | jq length"), 500);
  run("test -e home/activity/refusals.v1.jsonl.1; grep -q token.create home/activity/deeds.v1.jsonl");
}

}  // namespace
}  // namespace berth::test
