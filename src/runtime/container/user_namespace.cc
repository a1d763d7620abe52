#include "runtime/container/user_namespace.h"

#include <fcntl.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "runtime/container/helper.h"

namespace berth {
namespace {

bool setting_is(const std::string& path, std::string_view value) {
  return trim(try_read_file("/proc/sys/" + path).value_or("")) == value;
}

std::string_view fix_for_refusal() {
  if (setting_is("kernel/apparmor_restrict_unprivileged_userns", "1")) {
    return "AppArmor restricts them; run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0, or give berthd "
           "the profile in docs/containers.md";
  }
  if (setting_is("user/max_user_namespaces", "0")) return "run: sudo sysctl user.max_user_namespaces=15000";
  if (setting_is("kernel/unprivileged_userns_clone", "0")) return "run: sudo sysctl kernel.unprivileged_userns_clone=1";
  return "if berth itself runs in a container, that container must allow them (in Docker: --privileged)";
}

[[noreturn]] void fail_as_forbidden(std::string_view cause) {
  fail(Fault::forbidden, "this system does not allow user namespaces ({}); {}", cause, fix_for_refusal());
}

void write_map(pid_t pid, const std::string& kind, const std::vector<IdRange>& ranges) {
  std::string lines;
  for (const IdRange& range : ranges) lines += fmt::format("{} {} {}\n", range.guest, range.host, range.count);
  if (ranges.size() == 1) {
    const int cause = write_control_file(fmt::format("/proc/{}/{}_map", pid, kind), lines);
    if (cause == 0) return;
    if (ranges.front().count == 1) fail_as_forbidden(describe_errno(cause));
    fail(Fault::failed, "cannot use the {}s from {} for containers: {}; give root a range of {} in /etc/sub{}", kind,
         ranges.front().host, describe_errno(cause), ids_in_container, kind);
  }
  std::vector<std::string> argv{"new" + kind + "map", std::to_string(pid)};
  std::ranges::replace(lines, '\n', ' ');
  for (const std::string_view number : split(lines, ' ')) argv.emplace_back(number);
  run_to_end({.program = find_program(argv.front()).value_or(""), .argv = argv, .descriptors = {-1}});
}

}  // namespace

Fd make_staging_namespace(const IdMap& ids) {
  auto [ours, theirs] = make_socket_pair();
  const Child holder(helper_command({"hold"}, {theirs.get(), theirs.get(), theirs.get()}));
  theirs = Fd();
  const std::string report = read_up_to(ours.get(), 1000);
  if (report != helper_holds) fail_as_forbidden(trim(report));
  if (ids.single()) std::ignore = write_control_file(fmt::format("/proc/{}/setgroups", holder.pid()), "deny");
  write_map(holder.pid(), "uid", ids.users);
  write_map(holder.pid(), "gid", ids.groups);
  return open_file(fmt::format("/proc/{}/ns/user", holder.pid()), O_RDONLY);
}

}  // namespace berth
