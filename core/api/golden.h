#pragma once

#include <string>
#include <vector>

#include "variate/spec.h"

namespace variate {

struct GoldenRequest {
  std::string name;  // Recorded with the digests, so it never changes.
  Spec spec;         // Has no dtype: it applies to every dtype in which it is accepted.
};

// Requests that cover every algorithm, distribution and method, on both sides of each switch between
// methods. The tests hold their digests, and a GPU must match the CPU on them before it is used.
// A smaller `row_count` gives the first rows of the same tensors.
std::vector<GoldenRequest> ListGoldenRequests(int64_t row_count);

}  // namespace variate
