// multinomial's filters, which search without sorting, against a reference that sorts the row.

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "core/api/plan_state.h"
#include "core/request/category_row.h"
#include "tests/core/requests.h"

namespace variate::scalar {
namespace {

int64_t CountKeptBySorting(std::vector<double> logits, int64_t top_k, double top_p) {
  std::erase(logits, -kInfinity);
  std::ranges::sort(logits, std::greater());
  if (top_k > 0) logits.resize(std::min<size_t>(logits.size(), top_k));
  if (top_p == 1) return std::ssize(logits);
  const CategoryScale scale(true, logits.front(), 1);
  const auto get_mass = [&](double logit) { return FixedPointSum{GetFirstLane(ToFixedPoint(scale.Weight(logit)))}; };
  const FixedPointSum total =
      std::transform_reduce(logits.begin(), logits.end(), FixedPointSum{0}, std::plus(), get_mass);
  int64_t count = 0;
  for (FixedPointSum sum = 0; FromFixedPoint(sum) < top_p * FromFixedPoint(total);) sum += get_mass(logits[count++]);
  return count;
}

TEST(Filters, KeepWhatSortingKeeps) {
  constexpr int kCategoryCount = 40'000;
  std::mt19937_64 random(1);
  const std::function<double()> generators[] = {
      [&] { return std::normal_distribution(0.0, 3.0)(random); },
      [&] { return 0.0; },
      [&] { return std::vector{-0.0, 0.0, 1e-9, -kInfinity}[random() % 4]; },
      [&] { return std::uniform_real_distribution(0.0, 1e-6)(random); },
      [&] { return std::ldexp(random() % 2 == 0 ? 1 : -1, -static_cast<int>(10 + random() % 1000)); },
      [&] { return 1 + static_cast<double>(random() % 3) * 0x1p-52; },
      [&] { return random() % 100 == 0 ? 0 : -100 - static_cast<double>(random() % 1000); },
  };
  for (const auto& generate : generators) {
    std::vector<double> logits(kCategoryCount);
    std::ranges::generate(logits, generate);
    for (const auto& [top_k, top_p] :
         {std::pair{0, 0.9}, {0, 1e-3}, {50, 0.5}, {9000, 1.0}, {25'000, 0.7}, {39'999, 0.999}}) {
      SCOPED_TRACE(testing::Message() << "generator " << &generate - generators << ", top_k " << top_k << ", top_p "
                                      << top_p);
      Spec spec = {"multinomial", {{"logits", Doubles(logits)}, {"top_k", Integer(top_k)}, {"top_p", top_p}}, {1}};
      const int64_t expected = CountKeptBySorting(logits, top_k, top_p);
      const Plan plan = *Plan::Create(spec);
      const StopCheck never;
      Progress progress(never);
      EXPECT_EQ(CategoryRow(plan.state().graph->GetInputStage<FilterStage>().categories, 0, progress).CountKept(),
                expected);

      // The same through the active instruction set's validation.
      spec.shape = {expected};
      EXPECT_TRUE(Plan::Create(spec).ok());
      spec.shape = {expected + 1};
      EXPECT_FALSE(Plan::Create(spec).ok());
    }
  }
}

}  // namespace
}  // namespace variate::scalar
