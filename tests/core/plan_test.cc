#include "variate/plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "core/math/narrowing.h"
#include "tests/core/requests.h"
#include "variate/limits.h"

namespace variate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string GetErrorMessage(const Spec& spec) {
  const absl::Status status = Plan::Create(spec).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  return std::string(status.message());
}

TEST(Errors, NameTheFieldItsValueAndTheCondition) {
  const std::pair<Spec, const char*> cases[] = {
      {{"gaussian\n"}, R"(distribution = "gaussian\n": must be one of uniform, integers)"},
      {{.distribution = "normal", .algorithm = "v0"}, R"(algorithm = "v0": must be one of v1)"},
      {{"normal", {{"sigma", 1.0}}}, R"(parameter = "sigma": normal takes loc, scale)"},
      {{"normal", {{"loc", 1.0}, {"LOC", 2.0}}}, "is given twice"},
      {{"gamma"}, "alpha is missing"},
      {{"normal", {}, {2}, DType::kInt8}, "dtype = int8: normal supports float16, bfloat16, float32, float64"},
      {{"normal", {}, {-1}}, "shape = [-1]: sizes must not be negative"},
      {{"normal", {}, {int64_t{1} << 32, int64_t{1} << 32}}, "the limit is 2^60 elements"},
      {{"normal", {}, Shape(kMaxRank + 1, 1)}, "shape = 33 axes: the limit is 32"},
      {{"normal", {}, {}, {}, Integer(1) << 64}, "seed: an integer must be from -2^63 to 2^64 - 1"},
      {{.distribution = "normal", .path = std::vector<PathStep>(257)}, "path = 257 steps: the limit is 256"},
      {{.distribution = "normal", .shape = {5}, .window = {{6}}}, "window[0].start = 6: must be from 0"},
      {{.distribution = "normal", .shape = {5}, .window = {{1, 3, 2}}}, "window[0].size = 3: must be from 0 to 2"},
      {{.distribution = "normal", .shape = {5}, .window = {{0, 1, 0}}}, "window[0].step = 0: must be at least 1"},
      {{.distribution = "normal", .shape = {5}, .window = {{}, {}}}, "window = 2 slices"},
      {{"normal", {{"scale", -1.0}}}, "scale = -1: must not be negative"},
      {{"normal", {{"loc", std::nan("")}}}, "loc = nan: must be finite"},
      {{"normal", {{"scale", Doubles({1, 2, 3, -4}, Shape{2, 2})}}, {7, 2, 2}},
       "scale[1, 1] = -4: must not be negative"},
      {{"normal", {{"loc", Doubles({1, 2})}}, {3}}, "loc of shape [2]: does not broadcast against shape [3]"},
      {{"normal", {{"loc", Doubles({1, 2}, Shape{3})}}, {3}}, "does not match its 16 bytes of float64"},
      {{"uniform", {{"low", 3.0}, {"high", 2.0}}}, "low = 3: must be at most high (high = 2, dtype = float32)"},
      {{"integers", {{"high", 2.5}}}, "high = 2.5: must be an integer"},
      {{"integers", {{"high", 129.0}}, {}, DType::kInt8}, "high = 129: must be at most the dtype's maximum + 1"},
      {{"poisson", {{"rate", 120.0}}, {}, DType::kInt8}, "rate = 120: could give draws too large for the dtype"},
      {{"gamma", {{"alpha", 1.0}, {"log", 2.0}}}, "log = 2: must be true or false"},
      {{"multinomial", {}, {1}}, "requires exactly one of them"},
      {{"dirichlet", {{"alpha", Doubles({1})}}, {}}, "requires a last axis"},
      {{"integers", {{"high", Doubles({2, 2.5})}}, {2}}, "high[1] = 2.5: must be an integer"},
      {{"multinomial", {{"weights", Doubles({1})}, {"top_k", -2.0}}, {1}}, "top_k = -2: must be from -1"},
      {{"multinomial", {{"weights", Doubles({1, 1, 1, -1}, Shape{2, 2})}}, {2, 1}}, "weights[1, 1] = -1"},
      {{"multinomial", {{"weights", Doubles({0, 5, 1, 0})}}, {3}}, "weights: has 2 positive values, too few for 3"},
      {{"multinomial", {{"weights", Doubles({3, 2, 1})}, {"top_k", 1.0}}, {2}}, "top_k: only 1 of weights are kept"},
      {{"permutation", {{"n", 3.0}}, {4}}, "n = 3: must be at least the size of the last axis, 4"},
      {{"permutation", {}, {129}, DType::kInt8}, "dtype = int8: cannot hold indices up to 128"},
      {{"dirichlet", {{"alpha", Doubles({1, 2})}}, {3}}, "alpha of shape [2]: must end in [3]"},
      {{"multivariate_normal", {{"factor", Doubles({1, 2}, Shape{1, 2})}}, {2}},
       "factor of shape [1, 2]: must end in [2, k]"},
      {{"multivariate_normal", {}, {2}}, "factor, cov: multivariate_normal requires exactly one"},
      {{"multinomial_counts", {{"n", 300.0}, {"weights", Doubles({1, 2})}}, {2}, DType::kInt8},
       "n = 300: could give draws too large"},
  };
  for (const auto& [spec, message] : cases) EXPECT_THAT(GetErrorMessage(spec), HasSubstr(message));
}

TEST(Errors, ConcernOnlyTheParametersInTheWindow) {
  Spec spec = {"normal", {{"scale", Doubles({1, -1, 2})}}, {3}};
  spec.window = {{.step = 2}};
  EXPECT_TRUE(Plan::Create(spec).ok());
  spec.window = {{1}};
  EXPECT_THAT(GetErrorMessage(spec), HasSubstr("scale[1] = -1"));
}

TEST(Plan, TreatsTopKOfZeroOrMinusOneAsNoFilter) {
  const Parameter weights = {"weights", Doubles({4, 3, 2, 1})};
  const auto expected = Draw({"multinomial", {weights}, {60, 4}, {}, Integer(1)});
  for (const ParameterValue& top_k :
       {ParameterValue(0.0), ParameterValue(-1.0), ParameterValue(Array::Of<int8_t>(DType::kInt8, {0}))}) {
    EXPECT_EQ(Draw({"multinomial", {weights, {"top_k", top_k}}, {60, 4}, {}, Integer(1)}), expected);
  }
  EXPECT_EQ(Draw<int64_t>({"multinomial", {weights, {"top_k", Doubles({0, 1, -1})}}, {3, 1}, {}, Integer(1)})[1], 0);
}

TEST(Plan, DrawsOneCategoryForAScalarShape) {
  const Spec spec = {"multinomial", {{"weights", Doubles({0, 1})}}, {}};
  EXPECT_THAT(Plan::Create(spec)->shape(), ElementsAre());
  EXPECT_THAT(Draw<int64_t>(spec), ElementsAre(1));
  const Parameter weights = {"weights", Doubles(std::vector<double>(1000, 1))};
  EXPECT_EQ(Draw({"multinomial", {weights}, {}, {}, Integer(5)}),
            Draw({"multinomial", {weights}, {1}, {}, Integer(5)}));
}

TEST(Plan, DrawsNothingFromAnEmptyPopulation) {
  EXPECT_EQ(Plan::Create({"integers", {{"high", 0.0}}, {0}})->size(), 0);
  EXPECT_EQ(Plan::Create({"multinomial", {{"weights", Doubles({})}}, {0}})->size(), 0);
  EXPECT_THAT(GetErrorMessage({"integers", {{"high", 0.0}}, {1}}), HasSubstr("low = 0"));
}

TEST(Plan, GivesZeroForADirichletAlphaOfZero) {
  const auto proportions =
      Draw<double>({"dirichlet", {{"alpha", Doubles({2, 0, 6})}}, {4000, 3}, DType::kFloat64, Integer(1)});
  double mean = 0;
  for (size_t i = 0; i < proportions.size(); i += 3) {
    ASSERT_EQ(proportions[i + 1], 0);
    ASSERT_NEAR(proportions[i] + proportions[i + 2], 1, 1e-15);
    mean += proportions[i] / 4000;
  }
  EXPECT_NEAR(mean, 0.25, 0.01);
  EXPECT_THAT(GetErrorMessage({"dirichlet", {{"alpha", Doubles({1, 0, 0, 0}, Shape{2, 2})}}, {2, 2}}),
              HasSubstr("alpha[1]: has no positive value"));
}

TEST(Plan, DrawsIntegersAsBool) {
  Spec spec = {"integers", {{"high", 2.0}}, {1000}, DType::kBool, Integer(1)};
  const auto bits = Draw(spec);
  EXPECT_NEAR(std::ranges::count(bits, 1), 500, 80);
  spec.dtype = DType::kUint8;
  EXPECT_EQ(bits, Draw(spec));
  EXPECT_THAT(GetErrorMessage({"integers", {{"high", 3.0}}, {1}, DType::kBool}), HasSubstr("high = 3"));
}

TEST(Plan, NeverReadsDeviceMemoryOnTheCpu) {
  const std::span<const std::byte> unmapped(reinterpret_cast<const std::byte*>(64), 32);
  const Array array = {DType::kFloat64, {4}, unmapped, nullptr, MemorySpace::kDevice};
  for (const Spec& spec :
       {Spec{"normal", {{"scale", array}}, {4}}, Spec{"multinomial", {{"logits", array}, {"top_p", 0.5}}, {2}}}) {
    std::vector<int64_t> out(4);
    EXPECT_THAT(Plan::Create(spec)->Fill(0, 1, out.data(), nullptr).ToString(), HasSubstr("device memory"));
  }
}

TEST(Plan, NormalizesNames) {
  const Plan plan =
      *Plan::Create({.distribution = " Truncated-Normal\r\n", .parameters = {{"Low ", 0.0}}, .algorithm = "V1"});
  EXPECT_EQ(plan.spec().distribution, "truncated_normal");
  EXPECT_EQ(plan.spec().parameters[0].name, "low");
  EXPECT_EQ(plan.spec().algorithm, "v1");
  EXPECT_EQ(*ParseDType(" BFloat16"), DType::kBFloat16);
}

TEST(Plan, OfAnEmptyTensorOrWindowHasItsShapeAndDtype) {
  for (const DistributionInfo& info : Distributions()) {
    Spec spec = MakeExampleSpec(info, 0, 6);
    EXPECT_EQ(Plan::Create(spec)->size(), 0) << info.name;
    spec.shape[0] = 4;
    spec.window = {{}, {.size = 0}};
    const Plan plan = *Plan::Create(spec);
    EXPECT_THAT(plan.shape(), ElementsAre(4, 0));
    EXPECT_EQ(plan.dtype(), info.default_dtype());
    EXPECT_GE(plan.GetSliceElementCount(1e6), 1);
  }
}

TEST(Plan, GivesEqualBytesForEqualValuesOfAnyDtype) {
  const auto draw_with_loc = [](ParameterValue loc) {
    return Draw({"normal", {{"loc", std::move(loc)}}, {40, 2}, {}, Integer(1)});
  };
  const auto expected = draw_with_loc(-3.0);
  EXPECT_EQ(draw_with_loc(Integer(-3)), expected);
  EXPECT_EQ(draw_with_loc(Array::Of<int8_t>(DType::kInt8, {-3, -3})), expected);
  EXPECT_EQ(draw_with_loc(Array::Of<float>(DType::kFloat32, {-3, -3})), expected);
  EXPECT_EQ(draw_with_loc(Array::Of<uint16_t>(DType::kFloat16, {0xC200, 0xC200})), expected);
  EXPECT_EQ(draw_with_loc(Array::Of<uint16_t>(DType::kBFloat16, {0xC040}, Shape{})), expected);
}

TEST(Plan, SpansTheWidestIntegerRanges) {
  const Integer two_to_64 = Integer(1) << 64;
  EXPECT_THAT(Draw<uint64_t>({"integers", {{"low", two_to_64 - 1}, {"high", two_to_64}}, {1}, DType::kUint64}),
              ElementsAre(~uint64_t{0}));
  const auto values = Draw<int64_t>({"integers", {{"low", -0x1p63}, {"high", 0x1p63}}, {1000}, {}, Integer(1)});
  EXPECT_LT(std::ranges::min(values), -9e18);
  EXPECT_GT(std::ranges::max(values), 9e18);
}

// Between each two adjacent 16-bit floats: just below the midpoint, the midpoint, and just above it.
TEST(Narrowing, RoundsToNearestEven) {
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    const auto narrow = [&](float x) {
      return GetFirstLane(scalar::NarrowBits(dtype, std::bit_cast<uint32_t>(x))) & 0xFFFF;
    };
    const uint16_t max_bits = dtype == DType::kFloat16 ? 0x7BFF : 0x7F7F;
    for (uint16_t bits = 0; bits < max_bits; ++bits) {
      const uint16_t pair[] = {bits, static_cast<uint16_t>(bits + 1)};
      const auto midpoint = static_cast<float>((ElementAsDouble(dtype, pair, 0) + ElementAsDouble(dtype, pair, 1)) / 2);
      ASSERT_EQ(narrow(std::nextafter(midpoint, 0.0F)), pair[0]);
      ASSERT_EQ(narrow(midpoint), pair[bits & 1]);
      ASSERT_EQ(narrow(-std::nextafter(midpoint, 2 * midpoint)), pair[1] | 0x8000U);
    }
  }
}

}  // namespace
}  // namespace variate
