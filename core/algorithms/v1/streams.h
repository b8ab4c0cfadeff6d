#pragma once

#include "core/algorithms/algorithm.h"

// Connects a request to its source of words. docs/algorithms.md specifies the sources other than Philox.
namespace variate {

// Returns the stages' key. With per-row keys its words are zero, and the graph gets their table.
StreamKey DeriveStreamKeys(const LoweringContext& context, Generator generator, std::string_view stream_name,
                           const Range& key_positions);

// The rest are for a generator that HasPoints.

std::vector<std::string_view> ListMonotoneDistributions();
absl::Status ValidateMonotoneDistribution(const Request& request);
// The request's parameters must be valid.
absl::Status ValidatePointShape(const Request& request, Generator generator);

// Makes each item's row its point, and its index its first dimension. An item is an element, or a row sampler's row,
// and has `item_dimensions` dimensions.
void AssignPoints(const Request& request, int64_t item_dimensions, WordLayout& words);

}  // namespace variate
