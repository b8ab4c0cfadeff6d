#include "variate/argument.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <ranges>

namespace variate {
namespace {

// Number stores int64, uint64 and double values exactly.
static_assert(std::numeric_limits<long double>::digits >= 64);

template <class T>
bool IsExactIn(long double value) {
  if constexpr (std::integral<T>) {
    if (!(value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max())) return false;
  }
  return static_cast<T>(value) == value;
}

template <class T>
Array MakeArray(const std::vector<long double>& values) {
  return Array::Of(DTypeOf<T>(), std::vector<T>(values.begin(), values.end()));
}

}  // namespace

Argument::Argument(std::initializer_list<Number> numbers) {
  auto values = numbers | std::views::transform(&Number::value_) | std::ranges::to<std::vector>();
  const bool has_large_integer = std::ranges::any_of(
      numbers, [](const Number& number) { return number.is_integer_ && std::abs(number.value_) > 0x1p53; });
  if (has_large_integer && std::ranges::all_of(values, IsExactIn<int64_t>)) {
    value_ = MakeArray<int64_t>(values);
  } else if (has_large_integer && std::ranges::all_of(values, IsExactIn<uint64_t>)) {
    value_ = MakeArray<uint64_t>(values);
  } else {
    // No dtype represents an integer that would round here. Validation rejects NaN by the parameter's name.
    std::ranges::replace_if(values, std::not_fn(IsExactIn<double>), std::numeric_limits<long double>::quiet_NaN());
    value_ = MakeArray<double>(values);
  }
}

}  // namespace variate
