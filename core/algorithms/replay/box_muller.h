#pragma once

#include "core/math/log.h"
#include "core/math/sincos.h"

namespace variate::VARIATE_TARGET {

inline constexpr double kTwoPi = 6.283185307179586;

// Two normals from a uniform above 0 and an angle (Box and Muller 1958). float32's log, sine and
// cosine are computed in double, so nearly all are correctly rounded, as nearly all of glibc's are.
template <class T>
VARIATE_INLINE SineAndCosine<T> BoxMuller(Vec<T> u, Vec<T> angle) {
  const Vec<T> radius = Sqrt(Cast<T>(Log(Cast<double>(u))) * -2);
  const SineAndCosine<T> direction = SinCos(angle);
  return {radius * direction.sine, radius * direction.cosine};
}

}  // namespace variate::VARIATE_TARGET
