#include "core/distributions/brownian.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/core/requests.h"

namespace variate {
namespace {

TEST(Brownian, DimensionsAreTheBreadthFirstRanks) {
  for (int64_t step_count = 2; step_count < 300; ++step_count) {
    std::vector<scalar::Brownian::Interval> queue = {{0, step_count}};
    for (int64_t i = 0; i < std::ssize(queue); ++i) {
      ASSERT_EQ(queue[i].GetDimension(step_count), i + 1) << step_count;
      for (const auto& half : {queue[i].GetLeftHalf(), queue[i].GetRightHalf()}) {
        if (half.right - half.left > 1) queue.push_back(half);
      }
    }
    EXPECT_EQ(std::ssize(queue), step_count - 1);
  }
}

TEST(Brownian, DefaultTimesAreTheIntegers) {
  EXPECT_EQ(Draw({"brownian", {}, {9, 5}, {}, Integer(1)}),
            Draw({"brownian", {{"times", Array::Of<int8_t>(DType::kInt8, {1, 2, 3, 4, 5})}}, {9, 5}, {}, Integer(1)}));
}

TEST(Brownian, WindowOfTheLongestPathHasUnitIncrements) {
  const auto values = Draw<double>({"brownian",
                                    {},
                                    {scalar::Brownian::kMaxSteps},
                                    DType::kFloat64,
                                    Integer(1),
                                    {},
                                    {{(int64_t{1} << 52) - 5000, 10'001}}});
  double sum_of_squares = 0;
  for (size_t i = 1; i < values.size(); ++i) sum_of_squares += std::pow(values[i] - values[i - 1], 2);
  EXPECT_NEAR(sum_of_squares, 10'000, 5 * std::sqrt(2 * 10'000));
}

// Many rows share a schedule, and a few long ones are bisected level by level.
TEST(Brownian, RowIsTheSameAloneAndInABatch) {
  for (const int64_t step_count : {512, 513, 1023, 4097, 9001}) {
    Spec spec = {"brownian", {}, {20, step_count}, DType::kFloat64, Integer(1)};
    const std::vector<double> rows = Draw<double>(spec);
    for (const int64_t start : {int64_t{0}, (step_count - 512) / 3, step_count - 512}) {
      spec.window = {{19}, {start}};
      EXPECT_EQ(Draw<double>(spec), std::vector(rows.end() - (step_count - start), rows.end())) << step_count;
    }
  }
}

TEST(Brownian, ErrorsNameTheCause) {
  const auto get_error = [](std::vector<double> times, DType dtype = DType::kFloat32) {
    return Plan::Create({"brownian", {{"times", Doubles(std::move(times))}}, {2, 3}, dtype}).status().ToString();
  };
  using testing::HasSubstr;
  EXPECT_THAT(get_error({0, 1, 2}), HasSubstr("times[0] = 0: must be finite and positive"));
  EXPECT_THAT(get_error({1, 2, 2}), HasSubstr("times[2] = 2: must be finite and above the previous time, 2"));
  EXPECT_THAT(get_error({1, NAN, 2}), HasSubstr("times[1] = nan"));
  EXPECT_THAT(get_error({1, 2, INFINITY}), HasSubstr("times[2] = inf"));
  EXPECT_THAT(get_error({1, 2}), HasSubstr("must end in [3]"));
  EXPECT_THAT(get_error({1, 2, 1e9}, DType::kFloat16), HasSubstr("too large for the dtype"));
  EXPECT_THAT(Plan::Create({"brownian", {}, {int64_t{1} << 54}}).status().ToString(), HasSubstr("2^53 steps"));
}

}  // namespace
}  // namespace variate
