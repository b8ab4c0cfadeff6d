#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "variate/plan.h"

namespace variate::python {

// Shuffles each of `row_count` rows of `row_length` items, which have one size and fill `items`, as docs/numpy.md
// specifies. `words` is a long enough plan of uniform uint32 values. Returns false if `stop` returned true, which
// leaves each row partly shuffled.
bool ShuffleRows(const Plan& words, std::span<std::byte> items, int64_t row_count, int64_t row_length,
                 const StopCheck& stop);

}  // namespace variate::python
