#pragma once

#include <initializer_list>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/algorithms/algorithm.h"
#include "core/algorithms/samplers.h"
#include "core/base/error.h"

// What the algorithms tensorflow and xla share.
namespace variate {

// An error that names the algorithm, as "field = value: algorithm xla `condition`".
absl::Status InvalidReplayError(const Request& request, std::string_view field, std::string_view value,
                                std::string_view condition);

// Rejects a request that gives any of these parameters.
absl::Status RejectParameters(const Request& request, std::initializer_list<int> parameters,
                              std::string_view condition);

// Rejects any other dtype.
absl::Status ValidateDType(const Request& request, std::initializer_list<DType> dtypes);

// The seed pair, as the bits of two int64.
absl::StatusOr<std::pair<uint64_t, uint64_t>> GetReplaySeeds(const Request& request);

// TensorFlow encrypts the seeds under a fixed key to get the stream's key and upper counter.
StreamKey MixSeeds(uint64_t first, uint64_t second);

// Validates the parameters and draws the window's elements, each at its row-major position in the stream.
template <class Distribution>
absl::Status LowerElements(const LoweringContext& context, const StreamKey& key) {
  context.AddDrawStage(scalar::kSamplerIndex<Distribution>, key);
  return context.ValidateElements(scalar::kSamplerIndex<Distribution>);
}

absl::Status LowerReplayIntegers(const LoweringContext& context, const StreamKey& key);

}  // namespace variate
