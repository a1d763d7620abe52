#pragma once

#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/record.h"

struct sqlite3;

namespace berth {

struct Token;

// The daemon's state, in SQLite. Calls block, and may come from any thread. A change to a persistent sandbox is on
// the disk when the call returns; any other survives the daemon's death, though not the machine's.
class Store {
 public:
  // Brings an older file up to date, and refuses a newer one.
  explicit Store(std::string path);

  std::vector<SandboxRecord> load();
  void save(const SandboxRecord& record);
  void erase(const SandboxRecord& record);

  // A change to these is on the disk when the call returns.
  std::vector<Token> load_tokens();
  void save_token(const Token& token);
  void erase_token(const std::string& id);

 private:
  // Gives the first column of each row.
  std::vector<std::string> run(const std::string& sql, std::initializer_list<std::string_view> values = {});
  void migrate();
  void set_durable(bool durable);

  std::string path_;
  std::mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  bool durable_ = true;
};

}  // namespace berth
