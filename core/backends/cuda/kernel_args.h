#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/operand.h"
#include "core/base/settings.h"
#include "core/generators/key.h"

// The arguments of the kernels: trivially copyable, and with device pointers only.
namespace variate::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr int kBlockThreads = 256;
// Of every array in a workspace.
inline constexpr int kAlignment = 16;

// A View.
struct Layout {
  static constexpr int kInlineAxes = 3;

  int64_t origin;
  int rank;
  View::Axis axes[kInlineAxes];  // Innermost first. The first has stride 0 if the rank is 0.
  const View::Axis* outer_axes;  // The remaining ones.
};

struct DeviceOperand {
  Layout layout;
  const std::byte* data;  // Where the array's address 0 is or would be.
  uint64_t scalar;
  Operand::Source source;
  DType dtype;
  bool is_real;
};

// A stage's key and its RowKeys.
struct DeviceKeys {
  StreamKey key;
  const RowId* ids;   // Null if every item has `key`.
  int64_t first_key;  // Of `ids`.
  int64_t items_per_key;
};

struct DeriveKeysArgs {
  PartialHash prefix;
  DeviceOperand steps;
  int32_t step_count;
  bool is_signed;
  int64_t first_key;
  int64_t key_count;
  RowId* ids;
};

struct Output {
  Layout layout;
  std::byte* data;
  DType dtype;
  int element_bytes;
};

// Division of a number below 2^31 by a constant (Granlund and Montgomery 1994, "Division by invariant integers
// using multiplication").
struct FastDivisor {
  static constexpr FastDivisor Create(uint32_t divisor) {
    const int shift = std::bit_width(divisor - 1);
    return {divisor, static_cast<uint32_t>((((uint64_t{1} << shift) - divisor) << 32) / divisor + 1), shift};
  }
  constexpr uint32_t Divide(uint32_t x) const {
    return (static_cast<uint32_t>(uint64_t{x} * multiplier >> 32) + x) >> shift;
  }

  uint32_t divisor;
  uint32_t multiplier;
  int shift;
};

// Consecutive elements, as runs in which the word indices are consecutive and all addresses are evenly spaced. A
// thread takes one Philox block of a run at a time, which serves up to four elements.
struct Runs {
  int64_t first_element;
  int32_t length;       // 0 if the elements are scattered; then a thread takes one element at a time.
  uint32_t item_count;  // Philox blocks, or scattered elements.
  FastDivisor blocks_per_run;
  int32_t items_per_thread_block;
};

// The words and the destination of some elements.
struct ElementArgs {
  Runs runs;
  DeviceKeys keys;
  Layout index;
  DeviceOperand row;
  Output out;
};

struct DrawArgs {
  static constexpr int kMaxOperands = 4;

  ElementArgs elements;
  Settings settings;
  DeviceOperand parameters[kMaxOperands];
  uint32_t* invalid_flag;           // Null if the parameters are known to be valid.
  bool is_constant_in_runs = true;  // Whether no parameter varies along a run.
};

// For scalar parameters and a layout with a point width. A thread takes one dimension of several points, which are
// `stripe_points` apart so that a warp's elements are adjacent.
struct PointDrawArgs {
  static constexpr int kPointsPerThread = 32;

  DrawArgs draw;
  int64_t end_element;
  int64_t first_point;  // Of the first element.
  int64_t point_step;
  int64_t first_dimension;
  uint32_t width;
  uint32_t stripe_points;
};

// For scalar parameters and evenly spaced runs.
struct DenseDrawArgs {
  static constexpr int kPhiloxRounds = 10;

  Runs runs;
  StreamKey key;
  uint64_t row;
  uint32_t round_keys[kPhiloxRounds][2];  // Precomputed, so that each round reads the constant bank.
  int64_t first_index;
  int64_t index_run_stride;
  std::byte* out;
  int64_t out_run_stride;  // In elements.
  int64_t out_stride;
  DType dtype;
  alignas(16) std::byte sampler[384];  // Constructed once, on the host.
};

// A thread takes this many adjacent Philox blocks, whose adjacent elements make vector loads and stores.
inline constexpr int kTransformBlocksPerThread = 4;

struct TransformArgs {
  ElementArgs elements;
  const std::byte* input;               // Of Runs::first_element.
  alignas(16) std::byte transform[32];  // Constructed once, on the host.
};

// The rows that the elements [offset, offset + count) of a row sampler lie in.
struct RowArgs {
  int64_t offset;
  int64_t count;
  int64_t first_row;
  int64_t row_count;
  Range positions;  // The window's last axis.
  Output out;
};

// A row of at most this many values takes one thread, and a longer one takes a thread block.
inline constexpr int64_t kMaxSingleThreadRow = 32;

struct NormalizeArgs {
  RowArgs rows;
  int64_t length;
  double* logs;
  Format format;
  DeviceOperand alpha;
  uint32_t* invalid_flag;
};

// What validation found in a multivariate normal's parameters, as the bits of non-negative doubles.
struct AffineMaxima {
  unsigned long long loc;
  unsigned long long relative_variance;
};

struct AffineArgs {
  RowArgs rows;
  int64_t input_length;
  int64_t dimension;
  const std::byte* normals;
  DType normal_dtype;
  Format format;
  DeviceOperand loc;
  DeviceOperand factor;
  int64_t validated_row_count;
  AffineMaxima* maxima;  // Null if the parameters are known to be valid.
  uint32_t* invalid_flag;
};

inline constexpr int kShuffleSharedItems = 1 << 14;

struct ShuffleArgs {
  RowArgs rows;
  int32_t item_count;
  int32_t step_count;
  int32_t rows_per_block;
  const uint32_t* partners;
};

inline constexpr int kMaxBijectionsPerBlock = 128;

struct BijectionArgs {
  RowArgs rows;
  DeviceKeys keys;
  DeviceOperand row_ids;
  int64_t item_count;
  int32_t elements_per_block;
};

// A multinomial's parameters, over its tables.
struct CategoryArgs {
  DeviceOperand values;
  DeviceOperand filters[4];  // temperature, top_k, top_p and min_p.
  Settings settings;
  uint32_t count;
  bool logits;
  bool replacement;
  uint32_t* invalid_flag;
};

// The tables that some rows use.
struct TableRange {
  Layout table_of_row;
  int64_t first;
  int64_t count;
};

struct CovarianceArgs {
  DeviceOperand cov;
  TableRange tables;
  int64_t dimension;
  double* workspaces;  // One for each table, which starts with its factor.
};

struct BrownianArgs {
  RowArgs rows;
  int64_t step_count;
  DeviceOperand times;  // Over tables.
  TableRange tables;
  Format format;
  const std::byte* normals;  // Of whole rows. If null, each thread draws those that it needs from the next three.
  DeviceKeys keys;
  DeviceOperand row;
  Layout first_index;
  bool* are_tables_valid;  // Null if they are known to be.
  uint32_t* invalid_flag;
};

struct CountTreeArgs {
  RowArgs rows;
  DeviceKeys keys;
  DeviceOperand row_ids;
  DeviceOperand count;
  DeviceOperand values;
  Settings settings;
  int64_t category_count;
  uint64_t* sums;  // Two for each category of each row.
  uint32_t* invalid_flag;
};

// One table of a multinomial after its filters.
struct TableSummary {
  double inverse_temperature;
  double cut_value;
  uint32_t cut_end;
  bool greedy;
  bool is_valid;
};

struct FilterArgs {
  CategoryArgs categories;
  TableRange tables;
  int64_t min_kept_count;
  uint32_t pivot_salt;
  TableSummary* summaries;
  double* cumulative_sums;  // With replacement.
};

struct InversionArgs {
  ElementArgs elements;
  TableRange tables;
  int64_t row_length;
  uint32_t category_count;
  const TableSummary* summaries;
  const double* cumulative_sums;
  uint32_t* invalid_flag;
};

// A category, and its primary sort key.
struct RankedCategory {
  double key;
  uint32_t index;
};

struct RaceArgs {
  RowArgs rows;
  CategoryArgs categories;
  TableRange tables;
  DeviceKeys stream_keys;
  DeviceOperand row_ids;
  uint32_t pivot_salt;
  const TableSummary* summaries;
  double* keys;  // These two are used for more than one draw.
  RankedCategory* winners;
};

struct SequentialCdfArgs {
  RowArgs rows;
  DeviceOperand logits;
  TableRange tables;
  uint32_t category_count;
  const double* uniforms;
  double* cumulative_sums;
};

// Token sampling, which is one draw without replacement from each long row of logits.
inline constexpr int kSegmentSize = 128;
inline constexpr int kMaxSegmentsPerWarp = 4;

struct TokenArgs {
  RowArgs rows;
  CategoryArgs categories;
  Layout table_of_row;
  DeviceKeys keys;
  DeviceOperand row_ids;
  int32_t segment_count;
  int32_t segments_per_warp;
  FastDivisor blocks_per_row;
  // For each segment of each row.
  uint32_t* max_logits;  // As ordered bits.
  float* min_key_bounds;
  float* masses;  // Relative to the segment's largest logit.
};

// Copies host bytes as kernel arguments, which a launch reads at once and a CUDA graph retains.
template <int kBytes>
struct UploadArgs {
  std::byte* to;
  int64_t size;
  alignas(kAlignment) std::byte bytes[kBytes];
};
using SmallUploadArgs = UploadArgs<1024>;
using LargeUploadArgs = UploadArgs<32'000>;

// A mergeable kernel serves several requests in one launch: the blocks from `first_block` up to the next entry's
// use `args`. With no entries, all blocks use `single`.
struct BatchEntry {
  int64_t first_block;
  const void* args;
};
struct BatchTable {
  const BatchEntry* entries;
  int64_t entry_count;
};
template <class Args>
struct MergeableArgs {
  BatchTable table;
  Args single;
};

}  // namespace variate::cuda
