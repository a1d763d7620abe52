// /cp and /fs, on the daemon and on an agent alone.

#include "world.h"

namespace berth::test {
namespace {

// `files METHOD PATH` calls a route, and `there` runs a script where its relative paths start.
class FileApi : public World, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    World::SetUp();
    if (GetParam()) {
      run("berth new -n box");
      define(R"(files() { api "$1" "/vms/box$2" "${@:3}"; }; there() { as_root bash -ec "$1"; }; top=/work)");
    } else {
      start_agent("--listen unix:agent.sock");
      run("mkdir guest");
      define(R"(files() { curl -sS --unix-socket agent.sock -X "$1" "http://agent$2" "${@:3}"; }
                there() { (cd guest && bash -ec "$1"); }; top=$PWD/guest)");
    }
    define(R"(code() { files "$@" -o reply -w '%{http_code} '; })");
  }
};

TEST_P(FileApi, PutsAndGetsAFile) {
  run("head -c 5M /dev/urandom >data");
  EXPECT_EQ(out(R"(code PUT "/cp?path=$top/a/b%20c" -T data; code POST "/cp?path=$top/x&permissions=0o750" -T - <data
                   code POST "/cp?path=$top/empty"; there 'stat -c "%a %s" a/* x empty')"),
            "204 204 204 644 5242880\n750 5242880\n644 0\n");
  run(R"sh(there 'ln -s x link'; files GET "/cp?path=$top/link" | cmp - data; files GET '/cp?path=/proc/version' | cmp - <(there 'cat /proc/version' </dev/null))sh");
  EXPECT_THAT(out(R"(files HEAD "/cp?path=$top/x" -I)"), HasSubstr("Content-Length: 5242880"));
  EXPECT_EQ(out(R"(code GET /cp; code GET "/cp?path=$top/none"; code GET "/cp?path=$top"; code GET "/cp?path=/dev/zero"
                   for wrong in mode=zip uid=x gid=-1 permissions=9; do code PUT "/cp?path=$top/y&$wrong" -d y; done
                   code PUT "/cp?path=$top/a" -d y; code PUT "/cp?path=$top/y%00z" -d y; there ls)"),
            "400 404 400 400 400 400 400 400 400 400 a\nempty\nlink\nx\n");
}

TEST_P(FileApi, ReadsRanges) {
  run("there 'printf 0123456789 >f'");
  define(R"(range() { files GET "/cp?path=$top/f" -r "$1" -w ' %{http_code} %header{content-range}'; })");
  EXPECT_EQ(out("range 2-4"), "234 206 bytes 2-4/10");
  EXPECT_EQ(out("range 7-"), "789 206 bytes 7-9/10");
  EXPECT_EQ(out("range -2"), "89 206 bytes 8-9/10");
  EXPECT_EQ(out("range 8-18446744073709551615"), "89 206 bytes 8-9/10");
  EXPECT_EQ(out("range 10-"), " 416 bytes */10");
  EXPECT_EQ(out("range 0-1,4-5"), "0123456789 200 ");
}

TEST_P(FileApi, KeepsTheOldFileIfTheBodyIsCutShort) {
  run(R"(there 'echo old >f'; files PUT "/cp?path=$top/f" -H 'Content-Length: 99' -d short --max-time 0.2 || true)");
  EXPECT_EQ(out("there 'ls -A; cat f'"), "f\nold\n");
}

TEST_P(FileApi, SpeaksTarBothWays) {
  run(R"sh(mkdir -p t/d/empty; cd t; echo 1 >d/é; echo 2 >$'\xff'; ln d/é hard; ln -s ../../x d/up; chmod 775 d
           echo 3 >"d/$(printf 'n%.0s' {1..200})"; truncate -s 1M holes; echo end >>holes; truncate -s 2M holes
           find . -exec touch -h -d 2001-01-01 {} +)sh");
  define(
      R"(survey() { (cd "$1"; find . -mindepth 1 -printf '%p %y %m %n %Ts %l\n' | LC_ALL=C sort; cat d/é holes | md5sum); })");
  for (const std::string format : {"gnu", "pax"}) {
    define("format=" + format);
    EXPECT_EQ(out(R"(tar -C t -S -H $format -c . | code PUT "/cp?mode=tar&path=$top/$format/new" -T -)"), "204 ");
    EXPECT_EQ(
        out(R"(mkdir $format; files GET "/cp?mode=tar&path=$top/$format/new" | tar -C $format -xp; survey $format)"),
        out("survey t"));
  }
  EXPECT_EQ(out(R"(files GET "/cp?mode=tar&path=$top/gnu/new/d/up" | tar -tv | grep -o 'up.*')"), "up -> ../../x\n");
  EXPECT_EQ(out(R"(files GET "/cp?mode=tar&path=$top/gnu" | tar -t | sed -n 1,3p | xargs)"),
            "new/ new/d/ new/d/empty/\n");
}

TEST_P(FileApi, RefusesATarThatLeadsOutOrIsCutShort) {
  run(R"(mkdir -p t/real; echo x >t/real/f; ln -s .. t/link; head -c 1M /dev/urandom >t/large
         tar -C t -Pcf up.tar --transform 's,real,..,' real/f; tar -C t -cf link.tar --transform 's,real,link,' link real/f
         tar -C t -cf whole.tar large; head -c 500k whole.tar >cut.tar; gzip -k whole.tar)");
  EXPECT_EQ(
      out(R"(for tar in up.tar link.tar cut.tar whole.tar.gz; do code PUT "/cp?mode=tar&path=$top/in" -T $tar; done; there 'find . | sort')"),
      "400 400 400 400 .\n./in\n./in/link\n");
}

TEST_P(FileApi, ListsAndChanges) {
  define(R"(change() { code POST "/fs/$1" -d "{\"path\": \"$top/$2\" ${3:+,$3}}"; })");
  EXPECT_EQ(
      out(R"(change mkdir a/b; change mkdir a/b '"recursive": true, "mode": "0777"'; change mkdir a; change mkdir c '"mode": "x"'
                   change symlink a/l '"target": "b"'; change symlink a/l '"target": "/x"'; change symlink a/b '"target": "b"'; change symlink z
                   change rename a/l "\"to\": \"$top/a/m\""; change rename a/m "\"to\": \"$top/a/b\""; code POST /fs/mkdir -d '{')"),
      "404 204 409 400 204 204 409 400 204 409 400 ");
  EXPECT_EQ(
      out(R"(files GET "/fs/readdir?path=$top/a" | jq -c 'map(del(.mtime, .size))'; files GET "/fs/readdir?path=$top/a/b")"),
      R"([{"name":"b","type":"directory","mode":"0777"},{"name":"m","type":"symlink","mode":"0777","target":"/x"}])"
      "\n[]\n");
  EXPECT_EQ(out(R"(there 'printf abc >f; touch -d @5 f; chmod 640 f'; files GET "/fs/stat?path=$top/f")"),
            R"({"name":"f","type":"file","size":3,"mtime":5,"mode":"0640"})"
            "\n");
  EXPECT_EQ(
      out(R"(for query in a a/m a/m 'a&recursive=true' 'a&recursive=true'; do code DELETE "/fs/remove?path=$top/$query"; done
                   code GET "/fs/stat?path=$top/a"; code GET "/fs/readdir?path=$top/f")"),
      "409 204 404 204 204 404 400 ");
}

INSTANTIATE_TEST_SUITE_P(On, FileApi, testing::Bool(),
                         [](const auto& test) { return test.param ? "Daemon" : "Agent"; });

using FileWork = WorldWithBox;

TEST_F(FileWork, GivesWhatArrivesToTheOwnerThatIsAskedFor) {
  if (!has_several_users()) GTEST_SKIP() << without_users;
  run(R"(mkdir d; echo 1 >d/f; api PUT '/vms/box/cp?path=a/f&uid=7&gid=8' -d x; api PUT '/vms/box/cp?path=b' -d x
         api PUT '/vms/box/cp?path=c&user=user' -d x; tar c d/f | api PUT '/vms/box/cp?path=t&mode=tar&uid=9' -T -)");
  EXPECT_EQ(out("X stat -c %u:%g a a/f b c t t/d t/d/f | xargs"), "7:8 7:8 0:0 1000:1000 9:0 9:0 9:0\n");
}

TEST_F(FileWork, TakesLittleMemoryAndHoldsUpNothingWhileItIsStuck) {
  if (sanitized) GTEST_SKIP() << "the sanitizers keep freed memory";
  Job put = start("{ head -c 600M /dev/zero; cat; } | api PUT '/vms/box/cp?path=big' -T -");
  run("await X pgrep berth-files; berth agent health box");
  EXPECT_EQ(put.finish(), Result{});
  EXPECT_EQ(out("api GET '/vms/box/cp?path=big' | wc -c; api GET '/vms/box/cp?path=/work&mode=tar' | tar -xO | wc -c"),
            "629145600\n629145600\n");
  EXPECT_LT(number("peak_kib $(daemon_pid)"), 40'000);
  EXPECT_LT(number("peak_kib $(agent_pid)"), 20'000);
  EXPECT_LT(
      number(
          R"(python3 -c 'import os, resource; os.system("berth cp box:big ."); print(resource.getrusage(-1).ru_maxrss)')"),
      30'000);
}

}  // namespace
}  // namespace berth::test
