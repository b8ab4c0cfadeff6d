// Multinomial draws without replacement: the categories with the smallest keys, in order.

#include "core/backends/cpu/output.h"
#include "core/backends/cpu/stages.h"
#include "core/backends/cpu/table_cache.h"
#include "core/backends/cpu/tile.h"
#include "core/base/partial_sort.h"
#include "core/request/category_row.h"

namespace variate::VARIATE_TARGET {
namespace {

// Buffers categories, from any rows, until a whole vector of keys can be computed.
class Candidates {
 public:
  Candidates(const StreamKey& key, bool logits) : key_(key), logits_(logits) {}

  bool full() const { return count_ == kLanes; }

  void Add(const CategoryRow& row, const RowId& id, uint32_t index, double value) {
    id_[count_] = id.low;
    id_high_[count_] = id.high;
    index_[count_] = index;
    value_[count_] = value;
    factor_[count_++] = row.filters.inverse_temperature;
  }

  // Passes each one's key to `append`, in the order added.
  template <class Append>
  void Flush(Append append) {
    if (count_ == 0) return;
    double keys[kLanes];
    double errors[kLanes];
    Compute(keys, errors);
    for (int j = 0; j < count_; ++j) append(CategoryKey{keys[j], errors[j], static_cast<uint32_t>(index_[j])});
    count_ = 0;
  }

 private:
  __attribute__((noinline)) void Compute(double* keys, double* errors) const {
    const F64 noise = CategoryNoise(
        GenerateCategoryWords(key_, {Load<uint64_t>(id_), Load<uint64_t>(index_), Load<uint64_t>(id_high_)}));
    const F64 score = CategoryScore(logits_, Load<double>(value_));
    const CategoryRace race(Load<double>(factor_));
    Store(race.GetKey(noise, score), keys);
    Store(race.GetError(noise, score), errors);
  }

  StreamKey key_;
  bool logits_;
  int count_ = 0;
  uint64_t id_[kLanes] = {};
  uint64_t id_high_[kLanes] = {};
  uint64_t index_[kLanes] = {};
  double value_[kLanes] = {};
  double factor_[kLanes] = {};
};

// Whether float32 categories may have keys at or below a limit.
class FloatPrefilter {
 public:
  static bool IsApplicable(const CategoryRow& row) {
    return row.values.floats() != nullptr && FloatKeyBound::IsApplicable(1 / row.filters.inverse_temperature);
  }

  explicit FloatPrefilter(const CategoryRow& row)
      : logits_(row.logits),
        temperature_(static_cast<float>(1 / row.filters.inverse_temperature)),
        min_value_(static_cast<float>(row.cut.value)) {}

  void SetLimit(double key) { limit_ = FloatKeyBound::GetLimit(key); }

  VARIATE_INLINE Mask<float> Passes(F32 values, U32 words) const {
    // As CategoryScoreBound, with a margin for rounding.
    const F32 score = logits_ ? values
                              : MulAdd(Cast<float>(BitCast<int32_t>(values)), static_cast<float>(kLn2 * 0x1p-23),
                                       static_cast<float>(0.061 - 127 * kLn2));
    return (FloatKeyBound::Compute(words, score, temperature_) <= limit_) & (values >= min_value_);
  }

 private:
  bool logits_;
  float temperature_;
  float min_value_;
  float limit_ = static_cast<float>(kInfinity);
};

// Writes the indices of the `count` smallest items, in order. There are fewer items only if the
// caller changed the parameters' memory after validation.
template <class Item>
void WriteSmallest(std::span<Item> items, int64_t count, uint32_t* out, Progress& progress) {
  if (count == 1 && !items.empty()) {
    std::iter_swap(items.begin(), std::min_element(items.begin(), items.end()));
  } else {
    Sort(items, progress);
  }
  progress.ForEachSlice(0, count, 3, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) out[i] = i < std::ssize(items) ? items[i].index : 0;
  });
}

class RaceExecutor final : public RowExecutor {
 public:
  RaceExecutor(const KernelGraph& graph, const CategoryOperands& categories, const StreamKey& key)
      : RowExecutor(graph, categories.category_count),
        categories_(categories),
        key_(key),
        draw_count_(rows().positions.end()),
        cuts_(categories.tables, sizeof(CategoryCut), 0),
        draws_(MakePerRowLayout(rows().count), 4 * draw_count_, 0) {
    const int64_t count = categories.category_count;
    const int64_t key_count = SmallestItems<CategoryKey>::GetCapacity(draw_count_, count) + 3 * RowBatch::kMaxElements;
    SetCost(0.2,
            100 + static_cast<double>(count) * (count <= kFewCategories ? 8 : 5.0 / kLanes) +
                static_cast<double>(draw_count_) * 120,
            key_count * int64_t{sizeof(CategoryKey)} + draws_.max_bytes() +
                (categories.has_filters ? cuts_.max_bytes() + CategoryRow::kFilterBytes : 0));
  }

 private:
  using Draws = std::unique_ptr<uint32_t[]>;

  // Up to this count, most categories would pass the bound that spares the others their keys.
  static constexpr int kFewCategories = 64;

  void FillRows(const RowBatch& batch, std::byte* out, Progress& progress) const override {
    const auto draws = draws_.Get(batch.first, batch.is_partial, progress, [&] { return DrawRows(batch, progress); });
    WriteRows(dtype(), draws->get(), draw_count_, batch, out, progress);
  }

  CategoryRow FilterTable(int64_t table, Progress& progress) const {
    if (!categories_.has_filters || !cuts_.keeps_shared_tables()) return {categories_, table, progress};
    const auto cut = cuts_.Get(table, false, progress, [&] { return CategoryRow(categories_, table, progress).cut; });
    return {categories_, table, progress, cut.get()};
  }

  // The first draw_count_ draws of each row.
  Draws DrawRows(const RowBatch& batch, Progress& progress) const {
    Draws draws = AllocatePadded<uint32_t>(batch.count * draw_count_);
    // A row keeps no category if the caller overwrote the parameters after validation.
    std::fill_n(draws.get(), std::min<int64_t>(batch.count * draw_count_, RowBatch::kMaxElements), 0);
    RowIds ids;
    ids.Read(rows().ids, rows().keys, batch.first, batch.count);
    int64_t table = categories_.tables.table_of_row.GetAddress(batch.first);
    CategoryRow row = FilterTable(table, progress);
    Candidates candidates(key_, row.logits);
    std::vector<CategoryKey> keys;       // Of the rows with few categories.
    std::vector<int> ends(batch.count);  // Of each row in `keys`.
    const auto append = [&](const CategoryKey& key) { keys.push_back(key); };
    int key_count = 0;
    for (int r = 0; r < batch.count; ++r) {
      if (const int64_t next = categories_.tables.table_of_row.GetAddress(batch.first + r); next != table) {
        row = FilterTable(table = next, progress);
      }
      if (row.filters.greedy) {
        std::vector<Category> first = row.SelectFirst(draw_count_);
        WriteSmallest(std::span(first), draw_count_, &draws[r * draw_count_], progress);
      } else if (categories_.category_count > kFewCategories) {
        std::vector<CategoryKey> smallest = SelectSmallestKeys(row, ids[r], progress);
        WriteSmallest(std::span(smallest), draw_count_, &draws[r * draw_count_], progress);
      } else {
        row.values.Scan([&](F64 values, uint32_t first) {
          const LaneValues<double> lanes(values);
          ForEachLane(ToBitMask(row.cut.Keeps(values, Iota(first))), [&](int j) {
            candidates.Add(row, ids[r], first + j, lanes.at[j]);
            ++key_count;
            if (candidates.full()) candidates.Flush(append);
          });
        });
      }
      ends[r] = key_count;
    }
    candidates.Flush(append);
    for (int r = 0, begin = 0; r < batch.count; begin = ends[r++]) {
      if (ends[r] > begin)
        WriteSmallest(std::span(keys).subspan(begin, ends[r] - begin), draw_count_, &draws[r * draw_count_], progress);
    }
    return draws;
  }

  // Cheap bounds on the noise and the score rule out nearly every category before its key is computed.
  std::vector<CategoryKey> SelectSmallestKeys(const CategoryRow& row, const RowId& id, Progress& progress) const {
    const int64_t category_count = categories_.category_count;
    const WordLayout layout = {ApplyRowId(key_, id), View().Append(category_count, 1)};
    const CategoryRace race(row.filters.inverse_temperature);
    Candidates candidates(key_, row.logits);
    SmallestItems<CategoryKey> smallest(draw_count_, category_count, progress);
    const auto append = [&](const CategoryKey& key) { smallest.Add(key); };
    double key_limit = kInfinity;
    const auto consider = [&](uint32_t lanes, const double* values, uint32_t first) __attribute__((noinline)) {
      ForEachLane(lanes & ToBitMask(row.cut.Keeps(Load<double>(values), Iota(first))), [&](int j) {
        candidates.Add(row, id, first + j, values[j]);
        if (!candidates.full()) return;
        candidates.Flush(append);
        progress.Advance(20 * kLanes);
        if (const CategoryKey* last = smallest.Prune()) key_limit = last->key;
      });
    };
    WordPlane words;
    for (int64_t begin = 0; begin < category_count; begin += kTileSize) {
      const int size = static_cast<int>(std::min<int64_t>(kTileSize, category_count - begin));
      progress.Advance(size * 2);
      Tile(layout, begin, size).Generate({&words, 1});
      const auto load_words = [&](int64_t first)
                                  VARIATE_INLINE_LAMBDA { return Load<uint32_t>(words.word + (first - begin)); };
      int64_t next = begin;
      if (FloatPrefilter::IsApplicable(row)) {
        FloatPrefilter prefilter(row);
        prefilter.SetLimit(key_limit);
        for (const std::byte* floats = row.values.floats(); next + kLanes <= begin + size; next += kLanes) {
          __builtin_prefetch(floats + (next + kTileSize) * 4);  // Arrives while the next tile's words are generated.
          const F32 values = Load<float>(floats + next * 4);
          const auto may_win = prefilter.Passes(values, load_words(next));
          if (Any(may_win)) [[unlikely]] {
            consider(ToBitMask(may_win), LaneValues<double>(Cast<double>(values)).at, next);
            prefilter.SetLimit(key_limit);
          }
        }
      }
      row.values.Scan(next, begin + size, [&](F64 values, uint32_t first) {
        const F64 noise = Cast<double>(CategoryNoiseBound(load_words(first)));
        const auto may_win =
            (race.GetKey(noise, CategoryScoreBound(row.logits, values)) <= key_limit) & (values >= row.cut.value);
        if (Any(may_win)) [[unlikely]] {
          consider(ToBitMask(may_win), LaneValues<double>(values).at, first);
        }
      });
    }
    candidates.Flush(append);
    return std::move(smallest).Take();
  }

  const CategoryOperands& categories_;
  StreamKey key_;
  int64_t draw_count_;  // Up to the window's last position.
  mutable TableCache<CategoryCut> cuts_;
  mutable TableCache<Draws> draws_;
};

}  // namespace

ExecutorPointer CreateExecutor(const KernelGraph& graph, const RaceStage& stage) {
  if (ExecutorPointer executor = CreateShortRowExecutor(graph, stage.key)) return executor;
  return std::make_unique<const RaceExecutor>(graph, graph.GetInputStage<FilterStage>().categories, stage.key);
}

}  // namespace variate::VARIATE_TARGET
