#pragma once

#include <optional>
#include <vector>

#include "core/distributions/multinomial.h"
#include "core/request/category_operands.h"
#include "core/simd/array_scan.h"

namespace variate::VARIATE_TARGET {

// One row of a multinomial's values in host memory, and what its filters keep. Validation and the CPU back end
// share it.
struct CategoryRow {
  // The most heap memory that applying the filters takes, for any number of categories.
  static constexpr int64_t kFilterBytes = 1 << 20;

  // `known_cut` skips the filters.
  CategoryRow(const CategoryOperands& operands, int64_t table, Progress& progress,
              const CategoryCut* known_cut = nullptr);

  VARIATE_INLINE CategoryScale GetScale() const { return {logits, GetMaxValue(), filters.inverse_temperature}; }

  // Computed on first use, since unfiltered draws without replacement do not need it.
  double GetMaxValue() const;

  // The first `count` categories in rank order that are not absent, unsorted but with the last one last.
  std::vector<Category> SelectFirst(int64_t count) const;
  int64_t CountKept() const;

  bool logits;
  ArraySpan values;
  CategoryFilters filters;
  CategoryCut cut;

 private:
  mutable std::optional<double> max_value_;
};

}  // namespace variate::VARIATE_TARGET
