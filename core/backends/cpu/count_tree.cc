// The count trees of many rows, a level at a time: each lane takes a node whose count is not 0.

#include <algorithm>
#include <vector>

#include "core/backends/cpu/output.h"
#include "core/backends/cpu/stages.h"
#include "core/backends/cpu/table_cache.h"
#include "core/backends/cpu/tile.h"
#include "core/distributions/multinomial_counts.h"
#include "core/distributions/multivariate_hypergeometric.h"

namespace variate::VARIATE_TARGET {
namespace {

// A longer row is computed in subtrees of this many categories, each after the nodes on its path from the root.
constexpr int kSubtreeSize = RowBatch::kMaxElements;

// Unlike std::optional, it never clears its value.
template <class T>
union Uninitialized {
  Uninitialized() {}

  T value;
};

template <class Distribution>
class CountTreeExecutor final : public RowExecutor {
 public:
  CountTreeExecutor(const KernelGraph& graph, const CountTreeStage& stage)
      : RowExecutor(graph, stage.category_count),
        stage_(stage),
        values_(stage.values),
        subtree_count_(DivideRoundingUp(stage.category_count, kSubtreeSize)),
        upper_trees_(stage.tables, 16 * subtree_count_, stage.category_count) {
    values_.view.Append(stage.category_count, 1);
    const auto length = static_cast<double>(stage.category_count);
    // A window pays for each subtree that it touches.
    const auto drawn_length = std::min(length, static_cast<double>(rows().positions.size) * kSubtreeSize);
    const double element_nanoseconds = 500.0 / kLanes * drawn_length / static_cast<double>(rows().positions.size);
    if (subtree_count_ == 1) {
      SetCost(element_nanoseconds, 0, 0);
    } else {
      SetCost(element_nanoseconds, 0, upper_trees_.max_bytes(), 3 * length,
              upper_trees_.keeps_shared_tables() ? stage.tables.table_count : rows().count);
    }
  }

 private:
  using Split = Distribution::Split;

  // The categories [first, first + width) of each row of a batch. The arrays are in row-major order.
  struct Subtrees {
    int64_t first;
    int width;
    int row_count;
    int sum_stride;  // Between rows: `width`, or 0 if they have the same values.
    RowIds ids;
    uint64_t left_sums[kSubtreeSize];  // Of each node.
    uint64_t right_sums[kSubtreeSize + kLanes];
    uint64_t counts[kSubtreeSize + kLanes];  // Of each subtree so far, at its first category.
  };

  // The nodes above the subtrees.
  struct UpperTree {
    std::vector<uint64_t> left_sums;
    std::vector<uint64_t> right_sums;
  };

  void FillRows(const RowBatch& batch, std::byte* out, Progress& progress) const override {
    Subtrees trees;
    trees.ids.Read(rows().ids, rows().keys, batch.first, batch.count);
    uint64_t totals[RowBatch::kMaxElements + kLanes];
    ReadOperand(stage_.count, batch.first, batch.count, totals);
    std::shared_ptr<const UpperTree> upper;
    if (subtree_count_ > 1) {
      upper = upper_trees_.Get(stage_.tables.table_of_row.GetAddress(batch.first), batch.is_partial, progress,
                               [&] { return BuildUpperTree(batch.first, trees, progress); });
    }
    const Range& positions = batch.positions;
    for (int64_t done = 0; done < positions.size;) {
      const int64_t subtree = positions.at(done) / kSubtreeSize;
      SumSubtrees(batch.first, batch.count, subtree, trees);
      std::fill_n(trees.counts, batch.count * trees.width, 0);
      for (int r = 0; r < batch.count; ++r) trees.counts[r * trees.width] = totals[r];
      if (upper != nullptr) trees.counts[0] = DrawSubtreeCount(*upper, trees.ids[0], subtree, totals[0]);
      for (int64_t h = GetRootHalfWidth(trees.width); h > 0; h /= 2) SplitLevel(static_cast<int>(h), trees);

      for (int i = 0; SizeOf(dtype()) < 8 && i < batch.count * trees.width; ++i) {
        trees.counts[i] = std::min(trees.counts[i], format().max_integer);
      }
      const int64_t start = positions.at(done) - trees.first;
      const int64_t size = std::min(positions.size - done, DivideRoundingUp(trees.width - start, positions.step));
      WriteRows(dtype(), trees.counts, trees.width, {batch.first, batch.count, {start, size, positions.step}},
                out + done * SizeOf(dtype()), progress);
      done += size;
      progress.Advance(500 / kLanes * batch.count * trees.width);
    }
  }

  // Sets the nodes of rows of `width` values, which are in `right_sums`. Each row's first entry becomes its total.
  static void SumNodes(uint64_t* left_sums, uint64_t* right_sums, int64_t width, int64_t size) {
    for (int64_t h = 1; h < width; h *= 2) {
      for (int64_t m = h; m < width; m += 2 * h) {
        for (int64_t node = m; node < size; node += width) SumNode<Distribution>(left_sums, right_sums, node, h);
      }
    }
  }

  void SumSubtrees(int64_t first_row, int row_count, int64_t subtree, Subtrees& trees) const {
    trees.first = subtree * kSubtreeSize;
    trees.width = static_cast<int>(std::min<int64_t>(kSubtreeSize, stage_.category_count - trees.first));
    trees.row_count = row_count;
    trees.sum_stride = stage_.tables.table_count == 1 ? 0 : trees.width;
    const int size = trees.sum_stride * (row_count - 1) + trees.width;
    ReadOperand(values_, first_row * stage_.category_count + trees.first, size, trees.right_sums);
    SumNodes(trees.left_sums, trees.right_sums, trees.width, size);
  }

  UpperTree BuildUpperTree(int64_t row, Subtrees& scratch, Progress& progress) const {
    UpperTree upper = {std::vector<uint64_t>(subtree_count_), std::vector<uint64_t>(subtree_count_)};
    for (int64_t subtree = 0; subtree < subtree_count_; ++subtree) {
      SumSubtrees(row, 1, subtree, scratch);
      upper.right_sums[subtree] = scratch.right_sums[0];
      progress.Advance(3 * kSubtreeSize);
    }
    SumNodes(upper.left_sums.data(), upper.right_sums.data(), subtree_count_, subtree_count_);
    return upper;
  }

  uint64_t DrawSubtreeCount(const UpperTree& upper, const RowId& id, int64_t subtree, uint64_t count) const {
    for (int64_t h = GetRootHalfWidth(subtree_count_); h > 0; h /= 2) {
      const int64_t m = subtree / (2 * h) * (2 * h) + h;
      if (m >= subtree_count_) continue;
      const ElementIndex node = {id.low, static_cast<uint64_t>(m * kSubtreeSize), id.high};
      const uint64_t left_count =
          SplitCount<Distribution>(stage_.key, node, upper.left_sums[m], upper.right_sums[m], count);
      count = subtree < m ? left_count : count - left_count;
    }
    return count;
  }

  // Each entry of a list is a row times 2^16, plus a node.
  struct NodeList {
    VARIATE_INLINE void Append(Mask<uint32_t> mask, U32 more) { size += StoreCompressed(mask, more, entries + size); }

    int size = 0;
    uint32_t entries[kSubtreeSize + 2 * kLanes];
  };

  // The arguments of some entries. Scalar copies are faster than gathers on many processors.
  struct NodeArguments {
    static constexpr int kCapacity = 128;

    VARIATE_INLINE NodeArguments(const uint32_t* entries, int size, int h, const Subtrees& trees) {
      const int64_t width = trees.width;
      const int64_t sum_stride = trees.sum_stride;
      for (int i = 0; i < size; ++i) {
        const int64_t row = entries[i] >> 16;
        const int64_t m = entries[i] & 0xFFFF;
        counts[i] = trees.counts[row * width + m - h];
        left_sums[i] = trees.left_sums[row * sum_stride + m];
        right_sums[i] = trees.right_sums[row * sum_stride + m];
        low_ids[i] = trees.ids.low[row];
      }
      for (int i = 0; trees.ids.has_keys && i < size; ++i) high_ids[i] = trees.ids.high[entries[i] >> 16];
    }

    // As at the root of rows that share their parameters.
    VARIATE_INLINE bool RepeatsPreviousVector(int i) const {
      const auto repeats = [i](const uint64_t* values) VARIATE_INLINE_LAMBDA {
        return All(Load<uint64_t>(values + i) == Load<uint64_t>(values + i - kLanes));
      };
      return repeats(counts) && repeats(left_sums) && repeats(right_sums);
    }

    alignas(64) uint64_t counts[kCapacity], left_sums[kCapacity], right_sums[kCapacity];
    alignas(64) uint64_t left_counts[kCapacity], right_counts[kCapacity];  // The results.
    alignas(64) uint64_t low_ids[kCapacity], high_ids[kCapacity];
  };

  // Rejected nodes are compacted and retried, so a rejection never delays the other lanes.
  void SplitLevel(int h, Subtrees& trees) const {
    NodeList lists[2];
    // Rows are innermost, so that adjacent nodes tend to have similar means.
    int size = 0;
    for (int m = h, width = trees.width; m < width; m += 2 * h) {
      for (int r = 0, row_count = trees.row_count; r < row_count; ++r) {
        lists[1].entries[size] = r << 16 | m;
        size += trees.counts[r * width + m - h] != 0 ? 1 : 0;
      }
    }
    lists[1].size = size;
    for (uint32_t attempt = 1; lists[attempt % 2].size > 0 && attempt <= kMaxAttempts; ++attempt) {
      NodeList& pending = lists[attempt % 2];
      for (int done = 0, original_size = pending.size; done < pending.size; done += size) {
        const bool may_defer = done < original_size;
        size = std::min(NodeArguments::kCapacity, (may_defer ? original_size : pending.size) - done);
        TryNodes(pending, done, size, may_defer, h, attempt, trees, lists[1 - attempt % 2]);
      }
      pending.size = 0;
    }
  }

  // A vector that needs both of a sampler's methods pays for both. So if `may_defer`, it only inverts, and its other
  // nodes move to the end of `pending`.
  __attribute__((noinline)) void TryNodes(NodeList& pending, int first, int size, bool may_defer, int h,
                                          uint32_t attempt, Subtrees& trees, NodeList& rejected) const {
    uint32_t entries[NodeArguments::kCapacity + kLanes];
    std::copy_n(pending.entries + first, size, entries);
    Store(U32(entries[size - 1]), entries + size);
    NodeArguments nodes(entries, static_cast<int>(DivideRoundingUp(size, kLanes) * kLanes), h, trees);
    Uninitialized<Split> sampler;
    Mask<double> is_deferred = {};
    for (int i = 0; i < size; i += kLanes) {
      const U32 own_entries = Load<uint32_t>(entries + i);
      const U64 count = Load<uint64_t>(nodes.counts + i);
      if (i == 0 || !nodes.RepeatsPreviousVector(i)) {
        const U64 left = Load<uint64_t>(nodes.left_sums + i);
        const U64 right = Load<uint64_t>(nodes.right_sums + i);
        const auto inverts = Distribution::GetSplitMean(left, right, count) < kMinRejectionMean;
        is_deferred = FromBitMask<double>(may_defer && Any(inverts) ? ~ToBitMask(inverts) : 0);
        new (&sampler.value) Split(left, right, Select(is_deferred, 0, count));
      }
      const ElementIndex element = {Load<uint64_t>(nodes.low_ids + i),
                                    Cast<uint64_t>(own_entries & 0xFFFF) + trees.first,
                                    trees.ids.has_keys ? Load<uint64_t>(nodes.high_ids + i) : 0};
      const Attempt<uint64_t> split = TrySplitCount(sampler.value, stage_.key, element, attempt);
      const auto is_done = split.done & !is_deferred;
      Store(Select(is_done, split.value, count), nodes.left_counts + i);
      Store(Select(is_done, count - split.value, 0), nodes.right_counts + i);
      const auto is_inside = Iota(0U) < size - i;
      pending.Append(is_inside & is_deferred, own_entries);
      rejected.Append(is_inside & !split.done, own_entries);
    }
    for (int64_t i = 0, width = trees.width; i < size; ++i) {
      uint64_t* node = &trees.counts[(entries[i] >> 16) * width + (entries[i] & 0xFFFF)];
      node[-h] = nodes.left_counts[i];
      node[0] = nodes.right_counts[i];
    }
  }

  const CountTreeStage& stage_;
  Operand values_;  // Over the categories of all rows.
  int64_t subtree_count_;
  mutable TableCache<UpperTree> upper_trees_;
};

}  // namespace

ExecutorPointer CreateExecutor(const KernelGraph& graph, const CountTreeStage& stage) {
  if (stage.has_replacement) return std::make_unique<const CountTreeExecutor<MultinomialCounts>>(graph, stage);
  return std::make_unique<const CountTreeExecutor<MultivariateHypergeometric>>(graph, stage);
}

}  // namespace variate::VARIATE_TARGET
