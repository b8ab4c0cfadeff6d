#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

// Declares, in namespace variate, a function that SIMD sources define for each instruction set.
// `function##For(instruction_set)` returns that variant.
// clang-format off
#define VARIATE_DECLARE_DISPATCHED(function, ...)                      \
  namespace avx512 { std::type_identity_t<__VA_ARGS__> function; }     \
  namespace avx2 { std::type_identity_t<__VA_ARGS__> function; }       \
  namespace neon { std::type_identity_t<__VA_ARGS__> function; }       \
  namespace scalar { std::type_identity_t<__VA_ARGS__> function; }     \
  inline auto* function##For([[maybe_unused]] InstructionSet set) {    \
    using enum InstructionSet;                                         \
    if constexpr (IsCompiled(kAvx512)) { if (set == kAvx512) return avx512::function; } \
    if constexpr (IsCompiled(kAvx2)) { if (set == kAvx2) return avx2::function; }       \
    if constexpr (IsCompiled(kNeon)) { if (set == kNeon) return neon::function; }       \
    if constexpr (IsCompiled(kScalar)) return scalar::function;        \
    std::unreachable();                                                \
  }
// clang-format on

namespace variate {

enum class InstructionSet : uint8_t { kAvx512, kAvx2, kNeon, kScalar };

constexpr std::string_view GetName(InstructionSet set) {
  constexpr std::string_view kNames[] = {"avx512", "avx2", "neon", "scalar"};
  return kNames[std::to_underlying(set)];
}

constexpr bool IsCompiled(InstructionSet set) {
#ifndef VARIATE_OMIT_SCALAR
  if (set == InstructionSet::kScalar) return true;
#endif
  return std::string_view(VARIATE_INSTRUCTION_SETS).contains(GetName(set));
}

// The instruction sets that are compiled and that this CPU runs, fastest first.
std::span<const InstructionSet> GetSupportedInstructionSets();

// The instruction set of new plans: the fastest, or the one that VARIATE_CPU_TARGET names.
absl::StatusOr<InstructionSet> GetActiveInstructionSet();
void SetActiveInstructionSet(InstructionSet set);

}  // namespace variate
