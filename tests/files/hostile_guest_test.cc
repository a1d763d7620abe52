// What the host makes of trees and listings that no honest guest would send.

#include <fcntl.h>

#include <thread>

#include "../unit/checks.h"
#include "async/signals.h"
#include "files/extractor.h"
#include "files/packing.h"
#include "files/scan.h"
#include "scratch.h"
#include "transfer/wire.h"

namespace berth::test {
namespace {

using files::Entry;
using files::Kind;

class HostileGuest : public testing::Test {
 protected:
  void SetUp() override {
    host_.write("outside/precious", "mine");
    host_.write("dest/sibling", "mine");
    host_.write("dest/tree/secret", "mine");
  }

  files::Receipt extract(const std::vector<Entry>& entries, std::optional<files::Steps> steps = {}) {
    files::Extractor extractor(open_file(host_ / "dest", O_PATH).get(), "dest",
                               {.name = "tree", .steps = std::move(steps)});
    for (const Entry& entry : entries) {
      extractor.begin(entry);
      if (entry.kind == Kind::file) extractor.write("evil");
      extractor.commit();
    }
    return extractor.finish();
  }

  Scratch::Content outside() {
    Scratch::Content content = host_.content();
    std::erase_if(content, [](const auto& item) { return item.first.starts_with("dest/tree/"); });
    return content;
  }

  Scratch host_;
};

TEST_F(HostileGuest, CannotClimbOutOrWriteThroughASymlink) {
  const Scratch::Content before = outside();
  const files::Receipt receipt = extract({{.path = "../x"},
                                          {.path = host_ / "outside/x"},
                                          {.path = "a/../../x"},
                                          {.path = std::string("..\0", 3)},
                                          {.path = "", .kind = Kind::symlink, .target = "/"},
                                          {.path = "link", .kind = Kind::symlink, .target = host_ / "outside"},
                                          {.path = "link/x"},
                                          {.path = "link", .kind = Kind::folder, .mode = 0777},
                                          {.path = "up", .kind = Kind::hard_link, .target = "../sibling"},
                                          {.path = "leak", .kind = Kind::hard_link, .target = "secret"},
                                          {.path = "f", .kind = Kind::symlink, .target = "../sibling"},
                                          {.path = "f", .mode = 06755}});
  EXPECT_EQ(receipt.failures, 9);
  EXPECT_EQ(outside(), before);
  EXPECT_FALSE(path_exists(host_ / "dest/tree/leak"));
  EXPECT_EQ(std::filesystem::symlink_status(host_ / "dest/tree/f").permissions(), std::filesystem::perms(0755));
}

TEST_F(HostileGuest, ChangesNothingOutsideWithAnyEntries) {
  std::mt19937 random(7);
  const Scratch::Content before = outside();
  const std::array<std::string, 9> parts{"a", "b", "a", "..", ".", "", "outside", "precious", host_ / "outside"};
  const auto path = [&] {
    std::string text = parts.at(random() % parts.size());
    while (random() % 2 == 0) text += "/" + parts.at(random() % parts.size());
    return text;
  };
  std::uint64_t arrived = 0;
  for (int round = 0; round < 100; ++round) {
    std::vector<Entry> entries(30);
    for (Entry& entry : entries) {
      entry = {.path = path(),
               .kind = static_cast<Kind>(1 + (random() % 4)),
               .mode = 0777,
               .target = path(),
               .has_links = random() % 2 == 0};
    }
    arrived += extract(entries).files;
    ASSERT_EQ(outside(), before);
    std::filesystem::remove_all(host_ / "dest/tree");
    std::filesystem::create_directory(host_ / "dest/tree");
  }
  EXPECT_GT(arrived, 100);
}

TEST_F(HostileGuest, CannotWinARaceBySwappingAFolderForASymlink) {
  const Scratch::Content before = outside();
  std::filesystem::create_directory(host_ / "dest/tree/d");
  std::filesystem::create_directory(host_ / "dest/tree/e");
  std::filesystem::create_symlink(host_ / "outside", host_ / "dest/tree/link");
  std::jthread swapper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::ignore = ::renameat2(AT_FDCWD, (host_ / "dest/tree/d").c_str(), AT_FDCWD, (host_ / "dest/tree/link").c_str(),
                                RENAME_EXCHANGE);
    }
  });
  for (std::uint64_t refused = 0, arrived = 0; refused < 50 || arrived < 50;) {
    ++(extract({{.path = "d/precious", .mode = 0644}}).failures > 0 ? refused : arrived);
  }
  swapper = {};
  EXPECT_EQ(outside(), before);
}

TEST_F(HostileGuest, GetsOnlyThePlannedChangesMadeInASync) {
  const files::Receipt receipt =
      extract({{.path = ".git"}, {.path = "secret"}, {.path = "asked", .kind = Kind::symlink, .target = "/"}},
              files::Steps{.copies = {{"asked", Kind::file}, {"secret", Kind::file}}});
  EXPECT_EQ(receipt.failures, 3);
  EXPECT_EQ(read_file(host_ / "dest/tree/secret"), "mine");
}

TEST_F(HostileGuest, HasAMalformedListingRefused) {
  const auto listed = [](const char* path, Kind kind = Kind::file) { return files::Listed{path, {kind}}; };
  const files::IgnoreSources rules{.files = {{.text = ".env\n"}}};
  files::require_well_formed({listed(".env", Kind::ignored), listed("a", Kind::folder), listed("a/b"), listed("a.b")},
                             rules);
  for (const files::Listing& listing :
       std::vector<files::Listing>{{listed("../x")},
                                   {listed("")},
                                   {listed("b"), listed("a")},
                                   {listed("a"), listed("a")},
                                   {listed("a", Kind::symlink), listed("a/b")},
                                   {listed(".GiT", Kind::folder)},
                                   {listed(".git", Kind::reserved), listed(".git/config")},
                                   {listed(".env")}}) {
    EXPECT_THAT([&] { files::require_well_formed(listing, rules); }, fails_with("must not")) << listing.back().path;
  }
  EXPECT_THAT([] { files::unpack<files::Listing>("\xff\xff\xff\x7f"); }, fails_with("limited to 2000000 paths"));
}

TEST_F(HostileGuest, GetsAnErrorAtWorstForADamagedStream) {
  block_broken_pipe_signal();
  std::string honest;
  for (const Entry& entry : {Entry{"a", Kind::folder, 0755}, Entry{"a/b", Kind::file, 0644}}) {
    honest += file_frame_header(FilePart::entry, pack(entry).size()) + pack(entry) +
              file_frame_header(FilePart::data, 2) + "hi" + file_frame_header(FilePart::commit, 0);
  }
  honest += file_frame_header(FilePart::done, 0);
  const Scratch::Content before = outside();
  std::mt19937 random(9);
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string stream = honest;
    stream[random() % stream.size()] = static_cast<char>(random());
    auto [ours, theirs] = make_socket_pair();
    ASSERT_EQ(write_all(Fd(std::move(theirs)).get(), stream), 0);
    try {
      Wire wire(std::move(ours), "the guest");
      files::Extractor extractor(open_file(host_ / "dest", O_PATH).get(), "dest", {.name = "tree"});
      receive_tree(wire, extractor);
      extractor.finish();
    } catch (const Error&) {
      ++refused;
    }
    for (const auto& entry : std::filesystem::directory_iterator(host_ / "dest/tree"))
      ::chmod(entry.path().c_str(), 0755);
    std::filesystem::remove_all(host_ / "dest/tree");
    std::filesystem::create_directory(host_ / "dest/tree");
  }
  EXPECT_GT(refused, 100);
  EXPECT_EQ(outside(), before);
}

}  // namespace
}  // namespace berth::test
