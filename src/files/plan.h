#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "files/baseline.h"

namespace berth::files {

enum class Action : std::uint8_t {
  none,
  copy,
  remove,
  keep,    // It changed only at the destination.
  linger,  // The source has deleted it, and it stays.
  conflict,
  skip,  // One side ignores it or cannot sync it, or that is so of a folder above it.
};

struct PlanOptions {
  End source = host_end;
  bool remove = false;
  bool force = false;
};

// Whether the destination's version of a path, or its lack of one, may be replaced although no sync has brought it.
using IsExpendable = std::function<bool(std::string_view path, bool is_there)>;

// The three-way comparison of a sync. It does no I/O, and its inputs must outlive it.
class Plan {
 public:
  struct Row {
    [[nodiscard]] Kind kind_at(End end) const {
      return sides.at(end) != nullptr ? sides.at(end)->version.kind : Kind::absent;
    }

    std::string_view path;
    std::array<Listed*, 2> sides{};
    const Synced* base = nullptr;
    Row* parent = nullptr;
    Action action = Action::none;
    bool cleared = false;   // At the destination it is a folder that must make way for a file, or lies in one.
    bool occupied = false;  // At the destination, something stays in it.
  };

  // Fills in the digests that the baseline knows.
  Plan(Listing& host, Listing& guest, const Baseline& baseline, PlanOptions options);

  // The files whose digests must be filled in before `decide`.
  [[nodiscard]] std::vector<Listed*> unknown_at(End end) const;
  void decide(const IsExpendable& is_expendable);

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] Steps steps() const;

  struct Results {
    std::vector<Version> sent;  // One for each copy.
    std::set<std::string, std::less<>> failed;
  };
  // What both sides have in common after the steps. Without results every step is in doubt, which is to be stored
  // before they begin, so that a run that is cut off misleads no later one.
  [[nodiscard]] std::vector<Synced> baseline(const Results* results) const;

 private:
  void line_up(Listing& host, Listing& guest, const Baseline& baseline);
  void consult_baseline(Row& row) const;
  [[nodiscard]] Action compare(const Row& row) const;
  [[nodiscard]] Action compare_modes(const Row& row) const;
  void decide_alone(Row& row, const IsExpendable& is_expendable) const;
  void decide_with_content(Row& row) const;
  [[nodiscard]] bool must_remove_first(const Row& row) const;
  [[nodiscard]] std::optional<Synced> without_step(const Row& row) const;

  PlanOptions options_;
  End source_;
  End target_;
  std::vector<Row> rows_;
};

}  // namespace berth::files
