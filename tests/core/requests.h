#pragma once

#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/distributions/parts/example.h"
#include "variate/plan.h"

namespace variate {

inline Array Doubles(std::vector<double> values, std::optional<Shape> shape = std::nullopt) {
  return Array::Of(DType::kFloat64, std::move(values), std::move(shape));
}

template <class T = uint8_t>
std::vector<T> Draw(const Spec& spec) {
  const Plan plan = Plan::Create(spec).value();
  std::vector<T> values(plan.bytes() / sizeof(T));
  plan.Fill(0, plan.size(), values.data());
  return values;
}

}  // namespace variate
