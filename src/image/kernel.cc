#include "image/kernel.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <boost/endian/conversion.hpp>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "image/unpacker.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

// Each after those that it needs. One that is missing is taken to be built in.
constexpr auto needed_modules = std::to_array<std::string_view>(
    {"virtio_ring", "virtio", "virtio_mmio", "virtio_blk", "virtio_console", "crc16", "crc32c_generic", "mbcache",
     "jbd2", "ext4", "failover", "net_failover", "dimlib", "virtio_net", "fuse"});

std::string unpacked(Fd file, const std::string& shown) {
  Unpacker unpacker(std::move(file), shown);
  std::string whole;
  for (std::string_view piece; !(piece = unpacker.next()).empty();) whole += piece;
  return whole;
}

// The places are those of the x86 boot protocol. The payload ends in its unpacked size.
std::string elf_within(const std::string& image, const std::string& shown) {
  if (image.starts_with("\177ELF")) return image;
  if (image.size() < 0x250 || image.substr(0x202, 4) != "HdrS")
    fail(Fault::invalid, "{} is not a kernel for amd64", shown);
  const auto* header = reinterpret_cast<const unsigned char*>(image.data());
  const size_t start = ((header[0x1f1] + 1) * 512) + boost::endian::load_little_u32(header + 0x248);
  std::string_view payload =
      std::string_view(image).substr(std::min(start, image.size()), boost::endian::load_little_u32(header + 0x24c));
  if (!payload.starts_with("\x1f\x8b")) payload = payload.substr(0, payload.size() - 4);
  Fd file(check(::memfd_create("kernel", MFD_CLOEXEC), "cannot unpack {}", shown));
  check(::pwrite(file.get(), payload.data(), payload.size(), 0), "cannot unpack {}", shown);
  std::string elf = unpacked(std::move(file), shown);
  if (!elf.starts_with("\177ELF")) fail(Fault::invalid, "{} is not packed by gzip, zstd, xz, lz4 or bzip2", shown);
  return elf;
}

}  // namespace

size_t count_of_needed_modules() { return needed_modules.size(); }

void prepare_kernel(const std::string& vmlinuz, const std::string& modules, const std::string& folder) {
  fs::create_directories(folder + "/modules");
  write_file(folder + "/vmlinux", elf_within(read_file(vmlinuz, gib), vmlinuz));
  std::error_code none;
  for (const auto& entry : fs::recursive_directory_iterator(modules, none)) {
    const std::string file = entry.path().filename();
    const auto [name, ending] = cut(file, '.');
    const auto* needed = std::ranges::find(needed_modules, name);
    if (needed == needed_modules.end() || !ending.starts_with("ko")) continue;
    write_file(fmt::format("{}/modules/{:02}-{}", folder, needed - needed_modules.begin(), name),
               unpacked(open_file(entry.path(), O_RDONLY), entry.path()));
  }
}

void write_initrd(const std::string& agent, const std::string& kernel_folder, const std::string& path) {
  const std::unique_ptr<archive, int (*)(archive*)> cpio(::archive_write_new(), ::archive_write_free);
  const auto checked = [&](la_ssize_t result) {
    if (result < 0) fail(Fault::failed, "cannot write {}: {}", path, describe_errno(::archive_errno(cpio.get())));
  };
  const auto add = [&](const std::string& name, mode_t type, const std::string& content) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(::archive_entry_new(), ::archive_entry_free);
    ::archive_entry_copy_pathname(header.get(), name.c_str());
    ::archive_entry_set_mode(header.get(), type | 0755);
    ::archive_entry_set_size(header.get(), static_cast<la_int64_t>(content.size()));
    checked(::archive_write_header(cpio.get(), header.get()));
    checked(::archive_write_data(cpio.get(), content.data(), content.size()));
  };
  checked(::archive_write_set_format_cpio_newc(cpio.get()));
  checked(::archive_write_open_filename(cpio.get(), path.c_str()));
  add("init", S_IFREG, read_file(agent, gib));
  add("modules", S_IFDIR, "");
  for (const auto& module : fs::directory_iterator(kernel_folder + "/modules")) {
    add("modules/" + module.path().filename().string(), S_IFREG, read_file(module.path(), gib));
  }
  checked(::archive_write_close(cpio.get()));
}

}  // namespace berth
