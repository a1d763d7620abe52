#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/client.h"
#include "files/git.h"

namespace berth {

// Runs git in one repository. Every call blocks.
class GitEnd {
 public:
  using Words = std::vector<std::string>;

  virtual ~GitEnd() = default;

  virtual files::GitResult attempt(Words arguments) = 0;
  // What it printed, trimmed. Fails with git's last words.
  std::string run(Words arguments);
  // The same, but empty if git says no.
  std::string ask(Words arguments);
  bool holds(Words arguments) { return attempt(std::move(arguments)).status == 0; }
  // Empty if the name leads to no commit.
  std::string commit_of(const std::string& name);

 protected:
  [[nodiscard]] virtual std::string_view where() const = 0;

 private:
  [[noreturn]] void fail_as_git(std::string_view printed) const;
};

class HostGit final : public GitEnd {
 public:
  // Fails unless that is the top folder of a repository.
  explicit HostGit(std::string top);

  files::GitResult attempt(Words arguments) override;

 private:
  [[nodiscard]] std::string_view where() const override { return "here"; }

  std::string top_;
};

class GuestGit final : public GitEnd {
 public:
  GuestGit(const Endpoint& daemon, std::string sandbox_id, std::string folder, std::string user);

  files::GitResult attempt(Words arguments) override;
  // By which the host's git reaches this one, with `berth x` between them.
  [[nodiscard]] std::string url() const;

 private:
  [[nodiscard]] std::string_view where() const override { return "in the sandbox"; }

  Loop loop_;
  Client client_;
  std::string sandbox_id_;
  std::string folder_;
  std::string user_;
};

}  // namespace berth
