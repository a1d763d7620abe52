#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "client/client.h"
#include "session/command.h"

// Groups of flags that several verbs share. Each declares itself when made, and is read after parsing.
namespace berth {

class EnvironmentFlags {
 public:
  explicit EnvironmentFlags(Arguments& arguments);
  [[nodiscard]] Environment environment() const;
  [[nodiscard]] std::vector<SecretUse> secrets() const;
  // For one command in a sandbox that runs: injects those that are files, and adds the others to its variables.
  Task<> give_secrets(Client& client, std::string sandbox, Environment& variables) const;

 private:
  std::vector<std::string> secrets_;
  std::vector<std::string> settings_;
  std::vector<std::string> files_;
};

class LabelFlags {
 public:
  LabelFlags(Arguments& arguments, const std::string& help);
  [[nodiscard]] Labels labels() const;
  [[nodiscard]] bool given() const { return !pairs_.empty(); }
  // Those that have all of the labels.
  [[nodiscard]] std::vector<Instance> select(std::vector<Instance> instances) const;

 private:
  std::vector<std::string> pairs_;
};

// [HOST:]GUEST
Forward parse_forward(std::string_view text);

class SandboxFlags {
 public:
  explicit SandboxFlags(Arguments& arguments);
  [[nodiscard]] CreateRequest request() const;
  // With user data, that is waited for unless --wait says otherwise.
  [[nodiscard]] Client::Wait wait() const;

 private:
  LabelFlags labels_;
  std::optional<std::string> name_;
  std::optional<std::string> image_;
  std::optional<std::string> runtime_;
  std::optional<std::string> cpus_;
  std::optional<std::string> memory_;
  std::optional<std::string> disk_;
  std::optional<std::string> processes_;
  std::optional<std::string> ttl_;
  std::optional<std::string> network_;
  std::vector<std::string> allow_;
  std::vector<std::string> forwards_;
  std::vector<std::string> mounts_;
  std::optional<std::string> userdata_file_;
  std::optional<std::string> wait_;
  std::optional<std::string> wait_timeout_;
  bool is_vm_ = false;
  bool remove_when_stopped_ = false;
};

class CommandFlags {
 public:
  explicit CommandFlags(Arguments& arguments);
  // Also decides, from what our own stdin is, whether the command gets one.
  [[nodiscard]] Command command() const;
  [[nodiscard]] const EnvironmentFlags& environment() const { return environment_; }

 private:
  EnvironmentFlags environment_;
  std::vector<std::string> argv_;
  std::optional<std::string> folder_;
  std::optional<std::string> user_;
  std::optional<std::string> timeout_;
  bool terminal_ = false;
  bool detach_ = false;
  bool no_stdin_ = false;
};

}  // namespace berth
