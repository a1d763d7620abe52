#include "runtime/qemu/migration.h"

#include <string>

#include "base/error.h"
#include "base/fd.h"

namespace berth {
namespace {

// QEMU's docs/devel/migration describes the stream.
enum Section : std::uint8_t { section_start = 1, section_part, section_end, configuration = 7, command, footer = 0x7e };
enum PageFlag : std::uint8_t { zero = 0x02, sizes = 0x04, page = 0x08, end_of_section = 0x10, same_block = 0x20 };
constexpr std::uint64_t page_size = 4096;

class Splitter {
 public:
  Splitter(int stream, std::uint64_t memory_size, int ram, int state)
      : stream_(stream), memory_size_(memory_size), ram_(ram), state_(state) {}

  void run() {
    if (number(8) != 0x5145564d'00000003) fail_as_unknown();
    for (bool memory_ended = false; !memory_ended;) {
      const std::uint64_t type = number(1);
      if (type == configuration) {
        take(number(4));
      } else if (type == command) {
        take(2);
        take(number(2));
      } else if (type == footer) {
        take(4);
      } else {
        read_section(type);
        memory_ended = type == section_end;
      }
    }
    write_run();
    do {
      take(end_ - begin_);
      write_kept();
    } while (fill());
  }

 private:
  [[noreturn]] static void fail_as_unknown() {
    fail(Fault::failed, "this QEMU saves a machine in a way that berth does not know");
  }

  static void check_write(int cause) {
    if (cause != 0) fail(Fault::too_large, "cannot save a VM's memory: {}", describe_errno(cause));
  }

  bool fill() {
    std::copy(buffer_.data() + begin_, buffer_.data() + end_, buffer_.data());
    end_ -= std::exchange(begin_, 0);
    if (!wait_until_readable(stream_, after(std::chrono::minutes(1))))
      fail(Fault::timed_out, "QEMU has stopped saving the machine");
    const size_t size = check(::read(stream_, &buffer_[end_], buffer_.size() - end_), "cannot read from QEMU");
    end_ += size;
    return size > 0;
  }

  // What is taken goes to the state, unless `kept_` is cut back.
  std::string_view take(size_t size) {
    while (end_ - begin_ < size) {
      if (!fill()) fail(Fault::failed, "QEMU did not finish saving the machine");
    }
    const std::string_view bytes(buffer_.data() + begin_, size);
    begin_ += size;
    kept_ += bytes;
    return bytes;
  }

  std::uint64_t number(size_t size) {
    std::uint64_t value = 0;
    for (const unsigned char byte : take(size)) value = (value << 8U) | byte;
    return value;
  }

  std::string name() { return std::string(take(number(1))); }

  void read_section(std::uint64_t type) {
    if (type < section_start || type > section_end) fail_as_unknown();
    take(4);
    if (type == section_start && name() != "ram") fail_as_unknown();
    if (type == section_start) take(8);
    while (read_record()) {
      if (kept_.size() > bulk_pipe_size) write_kept();
    }
  }

  bool read_record() {
    const size_t start = kept_.size();
    const std::uint64_t word = number(8);
    const std::uint64_t flags = word % page_size;
    const std::uint64_t address = word - flags;
    if (flags == end_of_section) return false;
    if (flags == sizes) {
      for (std::uint64_t total = 0; total < address;) {
        std::string block = name();
        const std::uint64_t size = number(8);
        if (size == memory_size_) memory_block_ = std::move(block);
        total += size;
      }
      return true;
    }
    const std::uint64_t kind = flags & ~std::uint64_t{same_block};
    if ((kind != zero && kind != page) || memory_block_.empty()) fail_as_unknown();
    if ((flags & same_block) == 0) in_memory_ = name() == memory_block_;
    const std::string_view content = take(kind == page ? page_size : 1);
    if (!in_memory_) return true;
    kept_.resize(start);
    if (address >= memory_size_) fail_as_unknown();
    if (kind == page) add_page(address, content);
    return true;
  }

  void add_page(std::uint64_t address, std::string_view content) {
    if (address != run_address_ + run_.size() || run_.size() >= bulk_pipe_size) {
      write_run();
      run_address_ = address;
    }
    run_ += content;
  }

  void write_run() {
    ::lseek(ram_, static_cast<off_t>(run_address_), SEEK_SET);
    check_write(write_all(ram_, run_));
    run_.clear();
  }

  void write_kept() {
    check_write(write_all(state_, kept_));
    kept_.clear();
  }

  int stream_;
  std::uint64_t memory_size_;
  int ram_;
  int state_;
  std::string buffer_ = std::string(bulk_pipe_size, '\0');
  size_t begin_ = 0;
  size_t end_ = 0;
  std::string kept_;
  std::string memory_block_;
  bool in_memory_ = false;
  std::uint64_t run_address_ = 0;
  std::string run_;
};

}  // namespace

void split_migration(int stream, std::uint64_t memory_size, int ram, int state) {
  check(::ftruncate(ram, static_cast<off_t>(memory_size)), "cannot save a VM's memory");
  Splitter(stream, memory_size, ram, state).run();
}

}  // namespace berth
