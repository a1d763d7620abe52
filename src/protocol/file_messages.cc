#include "protocol/file_messages.h"

#include <charconv>

#include "base/text.h"
#include "protocol/codec.h"
#include "protocol/session_messages.h"
#include "session/frame.h"

namespace berth {

extern template Refusal from_json(std::string_view);

namespace files {
BOOST_DESCRIBE_ENUM(Kind, absent, file, folder, symlink, fifo, special)
}

BOOST_DESCRIBE_ENUM(FileOp, locate, stat, list, mkdir, make_root, symlink, remove, rename, read, write, read_tar,
                    write_tar, write_secret, send_tree, receive_tree, scan, digest, send_paths, receive_steps,
                    await_change)
BOOST_DESCRIBE_STRUCT(ByteRange, (), (first, last))
BERTH_MESSAGE(FileRequest, op, path, target, mode, uid, gid, range, recursive, overwrite, measure, watch)
BERTH_MESSAGE(Location, path, kind, born)
BERTH_MESSAGE(FileInfo, name, type, size, mtime, mode, target)
BERTH_JSON(std::vector<FileInfo>)
BERTH_MESSAGE(FileChange, path, target, to, mode, recursive, overwrite)
BERTH_MESSAGE(SecretMessage, name, path, mode, uid, gid, size, updated_at, data_base64)
BERTH_JSON(std::vector<SecretMessage>)

std::string file_frame_header(FilePart part, size_t length) {
  const auto header = FrameHeader{static_cast<FrameType>(part), length}.encode();
  return {header.data(), header.size()};
}

std::optional<ByteRange> ByteRange::parse(std::string_view header) {
  const auto [unit, ends] = cut(header, '=');
  const auto [first, last] = cut(trim(ends), '-');
  const ByteRange range{parse_number<std::uint64_t>(first), parse_number<std::uint64_t>(last)};
  const bool well_formed = lower_case(unit) == "bytes" && ends.find('-') != std::string_view::npos &&
                           (first.empty() || range.first) && (last.empty() || range.last) &&
                           (range.first ? range.first <= range.last.value_or(UINT64_MAX) : range.last.has_value());
  return well_formed ? std::optional(range) : std::nullopt;
}

ByteRange::Span ByteRange::within(std::uint64_t size) const {
  const std::uint64_t offset = first ? std::min(*first, size) : size - std::min(last.value_or(0), size);
  const std::uint64_t end = first && last && *last < size ? *last + 1 : size;
  return {offset, std::max(end, offset) - offset};
}

void fail_as_told(std::string_view payload) {
  const auto refusal = from_json<Refusal>(payload);
  const bool is_about_files = refusal.fault != Fault::unauthorized && refusal.fault < Fault::stalled;
  throw Error(is_about_files ? refusal.fault : Fault::failed, printable(refusal.error.substr(0, 4096)));
}

FileInfo info_of(const files::Entry& entry) {
  FileInfo info{to_valid_utf8(entry.path), "file", entry.size, entry.mtime, format_mode(entry.mode)};
  if (entry.kind == files::Kind::folder) info.type = "directory";
  if (entry.kind == files::Kind::symlink) {
    info.type = "symlink";
    info.target = to_valid_utf8(entry.target);
  }
  return info;
}

std::optional<std::uint16_t> parse_mode(std::string_view text, std::string_view name) {
  if (text.empty()) return std::nullopt;
  if (text.starts_with("0o")) text.remove_prefix(2);
  std::uint16_t mode = 0;
  const auto result = std::from_chars(text.begin(), text.end(), mode, 8);
  if (result.ec != std::errc() || result.ptr != text.end()) fail(Fault::invalid, "invalid {}", name);
  return mode & 0777;
}

std::string format_mode(std::uint16_t mode) { return fmt::format("{:04o}", mode); }

void validate_secret_name(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-'; };
  if (name.empty() || name.size() > 63 || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, allowed)) {
    // It is not repeated, since it may be a value that was put in the wrong place.
    fail(Fault::invalid, "a secret's name is up to 63 letters, digits, dots, dashes and underscores, from a letter on");
  }
}

std::string secret_as_variable(std::string_view name, std::string value) {
  constexpr size_t largest_variable = size_t{127} << 10;
  if (value.find('\0') != std::string::npos || value.size() > largest_variable) {
    fail(Fault::invalid, "the secret {} holds NUL bytes or is over 127 KiB, so it can only be a file", name);
  }
  value = without_byte_order_mark(value);
  if (value.ends_with('\n')) value.resize(value.size() - (value.ends_with("\r\n") ? 2 : 1));
  return value;
}

}  // namespace berth
