#include "base/log.h"

#include <fcntl.h>

#include <cstdio>
#include <mutex>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/time.h"

namespace berth::log {
namespace {

constexpr off_t rotation_size = off_t{16} << 20;

std::mutex file_mutex;
std::string file_path;

void reopen() {
  const Fd file(::open(file_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (file) ::dup2(file.get(), STDERR_FILENO);
}

std::string logfmt_value(std::string_view value) {
  const bool bare = !value.empty() && value.find_first_of(" \"=\\") == std::string_view::npos;
  return bare && printable(value) == value ? std::string(value) : fmt::format("{:?}", value);
}

void write_line(std::string_view level, std::string_view event, std::initializer_list<Field> fields) {
  std::string line = fmt::format("time={} level={} event={}", rfc3339_millis(unix_ms()), level, logfmt_value(event));
  for (const Field& field : fields) line += fmt::format(" {}={}", field.name, logfmt_value(field.value));
  line += '\n';

  const std::scoped_lock lock(file_mutex);
  if (write_all(STDERR_FILENO, line) != 0 || file_path.empty()) return;
  if (::lseek(STDERR_FILENO, 0, SEEK_CUR) < rotation_size) return;
  if (std::rename(file_path.c_str(), (file_path + ".1").c_str()) == 0) reopen();
}

}  // namespace

void info(std::string_view event, std::initializer_list<Field> fields) { write_line("info", event, fields); }

void error(std::string_view event, std::initializer_list<Field> fields) { write_line("error", event, fields); }

void redirect_to(const std::string& path) {
  open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  const std::scoped_lock lock(file_mutex);
  file_path = path;
  reopen();
}

}  // namespace berth::log
