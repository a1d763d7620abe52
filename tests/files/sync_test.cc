// Syncs between two folders, one of which is behind the real file protocol.

#include <fcntl.h>

#include <thread>

#include "../unit/checks.h"
#include "async/signals.h"
#include "files/digest.h"
#include "files/draft.h"
#include "files/packing.h"
#include "files/path.h"
#include "files/record.h"
#include "net/base64.h"
#include "scratch.h"
#include "transfer/server.h"
#include "transfer/sync.h"

namespace berth::test {
namespace {

namespace fs = std::filesystem;
using files::guest_end;
using files::host_end;
using testing::ElementsAre;
using testing::IsEmpty;

struct CutOff {};

class Sync : public testing::Test {
 protected:
  SyncReport sync(SyncOptions options, bool lose_results = false) {
    block_broken_pipe_signal();
    auto [ours, theirs] = make_socket_pair();
    const std::jthread server(serve_files, std::move(theirs),
                              [] { return FileUsers{.make_top_folder = [](auto&) {}}; });
    RemoteSide guest(std::move(ours));
    LocalSide host;
    int saves = 0;
    return SyncPair(host, host_.path(), guest, guest_.path())
        .run(options, files::unpack<files::Baseline>(stored_), [&](const files::Baseline& baseline) {
          if (++saves == 2 && lose_results) throw CutOff();
          stored_ = pack(baseline);
        });
  }
  SyncReport push(bool remove = false, bool force = false) { return sync({.plan = {host_end, remove, force}}); }
  SyncReport pull(bool remove = false, bool force = false) { return sync({.plan = {guest_end, remove, force}}); }

  Scratch host_;
  Scratch guest_;
  std::string stored_ = pack(files::Baseline{});
};

// A user at work on one side. It remembers each version that it has itself overwritten, moved or deleted.
class Editor {
 public:
  Editor(const Scratch& tree, std::mt19937& random) : tree_(tree), random_(random) {}

  void edit() {
    const Scratch::Content before = tree_.content();
    const std::string path = clear_way_to(random_path());
    // All of one size, so that only the stamp and the digest can tell them apart.
    const std::string unique = fmt::format("{:010}", random_());
    std::error_code refused;
    const unsigned choice = random_() % 10;
    if (choice >= 2 || !fs::is_regular_file(fs::symlink_status(path))) fs::remove_all(path);
    if (choice < 5) write_file(path, unique);
    if (choice == 5) fs::create_symlink(unique, path);
    if (choice == 6) fs::create_directory(path);
    if (choice == 7) fs::rename(tree_ / random_path(), path, refused);
    const Scratch::Content after = tree_.content();
    std::ranges::set_difference(before, after, std::inserter(given_up, given_up.end()));
  }

  std::set<std::pair<std::string, std::string>> given_up;

 private:
  std::string random_path() {
    std::string path;
    for (unsigned depth = 1 + (random_() % 3); depth > 0; --depth) {
      path = files::join_path(path, std::array{"a", "a.b", "b"}.at(random_() % 3));
    }
    return path;
  }

  std::string clear_way_to(const std::string& path) {
    for (size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
      const std::string folder = tree_ / path.substr(0, slash);
      if (!fs::is_directory(fs::symlink_status(folder))) fs::remove(folder);
      fs::create_directory(folder);
    }
    return tree_ / path;
  }

  const Scratch& tree_;
  std::mt19937& random_;
};

void check_versions(const Scratch::Content& source, const Scratch::Content& before, const Scratch::Content& now,
                    files::PlanOptions options, std::array<Editor, 2>& editors) {
  const auto has = [](const Scratch::Content& tree, const auto& version) {
    return tree.contains(version.first) && tree.at(version.first) == version.second;
  };
  for (const auto& version : now)
    ASSERT_TRUE(has(source, version) || has(before, version)) << version.first << " is of neither side";
  for (const auto& version : before) {
    if (version.second == "/" || has(now, version)) continue;
    if (options.force) editors.at(1 - options.source).given_up.insert(version);
    ASSERT_TRUE(options.force || editors.at(options.source).given_up.contains(version)) << version.first << " is lost";
  }
}

class SyncAtRandom : public Sync, public testing::WithParamInterface<unsigned> {};

TEST_P(SyncAtRandom, NeverLosesAVersionWithoutForce) {
  std::mt19937 random(GetParam());
  std::array editors{Editor(host_, random), Editor(guest_, random)};
  int applied = 0;
  for (int step = 0; step < 400; ++step) {
    while (random() % 2 == 0) editors.at(random() % 2).edit();
    const files::End source = random() % 2 == 0 ? host_end : guest_end;
    const Scratch& from = source == host_end ? host_ : guest_;
    const Scratch& to = source == host_end ? guest_ : host_;
    const Scratch::Content source_before = from.content();
    const Scratch::Content target_before = to.content();
    const SyncOptions options{.plan = {source, random() % 2 == 0, random() % 8 == 0}};
    SyncOptions cut = options;
    cut.on_progress = [left = random() % 20](const Progress&) mutable {
      if (left-- == 0) throw CutOff();
    };
    std::optional<SyncReport> report;
    try {
      report = sync(cut, random() % 8 == 0);
    } catch (const CutOff&) {  // NOLINT(bugprone-empty-catch): what it leaves is checked below.
    }

    SCOPED_TRACE(step);
    Scratch::Content now = to.content();
    ASSERT_EQ(from.content(), source_before);
    ASSERT_NO_FATAL_FAILURE(check_versions(source_before, target_before, now, options.plan, editors));
    if (!report) continue;
    ASSERT_EQ(report->failures, 0) << report->problems.front().message;
    if (!report->applied) {
      ASSERT_FALSE(options.plan.force);
      ASSERT_EQ(now, target_before);
      continue;
    }
    ++applied;
    for (const auto& [path, content] : source_before) {
      const bool said = std::ranges::count(report->kept, content == "/" ? path + "/" : path) > 0;
      ASSERT_TRUE(said || now[path] == content) << path << " did not arrive";
    }
    const SyncReport again = sync(options);
    ASSERT_TRUE(again.copied.empty() && again.removed.empty() && again.conflicts.empty());
  }
  EXPECT_GT(applied, 100);
}

INSTANTIATE_TEST_SUITE_P(Seeds, SyncAtRandom, testing::Range(1U, 9U));

TEST_F(Sync, KeepsARevertThatFollowsARunWhichWasCutOff) {
  host_.write("f", "one");
  push();
  host_.write("f", "two");
  EXPECT_THROW(sync({}, true), CutOff);
  host_.write("f", "one");
  EXPECT_THAT(pull().conflicts, ElementsAre("f"));
}

TEST_F(Sync, GoesOnAfterARunThatWasCutOff) {
  for (const char* name : {"a", "b"}) host_.write(name, "one");
  push();
  for (const char* name : {"a", "b"}) host_.write(name, "two");
  EXPECT_THROW(sync({.on_progress = [](const Progress&) { throw CutOff(); }}), CutOff);
  host_.write("a", "three");
  EXPECT_THAT(push().conflicts, IsEmpty());
  EXPECT_EQ(guest_.content(), host_.content());
}

TEST_F(Sync, LeavesAFileThatIsEditedDuringTheRun) {
  guest_.write("f", "one");
  pull();
  guest_.write("f", "theirs");
  const SyncReport report =
      sync({.plan = {guest_end}, .on_progress = [&](const Progress&) { host_.write("f", "mine"); }});
  EXPECT_THAT(report.problems.at(0).message, testing::HasSubstr("/f changed during the sync"));
  EXPECT_EQ(read_file(host_ / "f"), "mine");
  EXPECT_THAT(pull().conflicts, ElementsAre("f"));
}

TEST_F(Sync, DoesNotSpreadAFileThatAPowerCutHasEmptied) {
  guest_.write("f", "the work of a day");
  pull();
  const auto time = fs::last_write_time(host_ / "f");
  host_.write("f", "");
  fs::last_write_time(host_ / "f", time);
  EXPECT_THAT(push().conflicts, ElementsAre("f"));
}

TEST_F(Sync, CarriesAChangeOfModeAndOverlooksTwoUmasks) {
  for (const Scratch* side : {&host_, &guest_}) side->write("f", "same");
  ::chmod((host_ / "f").c_str(), 0664);
  EXPECT_TRUE(push().applied);
  EXPECT_EQ(fs::status(guest_ / "f").permissions(), fs::perms(0644));
  ::chmod((guest_ / "f").c_str(), 0755);
  EXPECT_THAT(push().kept, ElementsAre("f"));
  EXPECT_THAT(pull().copied, ElementsAre("f"));
  EXPECT_EQ(fs::status(host_ / "f").permissions(), fs::perms(0755));
}

TEST_F(Sync, ForcesOnlyConflictsAndWhatTheDestinationDeleted) {
  for (const char* name : {"both", "deleted", "theirs"}) host_.write(name, "one");
  push();
  host_.write("both", "host");
  for (const char* name : {"both", "theirs", "new"}) guest_.write(name, "guest");
  fs::remove(guest_ / "deleted");
  push(true, true);
  EXPECT_EQ(guest_.content(),
            (Scratch::Content{{"both", "host"}, {"deleted", "one"}, {"new", "guest"}, {"theirs", "guest"}}));
}

TEST_F(Sync, NeverReplacesAFolderThatHoldsIgnoredFiles) {
  host_.write(".berthignore", "*.key\n");
  host_.write("d/f", "one");
  push();
  host_.write("d/my.key", "only here");
  fs::remove_all(guest_ / "d");
  guest_.write("d", "a file now");
  EXPECT_THAT(pull(true, true).conflicts, ElementsAre("d"));
  EXPECT_TRUE(path_exists(host_ / "d/f"));
}

TEST_F(Sync, SweepsOnlyDraftsThatNobodyHasWrittenForAQuarterOfAnHour) {
  const std::string draft = fmt::format("{}1", files::draft_prefix);
  for (const std::string& name : {draft, std::string(".git")}) guest_.write(name, "left");
  const auto sweep_after = [&](std::int64_t minutes) {
    files::IgnoreRules none;
    files::Listing host;
    files::Listing guest = scan(guest_.path(), none, [](int, const std::string&) {}, unix_ms() + (minutes * 60'000));
    const files::Baseline baseline;
    files::Plan plan(host, guest, baseline, {});
    plan.decide(nullptr);
    require_complete(LocalSide().receive_steps(guest_.path(), plan.steps())->finish());
    return guest_.content();
  };
  EXPECT_TRUE(sweep_after(14).contains(draft));
  EXPECT_EQ(sweep_after(16), (Scratch::Content{{".git", "left"}}));
}

TEST_F(Sync, NotesADestinationWithoutReadingWhatIsSettled) {
  for (const char* name : {"edited", "replaced", "same"}) host_.write(name, "one");
  files::Baseline before;
  const auto is_unread = [](const files::Synced& synced) { return synced.version.digest == files::Digest{}; };
  const Time deadline = after(std::chrono::seconds(10));
  do {
    before = baseline_of(host_.path());
    ASSERT_LT(Clock::now(), deadline);
  } while (!std::ranges::all_of(before.paths, is_unread));
  stored_ = pack(before);

  const auto time = fs::last_write_time(host_ / "edited");
  host_.write("edited", "own");
  fs::last_write_time(host_ / "edited", time);
  for (const char* name : {"edited", "replaced"}) guest_.write(name, "two");
  guest_.write("same", "one");
  const SyncReport report = sync({.plan = {guest_end}, .despite_conflicts = true});
  EXPECT_THAT(report.copied, ElementsAre("replaced"));
  EXPECT_THAT(report.conflicts, ElementsAre("edited"));
}

TEST(Digester, GivesTheSameForAHoleAsForZerosHoweverTheyAreCut) {
  std::mt19937 random(5);
  std::set<files::Digest> digests;
  for (int round = 0; round < 100; ++round) {
    files::Digester pieces;
    std::string whole;
    for (int piece = 0; piece < 5; ++piece) {
      const bool is_hole = random() % 2 == 0;
      const std::string bytes(random() % 2 == 0 ? random() % 200'000 : (1 + (random() % 3)) << 16,
                              is_hole ? 0 : 1 + (random() % 99));
      is_hole ? pieces.add_zeros(bytes.size()) : pieces.add(bytes);
      whole += bytes;
    }
    const files::Digest digest = pieces.take();
    pieces.add(whole);
    ASSERT_EQ(pieces.take(), digest);
    digests.insert(digest);
  }
  EXPECT_EQ(digests.size(), 100);
}

TEST(Record, OpensABaselineOfVersionOne) {
  const Scratch folder;
  const std::string name = "288aa28d1f8379126a3d83f6863f7db5";
  const files::Baseline baseline{
      {{{files::IgnoreFile::Rank::berth, "d", "up", "*.o"}}, {"t"}},
      {{"f", {files::Kind::file, 0644, 3, 5, {7, 8}}, {0644, 0664}, {9, 11}, true, guest_end, 13}},
      {15, 17}};
  folder.write(
      name,
      from_base64("AQAAAAAAAAABAAAAAQEAAABkAgAAAHVwAwAAACoubwEAAAABAAAAdAEAAAABAAAAZgGkAQMAAAAAAAAABQAAAAAAAAAHAAAAAAAA"
                  "AAgAAAAAAAAApAG0AQkAAAAAAAAACwAAAAAAAAABAQ0AAAAAAAAADwAAAAAAAAARAAAAAAAAAA==")
          .value_or(""));
  EXPECT_EQ(pack(files::Record(folder.path(), "/host", "/guest").load<files::Baseline>()), pack(baseline));

  folder.write(name, files::pack(std::uint64_t{2}));
  EXPECT_THAT([&] { files::Record(folder.path(), "/host", "/guest").load<files::Baseline>(); },
              fails_with("newer berth"));
  folder.write(name, files::pack(std::uint64_t{1}) + "x");
  EXPECT_THAT([&] { files::Record(folder.path(), "/host", "/guest").load<files::Baseline>(); }, fails_with("damaged"));
}

}  // namespace
}  // namespace berth::test
