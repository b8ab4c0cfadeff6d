#pragma once

#include "tests/core/random_requests.h"

namespace variate {

struct Replayed {
  const char* algorithm;
  const char* distribution;
};

inline constexpr Replayed kReplayed[] = {
    {"tensorflow", "uniform"}, {"tensorflow", "integers"},
    {"tensorflow", "normal"},  {"tensorflow", "truncated_normal"},
    {"tensorflow", "gamma"},   {"tensorflow", "multinomial"},
    {"xla", "uniform"},        {"xla", "integers"},
    {"xla", "normal"},         {"xla", "truncated_normal"},
};

// One of v1's random requests that the algorithm accepts too.
inline Spec RandomReplay(const Replayed& replayed, RandomRequests& random) {
  while (true) {
    Spec spec = random.Accepted(replayed.distribution);
    spec.algorithm = replayed.algorithm;
    spec.seed = SeedPair(random.Below(1000) - 500, random.Below(int64_t{1} << 31));
    if (spec.distribution == "multinomial") {
      const auto logits = std::ranges::find(spec.parameters, "logits", &Parameter::name);
      if (logits == spec.parameters.end()) continue;
      spec.parameters = {*logits, {"replacement", Integer(1)}};
      spec.dtype = random.Pick<DType>({DType::kInt32, DType::kInt64});
    }
    if (spec.distribution == "normal" && std::ranges::none_of(spec.parameters, [](const Parameter& parameter) {
          return std::holds_alternative<Array>(parameter.value);
        })) {
      spec.shape = random.Pick<Shape>({{4999}, {3, 701}, {701, 3}, {3, 2500}, {2, 2500}, {6, 40}, {5, 7, 5}, {}});
    }
    if (Plan::Create(spec).ok()) return spec;
  }
}

}  // namespace variate
