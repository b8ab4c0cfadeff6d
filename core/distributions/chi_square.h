#pragma once

#include "core/distributions/parts/standard_gamma.h"

namespace variate::VARIATE_TARGET {

struct ChiSquare {
  enum { kDf };
  static constexpr ParameterInfo kParameters[] = {
      {.name = "df", .help = "the degrees of freedom, at least 0", .required = true},
  };
  static constexpr DistributionInfo kInfo = {
      "chi_square", "The chi-square distribution", Support::kFloats, ValueRange::kPositive, kParameters, "df=4"};
  static constexpr double kNanoseconds = 0.8;

  VARIATE_INLINE static void Validate(const Arguments& args, Validator& validator) {
    validator.CheckFitsDType(
        StandardGamma<double>::GetTailBound(validator.CheckNonNegative(args, kDf) * 0.5) * 2 <= args.format().max_value,
        kDf);
  }

  template <class T>
  struct Sampler : ScaledGamma<T> {
    VARIATE_INLINE explicit Sampler(const Arguments& args)
        : ScaledGamma<T>(args.GetReal(kDf) * 0.5, Select(args.GetReal(kDf) > 0, F64(2), 0), false, args.format()) {}
  };
};

}  // namespace variate::VARIATE_TARGET
