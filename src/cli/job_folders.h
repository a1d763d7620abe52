#pragma once

#include "cli/arguments.h"
#include "client/client.h"
#include "transfer/sync.h"

namespace berth {

// The --in and --out of `berth run`.
class JobFolders {
 public:
  explicit JobFolders(Arguments& arguments);

  // After parsing. Notes what the destinations hold, so that a file that is changed there from now on is kept.
  void prepare();
  [[nodiscard]] bool has_results() const { return !outputs_.empty(); }

  Task<> push(Client& client, std::string sandbox, std::string user);
  // False if something is left that only the sandbox has. It has then said why.
  Task<bool> fetch(Client& client, std::string sandbox, std::string user, bool job_failed) const;

 private:
  struct Result {
    std::string guest;
    std::string host;
    files::Baseline before;
  };

  void learn_digests(const files::Baseline& pushed);
  static bool fetch_one(RemoteSide& guest, const Result& result, bool job_failed);

  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  HistoryOptions history_;
  std::vector<Result> results_;
};

}  // namespace berth
