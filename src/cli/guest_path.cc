#include "cli/guest_path.h"

#include "base/file.h"
#include "base/home.h"
#include "base/text.h"
#include "net/url.h"

namespace berth {

std::optional<GuestPath> GuestPath::parse(std::string_view text) {
  const auto [sandbox, path] = cut(text, ':');
  if (sandbox.size() == text.size() || sandbox.find('/') != std::string_view::npos) return std::nullopt;
  return GuestPath{std::string(sandbox), path.empty() ? "." : std::string(path)};
}

Task<Instance> sandbox_of(Invocation& call, const GuestPath& place) {
  co_return co_await call.client().get(place.sandbox.empty() ? co_await call.sandbox() : place.sandbox);
}

FolderPair::FolderPair(Arguments& arguments, files::End source) : source_(source) {
  if (source == files::host_end) arguments.option("DIR", "", host_, "The folder on this machine");
  arguments.option("NAME:DIR", "", guest_, "The sandbox, and the folder there");
  if (source == files::guest_end) arguments.option("DIR", "", host_, "The folder on this machine");
}

void FolderPair::require_both() const {
  if (!host_ || host_->empty() || !guest_ || GuestPath::parse(*host_) || !GuestPath::parse(*guest_)) {
    throw UsageError(source_ == files::host_end ? "give a folder here and then one in a sandbox, as in: . web:/work"
                                                : "give a folder in a sandbox and then one here, as in: web:/work .");
  }
}

std::string FolderPair::host() const {
  require_both();
  return *host_;
}

GuestPath FolderPair::guest() const {
  require_both();
  return *GuestPath::parse(*guest_);
}

std::string baselines_of(const Instance& sandbox) {
  const Home home = Home::from_environment();
  make_folder(home.path, 0700);
  return home.baselines(percent_encode(sandbox.id));
}

}  // namespace berth
