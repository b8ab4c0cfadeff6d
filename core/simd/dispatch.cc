#include "core/simd/dispatch.h"

#include <sys/auxv.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <optional>
#include <vector>

#include "core/base/error.h"

namespace variate {
namespace {

std::atomic<std::optional<InstructionSet>> active_set;

}  // namespace

std::span<const InstructionSet> GetSupportedInstructionSets() {
  static const auto& sets = *new std::vector<InstructionSet>([] {
    // These match the flags in cmake/SimdSources.cmake. hwy::SupportedTargets would require Highway's shared library.
    std::vector<InstructionSet> supported;
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul")) {
      if (__builtin_cpu_supports("x86-64-v4")) supported.push_back(InstructionSet::kAvx512);
      if (__builtin_cpu_supports("x86-64-v3")) supported.push_back(InstructionSet::kAvx2);
    }
#elif defined(__aarch64__)
    if ((getauxval(AT_HWCAP) & HWCAP_AES) != 0) supported.push_back(InstructionSet::kNeon);
#endif
    supported.push_back(InstructionSet::kScalar);
    std::erase_if(supported, std::not_fn(IsCompiled));
    return supported;
  }());
  return sets;
}

absl::StatusOr<InstructionSet> GetActiveInstructionSet() {
  if (const std::optional<InstructionSet> set = active_set.load(std::memory_order_relaxed)) return *set;
  if (GetSupportedInstructionSets().empty()) {
    return absl::FailedPreconditionError("this build of Variate requires a CPU with " VARIATE_INSTRUCTION_SETS
                                         ": rebuild it on this machine, or with VARIATE_NATIVE = OFF");
  }
  const char* requested = std::getenv("VARIATE_CPU_TARGET");
  for (const InstructionSet set : GetSupportedInstructionSets()) {
    if (requested == nullptr || *requested == '\0' || MatchesName(requested, GetName(set))) {
      SetActiveInstructionSet(set);
      return set;
    }
  }
  return absl::FailedPreconditionError("VARIATE_CPU_TARGET = " + Quote(requested) + ": this CPU supports " +
                                       JoinNames(GetSupportedInstructionSets(), GetName));
}

void SetActiveInstructionSet(InstructionSet set) { active_set.store(set, std::memory_order_relaxed); }

}  // namespace variate
