#pragma once

#include "core/backends/cpu/position_list.h"
#include "core/backends/cpu/tile.h"
#include "core/distributions/negative_binomial.h"

namespace variate::VARIATE_TARGET {

// The second half of NegativeBinomial's first attempt, given a tile's `rates`. A vector with both small and large
// rates would pay for both of the Poisson's methods, so each method gets a list of its own.
template <class T>
VARIATE_OUTLINE void DrawPoissonCounts(const Tile& tile, const double* rates, uint32_t size, const Format& format,
                                       std::byte* values) {
  PositionList lists[2];
  for (uint32_t position = 0; position < size; position += kLanes) {
    const auto is_inside = Iota(position) < size;
    const auto is_small = Load<double>(rates + position) < kMinRejectionMean;
    lists[0].Append(is_inside & is_small, Iota(position));
    lists[1].Append(is_inside & !is_small, Iota(position));
  }
  for (PositionList& list : lists) {
    for (uint32_t attempt = 0; list.size > 0 && attempt < kMaxAttempts; ++attempt) {
      list.RunAttempts<T>(values, [&](U32 positions) VARIATE_INLINE_LAMBDA {
        const AttemptWords<1> outer(tile.key(), tile.GetElementIndex(positions));
        const NegativeBinomial::InnerWords words(outer, attempt);
        return PoissonSampler<T>(Gather(rates, positions), format, /*single_use=*/true).TryDraw(words);
      });
    }
  }
}

}  // namespace variate::VARIATE_TARGET
