#pragma once

#include <cstdint>

// The limits of Plan::Create, which checks them before any other work.
namespace variate {

inline constexpr int kMaxRank = 32;
inline constexpr int64_t kMaxElements = int64_t{1} << 60;
inline constexpr int kMaxPathSteps = 256;              // With those of a key.
inline constexpr int kMaxSeedTextBytes = 1 << 16;      // Of the seed and of each path step.
inline constexpr int64_t kMaxKeys = int64_t{1} << 26;  // In a window. Each takes 16 bytes of its plan.
inline constexpr int64_t kMaxCategories = (int64_t{1} << 31) - 1;

// Every combination of values that the window takes from its array parameters must be valid. Small
// arrays that broadcast against each other could otherwise require years of validation.
inline constexpr int64_t kMaxParameterCombinations = int64_t{1} << 36;

// Of the algorithm `sobol`.
inline constexpr int64_t kMaxSobolPoints = int64_t{1} << 32;
inline constexpr int kMaxSobolDimensions = 21'201;

}  // namespace variate
