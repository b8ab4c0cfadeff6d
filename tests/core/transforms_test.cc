#include "variate/transforms.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/base/element.h"
#include "core/simd/dispatch.h"
#include "tests/core/transform_inputs.h"

namespace variate {
namespace {

template <class T>
std::vector<T> FillOnEveryInstructionSet(const std::function<absl::StatusOr<Plan>()>& create_plan) {
  const InstructionSet active = *GetActiveInstructionSet();
  std::vector<T> first;
  for (const InstructionSet set : GetSupportedInstructionSets()) {
    SetActiveInstructionSet(set);
    const Plan plan = create_plan().value();
    std::vector<T> values(plan.size());
    plan.Fill(0, 7, values.data());
    plan.Fill(7, plan.size() - 7, &values[7]);
    if (first.empty()) first = values;
    EXPECT_EQ(std::memcmp(values.data(), first.data(), plan.bytes()), 0) << GetName(set);
  }
  SetActiveInstructionSet(active);
  return first;
}

// T is the compiler's own type, whose arithmetic is the reference.
template <class T, class Wide>
void ExpectDropoutEqualsItsFormula(DType dtype) {
  Spec spec = {.shape = {50, 5000}, .seed = Integer(3), .path = {"layer"}, .window = {{1, 9}, {3, 4001}}};
  const Array input = MakeTransformInput(dtype, 9 * 4001, 1);
  for (const double p : {0.0, 0.1, 0.3, 0.5, 0.77, 0.999, 1.0}) {
    const std::vector<T> output = FillOnEveryInstructionSet<T>([&] { return PlanDropout(spec, input, p); });
    spec.distribution = "bernoulli";
    spec.parameters = {{"p", 1 - p}};
    const std::vector<uint8_t> mask = Draw(spec);
    for (size_t i = 0; i < output.size(); ++i) {
      const auto x = static_cast<Wide>(ReadElement<T>(input.bytes.data(), static_cast<int64_t>(i)));
      const auto expected = static_cast<double>(static_cast<T>(x * mask[i] / static_cast<Wide>(p < 1 ? 1 - p : 1)));
      const auto actual = static_cast<double>(output[i]);
      ASSERT_TRUE(std::isnan(expected) ? std::isnan(actual)
                                       : actual == expected && std::signbit(actual) == std::signbit(expected))
          << NameOf(dtype) << ": x = " << x << ", p = " << p << ": " << actual << ", not " << expected;
    }
  }
}

TEST(Dropout, EqualsItsFormula) {
  ExpectDropoutEqualsItsFormula<_Float16, float>(DType::kFloat16);
  ExpectDropoutEqualsItsFormula<__bf16, float>(DType::kBFloat16);
  ExpectDropoutEqualsItsFormula<float, float>(DType::kFloat32);
  ExpectDropoutEqualsItsFormula<double, double>(DType::kFloat64);
}

std::vector<uint16_t> RoundStochastically(const Array& input, DType dtype) {
  return FillOnEveryInstructionSet<uint16_t>(
      [&] { return PlanStochasticRounding({.shape = input.shape, .dtype = dtype, .seed = Integer(5)}, input); });
}

TEST(StochasticRounding, GivesOneOfTheTwoNeighbors) {
  const Array input = MakeTransformInput(DType::kFloat32, 100'003, 2);
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    const std::vector<uint16_t> output = RoundStochastically(input, dtype);
    const auto get_magnitude = [&](int bits) {
      return ElementAsDouble(dtype, std::array{static_cast<uint16_t>(bits)}.data(), 0);
    };
    for (int64_t i = 0; i < std::ssize(output); ++i) {
      const double x = ReadElement<float>(input.bytes.data(), i);
      const int bits = output[i] & 0x7FFF;
      ASSERT_EQ(std::isnan(x), std::isnan(get_magnitude(bits)));
      if (std::isnan(x)) continue;
      ASSERT_EQ(output[i] >> 15, std::signbit(x));
      ASSERT_TRUE((bits == 0 || get_magnitude(bits - 1) < std::abs(x)) && !(get_magnitude(bits + 1) <= std::abs(x)))
          << x << " gave " << get_magnitude(bits);
    }
  }
}

TEST(StochasticRounding, IsUnbiased) {
  constexpr int kCount = 200'000;
  struct Case {
    DType dtype;
    float value;
    double spacing;
  };
  for (const auto [dtype, value, spacing] : {Case{DType::kBFloat16, 1.001F, 0x1p-7},
                                             {DType::kBFloat16, -3e-41F, 0x1p-133},
                                             {DType::kFloat16, -1.0003F, 0x1p-10},
                                             {DType::kFloat16, 1e-8F, 0x1p-24},
                                             {DType::kFloat16, 6.1e-5F, 0x1p-24},
                                             {DType::kFloat16, 65500, 32}}) {
    const std::vector<uint16_t> output =
        RoundStochastically(Array::Of(DType::kFloat32, std::vector(kCount, value)), dtype);
    double sum = 0;
    for (int i = 0; i < kCount; ++i) sum += ElementAsDouble(dtype, output.data(), i);
    EXPECT_NEAR(sum / kCount, value, 5 * spacing / 2 / std::sqrt(kCount));
  }
}

TEST(Transforms, ErrorsNameTheCause) {
  using testing::HasSubstr;
  const Spec spec = {.shape = {2}};
  EXPECT_THAT(PlanDropout(spec, Doubles({1, 2}), 1.5).status().ToString(), HasSubstr("p = 1.5"));
  EXPECT_THAT(PlanDropout(spec, Doubles({1}), 0.5).status().ToString(), HasSubstr("input = 8 bytes"));
  EXPECT_THAT(PlanDropout(spec, Array::Of(DType::kInt32, std::vector{1, 2}), 0.5).status().ToString(),
              HasSubstr("int32"));
  EXPECT_THAT(PlanStochasticRounding(spec, Doubles({1, 2})).status().ToString(), HasSubstr("must be float32"));
}

}  // namespace
}  // namespace variate
