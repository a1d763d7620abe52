// /images, and the routes that make sandboxes from the files of another.

#include "base/text.h"
#include "base/units.h"
#include "daemon/api/api.h"
#include "image/tools.h"

namespace berth {
namespace {

ImageInfo info_of_image(const Image& image) {
  ImageInfo info{.name = image.name,
                 .source = image.source,
                 .size = image.size,
                 .env = image.config.env,
                 .user = image.config.user,
                 .workdir = image.config.workdir};
  if (image.created_at != 0) info.created_at = rfc3339_millis(image.created_at);
  return info;
}

Task<> list_images(const Api& api, Exchange& exchange) {
  std::vector<ImageInfo> infos;
  for (const Image& image : api.images.all()) {
    infos.push_back(info_of_image(image));
    if (api.token.role < Role::controller) infos.back().env.clear();
  }
  return exchange.reply_json(to_json(infos));
}

void require_right_to_replace(const Api& api, const std::string& name) {
  if (api.token.has_all_rights() || !api.has_image(name)) return;
  fail(Fault::forbidden, "there is an image {}, and only an admin can replace one", name);
}

Task<Image> pull_image(const Api& api, std::string reference, ReportProgress report) {
  const std::string name = image_name(reference == debian_image ? reference + ":latest" : reference);
  require_right_to_pull(api.token, name, api.config);
  require_right_to_replace(api, name);
  co_return co_await api.images.pull(reference, report);
}

Task<Image> commit_sandbox(const Api& api, ImageRequest request, ReportProgress report) {
  const std::string name = image_name(request.name);
  api.visit.detail = "from " + request.sandbox;
  require_right_to_commit(api.token, name);
  require_right_to_replace(api, name);
  const auto sandbox = api.sandbox(request.sandbox);
  const std::shared_ptr<void> held = api.images.hold();
  Image image = co_await sandbox->capture_files(report);
  co_await report("");
  require_right_to_replace(api, name);
  image.name = name;
  image.source = "committed from " + sandbox->record().name;
  co_return co_await api.images.add(std::move(image));
}

Task<> make_image(const Api& api, Exchange& exchange) {
  const auto request = from_json<ImageRequest>(co_await exchange.read_body(mib));
  api.visit.target = request.name;
  const std::string& way = exchange.path().at(1);
  const auto make = [&](ReportPhase report_phase) -> Task<CreateEvent> {
    const ReportProgress report = std::bind_front(report_phase, "image");
    if (way == "commit") co_await report("copying its files");
    const std::string built_name = request.name.empty() ? std::string(debian_image) : request.name;
    Task<Image> work = way == "pull"     ? pull_image(api, request.name, report)
                       : way == "build"  ? api.images.build_debian(built_name, request.packages, report)
                       : way == "import" ? api.images.import(request.name, request.path, report)
                                         : commit_sandbox(api, request, report);
    co_return CreateEvent{.image = info_of_image(co_await std::move(work))};
  };
  const CreateEvent made = co_await with_progress(api, exchange, make);
  if (!exchange.answered()) co_await exchange.reply_json(to_json(made.image.value()), 201);
}

Task<> remove_image(const Api& api, Exchange& exchange) {
  const Image image = api.images.get(exchange.path().at(1));
  for (const auto& sandbox : api.sandboxes.all()) {
    const SandboxRecord& record = sandbox->record();
    if (record.image == image.name && !image.trees.empty() &&
        std::ranges::count(record.base.trees, image.trees.front()) > 0) {
      fail(Fault::conflict, "the image {} is in use by the sandbox {}", image.name, record.name);
    }
  }
  for (const PoolInfo& pool : api.pools.status().pools) {
    if (pool.image == image.name) fail(Fault::conflict, "the image {} is in use by a pool in config.yaml", image.name);
  }
  co_await api.images.remove(image.name);
  co_await exchange.reply_json(to_json(ActionReply{"deleted", image.name}));
}

Task<> fork_sandbox(const Api& api, Exchange& exchange) {
  const std::string body = co_await exchange.read_body(mib);
  const auto request = from_json<ForkRequest>(trim(body).empty() ? "{}" : body);
  const bool is_clone = exchange.path().back() == "clone";
  if (const SandboxStatus status = api.sandbox_of(exchange)->status();
      is_clone && (status == SandboxStatus::running || status == SandboxStatus::paused)) {
    fail(Fault::conflict, "a clone is made of a sandbox that is stopped or suspended; fork this one instead");
  }
  const auto children =
      co_await api.sandboxes.fork(api.sandbox_of(exchange), is_clone ? std::vector{request.name} : request.names,
                                  is_clone ? Sandbox::Start::later : Sandbox::Start::now);
  api.visit.detail = "into " + (is_clone ? children.front()->record().name : join(request.names, ","));
  std::vector<Instance> instances;
  instances.reserve(children.size());
  for (const auto& child : children) instances.push_back(child->instance());
  co_await exchange.reply_json(is_clone ? to_json(instances.front()) : to_json(instances), 201);
}

}  // namespace

std::vector<ApiRoute> image_routes() {
  return {{"GET", "/images", list_images},        {"POST", "/images/pull", make_image},
          {"POST", "/images/build", make_image},  {"POST", "/images/import", make_image},
          {"POST", "/images/commit", make_image}, {"DELETE", "/images/*", remove_image},
          {"POST", "/vms/*/fork", fork_sandbox},  {"POST", "/vms/*/clone", fork_sandbox}};
}

}  // namespace berth
