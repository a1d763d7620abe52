#include "daemon/store.h"

#include <sqlite3.h>

#include <array>

#include "base/error.h"
#include "daemon/token.h"
#include "protocol/json.h"

namespace berth {
namespace {

// The file's user_version counts the steps that it has had. Add steps at the end, and never change one.
constexpr std::array migrations{
    "CREATE TABLE sandboxes (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, record TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE tokens (id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID",
};

}  // namespace

Store::Store(std::string path) : path_(std::move(path)), database_(nullptr, ::sqlite3_close) {
  sqlite3* database = nullptr;
  const int result = ::sqlite3_open(path_.c_str(), &database);
  database_.reset(database);
  if (result != SQLITE_OK) fail(Fault::failed, "cannot open {}: {}", path_, ::sqlite3_errstr(result));
  ::sqlite3_busy_timeout(database, 5000);
  run("PRAGMA journal_mode = WAL");
  run("PRAGMA synchronous = FULL");
  migrate();
}

void Store::migrate() {
  const size_t version = std::stoul(run("PRAGMA user_version").at(0));
  if (version > migrations.size()) fail(Fault::failed, "{} is from a newer berth; upgrade", path_);
  for (size_t step = version; step < migrations.size(); ++step) {
    run("BEGIN");
    run(migrations.at(step));
    run(fmt::format("PRAGMA user_version = {}", step + 1));
    run("COMMIT");
  }
}

std::vector<SandboxRecord> Store::load() {
  const std::scoped_lock lock(mutex_);
  std::vector<SandboxRecord> records;
  for (const std::string& text : run("SELECT record FROM sandboxes")) records.push_back(from_json<SandboxRecord>(text));
  return records;
}

void Store::save(const SandboxRecord& record) {
  const std::scoped_lock lock(mutex_);
  set_durable(record.persistent);
  run("INSERT INTO sandboxes VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record",
      {record.id, record.name, to_json(record)});
}

void Store::erase(const SandboxRecord& record) {
  const std::scoped_lock lock(mutex_);
  set_durable(record.persistent);
  run("DELETE FROM sandboxes WHERE id = ?", {record.id});
}

std::vector<Token> Store::load_tokens() {
  const std::scoped_lock lock(mutex_);
  std::vector<Token> tokens;
  for (const std::string& text : run("SELECT record FROM tokens")) tokens.push_back(from_json<Token>(text));
  return tokens;
}

void Store::save_token(const Token& token) {
  const std::scoped_lock lock(mutex_);
  set_durable(true);
  run("INSERT INTO tokens VALUES (?, ?)", {token.id, to_json(token)});
}

void Store::erase_token(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  set_durable(true);
  run("DELETE FROM tokens WHERE id = ?", {id});
}

void Store::set_durable(bool durable) {
  if (durable != durable_) run(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  durable_ = durable;
}

std::vector<std::string> Store::run(const std::string& sql, std::initializer_list<std::string_view> values) {
  sqlite3_stmt* prepared = nullptr;
  int result = ::sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, ::sqlite3_finalize);
  for (int index = 0; const std::string_view value : values) {
    if (result != SQLITE_OK) break;
    result = ::sqlite3_bind_text(prepared, ++index, value.data(), static_cast<int>(value.size()), SQLITE_STATIC);
  }

  std::vector<std::string> rows;
  if (result == SQLITE_OK) {
    while ((result = ::sqlite3_step(prepared)) == SQLITE_ROW) {
      rows.emplace_back(reinterpret_cast<const char*>(::sqlite3_column_text(prepared, 0)));
    }
  }
  if (result != SQLITE_DONE) fail(Fault::failed, "cannot use {}: {}", path_, ::sqlite3_errmsg(database_.get()));
  return rows;
}

}  // namespace berth
