#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/base/progress.h"
#include "core/request/category_operands.h"

namespace variate {

// Keeps the tables that later rows, or the other parts of a long row, will use again, so that each is built once
// on any number of threads.
template <class Table>
class TableCache {
 public:
  // A cycle of tables is kept whole if that takes little memory in relation to their `source_bytes` each.
  TableCache(const TableLayout& layout, int64_t table_bytes, int64_t source_bytes)
      : table_bytes_(table_bytes + kEntryBytes) {
    const bool fits = table_bytes_ <= 4 * source_bytes || layout.cycle_length <= (int64_t{64} << 20) / table_bytes_;
    keeps_shared_tables_ = layout.cycle_length == 1 || (layout.cycle_length > 1 && fits);
    capacity_ = std::min(layout.table_count, keeps_shared_tables_ ? layout.cycle_length + 1 : 2);
    table_count_ = layout.table_count;
  }

  // Whether rows that share a table find it here.
  bool keeps_shared_tables() const { return keeps_shared_tables_; }
  // Includes an evicted table that the calling thread still uses.
  int64_t max_bytes() const {
    const double table_count = static_cast<double>(std::min(capacity_ + 1, table_count_));
    return static_cast<int64_t>(std::min(table_count * static_cast<double>(table_bytes_), 0x1p56));
  }

  // `is_partial_row` says that other calls fill the rest of the row.
  template <class Build>
  std::shared_ptr<const Table> Get(int64_t table, bool is_partial_row, Progress& progress, Build build) {
    if (!keeps_shared_tables_ && !is_partial_row) return std::make_shared<const Table>(build());
    const std::shared_ptr<Entry> entry = GetEntry(table);
    std::unique_lock lock(entry->mutex, std::try_to_lock);
    // The thread that builds the table may be suspended.
    while (!lock.owns_lock() && !lock.try_lock_until(std::chrono::system_clock::now() + kPollInterval)) progress.Poll();
    if (!entry->table) entry->table.emplace(build());
    return {entry, &*entry->table};
  }

 private:
  static constexpr int64_t kEntryBytes = 256;
  static constexpr std::chrono::nanoseconds kPollInterval{Progress::kSliceNanoseconds};

  struct Entry {
    int64_t index = 0;
    std::timed_mutex mutex;
    std::optional<Table> table;
  };

  std::shared_ptr<Entry> GetEntry(int64_t table) {
    const std::lock_guard lock(mutex_);
    entries_.resize(capacity_);
    std::shared_ptr<Entry>& entry = entries_[table % capacity_];
    if (entry == nullptr || entry->index != table) entry = std::make_shared<Entry>(table);
    return entry;
  }

  int64_t table_bytes_;
  int64_t table_count_;
  int64_t capacity_;
  bool keeps_shared_tables_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Entry>> entries_;  // Direct-mapped.
};

// The layout in which each of `row_count` rows has a table of its own.
inline TableLayout MakePerRowLayout(int64_t row_count) { return {{}, View().Append(row_count, 1), row_count}; }

}  // namespace variate
