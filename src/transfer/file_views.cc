#include "transfer/file_views.h"

#include "base/text.h"
#include "base/units.h"
#include "files/packing.h"

#include "transfer/wire.h"

namespace berth {
namespace {

std::string required(std::string value, std::string_view name) {
  if (value.empty()) fail(Fault::invalid, "{} is required", name);
  return value;
}

std::optional<std::uint32_t> id_in(const Query& query, std::string_view name) {
  const std::string text = query.get(name);
  const auto id = parse_number<std::uint32_t>(text);
  if (!text.empty() && id.value_or(UINT32_MAX) == UINT32_MAX) fail(Fault::invalid, "invalid {}", name);
  return id;
}

bool asks_for_tar(const Query& query) {
  const std::string mode = query.get("mode");
  if (!mode.empty() && mode != "binary" && mode != "tar") fail(Fault::invalid, "mode must be binary or tar");
  return mode == "tar";
}

// As the agent's own user, unless the request names another.
Task<std::unique_ptr<Connection>> dial_for(const Exchange& exchange, const FileDialer& dial) {
  const std::string user = exchange.query().get("user");
  return dial(user.empty() ? "." : user);
}

Task<> reply_done(Exchange& exchange) { return exchange.reply(204, text_type, ""); }

Task<> put_file(Loop&, Exchange& exchange, FileDialer dial) {
  const Query& query = exchange.query();
  const FileRequest request{.op = asks_for_tar(query) ? FileOp::write_tar : FileOp::write,
                            .path = required(query.get("path"), "path"),
                            .mode = parse_mode(query.get("permissions"), "permissions"),
                            .uid = id_in(query, "uid"),
                            .gid = id_in(query, "gid")};
  FileCall call(co_await dial_for(exchange, dial), request);
  co_await exchange.invite_body();
  while (!exchange.body_done()) co_await call.send(co_await exchange.read_some(after(Wire::patience)));
  co_await call.finish();
  co_await call.receive_whole(0);
  co_await reply_done(exchange);
}

// A failure from here on closes the connection, so that no client takes a part for the whole.
Task<> pass_body(FileCall& call, Exchange& exchange, std::string_view piece) {
  for (; !piece.empty() && exchange.head().method != "HEAD"; piece = co_await call.receive()) {
    if (!co_await exchange.stream(piece)) co_return;
  }
  co_await exchange.end_stream();
}

Task<> get_file(Loop&, Exchange& exchange, FileDialer dial) {
  const bool tar = asks_for_tar(exchange.query());
  const FileRequest request{.op = tar ? FileOp::read_tar : FileOp::read,
                            .path = required(exchange.query().get("path"), "path"),
                            .range = ByteRange::parse(exchange.head().field("range"))};
  FileCall call(co_await dial_for(exchange, dial), request);
  co_await call.finish();
  const std::uint64_t size = tar ? 0 : co_await call.receive_size();
  const std::string_view first = co_await call.receive();
  HttpFields fields{{"Accept-Ranges", "bytes"}};
  if (tar) {
    exchange.begin_stream(200, "application/x-tar");
  } else if (!request.range) {
    exchange.begin_stream(200, "application/octet-stream", size, fields);
  } else if (const auto [offset, length] = request.range->within(size); length > 0) {
    fields.emplace_back("Content-Range", fmt::format("bytes {}-{}/{}", offset, offset + length - 1, size));
    exchange.begin_stream(206, "application/octet-stream", length, fields);
  } else {
    co_return co_await exchange.reply(416, text_type, "", {{"Content-Range", fmt::format("bytes */{}", size)}});
  }
  co_await pass_body(call, exchange, first);
}

template <FileOp op>
Task<> describe(Loop& loop, Exchange& exchange, FileDialer dial) {
  FileRequest request{op, required(exchange.query().get("path"), "path")};
  const std::string packed = co_await call_files(co_await dial_for(exchange, dial), std::move(request));
  co_await exchange.reply_json(co_await loop.offload([&] {
    std::vector<FileInfo> infos;
    for (const files::Entry& entry : files::unpack<std::vector<files::Entry>>(packed)) infos.push_back(info_of(entry));
    return op == FileOp::list ? to_json(infos) : to_json(infos.at(0));
  }));
}

template <FileOp op>
Task<> change(Loop&, Exchange& exchange, FileDialer dial) {
  const auto body = from_json<FileChange>(co_await exchange.read_body(mib));
  FileRequest request{
      .op = op, .path = required(body.path, "path"), .recursive = body.recursive, .overwrite = body.overwrite};
  if (op == FileOp::mkdir) request.mode = parse_mode(body.mode, "mode").value_or(0755);
  if (op == FileOp::symlink) request.target = required(body.target, "target");
  if (op == FileOp::rename) request.target = required(body.to, "to");
  co_await call_files(co_await dial_for(exchange, dial), std::move(request));
  co_await reply_done(exchange);
}

Task<> remove_file(Loop&, Exchange& exchange, FileDialer dial) {
  FileRequest request{.op = FileOp::remove,
                      .path = required(exchange.query().get("path"), "path"),
                      .recursive = exchange.query().is_true("recursive")};
  co_await call_files(co_await dial_for(exchange, dial), std::move(request));
  co_await reply_done(exchange);
}

constexpr auto routes = std::to_array<FileRoute>({
    {"GET", "/cp", get_file},
    {"PUT", "/cp", put_file},
    {"POST", "/cp", put_file},
    {"GET", "/fs/stat", describe<FileOp::stat>},
    {"GET", "/fs/readdir", describe<FileOp::list>},
    {"POST", "/fs/mkdir", change<FileOp::mkdir>},
    {"POST", "/fs/symlink", change<FileOp::symlink>},
    {"POST", "/fs/rename", change<FileOp::rename>},
    {"DELETE", "/fs/remove", remove_file},
});

}  // namespace

std::span<const FileRoute> file_routes() { return routes; }

}  // namespace berth
