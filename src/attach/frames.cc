#include "attach/frames.h"

#include "net/exchange.h"
#include "protocol/session_messages.h"

namespace berth {

Task<std::optional<Frame>> read_frame(Connection& connection, Time deadline) {
  if (!co_await connection.fill_to(FrameHeader::size, deadline)) co_return std::nullopt;
  const FrameHeader header = FrameHeader::decode(connection.buffered());
  if (header.length > largest_payload)
    fail(Fault::too_large, "a session frame is limited to {} bytes", largest_payload);
  if (!co_await connection.fill_to(FrameHeader::size + header.length, deadline)) co_return std::nullopt;
  const std::string_view whole = connection.take(FrameHeader::size + header.length);
  co_return Frame{header.type, whole.substr(FrameHeader::size), whole};
}

Task<Frame> read_opening(Connection& connection) {
  const Time deadline = after(Exchange::request_patience);
  if (connection.buffered().empty()) co_await connection.write({}, deadline);
  const auto opening = co_await read_frame(connection, deadline);
  if (!opening || opening->type != FrameType::open) fail(Fault::invalid, "a session stream begins with `open`");
  co_return *opening;
}

Task<> refuse(Connection& connection, const Refusal& refusal) {
  const std::string frame = encode_frame(FrameType::refused, to_json(refusal));
  co_await connection.write(frame, after(Exchange::request_patience));
}

}  // namespace berth
