#pragma once

#include "core/backends/cpu/output.h"
#include "core/backends/cpu/table_cache.h"
#include "core/request/argument_tile.h"

namespace variate::VARIATE_TARGET {

// Draws each element as an index from its row's table. `Derived` has:
//
//   BuildTable(table_index, progress)
//   ForTile(first_element, size, progress, for_each_run), which prepares a tile's random values and calls
//       for_each_run(draw), where draw(table, position, count, out, prefetcher) writes the indices of a part of the
//       tile
template <class Derived, class Table>
class TableExecutor : public RowExecutor {
 protected:
  TableExecutor(const KernelGraph& graph, const TableLayout& tables, int64_t table_bytes, int64_t source_bytes)
      : RowExecutor(graph, 0), tables_(tables), cache_(tables, table_bytes, source_bytes) {}

  void SetTableCost(double element_nanoseconds, double table_nanoseconds, int64_t temporary_bytes) {
    SetCost(element_nanoseconds, 0, cache_.max_bytes() + temporary_bytes, table_nanoseconds,
            cache_.keeps_shared_tables() ? tables_.table_count : rows().count);
  }

 private:
  void FillRows(const RowBatch& batch, std::byte* out, Progress& progress) const final {
    const auto& derived = static_cast<const Derived&>(*this);
    const Range& axis = rows().positions;
    const int64_t first_element = batch.first * axis.size + (batch.positions.start - axis.start) / axis.step;
    const int64_t element_count = batch.count * batch.positions.size;
    const int64_t run_length = tables_.table_count == 1 ? element_count : batch.positions.size;
    std::shared_ptr<const Table> table;
    int64_t table_index = -1;
    uint32_t drawn[kTileSize + kLanes];
    for (int64_t offset = 0; offset < element_count; offset += kTileSize) {
      const int size = static_cast<int>(std::min<int64_t>(kTileSize, element_count - offset));
      derived.ForTile(first_element + offset, size, progress, [&](auto draw) {
        // A batch is several rows in one tile, or one row in several.
        for (int position = 0, count = 0; position < size; position += count) {
          const int64_t next = tables_.table_of_row.GetAddress(batch.first + position / run_length);
          if (std::exchange(table_index, next) != next) {
            table.reset();
            table = cache_.Get(next, batch.is_partial, progress, [&] { return derived.BuildTable(next, progress); });
          }
          count = static_cast<int>(std::min<int64_t>(run_length, size - position));
          draw(*table, position, count, drawn + position,
               OutputPrefetcher(out + (offset + position) * SizeOf(dtype()), dtype()));
        }
      });
      WriteValues(dtype(), drawn, {0, size}, out + offset * SizeOf(dtype()));
      progress.Advance(20 * size);
    }
  }

  const TableLayout& tables_;
  mutable TableCache<Table> cache_;
};

}  // namespace variate::VARIATE_TARGET
