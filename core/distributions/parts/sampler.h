#pragma once

#include "core/distributions/parts/validator.h"
#include "core/generators/word_source.h"
#include "variate/catalogue.h"

// A distribution is a struct with these members:
//
//   kInfo                       its name, value range and parameters
//   kNanoseconds                the approximate cost of a 32-bit element
//   Validate(args, validator)   the conditions on its parameters
//   kValidBetweenCorners        optional: parameters are valid if the corners of a box around them are
//   kIsMonotone                 optional: a value is a monotone function of word 0, or a row is a linear function of
//                               normals. Quasi-random and antithetic words keep their effect only through these
//   Sampler<T>                  for T = float and double, or uint32_t and uint64_t (signed values wrap)
//
// A Sampler is constructed from Arguments: once if they are scalars, otherwise for each vector. Each lane's
// result depends on that lane alone. It has these members:
//
//   kWords                      the maximum number of words that an attempt reads
//   words()                     optional: the number that these lanes read
//   kNormalWords                optional: bit k is set if word k starts a StandardNormal<T>, which a back end
//                               may precompute, unless the sampler has a member any_normal that is false
//   Draw(words)                 returns the value; or, for rejection sampling,
//   TryDraw(words)              returns an Attempt, and is repeated with new words until that is done
//   TryFastPath(words)          optional: a cheaper TryDraw that may leave more lanes not done
//   kModeCount, GetMode(),      optional: the common values of its flags, for which a GPU has specialized
//   SetMode(mode)               kernels. GetMode returns kUncommonMode for others; SetMode assigns the flags
namespace variate::VARIATE_TARGET {

template <class T>
struct Attempt {
  Vec<T> value;
  Mask<T> done;
};

// Gives a sampler with Run<kFastPath>(words) its TryDraw and TryFastPath.
template <class Sampler, class T>
struct FastPathSampler {
  template <class Words>
  VARIATE_INLINE Attempt<T> TryFastPath(const Words& words) const {
    return static_cast<const Sampler*>(this)->template Run<true>(words);
  }
  template <class Words>
  VARIATE_INLINE Attempt<T> TryDraw(const Words& words) const {
    return static_cast<const Sampler*>(this)->template Run<false>(words);
  }
};

template <class Sampler>
concept RejectionSampler =
    requires(const Sampler& sampler, const AttemptWords<1>& words) { sampler.TryDraw(words).done; };
template <class Sampler>
concept HasFastPath =
    requires(const Sampler& sampler, const AttemptWords<1>& words) { sampler.TryFastPath(words).done; };

template <class Sampler>
VARIATE_INLINE int CountWordsRead(const Sampler& sampler) {
  if constexpr (requires { sampler.words(); }) return sampler.words();
  return Sampler::kWords;
}

// Draws one vector from its first attempt's words, retrying in place until every lane is done.
template <class Sampler, class Words>
VARIATE_INLINE auto DrawWithRetries(const Sampler& sampler, Words& words) {
  if constexpr (RejectionSampler<Sampler>) {
    decltype(sampler.TryDraw(words)) result;
    for (uint32_t attempt = 0; attempt < kMaxAttempts; ++attempt) {
      if (attempt > 0) words.Retry(attempt, CountWordsRead(sampler));
      const auto next = sampler.TryDraw(words);
      result.value = attempt == 0 ? next.value : Select(result.done, result.value, next.value);
      result.done = attempt == 0 ? next.done : result.done | next.done;
      if (All(result.done)) break;
    }
    return result.value;
  } else {
    return sampler.Draw(words);
  }
}

// Such words serve one first attempt on a GPU. Their caller recomputes any element that is not done, or that asked
// for a refinement, so a sampler may skip its rare branches.
template <class Words>
concept DefersSlowPaths = Words::kDefersSlowPaths;

template <class Distribution>
concept MonotoneDistribution = Distribution::kIsMonotone;

inline constexpr int kUncommonMode = -1;

template <class Sampler>
inline constexpr uint32_t kNormalWordMask = [] {
  if constexpr (requires { Sampler::kNormalWords; }) return Sampler::kNormalWords;
  return 0U;
}();

// The T of a distribution's sampler for values of 32 or 64 bits.
template <class Distribution, int kBits>
using ValueType =
    std::conditional_t<Distribution::kInfo.support == Support::kFloats, std::conditional_t<kBits == 32, float, double>,
                       std::conditional_t<kBits == 32, uint32_t, uint64_t>>;

template <class Distribution>
inline constexpr int kParameterCount = static_cast<int>(Distribution::kInfo.parameters.size());

}  // namespace variate::VARIATE_TARGET
