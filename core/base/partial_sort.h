#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/progress.h"

// Cancellable selection and sorting.
namespace variate {

// Calls algorithm(less). On long ranges the comparator reports progress.
template <class Algorithm>
void RunWithComparator(int64_t item_count, Progress& progress, Algorithm algorithm) {
  constexpr int64_t kNanosecondsPerComparison = 5;
  if (item_count <= 1 << 12) return algorithm(std::less());
  algorithm([&progress](const auto& a, const auto& b) {
    progress.Advance(kNanosecondsPerComparison);
    return a < b;
  });
}

template <class Item>
void Sort(std::span<Item> items, Progress& progress) {
  RunWithComparator(std::ssize(items), progress, [&](auto less) { std::sort(items.begin(), items.end(), less); });
}

// Keeps the `limit` smallest of the items added, in linear time overall.
template <class Item>
class SmallestItems {
 public:
  // The most items held at once, if Prune follows every 16 additions.
  static int64_t GetCapacity(int64_t limit, int64_t item_count) { return std::min(limit + limit / 2 + 16, item_count); }

  SmallestItems(int64_t limit, int64_t item_count, Progress& progress) : limit_(limit), progress_(progress) {
    items_.reserve(GetCapacity(limit, item_count));
  }

  void Add(const Item& item) { items_.push_back(item); }

  // Drops the surplus once that amortizes its cost. If so, returns the largest item kept.
  const Item* Prune() {
    if (std::ssize(items_) <= limit_ + limit_ / 2) return nullptr;
    Truncate();
    return &items_.back();
  }

  // The items, with the largest last if there are `limit` of them.
  std::vector<Item> Take() && {
    if (std::ssize(items_) >= limit_) Truncate();
    return std::move(items_);
  }

 private:
  void Truncate() {
    RunWithComparator(std::ssize(items_), progress_, [&](auto less) {
      std::nth_element(items_.begin(), items_.begin() + limit_ - 1, items_.end(), less);
    });
    items_.resize(limit_);
  }

  int64_t limit_;
  Progress& progress_;
  std::vector<Item> items_;
};

}  // namespace variate
