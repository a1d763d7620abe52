// The routes and WebSockets that orchestrators use.

#include "net/base64.h"
#include "world.h"

namespace berth::test {
namespace {

class Orchestration : public WorldWithBox {
 protected:
  void SetUp() override {
    WorldWithBox::SetUp();
    define(R"sh(field() { api GET /api/v1/sessions/$(cat id) | jq -cr "$1"; }
                socket() { exec python3 -W ignore "$FIXTURES/socket_client.py" "$1" "$(cat home/token)" "${@:2}"; })sh");
  }

  [[nodiscard]] Job orchestrate(const std::string& role) const {
    return start("socket $(daemon_url | sed s/http/ws/)$(field .orchestrator_" + role + "_url)");
  }

  [[nodiscard]] Job attach(const std::string& query = {}, const std::string& protocol = "pty-ws.v1") const {
    return start("socket $(field .pty_ws_url)" + query + " " + protocol);
  }

  // The next frame that has this text.
  static std::string next(Job& client, const std::string& text) {
    std::string line;
    while (line.find(text) == std::string::npos) line = client.out.read_line();
    return line;
  }

  static std::string ask(Job& client, const std::string& frame, const std::string& answer) {
    client.in.send(frame + "\n");
    return next(client, answer);
  }

  [[nodiscard]] std::string jq(const std::string& filter, const std::string& frame) const {
    write_file(path("frame"), frame);
    return out("jq -j '" + filter + "' frame");
  }
};

TEST_F(Orchestration, RunsAnInstanceThroughOperations) {
  define(R"sh(operate() {
    place=$(api POST /api/v2/admin/instances"$@" -o /dev/null -w '%header{location}')
    is_over() { api GET $place | jq -e .completed_at >/dev/null; }; await is_over
    api GET $place | jq -jr '"\(.kind) \(.state) \(.result.operation_status)"'; })sh");
  EXPECT_EQ(out(R"(operate '' -d '{"name":"web","runtime":"container","labels":{"a":"b"}}')"),
            "instance.provision succeeded ready");
  EXPECT_EQ(out("berth ls -q --label a=b"), "web\n");
  EXPECT_EQ(out("operate /web/start"), "instance.start failed null");
  EXPECT_EQ(out("operate /web/restart"), "instance.restart succeeded ready");
  EXPECT_EQ(out("operate /web/stop"), "instance.stop succeeded not_ready");
  EXPECT_THAT(out("api GET '/api/v2/admin/instances?state=stopped' | jq -r '.items[] | .name, .container_finished_at'"),
              MatchesRegex("web\n20.*Z\n"));
  EXPECT_EQ(out("berth agent list --json | jq -c '[.agents[].status]'; berth vm get box --json | jq .agent_ready"),
            "[\"Ready\",\"Disconnected\"]\ntrue\n");
  EXPECT_THAT(out("api POST /api/v1/agents/web/sessions"), HasSubstr("is stopped"));
  EXPECT_EQ(out("operate /web/destroy"), "instance.destroy succeeded null");
  EXPECT_THAT(out("api GET /api/v2/admin/instances/web"), HasSubstr(R"("status":404,"code":"instance.not_found")"));
  EXPECT_THAT(out(R"(api POST /api/v2/admin/instances -d '{"name":"x","loadout":"dev"}')"),
              AllOf(HasSubstr(R"("status":422,"code":"validation.failed")"), HasSubstr("loadout")));
}

TEST_F(Orchestration, LeadsFromAHealthCheckToACommandsOutput) {
  run(R"sh(url=$(daemon_url); over_tcp() { curl -fsS -H "Authorization: Bearer $(cat home/token)" "$url$1" "${@:2}"; }
    curl -fsS $url/healthz | jq -e '. == {status: "alive"}'
    curl -fsS $url/readyz | jq -e '.status == "ready"'
    over_tcp /api/v2/admin/instances | jq -e '.items[0] | .agent_registered and .agent_ready and .operation_status == "ready"'

    agent=$(berth agent list --json | jq -r '.agents[0].id')
    berth session list --agent $agent --json | jq -e 'flatten == []'
    says_how_to_attach='.session_id and .instance_id and .command_id and .pty_ws_url and .pty_ws_subprotocol and
      .orchestrator_observer_url and .orchestrator_controller_url and .default_role == "observer" and .controller_policy'
    over_tcp /api/v1/agents/$agent/sessions -d '{}' | tee made | jq -e "$says_how_to_attach"
    berth session list --agent $agent --json | jq -e ".[0] | $says_how_to_attach and .membership and .liveness and .has_screen"
    jq -r .session_id made >id; id=$(cat id)

    berth tui wait $id --input
    berth tui snapshot $id --json |
      jq -e '.rows and .cols and .text and .cursor and .scrollback_tail and .prompt_detected and .prompt_text'
    berth tui observe $id --frames 3 --json |
      jq -se 'length == 3 and (.[0] | .type == "session_start" and .role == "observer" and .can_write == false)'

    not berth tui send $id --text pwd --enter
    berth tui snapshot $id --json | jq -e '.input_seq == 0'
    berth tui send $id --text pwd --enter --yes-controller
    has_answered() { berth tui snapshot $id --json | jq -e '.text | contains("pwd\n/work\n")'; }; await has_answered
    berth tui search $id pwd --limit 20 --json | jq -e '.items | length == 1')sh");
}

TEST_F(Orchestration, CreatesASessionOnceForAnIdempotencyKey) {
  define(
      R"(create() { api POST /api/v1/agents/box/sessions -H 'Idempotency-Key: k' -d '{"command":"cat","session_name":"t"}'; })");
  EXPECT_EQ(out("create | jq -r .session_id | tee id"), out("create | jq -r .session_id"));
  EXPECT_EQ(out("api GET /api/v1/agents/box/sessions | jq '.sessions | length'"), "1\n");
  EXPECT_EQ(out("api GET /api/v1/sessions/$(field .command_id)/screen | jq -r .session_id"), out("cat id"));
  EXPECT_EQ(
      out("api DELETE /api/v1/sessions/$(cat id)?signal=INT | jq .signal; tui_wait --exit >/dev/null; field .signal"),
      "2\n2\n");
  EXPECT_EQ(out("api DELETE /api/v1/agents/box/sessions/t -w '%{http_code}'; api GET /api/v1/sessions"), "204[]\n");
}

TEST_F(Orchestration, GivesTheLeaseToOneOrchestratorAtATime) {
  run(R"(new_session sh -c 'printf "name? "; read -r name; printf "hello $name\a"; read -r x; stty size; exit 4')");
  Job controller = orchestrate("controller");
  EXPECT_THAT(controller.out.read_line(), AllOf(HasSubstr("session_start"), HasSubstr(R"("can_write":true)")));
  EXPECT_THAT(controller.out.read_line(), HasSubstr("screen_update"));
  Job second = orchestrate("controller");
  EXPECT_THAT(second.out.read_line(), HasSubstr(R"("role":"observer","can_write":false)"));
  EXPECT_THAT(next(second, R"("type":"prompt_detected")"), HasSubstr("name?"));
  EXPECT_THAT(ask(second, R"({"type":"write","text":"no\r"})", R"("type":"error")"), HasSubstr("observer"));
  EXPECT_THAT(ask(second, R"({"type":"resize","cols":5,"rows":5})", R"("type":"error")"), HasSubstr("observer"));
  EXPECT_THAT(sh("tui_send --enter"), fails(3, "another client controls"));
  EXPECT_EQ(out("field '.membership | [(.controllers | length), .attachment_count]'"), "[1,2]\n");

  ask(controller, R"({"type":"write","text":"you\r","id":"1"})", R"({"type":"ack","id":"1"})");
  next(second, R"("type":"attention")");
  ask(controller, R"({"type":"resize","cols":0,"rows":5})", "1 to 2000");
  ask(controller, R"({"type":"resize","cols":50,"rows":9,"id":"2"})", R"({"type":"ack","id":"2"})");
  Job next_in_line = start("tui_send --enter --wait-lease 3m");
  EXPECT_EQ(controller.finish().status, 0);
  EXPECT_EQ(next_in_line.finish(), Result{});
  EXPECT_THAT(second.out.read_to_end(), AllOf(HasSubstr("hello you\\n9 50"), EndsWith("\"exit_code\":4}\n")));
}

TEST_F(Orchestration, TellsAControllerOfATakeover) {
  run("new_session cat");
  Job controller = orchestrate("controller");
  next(controller, R"("can_write":true)");
  Job person = start("exec berth session attach --takeover box/t");
  EXPECT_EQ(jq(".role, .can_write", next(controller, R"("type":"error")")), "observerfalse");
  person.in.send("typed");
  next(controller, "typed");
}

TEST_F(Orchestration, PassesASignalWhileAWriteIsStuck) {
  run("new_session sh -c 'stty raw -echo; echo ready; exec sleep 1000'; tui_wait --text ready");
  Job controller = orchestrate("controller");
  for (int count = 0; count < 8; ++count) {
    controller.in.send(R"({"type":"write","id":"stuck","text":")" + std::string(30'000, 'x') + "\"}\n");
  }
  ask(controller, R"({"type":"signal","signal":"SIGINT"})", R"("exit_code":130)");
}

TEST_F(Orchestration, FreesTheLeaseOfAnOrchestratorThatIsStopped) {
  run("new_session cat");
  Job controller = orchestrate("controller");
  next(controller, R"("can_write":true)");
  controller.signal(SIGSTOP);
  EXPECT_EQ(out("tui_send --wait-lease 3m --text free --until-text free"), "free\n");
}

TEST_F(Orchestration, ReplaysATerminalFromASequenceNumberAcrossARestart) {
  run("new_session cat; tui_send --text one --until-text one");
  std::string seq;
  {
    Job client = attach();
    EXPECT_THAT(client.out.read_line(), StartsWith(R"({"op":"binding_hello","seq":0)"));
    const std::string keyframe = client.out.read_line();
    EXPECT_THAT(jq(".op, (.payload.data | @base64d)", keyframe), AllOf(StartsWith("keyframe"), HasSubstr("one")));
    seq = jq(".seq", keyframe);
    ask(client, R"({"op":"pty.session_input","payload":{"data":"eA=="}})", "pty.permission_denied");
    ask(client, R"({"op":"pty.dance"})", "request.unsupported_operation");
    ask(client, R"({"op":"pty.join_session","payload":{"terminal_size":{"cols":2,"rows":2}}})", R"("role":"observer")");
  }
  run("kill_daemon; tui_send --text 2 --until-text one2");
  EXPECT_EQ(out("berth tui snapshot box/t --json | jq .cols"), "120\n");

  Job client = attach("?replay_from=" + seq);
  EXPECT_EQ(jq(".payload.data | @base64d", next(client, R"("op":"output")")), "2");
  ask(client, R"({"op":"pty.request_keyframe"})", R"("op":"keyframe")");
  Job lost = attach("?replay_from=99999");
  next(lost, "replay.out_of_range");
  next(lost, R"("op":"keyframe")");
}

TEST_F(Orchestration, ListsACrowdOfObserversAndTellsOfATakeoverAmongThem) {
  run("new_session cat");
  Job client = attach();
  ask(client, R"({"op":"pty.join_session","payload":{"role":"controller"}})", "role_assigned");
  Job crowd = start("for n in $(seq 40); do berth session attach box/t >/dev/null & done; wait");
  while (jq(".payload.members | length", next(client, "membership_changed")) != "41") continue;
  run(R"(printf '\035d' | berth session attach --takeover box/t)");
  EXPECT_EQ(jq(".payload.role", next(client, "role_assigned")), "observer");
}

TEST_F(Orchestration, TakesAPagesTokenAsASubprotocol) {
  run("new_session cat");
  define(R"sh(offer() { python3 -W ignore -c 'import asyncio, sys, websockets
async def main():
    async with websockets.connect(sys.argv[2], origin=sys.argv[1], subprotocols=sys.argv[3:]) as socket: print(socket.subprotocol)
asyncio.run(main())' "$1" "$(field .pty_ws_url)" "bearer.$(basenc --base64url -w0 | tr -d =)" pty-ws.v1; })sh");
  EXPECT_EQ(out("tr -d '\\n' <home/token | offer $(daemon_url)"), "pty-ws.v1\n");
  EXPECT_THAT(sh("tr -d '\\n' <home/token | offer http://page"), fails(1, "403"));
  EXPECT_THAT(sh("echo wrong | offer $(daemon_url)"), fails(1, "401"));
}

TEST_F(Orchestration, SpeaksTheBinaryVariant) {
  run("new_session sh -c 'stty -echo; read -r line; echo \"<$line>\"; exit 2'; tui_wait --input");
  Job client = attach("", "pty-ws.v1.binary");
  ask(client, R"({"op":"pty.join_session","payload":{"role":"controller","terminal_size":{"cols":33,"rows":7}}})",
      R"("cols":33,"rows":7)");
  EXPECT_THAT(ask(client, "PW1Ihi", "<hi>"), StartsWith(R"(b'PW1O\x00\x00\x00\x00\x00\x00\x00)"));
  EXPECT_THAT(next(client, R"("op":"closed")"), HasSubstr(R"("exit_code":2)"));
}

}  // namespace
}  // namespace berth::test
