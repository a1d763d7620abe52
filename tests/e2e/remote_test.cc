// A daemon behind TLS, and requests that name another host or come from a foreign page.

#include "world.h"

namespace berth::test {
namespace {

// Under tests/with-internet, it listens on an address that is not loopback.
class Remote : public World {
 protected:
  void SetUp() override {
    World::SetUp();
    address_ = out("if ip -o address | grep -q ' 203.0.113.1/'; then printf 203.0.113.1; else printf 127.0.0.1; fi");
    define("address=" + address_ + R"sh(; export BERTH_LISTEN=$address:0
      certify() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=$2 \
                    -keyout $1.key -out $1.pem 2>/dev/null; }
      afar() { url=$(daemon_url); export BERTH_API=$url BERTH_TOKEN=$(cat token) BERTH_CA=$PWD/home/tls.pem BERTH_HOME=$PWD/client; }
      code() { curl -sS -k -H "Authorization: Bearer $BERTH_TOKEN" -o /dev/null -w '%{http_code}' $BERTH_API/vms "$@"; })sh");
    configure("tls_certificate: tls.pem\ntls_key: tls.key\nhosts: [listed.test]\norigins: [https://app.test]");
    run("certify home/tls IP:$address,DNS:berth.test; berth token create --role controller --name dev >token");
  }

  [[nodiscard]] bool is_on_loopback() const { return address_ == "127.0.0.1"; }

 private:
  std::string address_;
};

TEST_F(Remote, RunsCommands) {
  EXPECT_EQ(sh("afar; echo in | berth run -- sh -c 'cat; echo err >&2; exit 7'"), (Result{7, "in\n", "err\n"}));
  run("afar; berth new -n box; head -c 30M /dev/urandom >data; X cat <data | cmp - data");
  EXPECT_EQ(out("afar; echo 'echo $((6 * 7))' | berth sh box; names"), "42\nbox\n");
  EXPECT_EQ(out("afar; berth x box -t -- tty | cut -c-9"), "/dev/pts/\n");
}

TEST_F(Remote, MovesFiles) {
  run(R"(afar; berth new -n box; mkdir -p tree/deep; head -c 30M /dev/urandom >tree/deep/big; echo one >tree/small
         berth cp tree box:copied; berth cp box:copied back; diff -r tree back
         berth sync push tree box:synced; X sh -c 'echo two >synced/small'; berth sync pull box:synced tree
         berth run --in tree --out result:result -- sh -c 'mkdir result; cp small result')");
  EXPECT_EQ(out("cat result/small"), "two\n");
  EXPECT_THAT(sh("afar; berth cp box:missing ."), fails(1, "missing"));
}

TEST_F(Remote, DrivesTerminals) {
  EXPECT_EQ(out("afar; berth new -n box >/dev/null; new_session sh -c 'read -r a; echo \"<$a>\"; cat'; tui_send --text "
                "hi --enter --until-text '<hi>' >/dev/null; berth tui snapshot box/t"),
            "hi\n<hi>\n");
  Job socket = start(R"(afar; url=$(berth session list --json | jq -r '.[0].pty_ws_url'); [[ $url == wss://$address:* ]]
                        SSL_CERT_FILE=$BERTH_CA exec python3 -W ignore $FIXTURES/socket_client.py $url $BERTH_TOKEN pty-ws.v1)");
  socket.out.read_until("keyframe\",");
  run("berth token rm dev");
  socket.out.read_to_end();
}

TEST_F(Remote, ResumesACommandAcrossARestartOfTheDaemon) {
  Job command = start("afar; berth new -n box >/dev/null; X sh -c 'echo before; cat'");
  command.out.read_line();
  run("port=$(daemon_url | cut -d: -f3); kill_daemon; BERTH_LISTEN=$address:$port berth up");
  command.in.send("after\n");
  EXPECT_EQ(command.finish(), (Result{0, "after\n"}));
}

TEST_F(Remote, IsNeverTakenForALocalCaller) {
  EXPECT_EQ(out(R"(afar; code -d '{"persistent":false,"ends_with_caller":true}')"), "400");
  EXPECT_EQ(out("afar; BERTH_TOKEN= code"), "401");
}

TEST_F(Remote, TrustsOnlyTheRightCertificate) {
  EXPECT_THAT(sh("afar; unset BERTH_CA; berth ls"), fails(1, "self-signed"));
  EXPECT_THAT(sh("afar; certify forged IP:$address; BERTH_CA=forged.pem berth cp token box:"), fails(1, "is refused"));
  EXPECT_THAT(sh("afar; BERTH_CA=nowhere berth ls"), fails(1, "nowhere: No such file"));
  EXPECT_THAT(sh("berth down; certify home/tls DNS:berth.test; afar; berth ls"), fails(1, "mismatch"));
  if (is_on_loopback())
    run("berth down; certify home/tls DNS:localhost; afar; BERTH_API=https://localhost:${url##*:} berth ls");
}

TEST_F(Remote, SendsNoTokenInTheClear) {
  EXPECT_THAT(sh("afar; BERTH_API=http://${url#https://} berth ls"),
              fails(1, is_on_loopback() ? "went away" : "use https://"));
  EXPECT_THAT(sh("afar; BERTH_API=ftp://$address berth ls"), fails(1, "must be like"));
}

TEST_F(Remote, NamesWhatIsWrongWithItsCertificate) {
  EXPECT_THAT(sh("berth down; certify second DNS:a.test; mv second.key home/tls.key; berth up"),
              fails(1, "tls.key as that certificate's"));
  EXPECT_THAT(sh("rm home/tls.pem; berth up"), fails(1, "tls.pem as a PEM certificate: No such file"));
  configure("tls_key: tls.key");
  EXPECT_THAT(sh("berth up"), fails(1, "both tls_certificate and tls_key"));
  configure("");
  if (!is_on_loopback()) EXPECT_THAT(sh("berth up"), fails(1, "needs TLS"));
  configure("tls_by_proxy: true\nhosts: [proxy.test]");
  EXPECT_THAT(
      out(R"sh(berth new -n box >/dev/null; new_session cat; curl -sS -H 'Host: proxy.test' -H "Authorization: Bearer $(cat token)" $(daemon_url)/api/v1/sessions)sh"),
      HasSubstr("\"wss://proxy.test/agents/"));
}

TEST_F(Remote, RefusesForeignHostsAndOrigins) {
  for (const std::string header : {"Host: localhost:1", "Host: [::1]:1", "Host: BERTH.test", "Host: listed.test:443",
                                   "Origin: $url", "Origin: https://app.test"}) {
    EXPECT_EQ(out("afar; code -H \"" + header + "\""), "200") << header;
  }
  for (const std::string header :
       {"Host: page.test", "Host: 127.0.0.1.page.test", "Host: localhost@page.test", "Host: .test", "Host: 203.0.113.2",
        "Origin: null", "Origin: https://$address:1", "Origin: http://app.test"}) {
    EXPECT_EQ(out("afar; code -H \"" + header + "\""), "403") << header;
  }
}

TEST_F(Remote, PutsTheUrlsPathBeforeEachRoute) {
  Job proxy = start(
      R"(mkdir -p site/berth; echo '[{"name":"behind"}]' >site/berth/vms; exec python3 -um http.server -b 127.0.0.1 -d site 0)");
  proxy.out.read_until("(");
  std::string url = proxy.out.read_until(")");
  url.pop_back();
  EXPECT_EQ(out("afar; BERTH_API=" + url + "berth/ names"), "behind\n");
}

}  // namespace
}  // namespace berth::test
