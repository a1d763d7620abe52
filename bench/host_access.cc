#include "host_access.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/file.h"
#include "base/process.h"

namespace berth::bench {
namespace {

// Each caller gets 512 MiB.
constexpr const char* server = R"(import socket
listener, block = socket.create_server(("", 5000)), bytes(1 << 20)
while client := listener.accept()[0]:
    for _ in range(512): client.sendall(block)
    client.close())";

// It tries again until the server is there, which the warm-up pays for.
constexpr const char* client = R"(import socket, sys
block, total = bytearray(1 << 20), 0
while not total:
    with socket.socket() as peer:
        if peer.connect_ex((sys.argv[1], int(sys.argv[2]))) == 0:
            while size := peer.recv_into(block): total += size
assert total == 512 << 20)";

// scripts/bench gives the host this address.
constexpr const char* own_address = "203.0.113.1";

Words fetching(const char* host, const char* port) { return {"python3", "-Sc", client, host, port}; }

void stream_rows(const Report& report, const std::string& scratch) {
  const std::string forward = "512 MiB through a forward";
  const std::string network = "512 MiB over a sandbox's network";
  if (!report.wants(forward) && !report.wants(network)) return;
  const Words serving{"python3", "-Sc", server};
  const Child on_host({.argv = serving, .descriptors = {-1, -1, STDERR_FILENO}});
  output_of({"berth", "new", "-n", "ports", "-P", "5001:5000", "--network", "open", "--allow", own_address});
  output_of(Words{"berth", "x", "ports", "--detach", "--"} + serving);
  if (const std::string settings = scratch + "/ssh_config"; path_exists(settings)) {
    const Child ssh(
        {.argv = {"ssh", "-N", "-F", settings, "-L", "5002:127.0.0.1:5000", "127.0.0.1"}, .descriptors = {-1, -1, -1}});
    report.compare(forward, running({fetching("127.0.0.1", "5001")}), running({fetching("127.0.0.1", "5002")}),
                   {"`ssh -L`", 2}, {.rounds = 7});
  }
  report.compare(network, running({berth_x("ports") + fetching(own_address, "5000")}),
                 running({fetching(own_address, "5000")}), {"the host's loopback", 0, true}, {.rounds = 7});
  output_of({"berth", "rm", "--force", "ports"});
}

void mount_row(const Report& report, const std::string& scratch) {
  const std::string work = "A build of 60 C files on a mount";
  if (!report.wants(work)) return;
  const std::string project = scratch + "/project";
  std::filesystem::create_directories(project + "/include");
  for (int index = 0; index < 60; ++index) {
    write_file(fmt::format("{}/include/part{}.h", project, index), fmt::format("int part{}(void);\n", index));
    write_file(fmt::format("{}/part{}.c", project, index),
               fmt::format("#include <stdio.h>\n#include <stdlib.h>\n#include \"part{0}.h\"\n"
                           "int part{0}(void) {{ return printf(\"%d\\n\", rand() + {0}); }}\n",
                           index));
  }
  write_file(project + "/Makefile",
             "CFLAGS = -O2 -Iinclude\nparts.a: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(AR) rc $@ $^\n");
  output_of({"berth", "new", "-n", "mounted", "-v", project + ":/work"});
  const Words make{"make", "--silent", "--always-make", "--jobs=2"};
  report.compare(work, running({berth_x("mounted") + make}), running({make + Words{"-C", project}}),
                 {"the same on the host", 0, true}, {.rounds = 7});
  output_of({"berth", "rm", "mounted"});
}

}  // namespace

void host_access_rows(const Report& report, const std::string& scratch) {
  stream_rows(report, scratch);
  mount_row(report, scratch);
}

}  // namespace berth::bench
