// Images, commits and forks.

#include "world.h"

namespace berth::test {
namespace {

class Image : public World {
 protected:
  void SetUp() override {
    World::SetUp();
    define(R"(make_image() { python3 "$FIXTURES/make_image.py" "$@"; }
              trees() { ls home/containers/trees | wc -l; })");
    run(R"(mkdir -p base/bin; cp /bin/busybox base/bin; for name in sh cat find id ls pwd stat sort xargs; do ln -s busybox base/bin/$name; done
           tar -C base --owner 0 --group 0 -cf base.tar .)");
  }

  // On a free port of loopback, which `$registry` then names.
  void start_registry() {
    registry_.emplace(
        R"(printf 'version: 0.1\nlog: {accesslog: {disabled: true}}\nstorage: {filesystem: {rootdirectory: registry}}\nhttp: {addr: "127.0.0.1:0"}\n' >registry.yaml
                         exec "$FIXTURES/docker-registry" serve registry.yaml 2>&1)",
        path(""), std::vector<std::string>{"FIXTURES=" + program_folder() + "/../fixtures"});
    std::string line;
    while (line.find("listening on ") == std::string::npos) line = registry_->out.read_line();
    line.erase(0, line.find("127.0.0.1:"));
    define("registry=" + line.substr(0, line.find('"')));
    define("publish() { skopeo copy -q --dest-tls-verify=false oci:$1 docker://$registry/$2 \"${@:3}\"; }");
  }

  std::optional<Job> registry_;
};

TEST_F(Image, AppliesLayersAndWhiteouts) {
  run(R"(make_image app {} base.tar 'd/ d/gone=1 d/kept=2 opaque/old=3 opaque/sub/old=4 tree/a/b=5 flips/f=6 real/ lib->/real twin=>d/kept' \
           'd/.wh.gone opaque/sub/new=7 opaque/.wh..wh..opq .wh.tree flips=8 lib/through=9 d/own=0 d/.wh.own .wh.never'
         berth image import app --id app; berth new -n box -i app)");
  EXPECT_EQ(out("X sh -c 'cd /; find d opaque flips real tree | sort | xargs; stat -c %h:%Y twin real/through; cat "
                "flips' 2>/dev/null"),
            "d d/kept d/own flips opaque opaque/sub opaque/sub/new real real/through\n2:1000\n1:1000\n8");
}

TEST_F(Image, HonoursOwnersAndTheImagesSettings) {
  if (!has_several_users()) GTEST_SKIP() << without_users;
  run(R"(make_image app '{"config": {"Env": ["A=1", "B=x=y", "PATH=/bin"], "User": "app", "WorkingDir": "/srv/app"}}' base.tar \
           'etc/passwd=app:x:77:78::/home/app:/bin/sh@0:644 secret=s@5:4700 large@99999:600'
         berth image import app --id app; berth new -n box -i app -e A=2; echo hi >f; berth cp f box:)");
  EXPECT_EQ(out("X sh -c 'echo $A $B $PATH $PWD; id -u; stat -c %u:%g:%a . f /secret /large'"),
            "2 x=y /bin /srv/app\n77\n77:78:755\n77:78:644\n5:5:4700\n65534:65534:600\n");
  EXPECT_THAT(sh("X cat /secret"), fails(1, "Permission denied"));
}

TEST_F(Image, ForkLeavesItsParentRunningIfTheDaemonIsKilled) {
  if (!has_cgroups()) GTEST_SKIP() << without_cgroups;
  run(R"(berth new -n box; X sh -c 'seq 20000 | xargs touch'; pid=$(daemon_pid); berth fork box child &
         is_copying() { ls -d home/containers/trees/* || not kill -0 $!; }; await is_copying
         kill_and_wait $pid; wait || true; await X true)");
}

TEST_F(Image, EndsAPullWithItsCallerOrItsDaemon) {
  start_registry();
  registry_->signal(SIGSTOP);
  for (const std::string victim : {"$!", "$daemon"}) {
    run(R"(daemon=$(daemon_pid); berth image pull $registry/app & await pgrep -P $daemon -x skopeo >pid
           kill -KILL )" +
        victim + "; await has_ended $(cat pid)");
  }
}

TEST_F(Image, RunsWithoutAShellOrALibc) {
  EXPECT_THAT(out("mkdir bare; cp /bin/busybox bare/echo; berth image import bare --id bare >&2; berth run -i bare "
                  "--in base -- /echo hi"),
              "hi\n");
}

TEST_F(Image, ImportsEveryForm) {
  run(R"(make_image oci '{"config": {"Env": ["FORM=image"]}}' base.tar 'a=1' 'a=1'; tar -C oci -czf oci.tgz .
         skopeo copy -q oci:oci docker-archive:saved.tar:app:1; gzip -k base.tar; xz -0k base.tar; zstd -q base.tar)");
  for (const std::string form :
       {"oci", "oci.tgz", "saved.tar", "base", "base.tar", "base.tar.gz", "base.tar.xz", "base.tar.zst"}) {
    EXPECT_EQ(out("berth image import " + form + " --id same; berth run -i same -- sh -c 'echo ${FORM-files}'"),
              form.starts_with("base") ? "same\nfiles\n" : "same\nimage\n")
        << form;
  }
  EXPECT_EQ(out("berth image ls --json | jq -r '.[].name'; trees"), "host\nsame\n1\n");
}

TEST_F(Image, RefusesWhatIsDamagedOrLeadsOutAndStaysAsItWas) {
  run(R"sh(berth image import base.tar --id app; mkdir outside; head -c 500k base.tar >cut.tar; gzip -k base.tar; head -c -4 base.tar.gz >cut.tgz
           { head -c -8 base.tar.gz; printf sums; tail -c 4 base.tar.gz; } >sum.tgz; echo text >text; : >empty
           make_image up {} '../outside/x=1'; make_image link {} "out->$PWD/outside out/x=1"; make_image hard {} "leak=>$PWD/base.tar"
           make_image white {} 'a/ a/.wh...'; make_image other '{"architecture": "s390x"}' base.tar; make_image lacking {} base.tar
           largest() { ls -S $1/blobs/sha256/* | head -1; }; rm "$(largest lacking)"
           make_image swapped {} base.tar; tar -C outside -cz . >"$(largest swapped)")sh");
  for (const auto& [path, message] :
       std::vector<std::pair<std::string, std::string>>{{"cut.tar", "refused"},
                                                        {"cut.tgz", "cut short"},
                                                        {"sum.tgz", "damaged"},
                                                        {"text", "bad tar"},
                                                        {"empty", "bad tar"},
                                                        {"up", "leads out"},
                                                        {"link", "no folder within the image"},
                                                        {"hard", "cannot make /leak"},
                                                        {"white", "not a whiteout"},
                                                        {"other", "s390x"},
                                                        {"lacking", "lacks blobs"},
                                                        {"swapped", "another digest"},
                                                        {"none", "No such file"}}) {
    EXPECT_THAT(sh("berth image import " + path + " --id app"), fails(1, message)) << path;
  }
  EXPECT_EQ(out("ls outside; trees; berth run -i app -- ls /bin/cat"), "1\n/bin/cat\n");
  EXPECT_THAT(sh("berth image import base --id host"), fails(3, "built in"));
  EXPECT_THAT(sh("berth image import base --id 'a b'"), fails(1, "not an image's name"));
}

TEST_F(Image, IsPulledOnceWhenItIsMissing) {
  start_registry();
  run("make_image one {} base.tar v=1; make_image two {} base.tar v=2; publish one team/app; publish two team/app:v2 "
      "--format v2s2 --digestfile digest");
  EXPECT_EQ(out("for n in 1 2 3; do berth run -i $registry/team/app:latest -- cat /v & done; wait; trees"), "1111\n");
  EXPECT_EQ(out("berth run -i $registry/team/app:v2@$(cat digest) -- cat /v"), "2");
  EXPECT_THAT(
      out(R"(api POST '/vms?stream=1' -d "{\"image\": \"$registry/team/app:v2\"}" | jq -r .phase | uniq | xargs)"),
      "image wait_agent ready\n");
  EXPECT_THAT(sh("berth new -i $registry/none"), fails(1, "manifest unknown"));
}

TEST_F(Image, StaysWithItsSandboxesWhateverBecomesOfItsName) {
  start_registry();
  run("make_image one {} base.tar v=1; make_image two {} base.tar v=2; publish one app; berth new -n box -i "
      "$registry/app; berth stop box");
  EXPECT_THAT(sh("berth image rm $registry/app"), fails(3, "in use by the sandbox box"));
  run("publish two app; berth image pull $registry/app; kill_daemon; berth start box");
  EXPECT_EQ(
      out("X cat /v; berth run -i $registry/app -- cat /v; berth image rm $registry/app; trees; berth rm box; trees"),
      "121\n0\n");
  EXPECT_THAT(sh("berth image rm host"), fails(3, "built in"));
}

TEST_F(Image, LeavesNothingHalfMadeWhenTheDaemonIsKilled) {
  run("berth image import base.tar --id app; berth new -n box -i app; head -c 100M /dev/zero >base/large; tar -C base "
      "-c . | bzip2 -1 >slow.tar");
  run(R"sh(has_begun() { [ "$(trees)" = 2 ]; }; pid=$(daemon_pid)
           berth image import slow.tar --id app & await has_begun; kill_and_wait $pid; wait || true)sh");
  EXPECT_EQ(out("X ls /bin/sh; berth run -i app -- ls /bin/sh; berth rm box; trees"), "/bin/sh\n/bin/sh\n1\n");
  run("await eval 'berth down; berth up; [ -z \"$(ls home/containers/trash)\" ]'; sed -i /level=error/d "
      "home/berthd.log");
}

TEST_F(Image, CommitsAndForksFilesDeletionsAndSettings) {
  run(R"(berth new -n box -e A=1 --label a=b; as_root sh -c 'echo 1 >/work/f; echo 2 >/usr/local/bin/tool; rm /etc/shells; rm -r /etc/ssl; mkdir /etc/ssl')");
  if (!has_cgroups()) {
    EXPECT_THAT(sh("berth fork box a"), fails(4, "stop it first"));
    run("berth stop box");
  }
  define(
      R"(look() { berth "$@" -- sh -c 'cat f /usr/local/bin/tool; ls /etc/shells /etc/ssl/* 2>/dev/null; echo $A $(uname -n) $(cat /etc/hostname)' | xargs; })");
  EXPECT_EQ(out("berth image commit box saved; berth fork box a b; berth rm box"), "saved\na\nb\n");
  EXPECT_EQ(out("berth x a -u root -- sh -c 'echo 3 >f'; look x a; look x b; look run -n c -i saved"),
            "3 2 1 a a\n1 2 1 b b\n1 2 c c\n");
  EXPECT_EQ(
      out(R"(berth stop a; api POST /vms/a/clone -d '{"name": "d"}' | jq -r .status; api POST /vms -d '{"from": "d", "name": "e"}' >&2; look x e)"),
      "stopped\n3 2 1 e e\n");
  EXPECT_THAT(sh("berth fork a new b"), fails(3, "b is taken"));
  EXPECT_EQ(out("berth ls -q --label a=b | sort | xargs; berth rm a b d e; berth image rm saved; trees"),
            "a b d e\n0\n");
}

// It fetches packages from Debian's mirror, so it is run apart.
using DebianImage = World;

TEST_F(DebianImage, IsBuiltInstallsALocalPackageAndServesAVm) {
  run(R"(berth image build debian --with jq; berth new -n box -i debian; umask 022; mkdir -p p/DEBIAN p/usr/bin; cp /usr/bin/true p/usr/bin/mine
         printf 'Package: mine\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: a test\n' >p/DEBIAN/control
         dpkg-deb --root-owner-group -b p mine.deb; berth cp mine.deb box:; as_root apt-get install -y ./mine.deb)");
  EXPECT_EQ(out("X sh -c 'mine && jq -n 1 && id -un && pwd'"), "1\nuser\n/work\n");
  EXPECT_EQ(out("berth image commit box saved >&2; berth run --vm -i saved -- sh -c 'mine && stat -c %U /work /usr && "
                "hostname' | xargs"),
            "user root sbox-1\n");
  EXPECT_THAT(sh("berth image build debian --with no-such-package"), fails(1, "no-such-package"));
}

}  // namespace
}  // namespace berth::test
