#pragma once

#include "core/base/settings.h"
#include "core/math/float_bits.h"

namespace variate::VARIATE_TARGET {

// A 128-bit integer.
struct Int128 {
  VARIATE_INLINE Mask<uint64_t> operator<(const Int128& other) const {
    return (upper < other.upper) | ((upper == other.upper) & (lower < other.lower));
  }
  VARIATE_INLINE static Int128 From(int64_t x) { return {x < 0 ? -1 : 0, static_cast<uint64_t>(x)}; }

  I64 upper;
  U64 lower;
};

// The parameters of the elements in a vector's lanes, by their position in kInfo.
struct Arguments {
  VARIATE_INLINE explicit Arguments(const Settings& request_settings) : settings(request_settings) {}

  // Adding 0 makes -0 the same parameter as 0.
  VARIATE_INLINE F64 GetReal(int p) const { return BitCast<double>(bits[p]) + 0; }
  VARIATE_INLINE Int128 GetInteger(int p) const {
    const Extension extension = settings.extension[p];
    if (extension == Extension::kSigned) return {ShiftRight<63>(BitCast<int64_t>(bits[p])), bits[p]};
    return {extension == Extension::kPlusTwoTo64 ? 1 : 0, bits[p]};
  }
  VARIATE_INLINE bool GetFlag(int p) const { return !All(bits[p] == 0); }
  VARIATE_INLINE bool IsGiven(int p) const { return settings.given[p]; }
  VARIATE_INLINE const Format& format() const { return settings.format; }

  const Settings& settings;
  U64 bits[kMaxParameters];
  // Whether the sampler makes only one attempt, which repays no precomputation. It changes no result.
  bool is_single_use = false;
};

}  // namespace variate::VARIATE_TARGET
