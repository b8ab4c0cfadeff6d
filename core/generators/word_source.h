#pragma once

#include <concepts>

#include "core/base/type_list.h"
#include "core/generators/aes_source.h"
#include "core/generators/antithetic_source.h"
#include "core/generators/philox_source.h"
#include "core/generators/sobol_source.h"

namespace variate::VARIATE_TARGET {

// On a CPU, a source has one of two bulk interfaces. This one gives word k of a run of consecutive elements of a
// row, each at its index from the start of the first one's group.
template <class Source>
concept GeneratesRuns = requires(const StreamKey& key, uint32_t k, typename Source::GroupGenerator groups,
                                 uint64_t index, RowId row, uint32_t* out) {
  (typename Source::GroupGenerator(key, k, row));
  groups.SetRow(row);
  groups.Generate(index, Source::GroupGenerator::kMinRunLength, out);
};

template <class Source>
concept GeneratesRectangles = requires(const StreamKey& key, uint32_t k, const Rectangle& rectangle, uint32_t* out) {
  Source::GenerateRectangle(key, k, rectangle, out);
};

// A pure function from a key and an address (see word_layout.h) to random words. Samplers are compiled
// once, and reach the key's source through the functions below.
template <class Source>
concept WordSource = requires(const StreamKey& key, const ElementIndex& element, uint32_t k) {
  // The element's own block for a purpose and an attempt.
  { Source::GenerateBlock(key, element, k, k) } -> std::same_as<Block>;
  // Word k of the first attempt.
  { Source::GenerateFirstWord(key, element, k) } -> std::same_as<U32>;
} && (GeneratesRuns<Source> || GeneratesRectangles<Source>);

// In the order of Generator.
using WordSourceList = TypeList<PhiloxSource, AesSource, SobolSource, AntitheticSource>;

template <class Visit, WordSource First, WordSource... Rest>
VARIATE_INLINE auto VisitWordSource(TypeList<First, Rest...> /*sources*/, [[maybe_unused]] int index, Visit visit) {
  if constexpr (sizeof...(Rest) > 0) {
    if (index > 0) return VisitWordSource(TypeList<Rest...>(), index - 1, visit);
  }
  return visit(First());
}

// Returns visit(source) for the key's source.
template <class Visit>
VARIATE_INLINE auto VisitWordSource(const StreamKey& key, Visit visit) {
  return VisitWordSource(WordSourceList(), static_cast<int>(key.generator), visit);
}

VARIATE_OUTLINE Block DispatchBlock(ByValueIfScalar<StreamKey> key, ByValueIfScalar<ElementIndex> element,
                                    uint32_t purpose, uint32_t attempt) {
  return VisitWordSource(
      key, [&](auto source) VARIATE_INLINE_LAMBDA { return source.GenerateBlock(key, element, purpose, attempt); });
}

VARIATE_OUTLINE U32 DispatchFirstWord(ByValueIfScalar<StreamKey> key, ByValueIfScalar<ElementIndex> element,
                                      uint32_t k) {
  return VisitWordSource(key,
                         [&](auto source) VARIATE_INLINE_LAMBDA { return source.GenerateFirstWord(key, element, k); });
}

// These test for Philox inline, so that a kernel whose generator is constant holds no other source's code.
VARIATE_INLINE Block GenerateBlock(const StreamKey& key, const ElementIndex& element, uint32_t purpose,
                                   uint32_t attempt) {
  if (key.generator == Generator::kPhilox) return PhiloxSource::GenerateBlock(key, element, purpose, attempt);
  return DispatchBlock(key, element, purpose, attempt);
}

VARIATE_INLINE U32 GenerateFirstWord(const StreamKey& key, const ElementIndex& element, uint32_t k) {
  if (key.generator == Generator::kPhilox) return PhiloxSource::GenerateFirstWord(key, element, k);
  return DispatchFirstWord(key, element, k);
}

// The words of one attempt. A sampler reads any type with Word() and Refinement().
template <int kWords>
struct AttemptWords {
  static_assert(kWords <= kMaxAttemptWords);

  // For a first attempt, the caller fills in `word`.
  VARIATE_INLINE AttemptWords(const StreamKey& stream_key, const ElementIndex& index)
      : key(stream_key), element(index) {}

  VARIATE_INLINE U32 Word(int k) const { return word[k]; }
  // Four more words. By convention, refinement k extends word k.
  VARIATE_INLINE Block Refinement(uint32_t r) const {
    return GenerateBlock(key, element, kRefinementPurpose | r, attempt);
  }

  // Advances to a later attempt, of which the first `count` words will be read.
  VARIATE_INLINE void Retry(uint32_t number, int count) {
    attempt = number;
    VARIATE_UNROLL
    for (int k = 0; k < kWords; k += 4) {
      if (k >= count) break;
      const Block block = GenerateBlock(key, element, k / 4, attempt);
      VARIATE_UNROLL
      for (int j = 0; j < 4; ++j) word[k + j] = block.word[j];
    }
  }

  StreamKey key;
  ElementIndex element;
  uint32_t attempt = 0;
  U32 word[(kWords + 3) / 4 * 4];
};

}  // namespace variate::VARIATE_TARGET
