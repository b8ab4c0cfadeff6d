// vectors.jsonl holds the outputs of TensorFlow 2.19.1 on an x86-64 CPU.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/base/element.h"
#include "core/base/error.h"
#include "core/simd/dispatch.h"
#include "tests/core/partial_draws.h"
#include "tests/replay/random_replays.h"

namespace variate {
namespace {

using nlohmann::json;
using testing::ElementsAre;

Integer ToInteger(const json& number) {
  return number.is_number_unsigned() ? Integer(number.get<uint64_t>()) : Integer(number.get<int64_t>());
}

void Flatten(const json& nested, std::vector<double>& values) {
  if (!nested.is_array()) return values.push_back(nested);
  for (const json& item : nested) Flatten(item, values);
}

ParameterValue ToParameterValue(const json& value) {
  if (value.is_boolean()) return Integer(value.get<bool>() ? 1 : 0);
  if (value.is_number()) return value.is_number_float() ? ParameterValue(value.get<double>()) : ToInteger(value);
  Shape shape;
  for (const json* axis = &value; axis->is_array(); axis = &axis->front()) shape.push_back(std::ssize(*axis));
  std::vector<double> values;
  Flatten(value, values);
  return Doubles(values, shape);
}

Spec MakeSpec(const char* algorithm, const char* distribution, Shape shape, const char* dtype, const json& parameters) {
  Spec spec = {.distribution = distribution,
               .shape = std::move(shape),
               .dtype = *ParseDType(dtype),
               .seed = SeedPair(1, 2),
               .algorithm = algorithm};
  for (const auto& [name, value] : parameters.items()) spec.parameters.push_back({name, ToParameterValue(value)});
  return spec;
}

void ExpectVector(const json& vector) {
  const auto text = [&](const char* field) { return vector[field].get_ref<const std::string&>().c_str(); };
  const std::vector<int64_t> shape = vector["shape"];
  Spec spec =
      MakeSpec(text("algorithm"), text("distribution"), {shape.begin(), shape.end()}, text("dtype"), vector["params"]);
  spec.seed = SeedPair(ToInteger(vector["seed"][0]), ToInteger(vector["seed"][1]));
  const auto bytes = Draw(spec);
  const json& values = vector["values"];
  ASSERT_EQ(bytes.size(), values.size() * SizeOf(*spec.dtype));
  for (int i = 0; i < std::ssize(values); ++i) {
    if (IsFloat(*spec.dtype)) {
      const double expected = values[i];
      const double tolerance = vector["atol"].get<double>() + vector["rtol"].get<double>() * std::abs(expected);
      ASSERT_NEAR(ElementAsDouble(*spec.dtype, bytes.data(), i), expected, tolerance) << "at " << i;
    } else {
      ASSERT_EQ(VisitElementType(*spec.dtype,
                                 [&]<class T>(T) { return ConvertElement<uint64_t>(ReadElement<T>(bytes.data(), i)); }),
                values[i].get<uint64_t>())
          << "at " << i;
    }
  }
}

class Replay : public testing::Test {
 protected:
  void TearDown() override { SetActiveInstructionSet(GetSupportedInstructionSets().front()); }

  template <class Check>
  void ForRandomRequests(Check check) {
    for (const Replayed& replayed : kReplayed) {
      for (int seed = 0; seed < 40 && !HasFailure(); ++seed) {
        RandomRequests random(seed);
        const Spec spec = RandomReplay(replayed, random);
        SCOPED_TRACE(testing::Message() << spec.algorithm << " " << spec.distribution << ", case " << seed << ", shape "
                                        << ToString(spec.shape) << ", " << NameOf(*spec.dtype));
        const InstructionSet target = GetSupportedInstructionSets()[seed % GetSupportedInstructionSets().size()];
        SetActiveInstructionSet(target);
        check(spec, random);
      }
    }
  }
};

TEST_F(Replay, EveryTargetMatchesTensorFlowsVectors) {
  std::ifstream file("vectors.jsonl");
  int count = 0;
  for (std::string line; std::getline(file, line); ++count) {
    for (const InstructionSet target : GetSupportedInstructionSets()) {
      SCOPED_TRACE(testing::Message() << "line " << count + 1 << " on " << GetName(target));
      SetActiveInstructionSet(target);
      ExpectVector(json::parse(line));
    }
  }
  EXPECT_EQ(count, 63);
}

TEST_F(Replay, EveryTargetGivesTheSameBytes) {
  ForRandomRequests([](const Spec& spec, RandomRequests&) {
    const auto expected = Draw(spec);
    for (const InstructionSet target : GetSupportedInstructionSets()) {
      SetActiveInstructionSet(target);
      EXPECT_TRUE(Draw(spec) == expected) << GetName(target);
    }
  });
}

TEST_F(Replay, ChunkedWindowEqualsSliceOfFullTensor) {
  ForRandomRequests([](Spec spec, RandomRequests& random) {
    const auto full_tensor = Draw(spec);
    for (int round = 0; round < 4; ++round) {
      if (round > 0) spec.window = random.Window(spec.shape);
      EXPECT_TRUE(DrawInChunks(spec, random) ==
                  ExtractWindow(full_tensor, spec.shape, spec.window, SizeOf(*spec.dtype)));
    }
  });
}

// Both shapes give these elements the same positions, which straddle a carry in the block number.
TEST_F(Replay, WindowOfHugeTensorIsRandomAccess) {
  for (const auto& [algorithm, distribution] : kReplayed) {
    const std::string name = distribution;
    const json parameters = name == "integers"      ? json{{"high", 1000}}
                            : name == "gamma"       ? json{{"alpha", 0.5}}
                            : name == "multinomial" ? json{{"logits", {0, 1, 2}}, {"replacement", true}}
                                                    : json::object();
    const bool is_integer = name == "integers" || name == "multinomial";
    Spec run = MakeSpec(algorithm, distribution, {1, int64_t{1} << 56}, is_integer ? "int32" : "float32", parameters);
    Spec stepped = run;
    run.window = {{0, 1}, {(int64_t{1} << 50) - 301, 600}};
    stepped.window = {{0, 1}, {(int64_t{1} << 50) - 301, 200, 3}};
    EXPECT_TRUE(Draw(stepped) == ExtractWindow(Draw(run), {600}, {{0, 200, 3}}, 4)) << algorithm << " " << name;
  }
}

TEST_F(Replay, EmptyTensorsAreAccepted) {
  for (const Shape& shape : {Shape{0, 3}, Shape{3, 0}}) {
    EXPECT_TRUE(Draw(MakeSpec("xla", "normal", shape, "float32", json::object())).empty());
    EXPECT_TRUE(Draw(MakeSpec("tensorflow", "gamma", shape, "float32", {{"alpha", 2}})).empty());
    EXPECT_TRUE(Draw(MakeSpec("tensorflow", "multinomial", shape, "int32", {{"logits", {0, 1}}, {"replacement", true}}))
                    .empty());
  }
}

// As TensorFlow 2.19.1 gives them.
TEST_F(Replay, ReproducesTensorFlowEdgeCases) {
  EXPECT_THAT(Draw<float>(MakeSpec("tensorflow", "uniform", {4}, "float32", {{"high", 2e-38}})),
              ElementsAre(1.6881209e-38F, 0, 1.9924465e-38F, 0));
  EXPECT_THAT(Draw<float>(MakeSpec("xla", "truncated_normal", {2}, "float32", {{"low", 6}, {"high", 7}})),
              ElementsAre(6, 6));
  EXPECT_THAT(Draw<uint16_t>(MakeSpec("tensorflow", "normal", {2}, "float16", {{"loc", -65504}, {"scale", -1000}})),
              ElementsAre(0xFC00, 0xFC00));
  EXPECT_THAT(Draw<uint32_t>(MakeSpec("xla", "integers", {3}, "uint32", {{"high", int64_t{1} << 32}})),
              ElementsAre(1105988140, 1738052849, 3959391294));

  const double inf = std::numeric_limits<double>::infinity();
  const json logits = {{-inf, std::nan("")}, {inf, 0}};
  EXPECT_THAT(Draw<int32_t>(
                  MakeSpec("tensorflow", "multinomial", {2, 3}, "int32", {{"logits", logits}, {"replacement", true}})),
              ElementsAre(2, 2, 2, 1, 1, 1));
}

void ExpectRejected(const Spec& spec, const char* text) {
  const absl::Status status = Plan::Create(spec).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << text;
  EXPECT_THAT(std::string(status.message()), testing::HasSubstr(text));
}

TEST_F(Replay, RejectsUnsupportedRequests) {
  const struct {
    const char *algorithm, *distribution, *dtype, *parameters, *message;
    Shape shape = {2, 3};
  } cases[] = {
      {"tensorflow", "poisson", "int64", R"({"rate": 1})", "distribution = poisson: algorithm tensorflow replays only"},
      {"xla", "gamma", "float32", R"({"alpha": 1})", "distribution = gamma: algorithm xla replays only"},
      {"xla", "multinomial", "int64", R"({"logits": [0], "replacement": true})", "distribution = multinomial"},
      {"xla", "integers", "int16", R"({"high": 5})", "dtype = int16"},
      {"xla", "integers", "uint32", R"({"high": 5})", "only over its full range"},
      {"xla", "integers", "int32", R"({"high": 2147483648})", "must fit the dtype"},
      {"xla", "integers", "int32", R"({"low": 5, "high": 5})", "must be below high"},
      {"xla", "integers", "int32", R"({"high": [1, 2, 3]})", "high: algorithm xla takes no array"},
      {"xla", "uniform", "float16", R"({"low": -6e4, "high": 6e4})", "high - low overflows"},
      {"xla", "uniform", "float32", R"({"high": 1e-33})", "depends on which constants it folds"},
      {"xla", "normal", "float16", R"({"scale": [1, 7e4, 1]})", "scale[1] = 70000: is too large for the dtype"},
      {"xla", "truncated_normal", "float16", "{}", "dtype = float16"},
      {"xla", "truncated_normal", "bfloat16", R"({"low": 0})", "dtype = bfloat16"},
      {"xla", "truncated_normal", "float32", R"({"low": 3})", "requires low < high"},
      {"xla", "truncated_normal", "float32", R"({"low": 0, "high": 1, "scale": 0})", "scale = 0"},
      {"tensorflow", "truncated_normal", "float32", R"({"high": 2})", "high: algorithm tensorflow truncates only at"},
      {"tensorflow", "truncated_normal", "float32", "{}", "has blocks for 2^58", {int64_t{1} << 59}},
      {"tensorflow", "gamma", "bfloat16", R"({"alpha": 1})", "dtype = bfloat16"},
      {"tensorflow", "gamma", "float32", R"({"alpha": 1, "log": true})", "log: algorithm tensorflow"},
      {"tensorflow", "gamma", "float16", R"({"alpha": 1e-9})", "must be positive in the dtype"},
      {"tensorflow", "gamma", "float32", R"({"alpha": 1, "scale": 0})", "scale = 0"},
      {"tensorflow", "gamma", "float32", R"({"alpha": [[1], [2]]})", "alpha of shape [2, 1]"},
      {"tensorflow", "gamma", "float32", R"({"alpha": 1})", "has blocks for 2^56", {int64_t{1} << 57}},
      {"tensorflow", "multinomial", "int64", R"({"logits": [0, 1, 2]})", "replacement = false"},
      {"tensorflow", "multinomial", "int64", R"({"replacement": true})", "logits is missing"},
      {"tensorflow", "multinomial", "int64", R"({"weights": [1], "replacement": true})", "weights: algorithm"},
      {"tensorflow", "multinomial", "int64", R"({"logits": [1], "replacement": true, "top_k": 1})", "top_k: algorithm"},
      {"tensorflow", "multinomial", "int8", R"({"logits": [1], "replacement": true})", "dtype = int8"},
      {"tensorflow", "multinomial", "int64", R"({"logits": [1], "replacement": true})", "[rows, draws]", {5}},
  };
  for (const auto& c : cases) {
    ExpectRejected(MakeSpec(c.algorithm, c.distribution, c.shape, c.dtype, json::parse(c.parameters)), c.message);
  }
}

TEST_F(Replay, RejectsUnsupportedSeeds) {
  for (const char* algorithm : {"tensorflow", "xla"}) {
    Spec spec = MakeSpec(algorithm, "normal", {3}, "float32", json::object());
    spec.path = {"layer"};
    ExpectRejected(spec, "path: algorithm");
    spec.path = {};
    for (const auto& seed :
         std::vector<std::optional<Seed>>{std::nullopt, Integer(1), "1", SeedPair(0, ~uint64_t{0})}) {
      spec.seed = seed;
      ExpectRejected(spec, "requires a pair of integers that fit int64");
    }
  }
  Spec spec = MakeSpec("xla", "truncated_normal", {3}, "float32", {{"low", 0}});
  spec.seed = SeedPair(int64_t{1} << 31, 0);
  ExpectRejected(spec, "fits int32");
}

}  // namespace
}  // namespace variate
