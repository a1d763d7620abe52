#include "transfer/file_call.h"

#include "attach/agent_client.h"
#include "attach/frames.h"
#include "base/text.h"
#include "files/packing.h"
#include "net/url.h"
#include "transfer/wire.h"

namespace berth {

Task<std::unique_ptr<Connection>> dial_files(Link& link, std::string user) {
  auto connection = co_await link.open();
  const HttpRequest request{.target = "/files?user=" + percent_encode(user), .upgrade = std::string(file_protocol)};
  const HttpReply reply = co_await send_request(*connection, request, "the agent", after(std::chrono::seconds(30)));
  if (reply.head.status != 101) fail(Fault::failed, "{}", printable(trim(std::string_view(reply.body).substr(0, 500))));
  co_return connection;
}

FileCall::FileCall(std::unique_ptr<Connection> connection, const FileRequest& request)
    : connection_(std::move(connection)) {
  const std::string json = to_json(request);
  if (json.size() > largest_file_frame) fail(Fault::invalid, "the path is too long");
  connection_->defer(file_frame_header(FilePart::request, json.size()) + json);
}

Task<> FileCall::send(std::string_view data) {
  for (size_t at = 0; at < data.size(); at += largest_file_frame) {
    const std::string_view piece = data.substr(at, largest_file_frame);
    connection_->defer(file_frame_header(FilePart::data, piece.size()));
    if (co_await connection_->write(piece, after(Wire::patience))) continue;
    co_await next_frame();
    fail(Fault::disconnected, "the sandbox did not take all of the data");
  }
}

Task<> FileCall::finish(std::string_view data) {
  co_await send(data);
  co_await connection_->write(file_frame_header(FilePart::done, 0), after(Wire::patience));
}

Task<std::pair<FilePart, std::string_view>> FileCall::next_frame() {
  const auto frame = co_await read_frame(*connection_, after(Wire::patience));
  if (!frame) fail(Fault::disconnected, "the connection to the sandbox was lost");
  const auto part = static_cast<FilePart>(frame->type);
  if (part == FilePart::failure) fail_as_told(frame->payload);
  co_return std::pair(part, frame->payload);
}

Task<std::uint64_t> FileCall::receive_size() { co_return files::unpack<std::uint64_t>((co_await next_frame()).second); }

Task<std::string_view> FileCall::receive() {
  const auto [part, payload] = co_await next_frame();
  if (part != (payload.empty() ? FilePart::done : FilePart::data))
    fail(Fault::failed, "the sandbox sent a frame out of place");
  co_return payload;
}

Task<std::string> FileCall::receive_whole(size_t limit) {
  std::string whole;
  for (std::string_view piece = co_await receive(); !piece.empty(); piece = co_await receive()) {
    if (whole.size() + piece.size() > limit) fail(Fault::too_large, "the answer is over the limit of {} bytes", limit);
    whole += piece;
  }
  co_return whole;
}

Task<std::string> call_files(std::unique_ptr<Connection> connection, FileRequest request, std::string data) {
  constexpr size_t largest_answer = size_t{32} << 20;
  FileCall call(std::move(connection), request);
  co_await call.finish(data);
  co_return co_await call.receive_whole(largest_answer);
}

}  // namespace berth
