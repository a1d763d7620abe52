#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_set>

#include "files/crew.h"
#include "files/folder.h"
#include "files/placing.h"
#include "files/sink.h"

namespace berth::files {

// Writes a tree to the disk. Whatever the entries say, it changes nothing outside its destination. An entry that fails
// becomes a problem in the receipt, and only a full disk ends the transfer.
class Extractor final : public TreeSink {
 public:
  struct Options {
    std::string name;  // Of the tree's root, in the folder. If empty, the folder itself is the root.
    Owner owner;
    std::optional<Steps> steps;  // For a sync: these changes are made, and no others.
    bool is_archive = false;     // Then folders may be left out, and a path may come twice.
  };

  Extractor(int folder, std::string shown, Options options);

  void begin(const Entry& entry) override;
  void write(std::string_view bytes) override;
  void write_from(int pipe, size_t size) override;
  void write_hole(std::uint64_t size) override;
  void commit() override;
  void report(Problem problem) override;
  Receipt finish() override;

 private:
  struct Arrival {
    Entry entry;
    std::shared_ptr<Folder> folder;
    Place place;
    std::string content;  // Of a small file.
  };

  Arrival prepare(const Entry& entry, std::optional<Stamp> replaces);
  [[nodiscard]] std::optional<Stamp> stamp_for(const Entry& entry) const;
  int open_draft();
  void put_in_place(Arrival& arrival);
  void open_folder(const Arrival& arrival);
  void write_small_file(const Arrival& arrival);
  void hand_over_batch();
  // False if it failed, which is then a problem with that path.
  bool attempt(const std::string& path, const std::function<void()>& step);
  void attempt_current(const std::function<void()>& step);
  void note(Problem problem);

  Options options_;
  std::mutex receipt_mutex_;
  Receipt receipt_;
  std::atomic<std::uint64_t> files_ = 0;
  FolderCursor folders_;
  FolderCursor link_targets_;
  std::unordered_set<std::string> linkable_;
  std::optional<Arrival> current_;
  std::optional<Draft> draft_;  // Of the current file, unless it is small.
  std::vector<Arrival> batch_;
  size_t batch_bytes_ = 0;
  Crew crew_;  // Last, so that its jobs end first.
};

}  // namespace berth::files
