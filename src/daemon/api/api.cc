#include "daemon/api/api.h"

#include <cstring>

#include "base/text.h"
#include "image/tools.h"

namespace berth {

// A scoped token gets one answer for every other name, so it cannot learn which are in use.
std::shared_ptr<Sandbox> Api::find_sandbox(const std::string& name_or_id) const {
  auto found = sandboxes.find(name_or_id);
  if (!token.sees(found ? found->record().id : name_or_id)) fail_as_out_of_scope();
  if (found && role_of_route >= Role::controller) require_control(token, found->record(), config);
  return found;
}

std::shared_ptr<Sandbox> Api::sandbox(const std::string& name_or_id) const {
  auto found = find_sandbox(name_or_id);
  return found ? found : sandboxes.get(name_or_id);
}

std::vector<std::shared_ptr<Sandbox>> Api::visible_sandboxes() const {
  auto all = sandboxes.all();
  std::erase_if(all, [&](const auto& one) { return !token.sees(one->record().id); });
  return all;
}

std::shared_ptr<Transcript> Api::find_transcript(const std::string& id) const {
  auto found = transcripts.find(id);
  return found && token.sees(found->record().sandbox_id) ? found : nullptr;
}

bool Api::has_image(const std::string& name) const { return std::ranges::count(images.all(), name, &Image::name) > 0; }

void Api::fail_as_out_of_scope() const {
  fail(Fault::forbidden, "this token is only for the sandbox {} ({})", token.sandbox_name, token.sandbox_id);
}

SandboxRecord Api::record_to_create(const CreateRequest& request) const {
  visit.target = request.name;
  require_right_to_create(token, request, config);
  SandboxRecord record = record_for(request, config);
  const std::string image = image_name(record.image);
  visit.detail = image;
  for (const SecretUse& use : record.secrets) visit.detail += ", secret " + use.name;
  for (const Mount& mount : record.mounts) visit.detail += ", mount " + mount.host;
  if (!request.network.empty()) visit.detail += ", network " + request.network;
  for (const std::string& host : request.allow) visit.detail += ", allow " + host;
  for (const Forward& forward : record.forwards)
    visit.detail += fmt::format(", forward {}:{}", forward.host_port, forward.guest_port);
  if (image != debian_image && !has_image(image)) require_right_to_pull(token, image, config);
  return record;
}

// A caller on TCP may have come through a tunnel, whose address only it knows.
std::string Api::host_for(Exchange& exchange) const {
  const std::string_view host = exchange.head().field("host");
  if (host.empty() || peer_credentials(exchange.connection())) return "ws" + info.url.substr(std::strlen("http"));
  return fmt::format("{}://{}", is_encrypted(config, host) ? "wss" : "ws", host);
}

std::uint64_t number_in_query(const Query& query, std::string_view name, std::uint64_t otherwise) {
  const std::string text = query.get(name);
  const auto number = text.empty() ? otherwise : parse_number<std::uint64_t>(text);
  if (!number) fail(Fault::invalid, "{} must be a whole number", name);
  return *number;
}

bool is_encrypted(const Config& config, std::string_view host) {
  return !config.tls_key.empty() ||
         (config.tls_by_proxy && !Authority::parse(host).value_or(Authority{}).is_loopback());
}

}  // namespace berth
