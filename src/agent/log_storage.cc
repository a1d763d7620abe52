#include "agent/log_storage.h"

#include <sys/mman.h>

#include "base/error.h"

namespace berth {

LogStorage::LogStorage(size_t size)
    : file_(check(::memfd_create("session-log", MFD_CLOEXEC), "cannot make a session's log")) {
  check(::ftruncate(file_.get(), static_cast<off_t>(size)), "cannot size a session's log");
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  check(start == MAP_FAILED ? -1 : 0, "cannot map a session's log");
  bytes_ = {static_cast<char*>(start), size};
}

LogStorage::~LogStorage() { ::munmap(bytes_.data(), bytes_.size()); }

}  // namespace berth
