// The addressing of `sobol` and `antithetic`. tests/statistical checks the quality of their points.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/core/requests.h"

namespace variate {
namespace {

class PointSources : public testing::TestWithParam<const char*> {
 protected:
  static std::vector<double> DrawUniforms(Shape shape, std::vector<Slice> window = {}) {
    return Draw<double>(
        {"uniform", {}, std::move(shape), DType::kFloat64, Integer(3), {}, std::move(window), GetParam()});
  }
};

TEST_P(PointSources, ElementDependsOnlyOnItsPointAndDimension) {
  const std::vector<double> expected = DrawUniforms({37, 600});
  EXPECT_EQ(DrawUniforms({int64_t{1} << 32, 21'201}, {{0, 37}, {0, 600}}), expected);
  EXPECT_EQ(DrawUniforms({37, 20, 30}), expected);
  EXPECT_EQ(DrawUniforms({37}), DrawUniforms({37, 600}, {{}, {0, 1}}));
  EXPECT_EQ(DrawUniforms({})[0], expected[0]);
}

TEST_P(PointSources, RowIdsArePoints) {
  Spec spec = {"brownian", {}, {1 << 20, 2, 5}, {}, Integer(3), {}, {{1001, 3, 7}}, GetParam()};
  const auto expected = Draw(spec);
  spec.shape[0] = 3;
  spec.window = {};
  spec.parameters = {{"row_ids", Doubles({1001, 1008, 1015}, Shape{3, 1})}};
  EXPECT_EQ(Draw(spec), expected);
}

TEST_P(PointSources, RejectionListsTheSupportedDistributions) {
  EXPECT_THAT(Plan::Create({.distribution = "gamma", .parameters = {{"alpha", 1.0}}, .algorithm = GetParam()})
                  .status()
                  .ToString(),
              testing::ContainsRegex("does not support gamma; it supports uniform, normal, .*, brownian$"));
}

INSTANTIATE_TEST_SUITE_P(All, PointSources, testing::Values("sobol", "antithetic"));

TEST(Sobol, ErrorsNameTheLimit) {
  const auto get_error = [](Spec spec) {
    spec.algorithm = "sobol";
    return Plan::Create(spec).status().ToString();
  };
  using testing::HasSubstr;
  EXPECT_THAT(get_error({"normal", {}, {(int64_t{1} << 32) + 1}}), HasSubstr("the limit of sobol is 2^32"));
  EXPECT_THAT(get_error({"normal", {}, {4, 2, 10'601}}), HasSubstr("has 21202 dimensions"));
  EXPECT_THAT(get_error({"brownian", {}, {21'202}}), HasSubstr("the limit of sobol is 21201"));
  EXPECT_THAT(
      get_error({"multivariate_normal", {{"factor", Doubles(std::vector<double>(21'202), Shape{1, 21'202})}}, {4, 1}}),
      HasSubstr("has 21202 dimensions"));
  EXPECT_EQ(get_error({"normal", {}, {0, 5}}), "OK");
}

TEST(Antithetic, UniformsOfAPairSumToTheLargestFraction) {
  constexpr int64_t kWidth = 300;
  const auto values = Draw<double>({"uniform", {}, {50, kWidth}, DType::kFloat64, Integer(3), {}, {}, "antithetic"});
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    ASSERT_EQ(values[i] + values[(i / kWidth ^ 1) * kWidth + i % kWidth], 1 - 0x1p-53) << i;
  }
}

}  // namespace
}  // namespace variate
