// The engine alone, on one core: the cases that are compared with other libraries, then each
// distribution's example, then the cost of windows and of small requests.

#include <benchmark/benchmark.h>

#include "tests/core/requests.h"

namespace variate {
namespace {

constexpr int64_t kElements = 1 << 20;

// Times planning too, as a caller would see it. `items` is what the rate counts, if not the output.
void Add(const std::string& name, Spec spec, int64_t items = 0) {
  spec.seed = Integer(1);
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    const Plan sized = Plan::Create(spec).value();
    std::vector<std::byte> buffer(sized.bytes() + 64);
    std::byte* out = buffer.data() + (-reinterpret_cast<uintptr_t>(buffer.data()) & 63);
    for ([[maybe_unused]] auto iteration : state) Plan::Create(spec)->Fill(0, sized.size(), out);
    state.SetItemsProcessed(state.iterations() * (items > 0 ? items : sized.size()));
  })->Unit(benchmark::kMicrosecond);
}

Array RandomWeights(const Shape& shape) {
  std::vector<float> values = Draw<float>({.distribution = "uniform", .shape = shape, .seed = Integer(0)});
  return Array::Of(DType::kFloat32, std::move(values), shape);
}

Array RandomReals(const Shape& shape, double low, double high) {
  const Spec spec = {"uniform", {{"low", low}, {"high", high}}, shape, DType::kFloat64, Integer(0)};
  return Array::Of(DType::kFloat64, Draw<double>(spec), shape);
}

void AddCases() {
  const Shape flat = {kElements};
  Add("uniform_f32", {"uniform", {}, flat});
  Add("uniform_f32_bounds", {"uniform", {{"low", -0.3}, {"high", 1.7}}, flat});
  Add("uniform_f64", {"uniform", {}, flat, DType::kFloat64});
  Add("integers_i32", {"integers", {{"high", 1000.0}}, flat, DType::kInt32});
  Add("normal_f32", {"normal", {}, flat});
  Add("normal_f64", {"normal", {}, flat, DType::kFloat64});
  Add("normal_bf16", {"normal", {}, flat, DType::kBFloat16});
  Add("exponential_f32", {"exponential", {}, flat});
  Add("truncnorm_f32", {"truncated_normal", {}, flat});
  Add("gamma2.5_f32", {"gamma", {{"alpha", 2.5}}, flat});
  Add("gamma2.5_f64", {"gamma", {{"alpha", 2.5}}, flat, DType::kFloat64});
  Add("gamma0.3_f32", {"gamma", {{"alpha", 0.3}}, flat});
  Add("beta_f32", {"beta", {{"a", 2.0}, {"b", 3.0}}, flat});
  Add("poisson4", {"poisson", {{"rate", 4.0}}, flat, DType::kInt32});
  Add("poisson100", {"poisson", {{"rate", 100.0}}, flat, DType::kInt32});
  Add("binomial", {"binomial", {{"n", 1000.0}, {"p", 0.3}}, flat, DType::kInt32});
  Add("categorical_1k", {"multinomial", {{"weights", RandomWeights({1000})}, {"replacement", 1.0}}, flat});
  const Array vocabulary = RandomWeights({64, 131072});
  Add("tokens_64x128k", {"multinomial", {{"weights", vocabulary}}, {64, 1}}, int64_t{64} * 131072);
  Add("no_replace_64x128k_k100", {"multinomial", {{"weights", vocabulary}}, {64, 100}}, int64_t{64} * 131072);
  Add("top_p_64x128k", {"multinomial", {{"logits", vocabulary}, {"temperature", 0.1}, {"top_p", 0.9}}, {64, 1}},
      int64_t{64} * 131072);
  Add("actions_100k_x10", {"multinomial", {{"logits", RandomWeights({100000, 10})}}, {100000, 1}}, 1000000);
  Add("permutation", {"permutation", {}, flat});
  Add("permutation_rows_of_5000", {"permutation", {}, {kElements / 5000, 5000}});
  Add("permutation_rows_of_52", {"permutation", {}, {kElements / 52, 52}});

  for (const DistributionInfo& info : Distributions())
    Add("example/" + std::string(info.name), MakeExampleSpec(info, 1, kElements));

  const Array reals = RandomReals(flat, 1, 2);
  for (const char* name : {"normal", "lognormal"})
    Add(std::string("arrays/") + name, {name, {{"loc", reals}, {"scale", reals}}, flat});
  Add("arrays/uniform", {"uniform", {{"high", reals}}, flat});
  Add("arrays/integers",
      {"integers", {{"high", Array::Of(DType::kInt64, std::vector<int64_t>(kElements, 1000), flat)}}, flat});
  Add("arrays/gamma", {"gamma", {{"alpha", reals}}, flat});
  Add("arrays/poisson", {"poisson", {{"rate", RandomReals(flat, 5, 12)}}, flat});
  const Array chances = RandomReals(flat, 0.2, 0.6);
  for (const char* name : {"bernoulli", "geometric"})
    Add(std::string("arrays/") + name, {name, {{"p", chances}}, flat});
  Add("arrays/negative_binomial", {"negative_binomial", {{"n", 5.0}, {"p", chances}}, flat});

  Add("arrays/binomial", {"binomial", {{"n", 100.0}, {"p", chances}}, flat});
  Add("columns/gamma", {"gamma", {{"alpha", RandomReals({10}, 1, 2)}}, {kElements / 10, 10}});

  const Shape rows = {kElements / 8, 8};
  std::vector<double> identity(64);
  for (int i = 0; i < 64; i += 9) identity[i] = 1;
  for (const Shape& shape : {Shape{8}, rows}) {
    const std::string prefix = shape == rows ? "rows/each_" : "rows/shared_";
    const Array values = RandomReals(shape, 1, 3);
    Add(prefix + "multinomial", {"multinomial", {{"weights", values}, {"replacement", 1.0}}, rows});
    Add(prefix + "dirichlet", {"dirichlet", {{"alpha", values}}, rows});
    Add(prefix + "multivariate_normal",
        {"multivariate_normal",
         {{"loc", values}, {"factor", Array::Of(DType::kFloat64, identity, Shape{8, 8})}},
         rows});
  }

  for (const int64_t start : {0, 100}) {
    Add("window_64_wide_from_" + std::to_string(start),
        {.distribution = "normal", .shape = {1 << 30, 1 << 29}, .window = {{0, kElements / 64}, {start, 64}}});
  }
  Add("window_step_2", {.distribution = "normal", .shape = {2 * kElements}, .window = {{.step = 2}}});
  Add("normal_16_elements", {"normal", {}, {16}});
  Add("normal_past_the_cache", {"normal", {}, {kElements * 32}});
}

}  // namespace
}  // namespace variate

int main(int argc, char** argv) {
  variate::AddCases();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
