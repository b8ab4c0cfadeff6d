#include "core/api/golden.h"

#include <cmath>
#include <limits>

#include "core/algorithms/v1/streams.h"
#include "core/distributions/parts/example.h"
#include "variate/limits.h"

namespace variate {
namespace {

constexpr int64_t kWidth = 1100;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Unordered multiples of `step`, with ties.
Array MakeUnorderedValues(int64_t count, float step) {
  std::vector<float> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<float>(1 + i * 37 % 101) * step;
  return Array::Of(DType::kFloat32, std::move(values));
}

// One value for each column, cyclically.
template <class T>
Array Cycle(DType dtype, const std::vector<T>& cycle) {
  std::vector<T> values(kWidth);
  for (size_t i = 0; i < values.size(); ++i) values[i] = cycle[i % cycle.size()];
  return Array::Of(dtype, std::move(values));
}
Array CycleReals(const std::vector<double>& cycle) { return Cycle(DType::kFloat64, cycle); }
Array CycleCounts(const std::vector<uint64_t>& cycle) { return Cycle(DType::kUint64, cycle); }

double NextBelow(double x) { return std::nextafter(x, -kInfinity); }
double NextAbove(double x) { return std::nextafter(x, kInfinity); }

std::vector<GoldenRequest> ListElementRequests(const Shape& shape) {
  const Array shapes = CycleReals({0.4, NextBelow(1), 1, 30});
  const Array means = CycleReals({0, 1e-3, NextBelow(10), 10, 14, 1e3, 1e7});
  return {
      {"unit", {"uniform", {}, shape}},
      {"extreme bounds",
       {"uniform", {{"low", CycleReals({-3e38, 0, 1e-30})}, {"high", CycleReals({3e38, 1e-39, 1e-20})}}, shape}},
      {"extreme doubles",
       {"uniform", {{"low", CycleReals({-1e308, 0})}, {"high", CycleReals({1e308, 1e-310})}}, shape}},
      {"often rejected", {"integers", {{"low", -1e9}, {"high", 1.2e9}}, shape}},
      {"either side of 2^32",
       {"integers",
        {{"high", CycleCounts({(1ULL << 32) - 1, 1ULL << 32, (1ULL << 32) + 1, (1ULL << 63) - 1, 3ULL << 61})}},
        shape}},
      {"whole range", {"integers", {{"high", Integer(1) << 64}}, shape}},
      {"subnormal", {"normal", {{"scale", 1e-40}}, shape}},
      {"narrow", {"normal", {{"loc", 1000.1}, {"scale", 1e-3}}, shape}},
      {"window",
       {.distribution = "normal", .shape = {1 << 30, 1 << 29}, .window = {{1 << 29, shape[0]}, {5, kWidth, 3}}}},
      {"subnormal", {"exponential", {{"scale", CycleReals({0, 1e-43, 1e-321})}}, shape}},
      {"default bounds", {"truncated_normal", {{"loc", 1.0}, {"scale", CycleReals({0, 0.02})}}, shape}},
      {"each proposal",
       {"truncated_normal",
        {{"low", CycleReals({-0.3, NextAbove(-0.3), -1, -1, 0, 0, 40, -kInfinity, -8})},
         {"high", CycleReals({3, 3, 1, NextBelow(1) - 0x1p-52, 1.5, NextBelow(1.5), kInfinity, -5, -7.9})}},
        shape}},
      {"narrow", {"lognormal", {{"loc", 5.0}, {"scale", CycleReals({0x1p-9, 0x0.ffffp-9})}}, shape}},
      {"either side of 1", {"gamma", {{"alpha", shapes}, {"scale", 0.7}}, shape}},
      {"extreme shapes", {"gamma", {{"alpha", CycleReals({1e-30, 1e-3, 1e6, 1e15})}}, shape}},
      {"log", {"gamma", {{"alpha", CycleReals({1e-2, 1, 30})}, {"scale", CycleReals({1, 3})}, {"log", 1.0}}, shape}},
      {"either side of 2", {"chi_square", {{"df", CycleReals({NextBelow(2), 2})}}, shape}},
      {"either side of 2", {"student_t", {{"df", CycleReals({0.5, NextBelow(2), 2})}}, shape}},
      {"either side of 1", {"beta", {{"a", shapes}, {"b", CycleReals({1e-3, 1, 4})}}, shape}},
      {"narrow", {"beta", {{"a", CycleReals({1e4, 1e4 + 1})}, {"b", 1e9}}, shape}},
      {"extreme chances", {"bernoulli", {{"p", CycleReals({0, 1e-4, NextBelow(1), 1})}}, shape}},
      {"either side of 2^-30", {"geometric", {{"p", CycleReals({1, 0x1p-30, 0x0.ffffp-30, 1e-17})}}, shape}},
      {"either side of 10", {"poisson", {{"rate", means}}, shape}},
      {"past 2^53", {"poisson", {{"rate", 1e18}}, shape}},
      {"either side of 10 and of 1/2",
       {"binomial",
        {{"n", 80.0}, {"p", CycleReals({0, NextBelow(0.125), 0.125, 0.5, NextAbove(0.5), 0.99, 1})}},
        shape}},
      {"past 2^53", {"binomial", {{"n", Integer((1LL << 61) + 1)}, {"p", CycleReals({1e-18, 0.3})}}, shape}},
      {"either side of 1", {"negative_binomial", {{"n", shapes}, {"p", CycleReals({1, 0.5, 1e-3})}}, shape}},
  };
}

// Boundary values, each in an array with ordinary ones.
std::vector<GoldenRequest> ListBoundaryRequests(const Shape& shape) {
  const Array tiny_shapes = CycleReals({0, 5e-324, 1e-310, 1e-306, 1e-40, 1e-36, 0.5});
  const Parameter low = {"low", CycleReals({0, 2.5, -0.1, 1e-40, 1 + 0x1p-11, -1})};
  const Parameter high = {"high", CycleReals({0, 2.5, -0.1, 1e-40, 1 + 0x1p-11, 1})};
  return {
      {"equal bounds", {"uniform", {low, high}, shape}},
      {"equal bounds", {"truncated_normal", {low, high}, shape}},
      {"tiny shapes", {"gamma", {{"alpha", tiny_shapes}}, shape}},
      {"tiny shapes", {"chi_square", {{"df", tiny_shapes}}, shape}},
      {"tiny shapes", {"negative_binomial", {{"n", tiny_shapes}, {"p", 0.5}}, shape}},
      {"tiny shapes", {"beta", {{"a", tiny_shapes}, {"b", CycleReals({5e-324, 3e-310, 1e-305, 3e-40, 2})}}, shape}},
      {"second shape 0", {"beta", {{"a", CycleReals({5e-324, 1e-40, 2})}, {"b", 0.0}}, shape}},
      {"tiny shapes",
       {"dirichlet",
        {{"alpha", Array::Of(DType::kFloat64, std::vector{0.0, 1e-310, 3e-310, 4e-309})}},
        {shape[0] * 10, 4}}},
      {"infinite df", {"student_t", {{"df", CycleReals({kInfinity, 5})}}, shape}},
      {"boundary shapes", {"weibull", {{"a", CycleReals({0, kInfinity, 2})}}, shape}},
  };
}

// Each switch between methods, and each boundary value, of the distributions that NumPy adds to the above.
std::vector<GoldenRequest> ListNumPyRequests(const Shape& shape) {
  const Array degrees = CycleReals({1e-40, 0.3, NextBelow(1), 1, NextBelow(2), 2, NextBelow(3), 3, 1e12});
  const Array noncentralities = CycleReals({0, 0.5, 30, 1e10});
  constexpr uint64_t kMaxCount = 1ULL << 62;
  return {
      {"modes at the bounds",
       {"triangular",
        {{"left", CycleReals({0, 0, 0.1, 1000.1})},
         {"mode", CycleReals({0, 1, 0.1, 1000.7})},
         {"right", CycleReals({1, 1, 0.1, 1004})}},
        shape}},
      {"extreme bounds",
       {"triangular",
        {{"left", CycleReals({-3e38, -1e-40})}, {"mode", 0.0}, {"right", CycleReals({3e38, 1e-39})}},
        shape}},
      {"extreme doubles", {"triangular", {{"left", -1e308}, {"mode", 1e307}, {"right", 1.5e308}}, shape}},
      {"subnormal", {"rayleigh", {{"scale", CycleReals({0, 1e-43, 1e-321})}}, shape}},
      {"extreme ratios",
       {"wald",
        {{"mean", CycleReals({0, 1, 1e9, kInfinity, 1, 1, 2})}, {"scale", CycleReals({1, 0, 1, 1, 1e9, kInfinity, 2})}},
        shape}},
      {"extreme concentrations",
       {"von_mises",
        {{"mu", CycleReals({0, 3, -3.2, 1e15, -7})}, {"kappa", CycleReals({0, 1e-10, 1, 4, 1e12, 1e60, kInfinity})}},
        shape}},
      {"boundary shapes", {"power", {{"a", CycleReals({0, 1e-3, 1e6, kInfinity})}}, shape}},
      {"either side of 2",
       {"f", {{"dfnum", degrees}, {"dfden", CycleReals({1, NextBelow(2), 2, 1e12, kInfinity})}}, shape}},
      {"boundary degrees", {"f", {{"dfnum", CycleReals({0, kInfinity})}, {"dfden", 30.0}}, shape}},
      {"either side of 1 and 3",
       {"noncentral_f",
        {{"dfnum", CycleReals({0.3, NextBelow(1), 1, NextBelow(3), 3, 1e12, 5})},
         {"dfden", CycleReals({NextBelow(2), 2, kInfinity})},
         {"nonc", noncentralities}},
        shape}},
      {"either side of 1 and 3", {"noncentral_chi_square", {{"df", degrees}, {"nonc", noncentralities}}, shape}},
      {"no degrees of freedom", {"noncentral_chi_square", {{"df", 0.0}, {"nonc", 1.5}}, shape}},
      {"extreme exponents",
       {"zipf", {{"a", CycleReals({NextAbove(1), 1.008, 1.009, 1.3, 2, 30, 1000, kInfinity})}}, shape}},
      {"extreme shapes", {"logseries", {{"p", CycleReals({0, 1e-3, 0.999, 1 - 1e-9, NextBelow(1)})}}, shape}},
      {"each method and symmetry",
       {"hypergeometric",
        {{"ngood", CycleCounts({0, 19, 20, 20, 90})},
         {"nbad", CycleCounts({100, 101, 5000})},
         {"nsample", CycleCounts({0, 5, 19, 20, 59, 60, 97})}},
        shape}},
      {"past 2^53",
       {"hypergeometric",
        {{"ngood", CycleCounts({kMaxCount, kMaxCount / 3})},
         {"nbad", CycleCounts({kMaxCount, kMaxCount - 1, 25})},
         {"nsample", CycleCounts({10, 26, 1000, kMaxCount / 3, kMaxCount / 5})}},
        shape}},
  };
}

// Rows of counts on both sides of each switch between methods, and covariances that take each order of pivots.
std::vector<GoldenRequest> ListTableRequests(int64_t row_count) {
  constexpr int64_t kLongRow = 5000;
  constexpr int64_t kSize = 40;
  constexpr uint64_t kMaxCount = 1ULL << 62;
  const auto make_matrix = [](int64_t column_count, auto get_entry) {
    std::vector<double> entries(kSize * column_count);
    for (int64_t i = 0; i < std::ssize(entries); ++i) {
      const int64_t row = i / column_count;
      entries[i] = get_entry(static_cast<double>(row), static_cast<double>(i % column_count));
    }
    return Array::Of(DType::kFloat64, std::move(entries), Shape{kSize, column_count});
  };
  const auto hilbert = [](double i, double j) { return 1 / (i + j + 1); };
  const Parameter counts = {"n", CycleCounts({0, 1, 19, 20, 45, 1000, kMaxCount / 3})};
  const Shape matrix_rows = {row_count, kSize};
  return {
      {"each method",
       {"multinomial_counts",
        {counts, {"weights", Array::Of(DType::kFloat64, std::vector{1.0, 1.0, 0.0, 3e-18, 2.5})}},
        {kWidth, 5}}},
      {"sums that overflow",
       {"multinomial_counts",
        {counts, {"weights", Array::Of(DType::kFloat64, std::vector{1e308, 1.7e308, 1e307, 5e-324, 1e308})}},
        {kWidth, 5}}},
      {"long rows", {"multinomial_counts", {{"n", 3e4}, {"weights", MakeUnorderedValues(kLongRow, 1)}}, {2, kLongRow}}},
      {"past 2^53",
       {"multivariate_hypergeometric",
        {{"colors", Array::Of(DType::kUint64, std::vector<uint64_t>{kMaxCount, 0, 25, kMaxCount / 3, 1000})},
         {"nsample", CycleCounts({0, 10, 26, 1000, kMaxCount / 5, kMaxCount})}},
        {kWidth, 5}}},
      {"long rows",
       {"multivariate_hypergeometric",
        {{"colors", MakeUnorderedValues(kLongRow, 1)}, {"nsample", 3e4}},
        {2, kLongRow}}},
      {"wide factor", {"multivariate_normal", {{"factor", make_matrix(70, hilbert)}}, matrix_rows}},
      {"definite cov",
       {"multivariate_normal",
        {{"cov", make_matrix(kSize, [](double i, double j) { return 1 / (std::abs(i - j) + 1); })}},
        matrix_rows}},
      {"singular cov", {"multivariate_normal", {{"cov", make_matrix(kSize, hilbert)}}, matrix_rows}},
      {"cov in float32",
       {"multivariate_normal",
        {{"cov", make_matrix(kSize, [&](double i, double j) { return static_cast<float>(hilbert(i, j)); })}},
        matrix_rows}},
  };
}

std::vector<GoldenRequest> ListRowRequests(int64_t row_count) {
  const Shape shape = {row_count, kWidth};
  const Parameter weights = {"weights", MakeUnorderedValues(700, 1)};
  const Parameter logits = {"logits", MakeUnorderedValues(700, 0.1F)};
  const Parameter replacement = {"replacement", Integer(1)};
  return {
      {"long rows", {"dirichlet", {{"alpha", MakeUnorderedValues(kWidth, 0.02F)}}, shape}},
      {"4096 items", {"permutation", {{"n", 4096.0}}, shape}},
      {"4097 items", {"permutation", {{"n", 4097.0}}, shape}},
      {"2^60 items", {"permutation", {{"n", 0x1p60}, {"row_ids", Integer(-5)}}, {1, kWidth}}},
      {"min_p", {"multinomial", {weights, replacement, {"min_p", 0.1}}, shape}},
      {"weights at a temperature", {"multinomial", {weights, replacement, {"temperature", 0.7}}, shape}},
      {"logits", {"multinomial", {logits, replacement}, shape}},
      {"top_k and top_p", {"multinomial", {logits, {"top_k", 400.0}, {"top_p", 0.99}}, {row_count, 20}}},
      {"top_p", {"multinomial", {logits, {"temperature", 2.0}, {"top_p", 0.9}}, {row_count, 1}}},
      {"greedy", {"multinomial", {logits, {"temperature", 0.0}}, {1, 20}}},
      {"without replacement", {"multinomial", {weights}, {row_count, 100}}},
      {"short rows", {"multinomial", {{"weights", MakeUnorderedValues(9, 1)}}, {row_count * 100, 4}}},
  };
}

std::vector<GoldenRequest> ListBrownianRequests(int64_t row_count) {
  return {
      {"default times", {"brownian", {}, {row_count, kWidth}}},
      {"one step", {"brownian", {}, {row_count, 1}}},
      {"several assets",
       {"brownian", {{"times", Array::Of<double>(DType::kFloat64, {1e-9, 3, 3.5})}}, {row_count, 5, 3}}},
      {"window",
       {.distribution = "brownian", .shape = {1 << 30, 20'001}, .window = {{1 << 29, row_count}, {5, 40, 499}}}},
  };
}

// Beside each distribution's example, these cover a source's retries, refinements and layouts.
std::vector<GoldenRequest> ListAesRequests(int64_t row_count, int64_t long_row_count) {
  return {
      {"refined tails", {"normal", {{"loc", 1.0}}, {long_row_count, kWidth}}},
      {"window",
       {.distribution = "uniform", .shape = {1 << 30, 1 << 30}, .window = {{(1 << 30) - row_count}, {5, kWidth, 3}}}},
      {"often rejected", {"integers", {{"low", -1e9}, {"high", 1.2e9}}, {row_count, kWidth}}},
      {"4096 items", {"permutation", {{"n", 4096.0}}, {row_count, kWidth}}},
      {"4097 items", {"permutation", {{"n", 4097.0}}, {row_count, kWidth}}},
      {"2^60 items", {"permutation", {{"n", 0x1p60}, {"row_ids", Integer(-5)}}, {1, kWidth}}},
      {"without replacement", {"multinomial", {{"weights", MakeUnorderedValues(700, 1)}}, {row_count, 100}}},
  };
}

std::vector<GoldenRequest> ListPointRequests(int64_t row_count, int64_t long_row_count) {
  return {
      {"refined tails", {"normal", {{"loc", 1.0}}, {long_row_count, kWidth}}},
      {"one dimension", {"uniform", {}, {row_count * kWidth}}},
      {"last points and dimensions",
       {.distribution = "uniform",
        .shape = {int64_t{1} << 32, kMaxSobolDimensions},
        .window = {{(int64_t{1} << 32) - row_count}, {kMaxSobolDimensions - kWidth}}}},
      {"row_ids", {"brownian", {{"row_ids", Integer(-5)}}, {1, kWidth}}},
  };
}

std::vector<GoldenRequest> ListReplayRequests(int64_t row_count) {
  const Shape shape = {row_count, kWidth};
  return {
      {"bounds", {"uniform", {{"low", -1.0}, {"high", 2.5}}, shape}},
      {"bounds", {"integers", {{"low", -3.0}, {"high", 1000.0}}, shape}},
      {"pairs side by side", {"normal", {{"loc", 1.0}, {"scale", 0.3}}, {row_count * kWidth}}},
      {"pairs apart", {"normal", {}, {row_count * 2, 101}}},
      {"default bounds", {"truncated_normal", {}, shape}},
      {"bounds", {"truncated_normal", {{"low", MakeUnorderedValues(kWidth, 0.02F)}, {"high", 2.1}}, shape}},
      {"either side of 1", {"gamma", {{"alpha", CycleReals({0.4, 1, 30})}}, shape}},
      {"logits",
       {"multinomial", {{"logits", MakeUnorderedValues(700, 0.1F)}, {"replacement", Integer(1)}}, {1, kWidth}}},
  };
}

}  // namespace

std::vector<GoldenRequest> ListGoldenRequests(int64_t row_count) {
  std::vector<GoldenRequest> all;
  const auto add = [&](std::string_view algorithm, std::vector<GoldenRequest> requests) {
    for (auto& [name, spec] : requests) {
      spec.algorithm = algorithm;
      spec.seed = SeedPair(2027, -1);
      all.push_back({spec.algorithm + " " + spec.distribution + ", " + name, std::move(spec)});
    }
  };
  for (const DistributionInfo& info : Distributions())
    add("v1", {{"example", MakeExampleSpec(info, row_count, kWidth)}});
  add("v1", ListElementRequests({row_count, kWidth}));
  add("v1", ListBoundaryRequests({row_count, kWidth}));
  add("v1", ListNumPyRequests({row_count, kWidth}));
  add("v1", ListRowRequests(row_count));
  add("v1", ListTableRequests(row_count));
  // The samplers' rare branches are the same for every source of words, so the others need fewer rows.
  const int64_t few_rows = std::max<int64_t>(row_count / 50, 1);
  add("v1", ListBrownianRequests(few_rows));
  add("aes", ListAesRequests(few_rows, row_count));
  for (const DistributionInfo& info : Distributions())
    add("aes", {{"example", MakeExampleSpec(info, few_rows, kWidth)}});
  for (const std::string_view algorithm : {"sobol", "antithetic"}) {
    for (const std::string_view name : ListMonotoneDistributions())
      add(algorithm, {{"example", MakeExampleSpec(**FindDistribution(name), few_rows, kWidth)}});
    add(algorithm, ListPointRequests(few_rows, row_count));
    add(algorithm, ListBrownianRequests(few_rows));
  }
  std::vector<GoldenRequest> tensorflow = ListReplayRequests(row_count);
  std::erase_if(tensorflow, [](const GoldenRequest& request) {
    return request.spec.distribution == "truncated_normal" && request.name == "bounds";
  });
  add("tensorflow", std::move(tensorflow));
  std::vector<GoldenRequest> xla = ListReplayRequests(row_count);
  std::erase_if(xla, [](const GoldenRequest& request) {
    return request.spec.distribution == "gamma" || request.spec.distribution == "multinomial";
  });
  add("xla", std::move(xla));
  return all;
}

}  // namespace variate
