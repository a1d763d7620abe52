#include "daemon/secrets.h"

#include <filesystem>

#include "base/file.h"
#include "files/path.h"
#include "net/base64.h"
#include "protocol/codec.h"
#include "transfer/file_call.h"

namespace berth {

BERTH_MESSAGE(Secret, version, name, data_base64, mode, uid, gid, updated_at)

std::string Secret::value() const {
  auto bytes = from_base64(data_base64);
  if (!bytes) fail(Fault::failed, "the secret {} is damaged; set it again", name);
  return std::move(*bytes);
}

SecretMessage Secret::describe() const {
  return {.name = name,
          .mode = format_mode(mode),
          .uid = uid,
          .gid = gid,
          .size = value().size(),
          .updated_at = rfc3339_millis(updated_at)};
}

Secrets::Secrets(std::string folder) : folder_(std::move(folder)) {
  make_folder(folder_, 0700);
  check(::chmod(folder_.c_str(), 0700), "cannot make {} private", folder_);
}

std::string Secrets::path_of(const std::string& name) const {
  validate_secret_name(name);
  return fmt::format("{}/{}.json", folder_, name);
}

std::vector<SecretMessage> Secrets::list() const {
  std::vector<SecretMessage> all;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    try {
      if (entry.path().extension() == ".json") all.push_back(get(entry.path().stem()).describe());
    } catch (const Error& error) {
      // A damaged one must not hide the others. Any other has just been removed, or is no secret.
      if (error.fault() == Fault::failed) all.push_back({.name = entry.path().stem()});
    }
  }
  std::ranges::sort(all, {}, &SecretMessage::name);
  return all;
}

Secret Secrets::get(const std::string& name) const {
  const std::string path = path_of(name);
  if (!path_exists(path)) fail(Fault::not_found, "there is no secret {0}; run: berth secret set {0}", name);
  const std::string text = read_file(path, 2 * largest_secret_request);
  Secret secret;
  try {
    secret = from_json<Secret>(text);
  } catch (const Error&) {
    fail(Fault::failed, "the secret {} is damaged; set it again", name);
  }
  if (secret.version > Secret::current_version) fail(Fault::failed, "{} is from a newer berth; upgrade", path);
  return secret;
}

Secret Secrets::put(Secret secret) {
  const std::scoped_lock lock(writing_);
  secret.updated_at = unix_ms();
  replace_file(path_of(secret.name), to_json(secret));
  return secret;
}

Secret Secrets::change(const std::string& name, const std::function<void(Secret&)>& edit) {
  const std::scoped_lock lock(writing_);
  Secret secret = get(name);
  edit(secret);
  return put(std::move(secret));
}

void Secrets::remove(const std::string& name) {
  const std::scoped_lock lock(writing_);
  std::filesystem::remove(path_of(name) + ".new");
  if (!std::filesystem::remove(path_of(name))) fail(Fault::not_found, "there is no secret {}", name);
}

Task<std::string> inject(Link& agent, Secret secret, std::string path) {
  const FileRequest request{.op = FileOp::write_secret,
                            .path = path.empty() ? files::join_path(secrets_folder, secret.name) : path,
                            .target = secret.name,
                            .mode = secret.mode,
                            .uid = secret.uid,
                            .gid = secret.gid};
  co_return co_await call_files(co_await dial_files(agent, "."), request, secret.value());
}

}  // namespace berth
