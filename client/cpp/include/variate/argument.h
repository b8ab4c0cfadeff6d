#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "variate/element.h"
#include "variate/spec.h"
#include "variate/tensor.h"

namespace variate {

// A distribution's parameter value: a number, a list, a vector, an earlier result or, for several
// axes, Array::Of(dtype, values, shape). Omitting one is a compile error.
class Argument {
 public:
  // NOLINTBEGIN(google-explicit-constructor): these classes exist for their implicit conversions.
  // An element of a braced list. Integers keep all 64 bits.
  class Number {
   public:
    Number(double value) : value_(value), is_integer_(false) {}
    template <std::integral T>
      requires Element<T>
    Number(T value) : value_(value), is_integer_(true) {}

   private:
    friend class Argument;
    long double value_;
    bool is_integer_;
  };

  template <std::floating_point T>
  Argument(T number) : value_(static_cast<double>(number)) {}
  template <std::integral T>
  Argument(T number) : value_(Integer(number)) {}
  Argument(Integer number) : value_(number) {}
  Argument(Array array) : value_(std::move(array)) {}
  // The array is float64, unless an integer exceeds 2^53 in magnitude.
  Argument(std::initializer_list<Number> numbers);
  template <Element T>
  Argument(std::vector<T> values) : value_(Array::Of(DTypeOf<T>(), std::move(values))) {}
  template <Element T>
  Argument(Tensor<T> tensor) : value_(Array::Of(DTypeOf<T>(), std::move(tensor.values), tensor.shape)) {}
  // NOLINTEND(google-explicit-constructor)

  void MoveInto(Spec& spec, const char* name) && {
    if (value_) spec.parameters.push_back({name, *std::move(value_)});
  }

  // Libraries disagree on the meaning of a truncated_normal with one bound. This sets the omitted bound to
  // NaN, so that the request is rejected when it is used.
  static void MarkOmittedBound(Spec& spec);

 protected:
  Argument() = default;

 private:
  std::optional<ParameterValue> value_;
};

// A parameter that has a default.
class OptionalArgument : public Argument {
 public:
  using Argument::Argument;
  OptionalArgument() = default;
};

}  // namespace variate
