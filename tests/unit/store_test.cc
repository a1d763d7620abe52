#include "daemon/store.h"

#include <sqlite3.h>

#include <filesystem>

#include "base/ids.h"
#include "checks.h"
#include "daemon/token.h"

namespace berth::test {
namespace {

class StateFile : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directory(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  void write(const char* sql) const {
    sqlite3* database = nullptr;
    ::sqlite3_open(path_.c_str(), &database);
    EXPECT_EQ(::sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    ::sqlite3_close(database);
  }

  std::string folder_ = testing::TempDir() + "berth-test." + random_hex(8);
  std::string path_ = folder_ + "/state.db";
};

// This text is what users have on their disks. Add one for each later version, and never change it.
TEST_F(StateFile, OfVersion1Opens) {
  write(R"(CREATE TABLE sandboxes (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, record TEXT NOT NULL) WITHOUT ROWID;
    INSERT INTO sandboxes VALUES ('i', 'web', '{"id":"i","name":"web","phase":"made","persistent":true,"image":"host",
      "runtime":"container","limits":{"memory_mb":{"value":512,"required":true}},"tags":{"a":"b"},"env":{"C":"d"},
      "created_at":1,"started_at":2,"ttl_ms":3}');
    PRAGMA user_version = 1)");
  const auto records = Store(path_).load();
  ASSERT_EQ(records.size(), 1);
  const SandboxRecord& web = records.front();
  EXPECT_EQ(std::tie(web.name, web.phase, web.image, web.runtime), std::tuple("web", Phase::made, "host", "container"));
  EXPECT_EQ(std::tie(web.limits.memory_mb.value, web.created_at, web.started_at, web.ttl_ms), std::tuple(512, 1, 2, 3));
  EXPECT_EQ(web.tags.at("a") + web.env.at("C"), "bd");
}

TEST_F(StateFile, OfVersion2Opens) {
  write(R"(CREATE TABLE sandboxes (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, record TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE tokens (id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
    INSERT INTO tokens VALUES ('t', '{"id":"t","name":"ci","hash":"sha256:00","role":"controller","sandbox_id":"i",
      "sandbox_name":"web","secrets":["key"],"created_at":1,"expires_at":2}');
    PRAGMA user_version = 2)");
  const Token ci = Store(path_).load_tokens().at(0);
  EXPECT_EQ(std::tie(ci.hash, ci.role, ci.sandbox_id, ci.secrets.at(0), ci.expires_at),
            std::tuple("sha256:00", Role::controller, "i", "key", 2));
}

TEST_F(StateFile, OfALaterVersionIsRefused) {
  write("PRAGMA user_version = 999");
  EXPECT_THAT([&] { Store{path_}; }, fails_with("from a newer berth"));
}

TEST_F(StateFile, KeepsTheLastOfEachSandbox) {
  SandboxRecord kept{.id = "1", .name = "it's"};
  const SandboxRecord erased{.id = "2", .name = "gone"};
  Store store(path_);
  store.save(kept);
  store.save(erased);
  kept.phase = Phase::made;
  store.save(kept);
  store.erase(erased);
  EXPECT_THAT(Store(path_).load(), testing::ElementsAre(testing::Field(&SandboxRecord::phase, Phase::made)));
}

}  // namespace
}  // namespace berth::test
