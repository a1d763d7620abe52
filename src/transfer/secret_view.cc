#include "transfer/secret_view.h"

#include "base/text.h"
#include "files/path.h"
#include "net/base64.h"

namespace berth {

std::string decode_secret(std::string base64) {
  std::erase_if(base64, [](char letter) { return letter == '\r' || letter == '\n'; });
  if (base64.empty()) fail(Fault::invalid, "data_base64 is required");
  auto value = from_base64(base64);
  if (!value) fail(Fault::invalid, "invalid data_base64");
  return std::move(*value);
}

Task<> serve_materialize(Exchange& exchange, FileDialer dial) {
  const auto secret = from_json<SecretMessage>(co_await exchange.read_body(largest_secret_request));
  std::string path = secret.path.value_or("");
  if (path.empty()) {
    if (secret.name.value_or("").empty()) fail(Fault::invalid, "name or path is required");
    validate_secret_name(*secret.name);
    path = files::join_path(secrets_folder, *secret.name);
  }
  const std::uint16_t mode = parse_mode(secret.mode.value_or(""), "mode").value_or(0600);
  std::string value = decode_secret(secret.data_base64.value_or(""));
  // The folders stay the agent's, since other secrets may follow.
  if (secret.path.value_or("").empty())
    co_await call_files(co_await dial("."), {FileOp::mkdir, std::string(secrets_folder)});
  const FileRequest request{.op = FileOp::write, .path = path, .mode = mode, .uid = secret.uid, .gid = secret.gid};
  co_await call_files(co_await dial("."), request, std::move(value));
  co_await exchange.reply_json(to_json(SecretMessage{.path = to_valid_utf8(path), .mode = format_mode(mode)}));
}

}  // namespace berth
