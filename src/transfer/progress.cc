#include "transfer/progress.h"

#include "files/path.h"

namespace berth {
namespace {

class CountingSink final : public files::TreeSink {
 public:
  CountingSink(files::TreeSink& next, const OnProgress& on_progress) : next_(next), on_progress_(on_progress) {}

  void begin(const files::Entry& entry) override {
    path = entry.path;
    if (entry.path.empty()) progress_.total_bytes = entry.size;
    if (entry.kind != files::Kind::folder) ++progress_.files;
    next_.begin(entry);
  }
  void write(std::string_view bytes) override {
    next_.write(bytes);
    count(bytes.size());
  }
  void write_from(int pipe, size_t size) override {
    next_.write_from(pipe, size);
    count(size);
  }
  void write_hole(std::uint64_t size) override {
    next_.write_hole(size);
    count(size);
  }
  void commit() override {
    next_.commit();
    count(0);
  }
  void report(files::Problem problem) override { next_.report(std::move(problem)); }
  void expect(std::uint64_t bytes) override { progress_.total_bytes = bytes; }
  files::Receipt finish() override { return next_.finish(); }

  std::string path;

 private:
  void count(std::uint64_t bytes) {
    progress_.bytes += bytes;
    if (on_progress_) on_progress_(progress_);
  }

  files::TreeSink& next_;
  const OnProgress& on_progress_;
  Progress progress_;
};

}  // namespace

files::Receipt watch_transfer(const std::string& root, files::TreeSink& sink, const OnProgress& on_progress,
                              const std::function<void(files::TreeSink&)>& send) {
  CountingSink counted(sink, on_progress);
  try {
    send(counted);
    return counted.finish();
  } catch (const Error& error) {
    if (error.fault() != Fault::disconnected && error.fault() != Fault::timed_out) throw;
    fail(error.fault(), "{} while copying {}; each file is as it was, or whole", error.what(),
         files::join_path(root, counted.path));
  }
}

}  // namespace berth
