// Client's behaviour, which is the same with a real server and with the in-process engine.

#include "variate/client.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <thread>
#include <type_traits>

#include "tests/client_cpp/server_process.h"
#include "tests/client_cpp/status_matchers.h"
#include "variate/distributions.h"
#include "variate/plan.h"

namespace variate {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using enum absl::StatusCode;

constexpr int64_t kHugeCount = int64_t{1} << 50;

static_assert(!std::is_default_constructible_v<dist::GammaParameters>, "alpha is required");
static_assert(std::ranges::input_range<Chunks<float>>);

// Calls the engine directly.
template <class T>
std::vector<T> ComputeExpected(const Spec& spec) {
  const Plan plan = Plan::Create(spec).value();
  std::vector<T> values(plan.bytes() / sizeof(T));
  plan.Fill(0, plan.size(), values.data());
  return values;
}

Spec MakeNormalSpec(int64_t count, int seed = 42) { return dist::Normal({}, {.shape = {count}, .seed = seed}); }

class ClientTest : public testing::TestWithParam<const char*> {
 protected:
  std::optional<ServerProcess> server_;
  Client client_ = GetParam() == std::string("Local") ? Client::Local(2) : server_.emplace().Connect();
};

INSTANTIATE_TEST_SUITE_P(, ClientTest, testing::Values("Local", "Remote"), [](const auto& run) { return run.param; });

TEST_P(ClientTest, ReturnsWindowAndResolvedSpec) {
  const Spec spec = dist::Gamma({.alpha = 2.5}, {.shape = {4, 10}, .seed = "run", .window = {{1, 2}, {.step = 4}}});
  const Tensor<float> tensor = client_.Sample<float>(spec).value();
  EXPECT_EQ(tensor.values, ComputeExpected<float>(spec));
  EXPECT_THAT(tensor.shape, ElementsAre(2, 3));
  EXPECT_EQ(tensor.spec.algorithm, "v1");
  EXPECT_EQ(tensor.spec.seed, Seed("run"));
}

TEST_P(ClientTest, AcceptsEveryArgumentType) {
  const Spec two = {.shape = {2}, .seed = 1};
  const auto locations = [&](OptionalArgument loc) {
    return client_.Sample<double>(dist::Normal({.loc = std::move(loc), .scale = 0}, two)).value().values;
  };
  EXPECT_THAT(locations({}), ElementsAre(0, 0));
  EXPECT_THAT(locations(7), ElementsAre(7, 7));
  EXPECT_THAT(locations({1.5, -2}), ElementsAre(1.5, -2));
  EXPECT_THAT(locations(std::vector<int16_t>{3, -4}), ElementsAre(3, -4));
  const Tensor<double> earlier = client_.Sample<double>(dist::Uniform({}, two)).value();
  EXPECT_EQ(locations(earlier), earlier.values);

  const Spec top = dist::Integers({.low = UINT64_MAX, .high = Integer(1) << 64}, two);
  EXPECT_THAT(client_.Sample<uint64_t>(top).value().values, Each(UINT64_MAX));
  const Spec second = dist::Multinomial({.weights = {0, 5, 0}, .replacement = true}, two);
  EXPECT_THAT(client_.Sample<int8_t>(second).value().values, Each(1));
  EXPECT_THAT(client_.Sample<bool>(dist::Bernoulli({.p = {1, 0}}, two)).value().values, ElementsAre(1, 0));
  const Spec constant = dist::Normal({.loc = -1.5, .scale = 0}, two);
  EXPECT_EQ(client_.Sample<Float16>(constant).value().values[0].bits, 0xBE00);
  EXPECT_EQ(static_cast<float>(client_.Sample<BFloat16>(constant).value().values[0]), -1.5);
}

TEST_P(ClientTest, PreservesIntegersInLists) {
  const auto sample = [&]<class T>(T low) {
    return client_.Sample<T>(dist::Integers({.low = {low, 5}, .high = {low + 1, 6.0}}, {.shape = {2}})).value().values;
  };
  EXPECT_THAT(sample((int64_t{1} << 60) + 1), ElementsAre((int64_t{1} << 60) + 1, 5));
  EXPECT_THAT(sample(INT64_MIN + 1), ElementsAre(INT64_MIN + 1, 5));
  EXPECT_THAT(sample(UINT64_MAX - 1), ElementsAre(UINT64_MAX - 1, 5));
  const Spec unrepresentable = dist::Normal({.loc = {(int64_t{1} << 60) + 1, 0.5}}, {.shape = {2}});
  EXPECT_THAT(client_.Sample<double>(unrepresentable).status(), HasError(kInvalidArgument, "loc"));
}

TEST_P(ClientTest, RejectsTruncatedNormalWithOneNamedBound) {
  const Spec low_only = dist::TruncatedNormal({.low = 0}, {.shape = {999}, .seed = 1});
  EXPECT_THAT(client_.Sample<float>(low_only).status(), HasError(kInvalidArgument, "high = inf"));
  EXPECT_THAT(client_.SampleBatch<float>({low_only})[0].status(), HasError(kInvalidArgument, "loc + 2 * scale"));
  EXPECT_THAT(client_.Sample<float>(dist::TruncatedNormal({.high = 0}, {})).status(),
              HasError(kInvalidArgument, "low = -inf"));
  EXPECT_THAT(Plan::Create(low_only).status(), HasError(kInvalidArgument, "high"));

  Spec stored = low_only;
  stored.parameters = {{"low", 0.0}};
  EXPECT_EQ(client_.Sample<float>(stored).value().values,
            ComputeExpected<float>(dist::TruncatedNormal({.low = 0, .high = 2}, stored)));
}

TEST_P(ClientTest, ResultsDoNotAliasParameterBuffers) {
  for (const bool is_shared : {false, true}) {
    const auto buffer = std::make_shared<std::vector<double>>(std::vector{1.0, 2.0});
    const Array loc = {.shape = {2}, .bytes = std::as_bytes(std::span(*buffer)), .owner = is_shared ? buffer : nullptr};
    const Spec spec = dist::Normal({.loc = loc, .scale = 0}, {.shape = {2}, .dtype = DType::kFloat64});
    const Tensor<double> tensor = client_.Sample<double>(spec).value();
    const auto batch = client_.SampleBatch<double>({spec, spec});
    const Receipt receipt = client_.MakeReceipt(spec).value();
    Chunks<double> chunks = client_.Stream<double>(spec).value();
    std::ranges::fill(*buffer, 9);
    for (const Receipt& saved : {tensor.receipt(), batch[1].value().receipt(), receipt}) {
      EXPECT_EQ(client_.Verify(Receipt::FromJson(saved.ToJson().value()).value()), absl::OkStatus());
    }
    EXPECT_THAT((*chunks.begin()).value(), ElementsAre(1, 2));
  }
}

TEST_P(ClientTest, RowEqualsRequestWithKeyInPath) {
  const auto expect_rows = [&](std::shared_ptr<const Keys> keys, const std::vector<std::vector<PathStep>>& paths) {
    std::vector<float> expected;
    for (const auto& path : paths) {
      expected.append_range(ComputeExpected<float>(dist::Normal({}, {.shape = {3}, .seed = 1, .path = path})));
    }
    const auto tensor = client_.Sample<float>(dist::Normal({}, {.shape = {2, 3}, .seed = 1, .keys = std::move(keys)}));
    EXPECT_EQ(tensor.value().values, expected);
    EXPECT_EQ(client_.Verify(Receipt::FromJson(tensor->receipt().ToJson().value()).value()), absl::OkStatus());
  };
  expect_rows(MakeKeys(std::vector<std::string>{"é", ""}), {{"é"}, {""}});
  expect_rows(MakeKeys(std::vector<int16_t>{-3, 4}), {{-3}, {4}});
  expect_rows(MakeKeys({-3, 4}), {{-3}, {4}});
  expect_rows(MakeKeys({"7", UINT64_MAX}), {{"7"}, {UINT64_MAX}});
  expect_rows(MakeKeys({{"path", 12}, {"a", "b"}}), {{"path", 12}, {"a", "b"}});
  expect_rows(MakeKeys(Array::Of(DType::kInt32, std::vector{1, 2, 3, 4}, Shape{2, 2})), {{1, 2}, {3, 4}});

  const Spec invalid = dist::Normal({}, {.shape = {2}, .keys = MakeKeys({"a", "\xFF"})});
  EXPECT_THAT(client_.Sample<float>(invalid).status(), HasError(kInvalidArgument, "keys[1] = "));
}

TEST_P(ClientTest, ResultsDoNotAliasKeys) {
  std::vector<int64_t> ids = {1, 2};
  const auto list = std::make_shared<Keys>(std::vector<Key>{{"a"}, {"b"}});
  const auto sample = [&](std::shared_ptr<const Keys> keys) {
    return client_.Sample<float>(dist::Normal({}, {.shape = {2}, .keys = std::move(keys)})).value();
  };
  const auto borrowed = sample(MakeKeys(Array{DType::kInt64, {2}, std::as_bytes(std::span(ids))}));
  const auto shared = sample(list);
  ids[0] = 3;
  std::get<std::vector<Key>>(*list)[0] = {"c"};
  EXPECT_EQ(client_.Verify(borrowed.receipt()), absl::OkStatus());
  EXPECT_EQ(client_.Verify(shared.receipt()), absl::OkStatus());
}

TEST_P(ClientTest, AcceptsTheSameRequestsAsReceipts) {
  const Spec spelled = {.distribution = "Multinomial",
                        .parameters = {{" Weights", Array::Of(DType::kFloat64, std::vector{1.0, 2.0})}, {"TOP-K", 1.0}},
                        .shape = {1}};
  EXPECT_THAT(client_.Sample<int>(spelled).value().values, ElementsAre(1));
  EXPECT_TRUE(client_.Sample<uint64_t>(dist::Integers({.high = 0x1p63}, {})).value().receipt().ToJson().ok());
  EXPECT_THAT(client_.Sample<int>(dist::Permutation({.n = {5}}, {.shape = {5}})).status(),
              HasError(kInvalidArgument, "n = "));
  const Array null_data = {.shape = {1}, .bytes = {static_cast<const std::byte*>(nullptr), 8}};
  EXPECT_THAT(client_.Sample<float>(dist::Normal({.loc = null_data}, {.shape = {1}})).status(),
              HasError(kInvalidArgument, "loc = "));
}

TEST_P(ClientTest, RejectsArrayInDeviceMemoryWithoutReadingIt) {
  // The address is not mapped, so a read would crash.
  const Array loc = {
      .shape = {1}, .bytes = {reinterpret_cast<const std::byte*>(8), 8}, .memory_space = MemorySpace::kDevice};
  const Spec spec = dist::Normal({.loc = loc}, {.shape = {1}, .seed = 1});
  for (const absl::Status& status :
       {client_.Sample<float>(spec).status(), client_.SampleBatch<float>({spec})[0].status(),
        Receipt{spec, ""}.ToJson().status()}) {
    EXPECT_THAT(status, HasError(kInvalidArgument, "loc = an array of shape [1]: must be in host memory"));
  }
}

TEST_P(ClientTest, PassesBoundaryValuesToTheEngine) {
  const auto sample_top_k = [&](OptionalArgument top_k) {
    const Spec spec = dist::Multinomial({.weights = {1, 2, 3}, .replacement = true, .top_k = std::move(top_k)},
                                        {.shape = {2, 50}, .seed = 1});
    return client_.Sample<int>(spec).value().values;
  };
  for (const OptionalArgument& top_k : {OptionalArgument(0), OptionalArgument(-1), OptionalArgument{0, -1}}) {
    EXPECT_EQ(sample_top_k(top_k), sample_top_k({}));
  }
  EXPECT_THAT(client_.Sample<int>(dist::Multinomial({.weights = {0, 1}}, {})).value().values, ElementsAre(1));
  EXPECT_TRUE(client_.Sample<int>(dist::Integers({.high = 0}, {.shape = {0}})).value().values.empty());
  const Spec bits = dist::Integers({.high = 2}, {.shape = {64}, .seed = 1});
  EXPECT_THAT(client_.Sample<bool>(bits).value().values, testing::IsSupersetOf({0, 1}));
}

TEST_P(ClientTest, ReturnsResultsAroundMessageSizeLimit) {
  constexpr int64_t kLimit = 1 << 20;
  for (const int64_t count : {kLimit - 258, kLimit - 257, kLimit - 256, kLimit, 3 * kLimit + 1}) {
    EXPECT_TRUE(client_.Sample<float>(MakeNormalSpec(count)).value().values ==
                ComputeExpected<float>(MakeNormalSpec(count)))
        << count;
  }
  Spec long_seed = MakeNormalSpec(kLimit - 300);
  long_seed.seed = std::string(60'000, 's');
  EXPECT_TRUE(client_.Sample<float>(long_seed).value().values == ComputeExpected<float>(long_seed));
}

TEST_P(ClientTest, ReturnsScalarsAndEmptyTensors) {
  EXPECT_EQ(client_.Sample<float>(dist::Normal({}, {.seed = 42})).value().values,
            ComputeExpected<float>(MakeNormalSpec(1)));
  const Tensor<float> empty = client_.Sample<float>(dist::Normal({}, {.shape = {kHugeCount, 0}})).value();
  EXPECT_THAT(empty.shape, ElementsAre(kHugeCount, 0));
  EXPECT_TRUE(empty.values.empty());
}

TEST_P(ClientTest, GeneratesReplayableRandomSeed) {
  const Spec unseeded = dist::Uniform({}, {.shape = {8}});
  const Tensor<float> first = client_.Sample<float>(unseeded).value();
  EXPECT_NE(client_.Sample<float>(unseeded).value().values, first.values);
  EXPECT_EQ(client_.Sample<float>(first.spec).value().values, first.values);
}

TEST_P(ClientTest, FillRequiresExactOutputSize) {
  std::vector<float> out(5);
  EXPECT_EQ(client_.Fill(MakeNormalSpec(5), out).value().seed, Seed(42));
  EXPECT_EQ(out, ComputeExpected<float>(MakeNormalSpec(5)));
  EXPECT_THAT(client_.Fill(MakeNormalSpec(4), out).status(), HasError(kInvalidArgument, "out = 20 bytes"));
}

TEST_P(ClientTest, ConcatenatedChunksEqualFullTensor) {
  const Spec spec = MakeNormalSpec(2'000'003);
  std::vector<float> values;
  int count = 0;
  for (Chunks<float> chunks = client_.Stream<float>(spec).value(); const auto& chunk : chunks) {
    values.insert(values.end(), chunk.value().begin(), chunk->end());
    ++count;
  }
  EXPECT_GT(count, 1);
  EXPECT_TRUE(values == ComputeExpected<float>(spec));
}

TEST_P(ClientTest, StreamsTensorLargerThanMemory) {
  EXPECT_EQ((*client_.Stream<float>(MakeNormalSpec(kHugeCount)).value().begin()).value()[0],
            ComputeExpected<float>(MakeNormalSpec(1))[0]);
  EXPECT_THAT(client_.Sample<float>(MakeNormalSpec(kHugeCount)).status(), HasError(kResourceExhausted, "use Stream"));
}

TEST_P(ClientTest, StopsAtDeadlineOrCancellation) {
  const auto deadline = std::chrono::system_clock::now() + std::chrono::milliseconds(50);
  EXPECT_EQ(client_.MakeReceipt(MakeNormalSpec(kHugeCount), {.deadline = deadline}).status().code(), kDeadlineExceeded);

  std::stop_source source;
  absl::Status last;
  for (auto chunks = client_.Stream<float>(MakeNormalSpec(kHugeCount), {.stop = source.get_token()}).value();
       const auto& chunk : chunks) {
    source.request_stop();
    last = chunk.status();
  }
  EXPECT_EQ(last.code(), kCancelled);
}

TEST_P(ClientTest, ErrorsNameTheField) {
  EXPECT_THAT(client_.Sample<float>(dist::Gamma({.alpha = -1}, {})).status(), HasError(kInvalidArgument, "alpha"));
  EXPECT_THAT(client_.Sample<float>(MakeNormalSpec(-1)).status(), HasError(kInvalidArgument, "shape"));
  EXPECT_THAT(client_.Sample<float>({.distribution = "norml"}).status(), HasError(kInvalidArgument, "norml"));
  EXPECT_THAT(client_.Sample<float>(dist::Normal({}, {.seed = "\xFF"})).status(), HasError(kInvalidArgument, "seed"));
  EXPECT_THAT(client_.Sample<double>(dist::Normal({}, {.dtype = DType::kFloat32})).status(),
              HasError(kInvalidArgument, "dtype"));
}

TEST_P(ClientTest, BatchPreservesOrderAndPerRequestErrors) {
  std::vector<Spec> specs(5000);
  for (int i = 0; i < std::ssize(specs); ++i) specs[i] = MakeNormalSpec(i % 100 == 7 ? 100'000 : i % 5, i);
  specs[3] = MakeNormalSpec(2'000'000);
  specs[10] = MakeNormalSpec(-1);
  specs[11].dtype = DType::kFloat64;
  const auto results = client_.SampleBatch<float>(specs);
  ASSERT_EQ(results.size(), specs.size());
  for (size_t i = 0; i < specs.size(); ++i) {
    if (i == 10 || i == 11) {
      EXPECT_EQ(results[i].status().code(), kInvalidArgument);
    } else {
      ASSERT_TRUE(results[i].value().values == ComputeExpected<float>(specs[i])) << i;
    }
  }
}

TEST_P(ClientTest, IsThreadSafe) {
  std::vector<std::jthread> threads(4);
  for (int seed = 0; std::jthread& thread : threads) {
    thread = std::jthread([this, spec = MakeNormalSpec(1'500'000, ++seed)] {
      EXPECT_TRUE(client_.Sample<float>(spec).value().values == ComputeExpected<float>(spec));
    });
  }
}

TEST_P(ClientTest, ReturnsServerInfo) {
  const ServerInfo info = client_.GetInfo().value();
  EXPECT_EQ(info.version, Version());
  EXPECT_THAT(info.distributions, Contains("normal"));
  EXPECT_EQ(info.devices.at(0).name, "cpu");
}

TEST(RealServerTest, StreamResumesAfterServerRestart) {
  std::optional<ServerProcess> server(std::in_place);
  const std::string address = server->address();
  // Far more than the connection can have buffered when the server is killed.
  const Spec spec = MakeNormalSpec(50'000'000);
  Chunks<std::byte> chunks = server->Connect().Stream<std::byte>(spec).value();
  server.emplace(address);
  Sha256 digest;
  for (const auto& chunk : chunks) digest.Add(chunk.value());
  EXPECT_EQ(digest.Finish(), Client::Local().MakeReceipt(spec).value().sha256);
}

}  // namespace
}  // namespace variate
