#pragma once

#include <cstdint>

#include "core/simd/target.h"

// The parts of multinomial that use no vector types.
namespace variate {

// One row's effective filters.
struct CategoryFilters {
  VARIATE_INLINE CategoryFilters(bool replacement, double temperature, uint64_t k, double p, double min_ratio)
      : greedy(temperature == 0),
        inverse_temperature(greedy ? 1 : 1 / temperature),
        top_k(k == 0 ? ~uint64_t{0} : k),
        top_p(p),
        min_p(min_ratio) {
    // At temperature 0 the most probable category has all the weight. Without replacement and with
    // no filter on weight, the others follow it in order.
    if (greedy && (replacement || top_p < 1 || min_p > 0)) {
      top_k = 1;
      top_p = 1;
      min_p = 0;
    }
  }

  bool greedy;
  double inverse_temperature;
  uint64_t top_k;
  double top_p;  // A category is kept if the mass ranked before it is below top_p of the total.
  double min_p;  // A category is kept if its weight is at least min_p times the largest.
};

// Categories rank by value, then by index.
struct Category {
  VARIATE_INLINE bool operator<(const Category& other) const {
    return value != other.value ? value > other.value : index < other.index;
  }

  double value;
  uint32_t index;
};

// A category's sort key for draws without replacement. See CategoryRace.
struct CategoryKey {
  VARIATE_INLINE bool operator<(const CategoryKey& other) const {
    if (key != other.key) return key < other.key;
    return error != other.error ? error < other.error : index < other.index;
  }

  double key;
  double error;
  uint32_t index;
};

}  // namespace variate
