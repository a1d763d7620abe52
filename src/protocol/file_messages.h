#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "files/entry.h"
#include "protocol/json.h"

// Files and secrets. docs/file-protocol.md describes the stream that carries the first half of these.
namespace berth {

inline constexpr std::string_view file_protocol = "berth-files.v1";

// The types of its frames, whose headers are those of the session protocol.
enum class FilePart : std::uint8_t { request = 1, data, done, failure, entry, hole, commit, problem, total };
inline constexpr size_t largest_file_frame = size_t{1} << 20;

std::string file_frame_header(FilePart part, size_t length);

enum class FileOp : std::uint8_t {
  locate,
  stat,
  list,
  mkdir,
  make_root,
  symlink,
  remove,
  rename,
  read,
  write,
  read_tar,
  write_tar,
  write_secret,
  send_tree,
  receive_tree,
  scan,
  digest,
  send_paths,
  receive_steps,
  await_change,
};

// As in HTTP: without `first`, `last` is a number of bytes at the end.
struct ByteRange {
  struct Span {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
  };

  // Nothing unless the header asks for one range of bytes.
  static std::optional<ByteRange> parse(std::string_view header);
  // Of length 0 if the file has none of it.
  [[nodiscard]] Span within(std::uint64_t size) const;

  std::optional<std::uint64_t> first;
  std::optional<std::uint64_t> last;
};

struct FileRequest {
  FileOp op = FileOp::stat;
  std::string path;
  std::string target;  // The other path or name of the operation.
  std::optional<std::uint16_t> mode;
  std::optional<std::uint32_t> uid;
  std::optional<std::uint32_t> gid;
  std::optional<ByteRange> range;
  bool recursive = false;
  bool overwrite = false;
  bool measure = false;
  bool watch = false;
};

struct Location {
  std::string path;                        // Absolute, and without symlinks as far as it exists.
  files::Kind kind = files::Kind::absent;  // Of what it leads to.
  std::uint64_t born = 0;  // Differs for another folder of the same name, if the file system keeps times of birth.
};

// Throws the Refusal in a `failure` frame, as far as a guest may say it.
[[noreturn]] void fail_as_told(std::string_view payload);

struct FileInfo {
  std::string name;
  std::string type;
  std::uint64_t size = 0;
  std::int64_t mtime = 0;
  std::string mode;
  std::optional<std::string> target;
};
FileInfo info_of(const files::Entry& entry);

// The body of each POST under /fs.
struct FileChange {
  std::string path;
  std::string target;
  std::string to;
  std::string mode;
  bool recursive = false;
  bool overwrite = false;
};

// 644, 0644 or 0o644. Nothing for no text. Fails as "invalid NAME".
std::optional<std::uint16_t> parse_mode(std::string_view text, std::string_view name);
std::string format_mode(std::uint16_t mode);

using files::secrets_folder;
inline constexpr size_t largest_secret_request = size_t{16} << 20;

// Fails unless it is up to 63 letters, digits, dots, dashes and underscores, beginning with a letter.
void validate_secret_name(std::string_view name);

// What is asked and answered about a secret. Each route uses some of the fields.
struct SecretMessage {
  std::optional<std::string> name;
  std::optional<std::string> path;
  std::optional<std::string> mode;
  std::optional<std::uint32_t> uid;
  std::optional<std::uint32_t> gid;
  std::optional<std::uint64_t> size;
  std::optional<std::string> updated_at;
  std::optional<std::string> data_base64;
};

// The value for a variable: without the line end that `echo` or an editor has added. Fails if no variable can hold it.
std::string secret_as_variable(std::string_view name, std::string value);

}  // namespace berth
