#pragma once

#include <optional>
#include <string>

#include "cli/verb.h"
#include "files/baseline.h"

namespace berth {

inline constexpr const char* file_user_help = "The user to act as in the sandbox, such as root";

struct GuestPath {
  // NAME:PATH, or :PATH for the only sandbox. Nothing for a path on this machine, which has no colon before a slash.
  static std::optional<GuestPath> parse(std::string_view text);

  std::string sandbox;
  std::string path;
};

Task<Instance> sandbox_of(Invocation& call, const GuestPath& place);

// The two words of `push DIR NAME:DIR` or `pull NAME:DIR DIR`.
class FolderPair {
 public:
  FolderPair(Arguments& arguments, files::End source);

  [[nodiscard]] std::string host() const;
  [[nodiscard]] GuestPath guest() const;

 private:
  void require_both() const;

  files::End source_;
  std::optional<std::string> host_;
  std::optional<std::string> guest_;
};

// Where the baselines of that sandbox's syncs are kept on this machine.
std::string baselines_of(const Instance& sandbox);

}  // namespace berth
