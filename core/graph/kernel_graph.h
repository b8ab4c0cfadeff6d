#pragma once

#include <cstdint>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "core/base/operand.h"
#include "core/base/settings.h"
#include "core/generators/key_table.h"
#include "core/generators/sobol_table.h"
#include "core/request/category_operands.h"

// What a back end must compute for a request, as plain data that refers to no device and no algorithm.
namespace variate {

// Which random words serve each of a stage's elements.
struct WordLayout {
  // From a layout of each row's position 0, the layout of these positions in each row.
  WordLayout ExpandRows(const Range& positions) const {
    WordLayout words = {key, index, row, row_keys.Split(positions.size)};
    words.index.origin += positions.start;
    words.index.Append(positions.size, positions.step);
    words.row.view.Append(positions.size, 0);
    return words;
  }

  // If the elements are evenly spaced points with the same consecutive dimensions, their number. Otherwise 0.
  int64_t GetPointWidth() const {
    constexpr int64_t kMinElementsPerKey = 16;
    if (!HasPoints(key.generator) || row.source != Operand::Source::kAddress) return 0;
    if (row_keys.table != nullptr && row_keys.items_per_key < kMinElementsPerKey) return 0;
    std::span<const View::Axis> axes = index.axes;
    if (!axes.empty() && axes[0].stride == 0) axes = axes.subspan(1);
    if (axes.empty()) return 1;
    return axes.size() == 1 && axes[0].stride == 1 ? axes[0].size : 0;
  }

  StreamKey key = {};
  View index = {};  // Within the row.
  Operand row = {};
  RowKeys row_keys = {};            // Over elements.
  SobolColumns sobol_columns = {};  // Of the point width, if the CPU back end has computed them.
};

// Elements that each depend only on their own words and parameters.
struct DrawStage {
  int sampler = 0;  // An index into SamplerList.
  WordLayout words = {};
  Settings settings = {};  // Its format is that of the stage's output.
  Operands parameters = {};
};

// The next three stages transform a DrawStage's rows of `input_length` values.

// float64 logs to the shares of their exponentials in each row's sum.
struct NormalizeStage {
  int64_t input_length = 0;
  Operand alpha;  // Over rows, for validation.
};

// A row z to loc + factor z, for a factor of shape [dimension, input_length].
struct AffineStage {
  int64_t input_length = 0;
  int64_t dimension = 0;
  Operand loc;  // Over rows. A scalar means 0.
  Operand factor;
  TableLayout factors;
  // Over tables. If it is an array, it is in device memory, and the back end computes `factor` from it.
  Operand cov = {};
};

// uint32 swap partners to the first items of a Fisher-Yates shuffle.
struct ShuffleStage {
  int64_t input_length = 0;
  int64_t item_count = 0;
};

// Brownian paths. It draws only the normals that the window's positions depend on.
struct BrownianStage {
  DrawStage GetNormals(const Range& dimensions) const {
    DrawStage normals = first_normals;
    normals.words = normals.words.ExpandRows(dimensions);
    return normals;
  }

  DrawStage first_normals;  // Of each row's dimension 0.
  int64_t step_count = 0;
  Operand times;  // Over tables. A scalar means 1, 2, ...
  TableLayout tables;
};

// Maps each position through its row's keyed Bijection.
struct BijectionStage {
  StreamKey key = {};
  int64_t item_count = 0;
};

// The same through its CipherBijection.
struct CipherBijectionStage : BijectionStage {};

// Applies the filters to each table of categories. One of the next two stages follows.
struct FilterStage {
  CategoryOperands categories;
  Operand row_values;          // The categories' values over rows rather than tables.
  int64_t min_kept_count = 1;  // A table that keeps fewer categories is invalid.
};

// Draws categories with replacement, by inverting their cumulative weights.
struct InversionStage {
  WordLayout words;
};

// Draws categories without replacement, in the order of their exponential keys.
struct RaceStage {
  StreamKey key = {};
};

// Distributes each row's count over its categories, by a count tree.
struct CountTreeStage {
  StreamKey key = {};
  bool has_replacement = false;  // MultinomialCounts if so, and otherwise MultivariateHypergeometric.
  int64_t category_count = 0;
  Operand count;  // Over rows, as is the next.
  Operand values;
  TableLayout tables;  // Of the values.
};

// Maps each of a DrawStage's float64 uniforms to a category, by cumulative weights that are summed in index order.
struct SequentialCdfStage {
  Operand logits;  // Over tables.
  TableLayout tables;
  int64_t category_count = 0;
};

// Combines each element of an array with its own words.
struct TransformStage {
  int transform = 0;  // An index into TransformList.
  double parameter = 0;
  Array input = {};  // With the window's elements.
  WordLayout words = {};
};

using Stage = std::variant<DrawStage, NormalizeStage, AffineStage, ShuffleStage, BrownianStage, BijectionStage,
                           CipherBijectionStage, FilterStage, InversionStage, RaceStage, CountTreeStage,
                           SequentialCdfStage, TransformStage>;

// The rows of a row sampler's window.
struct RowLayout {
  int64_t count = 0;
  Range positions = {};  // The window's last axis.
  Operand ids = {};
  RowKeys keys = {};  // Over rows.
};

// Each stage reads the output of the one before, and the last writes the window's elements.
struct KernelGraph {
  // The stage before the last.
  template <class Input>
  const Input& GetInputStage() const {
    return std::get<Input>(stages[stages.size() - 2]);
  }

  Settings settings = {};  // The request's.
  int64_t size = 0;
  RowLayout rows = {};
  // Whether the back end must validate the parameters, since some array is in device memory.
  bool needs_validation = false;
  std::unique_ptr<KeyTable> key_table = nullptr;
  std::unique_ptr<uint32_t[]> round_keys = nullptr;        // Of AES.
  std::unique_ptr<double[]> covariance_factors = nullptr;  // Of a `cov` in host memory.
  absl::InlinedVector<Stage, 1> stages = {};               // None if size is 0.
};

}  // namespace variate
