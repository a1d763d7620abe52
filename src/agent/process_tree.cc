#include "agent/process_tree.h"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "base/file.h"
#include "base/ids.h"
#include "base/process.h"
#include "base/text.h"

namespace berth {
namespace {

bool carries_mark(pid_t pid, std::uint64_t mark) {
  const std::string limits = try_read_file(fmt::format("/proc/{}/limits", pid)).value_or("");
  return parse_number<std::uint64_t>(field_after(limits, "Max file locks")) == mark;
}

// A process whose first thread has ended looks like a zombie while its others run on.
bool is_live(pid_t pid, const ProcessStatus& status) {
  if (status.state != 'Z') return true;
  const std::string details = try_read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  return parse_number<int>(field_after(details, "Threads:")).value_or(0) > 1;
}

// Those with the mark or in the leader's session, and their descendants, which may have changed the limit.
std::set<pid_t> find_members(ProcessTree tree) {
  std::multimap<pid_t, pid_t> children;
  std::vector<pid_t> unvisited;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", no_proc)) {
    const pid_t pid = parse_number<pid_t>(entry.path().filename().native()).value_or(0);
    const auto status = pid > 0 ? read_process_status(pid) : std::nullopt;
    if (!status || !is_live(pid, *status)) continue;
    children.emplace(status->parent, pid);
    if ((tree.leader != 0 && status->session == tree.leader) || carries_mark(pid, tree.mark)) unvisited.push_back(pid);
  }
  std::set<pid_t> members;
  while (!unvisited.empty()) {
    const pid_t pid = unvisited.back();
    unvisited.pop_back();
    if (!members.insert(pid).second) continue;
    for (auto [child, end] = children.equal_range(pid); child != end; ++child) unvisited.push_back(child->second);
  }
  if (members.empty() && tree.leader != 0) members.insert(tree.leader);
  return members;
}

}  // namespace

std::uint64_t make_tree_mark() { return (random_number() >> 8U) | (std::uint64_t{1} << 56U); }

bool has_busy_filter(ProcessTree tree) {
  return std::ranges::any_of(find_members(tree), [](pid_t pid) {
    const char state = read_process_status(pid).value_or(ProcessStatus{}).state;
    std::error_code gone;
    return (state == 'R' || state == 'D') && std::filesystem::is_fifo(fmt::format("/proc/{}/fd/0", pid), gone);
  });
}

size_t signal_tree(ProcessTree tree, std::initializer_list<int> signals) {
  std::set<pid_t> members = find_members(tree);
  // One that we may not signal, such as a setuid program, would be waited for in vain.
  std::erase_if(members, [](pid_t pid) { return ::kill(pid, 0) < 0 && errno == EPERM; });
  for (const int signal : signals) {
    for (const pid_t pid : members) ::kill(pid, signal);
  }
  return members.size();
}

}  // namespace berth
