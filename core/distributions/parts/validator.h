#pragma once

#include "core/distributions/parts/arguments.h"

namespace variate::VARIATE_TARGET {

// A draw may exceed the dtype's largest value with probability at most 2^-40. This is -log of that.
inline constexpr double kOverflowExponent = 27.73;

// Records the first condition that a vector of parameters violates.
struct Validator {
  template <class Flags>
  VARIATE_INLINE void CheckCondition(Flags holds, int p, const char* text, bool involves_others = false) {
    is_valid &= All(holds);
    if (All(holds)) [[likely]] {
      return;
    }
    if (condition != nullptr) return;
    condition = text;
    parameter = p;
    is_joint = involves_others;
    for (uint32_t bits = ToBitMask(holds); (bits & 1) != 0; bits >>= 1) ++lane;
  }
  // For a condition that involves other parameters or the dtype, which the error message then shows.
  template <class Flags>
  VARIATE_INLINE void CheckJointCondition(Flags holds, int p, const char* text) {
    CheckCondition(holds, p, text, true);
  }
  template <class Flags>
  VARIATE_INLINE void CheckFitsDType(Flags holds, int p) {
    CheckJointCondition(holds, p, "could give draws too large for the dtype");
  }
  // Limits kValidBetweenCorners to boxes whose corners also satisfy `holds`.
  template <class Flags>
  VARIATE_INLINE void CheckCornerCondition(Flags holds) {
    if (checks_corners) CheckCondition(holds, 0, "");
  }

  // Each of these returns the parameter.
  VARIATE_INLINE F64 CheckFinite(const Arguments& args, int p) {
    CheckCondition(IsFinite(args.GetReal(p)), p, "must be finite");
    return args.GetReal(p);
  }
  VARIATE_INLINE F64 CheckNonNegative(const Arguments& args, int p) {
    CheckCondition(CheckFinite(args, p) >= 0, p, "must not be negative");
    return args.GetReal(p);
  }
  VARIATE_INLINE F64 CheckProbability(const Arguments& args, int p) {
    CheckCondition((args.GetReal(p) >= 0) & (args.GetReal(p) <= 1), p, "must be from 0 to 1");
    return args.GetReal(p);
  }

  bool checks_corners = false;
  bool is_valid = true;  // A GPU reads only this, which makes its checks branch-free.
  const char* condition = nullptr;
  int parameter = 0;
  int lane = 0;
  bool is_joint = false;
};

}  // namespace variate::VARIATE_TARGET
