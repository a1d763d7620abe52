// The client library, as another C++ program would use it.

#include "client/client.h"
#include "world.h"

namespace berth::test {
namespace {

using Library = World;

TEST_F(Library, RunsCommandsInASandboxThatItMakes) {
  run("berth up");
  Loop loop;
  Client client(loop, Endpoint::local({home()}));
  const Instance box = loop.run(client.create({.name = "box", .env = {{"A", "b"}}}));

  const std::string data = out("head -c 5M /dev/urandom");
  const CommandResult result = loop.run(client.run(box.id, {.argv = {"sh", "-c", "cat; echo $A >&2; exit 3"}}, data));
  EXPECT_TRUE(result.out == data);
  EXPECT_EQ(result.err, "b\n");
  EXPECT_EQ(exit_status(result.outcome), 3);

  run("kill_daemon; berth up");
  loop.run(client.remove("box", Client::Removal::if_idle));
  EXPECT_THAT([&] { loop.run(client.get("box")); },
              testing::Throws<Error>(testing::Property(&Error::fault, Fault::not_found)));
}

}  // namespace
}  // namespace berth::test
