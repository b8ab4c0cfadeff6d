#pragma once

#include "core/math/exp.h"

// stateless_categorical sums a row's weights in order, in double, and searches those running sums
// with the float64 uniforms. A logit that is not finite has no weight.
namespace variate::VARIATE_TARGET {

// Folds logits into the running maximum, which starts at -kMaxValue.
VARIATE_INLINE F64 FoldMaxLogit(F64 max_logit, F64 logit) {
  return Select(IsFinite(logit), Max(logit, max_logit), max_logit);
}

VARIATE_INLINE F64 GetLogitWeight(F64 logit, F64 max_logit) {
  return Select(IsFinite(logit), Exp(logit - max_logit), 0);
}

// The first category whose sum exceeds u times the total. With no weight, that is one past the last.
VARIATE_INLINE U32 SearchCumulativeSums(F64 u, const double* sums, uint32_t category_count) {
  const F64 target = u * sums[category_count - 1];
  U32 low = 0;
  for (uint32_t remaining = category_count + 1; remaining > 1; remaining -= remaining / 2) {
    low = Select(Gather(sums, low + (remaining / 2 - 1)) <= target, low + remaining / 2, low);
  }
  return low;
}

}  // namespace variate::VARIATE_TARGET
