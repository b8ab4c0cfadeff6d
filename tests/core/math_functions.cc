#include "tests/core/math_functions.h"

#include "core/math/exp.h"
#include "core/math/inverse_normal.h"
#include "core/math/sine.h"

namespace variate::VARIATE_TARGET {
namespace {

template <class T>
VARIATE_INLINE Vec<T> Evaluate(MathFunction function, Vec<T> x) {
  switch (function) {
    case MathFunction::kLog:
      return Log(x);
    case MathFunction::kLog1p:
      return Log1p(x);
    case MathFunction::kExp:
      return Exp(x);
    case MathFunction::kExpm1:
      return Expm1(x);
    case MathFunction::kSinQuarterTurns:
      return SinQuarterTurns(x);
    case MathFunction::kNormalOfTail:
      return InverseNormal(Centered<T>{1 - x, -x});
    default:
      return InverseNormal(Centered<T>{x, x - 1});
  }
}

template <class T>
void EvaluateAll(MathFunction function, std::span<T> values) {
  for (size_t i = 0; i < values.size(); i += kLanes) Store(Evaluate(function, Load<T>(&values[i])), &values[i]);
}

}  // namespace

MathFunctions GetMathFunctions() { return {EvaluateAll<float>, EvaluateAll<double>}; }

}  // namespace variate::VARIATE_TARGET
