// Multinomial draws with replacement, by inverting the cumulative weights.

#include <bit>

#include "core/backends/cpu/stages.h"
#include "core/backends/cpu/table_executor.h"
#include "core/backends/cpu/tile.h"
#include "core/request/category_row.h"

namespace variate::VARIATE_TARGET {
namespace {

class CumulativeTable {
 public:
  // `draws` sizes the guide, which changes only the speed.
  CumulativeTable(const CategoryRow& row, int64_t draws, Progress& progress)
      : size_(row.values.size), sums_(new double[size_ + kLanes]) {
    const CategoryScale scale = row.GetScale();
    row.values.Scan([&](F64 values, uint32_t first) {
      Store(Select(row.cut.Keeps(values, Iota(first)), scale.Weight(values), 0), &sums_[first]);
    });
    for (int64_t first = 0; first < size_; first += Multinomial::kRunLength) {
      const int64_t end = std::min<int64_t>(first + Multinomial::kRunLength, size_);
      progress.Advance(2 * (end - first));
      double in_run = 0;
      for (int64_t i = first; i < end; ++i) sums_[i] = total_ + (in_run += sums_[i]);
      total_ = sums_[end - 1];
    }
    if (const int bits = GetGuideBits(size_, draws); bits > 0) BuildGuide(bits, progress);
  }

  static int64_t GetBytes(int64_t categories, int64_t draws) {
    return categories * 8 + (int64_t{4} << GetGuideBits(categories, draws));
  }

  // `words` start at `position` in `tile`. They and `out` have kLanes of padding.
  void Draw(const Tile& tile, const uint32_t* words, uint32_t position, uint32_t count, uint32_t* __restrict out,
            OutputPrefetcher prefetcher) const {
    if (guide_ == nullptr) {
      for (uint32_t i = 0; i < count; ++i) out[i] = FindCategory(tile, position + i, words[i], 0, size_ - 1);
      return;
    }
    const uint32_t* guide = guide_.get();
    const int cell_shift = cell_shift_;
    const int part_bits = part_bits_;
    const uint32_t part_mask = (1U << part_bits) - 1;
    // Scalar copies are faster than gathers on many processors. Each of the two passes prefetches half the output.
    for (size_t first = 0; first < count; first += kLanes) {
      prefetcher.Advance(std::min<int64_t>(kLanes, count - first) / 2);
      VARIATE_UNROLL
      for (size_t j = 0; j < kLanes; ++j) out[first + j] = guide[words[first + j] >> cell_shift];
    }
    uint32_t undecided[kTileSize + kLanes];
    uint32_t* end = undecided;
    for (uint32_t first = 0; first < count; first += kLanes) {
      prefetcher.Advance(std::min<int64_t>(kLanes, count - first) / 2);
      const U32 word = Load<uint32_t>(words + first);
      const U32 entry = Load<uint32_t>(out + first);
      const U32 sum = entry + ((word >> (cell_shift - part_bits)) & part_mask);
      Store(sum >> part_bits, out + first);
      const auto is_undecided = (entry >= kUndecided) | (((sum | 1) & part_mask) == part_mask);
      end += StoreCompressed(is_undecided, Iota(first), end);
    }
    for (const uint32_t i : std::span(undecided, end)) {
      if (i >= count) break;
      const uint32_t* cell = guide + (words[i] >> cell_shift);
      out[i] = FindCategory(tile, position + i, words[i], (cell[0] & ~kUndecided) >> part_bits,
                            (cell[1] & ~kUndecided) >> part_bits);
    }
  }

 private:
  static constexpr uint32_t kUndecided = 1U << 31;

  static int GetGuideBits(int64_t categories, int64_t draws) {
    if (draws < 64 || draws < categories / 16) return 0;
    return std::min({std::max(static_cast<int>(std::bit_width<uint64_t>(categories)) + 3, 10),
                     static_cast<int>(std::bit_width<uint64_t>(draws)) - 3, 22});
  }

  // A word's leading bits select a cell, whose entry has the first category that it can give (Chen and Asau 1974).
  // The next bits select a part of the cell. Adding them to the entry's low bits carries into the category if the part
  // is past the cell's one boundary. The two parts around the boundary, and cells with several, stay undecided.
  void BuildGuide(int bits, Progress& progress) {
    const size_t cell_count = (size_t{1} << bits) + 1;
    cell_shift_ = 32 - bits;
    part_bits_ = std::min(cell_shift_, 31 - static_cast<int>(std::bit_width<uint64_t>(size_)));
    guide_ = std::make_unique_for_overwrite<uint32_t[]>(cell_count);
    const double cell_width = 1.0 / (1 << bits);
    const double part_count = 1 << part_bits_;
    const double cells_per_weight = (1 << bits) / total_;
    uint32_t category = 0;
    progress.ForEachSlice(0, cell_count, 5, [&](int64_t first, int64_t last) {
      for (int64_t j = first; j < last; ++j) {
        const uint32_t previous = category;
        const double target = static_cast<double>(j) * cell_width * total_;
        while (category + 1 < size_ && sums_[category] <= target) {
          if (++category % Progress::kSliceElements == 0) progress.Advance(Progress::kSliceElements);
        }
        guide_[j] = category << part_bits_;
        if (j == 0 || category == previous) continue;
        const double parts_after = (static_cast<double>(j) - sums_[previous] * cells_per_weight) * part_count - 0.5;
        const bool is_decided = category == previous + 1 && parts_after >= 0 && parts_after < part_count;
        guide_[j - 1] |= is_decided ? static_cast<uint32_t>(parts_after) : kUndecided;
      }
    });
  }

  // The first category in [low, high] whose sum exceeds `target`, or else `high`.
  uint32_t Search(double target, int64_t low, int64_t high) const {
    for (int64_t size = high - low + 1; size > 1; size -= size / 2)
      low += sums_[low + size / 2 - 1] <= target ? size / 2 : 0;
    return static_cast<uint32_t>(low);
  }

  // A word's targets lie between those of its own fraction and the next word's.
  uint32_t FindCategory(const Tile& tile, uint32_t position, uint32_t word, int64_t low, int64_t high) const {
    const uint32_t category = Search(word * 0x1p-32 * total_, low, high);
    if (sums_[category] > (word + 1.0) * 0x1p-32 * total_) [[likely]] {
      return category;
    }
    AttemptWords<1> words(tile.key(), tile.GetElementIndex(position));
    words.word[0] = word;
    return Search(GetFirstLane(CategoryTarget(ReadRefinedBits(words, 0), total_)), category, high);
  }

  int64_t size_;
  std::unique_ptr<double[]> sums_;
  double total_ = 0;
  std::unique_ptr<uint32_t[]> guide_;
  int cell_shift_ = 0;
  int part_bits_ = 0;
};

int64_t CountDrawsPerTable(const KernelGraph& graph, const TableLayout& tables) {
  return tables.cycle_length == 1 ? graph.size / tables.table_count : graph.rows.positions.size;
}

// The array's bytes for each table. Tables that differ only in their filters share them.
int64_t GetSourceBytes(const CategoryOperands& categories) {
  const bool shares_values = std::ranges::contains(categories.values().view.axes, 0, &View::Axis::stride);
  return shares_values ? 0 : categories.category_count * std::max(SizeOf(categories.values().dtype), 4);
}

class InversionExecutor final : public TableExecutor<InversionExecutor, CumulativeTable> {
 public:
  InversionExecutor(const KernelGraph& graph, const CategoryOperands& categories, const WordLayout& words)
      : TableExecutor(
            graph, categories.tables,
            CumulativeTable::GetBytes(categories.category_count, CountDrawsPerTable(graph, categories.tables)),
            GetSourceBytes(categories)),
        categories_(categories),
        words_(words),
        draws_per_table_(CountDrawsPerTable(graph, categories.tables)) {
    SetTableCost(categories.category_count < (1 << 15) ? 1.5 : 20,
                 150 + 2.5 * static_cast<double>(categories.category_count),
                 categories.has_filters ? CategoryRow::kFilterBytes : 0);
  }

  CumulativeTable BuildTable(int64_t table, Progress& progress) const {
    return {CategoryRow(categories_, table, progress), draws_per_table_, progress};
  }

  template <class ForEachRun>
  void ForTile(int64_t first_element, int size, Progress& /*progress*/, ForEachRun for_each_run) const {
    const Tile tile(words_, first_element, size);
    WordPlane words;
    tile.Generate({&words, 1});
    Store(U32(0), words.word + tile.skew() + size);
    for_each_run(
        [&](const CumulativeTable& table, int position, int count, uint32_t* out, OutputPrefetcher prefetcher) {
          table.Draw(tile, words.word + tile.skew() + position, position, count, out, prefetcher);
        });
  }

 private:
  const CategoryOperands& categories_;
  const WordLayout& words_;
  int64_t draws_per_table_;
};

}  // namespace

ExecutorPointer CreateExecutor(const KernelGraph& graph, const InversionStage& stage) {
  if (ExecutorPointer executor = CreateShortRowExecutor(graph, stage.words.key)) return executor;
  return std::make_unique<const InversionExecutor>(graph, graph.GetInputStage<FilterStage>().categories, stage.words);
}

}  // namespace variate::VARIATE_TARGET
