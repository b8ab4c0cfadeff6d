#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/charconv.h"
#include "absl/strings/str_split.h"
#include "variate/catalogue.h"
#include "variate/spec.h"

namespace variate {

// A distribution with the parameters of its catalogue example, in `row_count` rows of about `width` elements.
inline Spec MakeExampleSpec(const DistributionInfo& info, int64_t row_count, int64_t width) {
  Spec spec = {.distribution = std::string(info.name), .shape = {row_count, width}, .seed = Integer(7)};
  for (const absl::string_view item : absl::StrSplit(std::string(info.example), ' ')) {
    const std::pair<std::string, std::string> pair = absl::StrSplit(item, '=');
    std::vector<double> values;
    for (const absl::string_view number : absl::StrSplit(pair.second, absl::ByAnyChar(",;"))) {
      absl::from_chars(number.data(), number.data() + number.size(), values.emplace_back());
    }
    const int64_t line_count = 1 + std::ranges::count(pair.second, ';');
    const int64_t length = std::ssize(values) / line_count;
    if (length > 1 && info.range != ValueRange::kIndices) spec.shape = {row_count * width / length, length};
    spec.parameters.push_back({pair.first, values[0]});
    if (length == 1) continue;
    spec.parameters.back().value =
        Array::Of(DType::kFloat64, values, line_count > 1 ? Shape{line_count, length} : Shape{length});
  }
  return spec;
}

}  // namespace variate
