#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace berth::terminal {

// Numbers the values that are too large and too rare for a cell. Number 0 is the empty value.
template <class Value>
class Store {
 public:
  static constexpr size_t capacity = 4096;

  Store() = default;
  // A copy would point into the original's map.
  Store(Store&&) = default;
  Store& operator=(Store&&) = default;

  const Value& operator[](size_t number) const { return number == 0 ? empty_ : places_[number - 1]->first; }

  // 0 if there is no room. When it is full, `mark_used` is called with a flag for each number, to set those in use.
  template <class MarkUsed>
  std::uint16_t add(const Value& value, MarkUsed mark_used) {
    if (value == empty_) return 0;
    if (const auto known = numbers_.find(value); known != numbers_.end()) return known->second;
    ++added_since_sweep_;
    if (free_.empty() && places_.size() < capacity) {
      places_.emplace_back();
      free_.push_back(places_.size());
    }
    // A sweep reads every cell, so a screen that is full of distinct values must not cause one each time.
    if (free_.empty() && added_since_sweep_ > capacity / 4) sweep(mark_used);
    if (free_.empty()) return 0;
    const std::uint16_t number = free_.back();
    free_.pop_back();
    places_[number - 1] = numbers_.emplace(value, number).first;
    return number;
  }

 private:
  template <class MarkUsed>
  void sweep(MarkUsed mark_used) {
    std::vector<bool> used(capacity + 1);
    mark_used(used);
    for (size_t number = 1; number <= capacity; ++number) {
      if (used[number]) continue;
      numbers_.erase(places_[number - 1]);
      free_.push_back(number);
    }
    added_since_sweep_ = 0;
  }

  Value empty_{};
  std::map<Value, std::uint16_t> numbers_;
  std::vector<typename std::map<Value, std::uint16_t>::iterator> places_;
  std::vector<std::uint16_t> free_;
  size_t added_since_sweep_ = 0;
};

}  // namespace berth::terminal
