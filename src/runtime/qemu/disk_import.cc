#include "runtime/qemu/disk_import.h"

#include "async/together.h"
#include "base/error.h"
#include "net/http_client.h"
#include "protocol/agent_messages.h"
#include "runtime/container/trees.h"

namespace berth {
namespace {

constexpr Duration longest_silence = std::chrono::minutes(10);

// A tar that is cut between two files looks whole, so the agent's last words must follow it.
Task<> pass_tar(Connection& agent, Connection& unpacker, std::uint64_t most, ReportProgress report) {
  const size_t held = vm_files_protocol.size();
  std::uint64_t size = 0;
  do {
    const std::string_view piece = agent.take(std::max(agent.buffered().size(), held) - held);
    size += piece.size();
    if (size > most) fail(Fault::too_large, "the VM sends more than its disk can hold");
    if (!co_await unpacker.write(piece)) co_return;
    co_await report("");
  } while (co_await agent.fill(after(longest_silence)) == Connection::Filled::more);
  if (agent.buffered() != vm_files_protocol)
    fail(Fault::failed, "the VM did not send all of its files; see berth logs");
}

}  // namespace

Task<std::uint64_t> import_disk(Loop& loop, Link& link, ContainerStore& store, std::string tree,
                                std::uint64_t disk_size, ReportProgress report) {
  const auto agent = co_await link.open();
  const HttpRequest request{.target = "/vm/files", .upgrade = std::string(vm_files_protocol)};
  if ((co_await send_request(*agent, request, "the agent", after(longest_silence))).head.status != 101)
    fail(Fault::failed, "the VM's agent does not send its files");

  auto ends = make_socket_pair();
  Connection unpacker(loop, std::move(ends.first));
  std::uint64_t size = 0;
  // Headers and padding make a tar of small files larger than their disk.
  co_await together(pass_tar(*agent, unpacker, 2 * disk_size, std::move(report)), loop.offload([&] {
    size = add_layer(store, tree, {std::move(ends.second)}, "the VM's disk");
    finish_tree(store);
  }),
                    [&] { unpacker.close(); });
  co_return size;
}

}  // namespace berth
