// The store of secrets, and how they get into sandboxes.

#include "world.h"

namespace berth::test {
namespace {

class Secrets : public World {
 protected:
  void SetUp() override {
    World::SetUp();
    run("echo hunter2 | berth secret set key");
  }
};

TEST_F(Secrets, AreStoredPrivatelyAndListedWithoutValues) {
  run("head -c 1M /dev/urandom >blob; berth secret set a.blob --from-file blob --mode 440 --uid 0");
  EXPECT_EQ(out("stat -c %a home/secrets home/secrets/* | xargs"), "700 600 600\n");
  EXPECT_EQ(out("berth down; berth secret ls --json | jq -c 'map(del(.updated_at))'"),
            R"([{"name":"a.blob","mode":"0440","uid":0,"size":1048576},{"name":"key","mode":"0600","size":8}])"
            "\n");
  run("berth run -u root --secret a.blob -- cat /run/berth/secrets/a.blob | cmp - blob");
  EXPECT_THAT(sh("berth run --secret a.blob=V -- true"), fails(125, "only be a file"));
  EXPECT_THAT(sh("berth secret rm key; berth new --secret key"), fails(1, "no secret key"));
  EXPECT_THAT(sh("berth secret set key"), fails(1, "empty"));
  EXPECT_THAT(sh("berth secret set key hunter2"), AllOf(fails(2, "stdin"), Not(fails(2, "hunter2"))));
  EXPECT_THAT(sh("echo x | berth secret set ../key"), fails(1, "a secret's name"));
  EXPECT_EQ(out("names"), "");
}

TEST_F(Secrets, OpenAsVersionOneStoredThem) {
  run(R"(echo '{"version":1,"name":"old","data_base64":"aGk=","mode":256,"uid":0,"updated_at":1000}' >home/secrets/old.json)");
  EXPECT_EQ(
      out("api GET '/secrets/old?data=1'"),
      R"({"name":"old","mode":"0400","uid":0,"size":2,"updated_at":"1970-01-01T00:00:01.000Z","data_base64":"aGk="})"
      "\n");
}

TEST_F(Secrets, AreNotShownWhileTheyAreTyped) {
  EXPECT_EQ(out(R"(python3 -c 'import os, pty
pid, terminal = pty.fork()
if pid == 0: os.execlp("berth", "berth", "secret", "set", "typed")
os.read(terminal, 99); os.write(terminal, b"abX\x7fc\r")
assert os.read(terminal, 99).strip() == b"" and os.waitpid(pid, 0)[1] == 0'
                   berth run --secret typed=T -- printenv T)"),
            "abc\n");
}

TEST_F(Secrets, HaveTheirRoutes) {
  define(R"(code() { api "$@" -o reply -w '%{http_code} '; })");
  EXPECT_EQ(
      out(R"(code POST /secrets -d '{"name": "n", "data_base64": "aG\r\nk", "gid": 5}'; code PATCH /secrets/n -d '{"mode": "640"}'
                   api GET /secrets/n | jq -c 'del(.updated_at)'; api GET '/secrets/n?data=true' | jq -r .data_base64)"),
      "201 200 "
      R"({"name":"n","mode":"0640","gid":5,"size":2})"
      "\naGk=\n");
  EXPECT_EQ(
      out(R"(code POST /secrets -d '{"name": "n"}'; code POST /secrets -d '{"name": "n", "data_base64": "?"}'; code GET /secrets/..%2Ftoken
                   code DELETE /secrets/n; code DELETE /secrets/n; code PATCH /secrets/n -d {}; code POST /vms/none/secrets/key)"),
      "400 400 400 200 404 404 404 ");
}

TEST_F(Secrets, NeverReachADiskALogOrAProcessList) {
  run(R"(berth new -n box --secret key --secret key=KEY; berth secret inject key --path '~/.config/app/token'
         berth x --detach --secret key=OTHER -- sleep 1000; berth session new --name t --secret key=THIRD -- sh -c '[ "$THIRD" = "$KEY" ]')");
  EXPECT_EQ(
      out(R"(X sh -c 'echo "[$KEY]"; cat ~/.config/app/token; stat -f -c %T /run/berth/secrets/key ~/.config/app/token
                            stat -c "%a %u" /run/berth/secrets/key ~/.config'; berth session wait box/t)"),
      out("u=$(X id -u); printf '%s\\n' [hunter2] hunter2 tmpfs tmpfs \"600 $u\" \"755 $u\""));
  EXPECT_THAT(out("X ps axww; ps ww $(daemon_pid); berth ls --json; berth status --json; berth session list --json; "
                  "berth secret "
                  "ls; berth logs"),
              Not(HasSubstr("hunter2")));
  run("berth stop box");
  EXPECT_EQ(sh("grep -rlsE 'hunter2|aHVudGVyMg' home").out, "home/secrets/key.json\n");
}

TEST_F(Secrets, AreAppliedAgainAtEveryStart) {
  run("berth new -n box --secret key --secret key=KEY; berth stop box; printf 'new\\r\\n' | berth secret set key; "
      "berth down; berth start box");
  EXPECT_EQ(out(R"(X sh -c 'echo "[$KEY]"; cat /run/berth/secrets/key')"), "[new]\nnew\r\n");
  EXPECT_THAT(sh("berth stop box; berth secret rm key; berth start box"), fails(1, "no secret key"));
}

TEST_F(Secrets, DoNotFollowASymlinkThatAUserHasLaid) {
  EXPECT_THAT(sh("berth new -n box; X ln -s /etc app; berth secret inject box key --path app/planted"),
              fails(1, "/work/app: it is a symlink"));
}

TEST_F(Secrets, ReplaceNoFileAndAreNeverSynced) {
  run("mkdir p; echo mine >p/rc; berth new -n box; berth sync push p box:");
  EXPECT_THAT(sh("berth secret inject key --path rc"), fails(3, "would be lost"));
  EXPECT_EQ(out("X rm rc; berth secret inject key --path rc >&2; berth sync pull box: p --delete >&2; cat p/rc"),
            "mine\n");
}

TEST_F(Secrets, KeepTheirModeWithANewValueAndHideNoOtherWhenDamaged) {
  run("echo 1 | berth secret set a --mode 400 --uid 0; echo 2 | berth secret set a; echo '{' >home/secrets/key.json");
  EXPECT_THAT(out("berth secret ls"), ContainsRegex("a +2 B +0400 +0 .*key +damaged"));
}

TEST_F(Secrets, AreMaterializedByAnAgentAlone) {
  start_agent("--listen unix:agent.sock");
  define(R"(materialize() { curl -sS --unix-socket agent.sock http://agent/secrets/materialize -d "$1"; })");
  EXPECT_EQ(
      out(R"(materialize "{\"path\": \"$PWD/a/s\", \"data_base64\": \"aGk\"}" | jq -r .mode; stat -c %a a/s; cat a/s)"),
      "0600\n600\nhi");
  EXPECT_EQ(out(R"(materialize '{"data_base64": "aGk"}'; materialize '{"path": "x"}')"),
            "name or path is required\ndata_base64 is required\n");
}

}  // namespace
}  // namespace berth::test
