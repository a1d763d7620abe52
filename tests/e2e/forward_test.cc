// Ports of the host's loopback that lead into a sandbox.

#include "world.h"

namespace berth::test {
namespace {

class Forwards : public World {
 protected:
  void SetUp() override {
    World::SetUp();
    // It answers only once the caller has ended its side.
    write_file(path("server.py"), R"(import socket, sys
server = socket.create_server((sys.argv[1], int(sys.argv[2])), family=socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET)
print(flush=True)
while client := server.accept()[0]:
    client.sendall(client.makefile("rb").read())
    client.close())");
    define(
        R"sh(serve() { berth cp server.py box:; X sh -c "python3 server.py $1 $2 >ready-$2 &"; await X test -s ready-$2; }
                port() { berth fwd ls box --json | jq ".[] | select(.guest_port == $1).host_port"; }
                echo_by() { python3 -c 'import socket, sys
peer = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
peer.sendall(sys.stdin.buffer.read()); peer.shutdown(socket.SHUT_WR); sys.stdout.buffer.write(peer.makefile("rb").read())' "$1"; })sh");
    run("berth new -n box -P 80; serve 127.0.0.1 80");
  }
};

TEST_F(Forwards, CarryEveryByteAndComeBackWithTheDaemon) {
  run("head -c 20M /dev/urandom >big; echo_by $(port 80) <big | cmp - big");
  EXPECT_EQ(out("p=$(port 80); kill_daemon; berth up >&2; echo hi | echo_by $p"), "hi\n");
  EXPECT_EQ(out("p=$(port 80); berth stop; not echo_by $p; berth start; X rm ready-80; serve 127.0.0.1 80; echo hi | "
                "echo_by $p"),
            "hi\n");
}

TEST_F(Forwards, AreAddedAndRemoved) {
  run("berth fwd add 81 | cut -d: -f2 >port");
  EXPECT_EQ(out("echo_by $(cat port); serve ::1 81; echo hi | echo_by $(cat port)"), "hi\n");
  EXPECT_THAT(sh("berth fwd rm box $(cat port); echo_by $(cat port)"), fails(1, "refused"));
  EXPECT_THAT(sh("berth fwd rm $(cat port)"), fails(1, "no forward from port"));
  EXPECT_THAT(sh("berth fwd add 7475"), fails(1, "the agent's"));
  EXPECT_THAT(sh("berth fwd add 80:http"), fails(2, "not like 8080:80"));
}

TEST_F(Forwards, LetGoOfClientsThatVanishAndCutTheRestWhenRemoved) {
  write_file(path("clients.py"), R"(import socket, struct, sys
kept, *others = [socket.create_connection(("127.0.0.1", int(sys.argv[1]))) for _ in range(21)]
print("connected", flush=True)
input()
for other in others:
    other.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    other.close()
print(kept.recv(1)))");
  define(R"sh(sockets() { ls /proc/$(daemon_pid)/fd | wc -l; })sh");
  const auto before = number("sockets");
  Job clients = start("exec python3 clients.py $(port 80)");
  clients.out.read_line();
  run(fmt::format("has_all() {{ (( $(sockets) >= {} )); }}; await has_all", before + 41));
  clients.in.send("\n");
  run(fmt::format("has_few() {{ (( $(sockets) <= {} )); }}; await has_few; berth fwd rm $(port 80)", before + 3));
  EXPECT_EQ(clients.finish().out, "b''\n");
}

TEST_F(Forwards, FailCleanlyOnAPortThatIsTaken) {
  EXPECT_THAT(sh("port 80 >port; berth new -n other -P $(cat port):80"), fails(3, "in use"));
  EXPECT_EQ(out("names; berth stop box; berth new -n other -P $(cat port):80"), "box\nother\n");
  EXPECT_THAT(sh("berth start box"), fails(3, "in use"));
  run("berth rm other; berth start box");
}

}  // namespace
}  // namespace berth::test
