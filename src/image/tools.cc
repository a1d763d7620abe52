#include "image/tools.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "image/host_image.h"

namespace berth {
namespace {

bool is_word_of(std::string_view text, std::string_view marks) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  return !text.empty() && text.size() <= 255 && is_plain(text.front()) && std::ranges::all_of(text, [&](char letter) {
    return is_plain(letter) || marks.find(letter) != std::string_view::npos;
  });
}

bool is_on_loopback(std::string_view reference) {
  const std::string_view host = cut(cut(reference, '/').first, ':').first;
  return reference.find('/') != std::string_view::npos &&
         (host == "localhost" ||
          (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string_view::npos));
}

}  // namespace

std::string image_name(std::string_view text) {
  constexpr std::string_view scheme = "docker://";
  constexpr std::string_view latest = ":latest";
  if (text.starts_with(scheme)) text.remove_prefix(scheme.size());
  if (!is_word_of(text, "._-/:@")) {
    fail(Fault::invalid, "\"{}\" is not an image's name; write one like python:3.12", printable(text.substr(0, 80)));
  }
  const std::string_view bare = text.substr(0, text.size() - (text.ends_with(latest) ? latest.size() : 0));
  return std::string(bare == debian_image || bare == host_image::name ? text : bare);
}

std::vector<std::string> pull_command(const std::string& reference, const std::string& path) {
  // skopeo refuses a tag beside a digest, and the digest is what counts.
  std::string source = reference;
  if (const size_t at = source.find('@'), colon = source.rfind(':', at);
      at != std::string::npos && colon != std::string::npos && source.find('/', colon) == std::string::npos) {
    source.erase(colon, at - colon);
  }
  return {"skopeo",
          "copy",
          "--remove-signatures",
          "--dest-oci-accept-uncompressed-layers",
          fmt::format("--src-tls-verify={}", !is_on_loopback(reference)),
          "docker://" + source,
          "oci:" + path + ":image"};
}

std::vector<std::string> debian_command(const std::vector<std::string>& packages, const std::string& mirror,
                                        const std::string& path) {
  std::vector<std::string> argv{
      "mmdebstrap", "--variant=apt", "--include=ca-certificates,curl,git,less,procps",
      "--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-include=/usr/share/doc/*/copyright",
      "--dpkgopt=path-exclude=/usr/share/locale/*", "--dpkgopt=path-exclude=/usr/share/man/man?/*",
      "--dpkgopt=force-unsafe-io",
      R"(--customize-hook=chroot "$1" sh -ec 'useradd -m -u 1000 -s /bin/bash user; install -d -o user -g user /work')",
      // It has copied the host's.
      R"(--customize-hook=rm -f "$1/etc/hostname" "$1/etc/resolv.conf")"};
  for (const std::string& package : packages) {
    if (!is_word_of(package, "+-.:=~"))
      fail(Fault::invalid, "\"{}\" is not a package's name", printable(package.substr(0, 80)));
    argv.push_back("--include=" + package);
  }
  argv.insert(argv.end(), {"--", "bookworm", path});
  if (!mirror.empty()) argv.push_back(mirror);
  return argv;
}

}  // namespace berth
