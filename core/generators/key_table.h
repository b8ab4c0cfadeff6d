#pragma once

#include <memory>

#include "core/base/operand.h"
#include "core/base/progress.h"
#include "core/generators/key.h"
#include "core/simd/dispatch.h"

namespace variate {

// The stream keys of a window's indices on the first axis.
struct KeyTable {
  bool is_on_device() const { return steps.is_on_device(); }

  PartialHash prefix;
  // If the caller's keys are an array: the address of each one's first step.
  Operand steps = {};
  int step_count = 0;
  // Null if the array is in device memory, where the back end derives them.
  std::unique_ptr<RowId[]> ids = nullptr;
};

// Maps a stage's items, which are elements or rows, to their keys.
struct RowKeys {
  // For items that each split into `count`.
  RowKeys Split(int64_t count) const { return {table, items_per_key * count}; }
  RowId GetId(int64_t item) const { return table == nullptr ? RowId() : table->ids[item / items_per_key]; }

  const KeyTable* table = nullptr;  // Null if the request has no keys.
  int64_t items_per_key = 1;
};

// Fills table.ids for the keys at `positions`.
VARIATE_DECLARE_DISPATCHED(DeriveRowKeys,
                           void(const Keys& keys, const Range& positions, KeyTable& table, Progress& progress))

}  // namespace variate
