#pragma once

#include <span>

#include "core/simd/dispatch.h"

namespace variate {

enum class MathFunction { kLog, kLog1p, kExp, kExpm1, kSinQuarterTurns, kNormalOfTail, kNormalOfCenter };

// Replaces each value by the function's result, on one CPU target. Sizes are multiples of 16.
struct MathFunctions {
  void (*floats)(MathFunction function, std::span<float> values);
  void (*doubles)(MathFunction function, std::span<double> values);
};

VARIATE_DECLARE_DISPATCHED(GetMathFunctions, MathFunctions())

}  // namespace variate
