#include "variate/receipt.h"

#include <gtest/gtest.h>

#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>

#include "tests/client_cpp/status_matchers.h"
#include "variate/client.h"
#include "variate/distributions.h"

namespace variate {
namespace {

using enum absl::StatusCode;

// FIPS 180-2, appendix B.1.
constexpr std::string_view kDigestOfAbc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

std::string MakeReceiptJson(const std::string& request) {
  return R"({"request":)" + request + R"(,"sha256":")" + std::string(kDigestOfAbc) + "\"}\n";
}

TEST(ReceiptTest, ContainsRequestAndDigest) {
  const Spec abc = dist::Integers({.low = std::vector<uint8_t>{97, 98, 99}, .high = std::vector<uint8_t>{98, 99, 100}},
                                  {.shape = {3}, .seed = -1});
  EXPECT_EQ(
      Client::Local().Sample<uint8_t>(abc).value().receipt().ToJson().value(),
      MakeReceiptJson(R"({"shape":["3"],"dtype":"DTYPE_UINT8","seed":{"integer":"-1"},"algorithm":"v1","integers":{)"
                      R"("lowArray":{"dtype":"DTYPE_UINT8","shape":["3"],"data":"YWJj"},)"
                      R"("highArray":{"dtype":"DTYPE_UINT8","shape":["3"],"data":"YmNk"}}})"));
}

TEST(ReceiptTest, RoundTripsParametersExactly) {
  for (const double loc : {-0.0, 0.1, 1.0 / 3, 5e-324, -1.7976931348623157e308, 9007199254740994.0}) {
    const Spec spec = dist::Normal({.loc = loc, .scale = 0}, {.shape = {8}, .dtype = DType::kFloat64});
    const Receipt receipt = Client::Local().MakeReceipt(spec).value();
    EXPECT_EQ(Client::Local().Verify(Receipt::FromJson(receipt.ToJson().value()).value()), absl::OkStatus()) << loc;
  }
}

TEST(ReceiptTest, RoundTripsInfiniteParameter) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Receipt receipt = {dist::StudentT({.df = kInfinity}, {.seed = 1}), std::string(kDigestOfAbc)};
  const Spec parsed = Receipt::FromJson(receipt.ToJson().value()).value().request;
  EXPECT_EQ(std::get<double>(parsed.parameters.at(0).value), kInfinity);
}

TEST(ReceiptTest, ReportsDigestMismatch) {
  const Receipt receipt =
      Receipt::FromJson(MakeReceiptJson(R"({"shape":[3],"seed":{"integer":0},"normal":{}})")).value();
  EXPECT_THAT(Client::Local().Verify(receipt), HasError(kDataLoss, kDigestOfAbc));
}

TEST(ReceiptTest, RejectsUnknownAndDuplicateMembersAtAnyDepth) {
  const std::string json = MakeReceiptJson(
      R"({"seed":{"pair":{"first":1}},"window":[{"start":0}],"normal":{"locArray":{"doubleValues":[1]}}})");
  ASSERT_TRUE(Receipt::FromJson(json).ok());
  for (size_t brace = json.find('{'); brace != std::string::npos; brace = json.find('{', brace + 1)) {
    for (const char* member : {R"("extra":1,)", R"("extra":null,)", R"("extra":[],)", R"("extra":{},)"}) {
      const std::string edited = std::string(json).insert(brace + 1, member);
      EXPECT_THAT(Receipt::FromJson(edited).status(), HasError(kInvalidArgument, "extra")) << edited;
    }
  }
  EXPECT_THAT(Receipt::FromJson(MakeReceiptJson(R"({"shape":[2],"shape":[3]})")).status(),
              HasError(kInvalidArgument, "\"shape\" appears twice"));
}

TEST(ReceiptTest, RejectsAnIntegerThatADoubleWouldRound) {
  const auto parse = [](const char* request) { return Receipt::FromJson(MakeReceiptJson(request)).status(); };
  EXPECT_THAT(parse(R"({"seed":{"integer":9007199254740993.0},"normal":{}})"),
              HasError(kInvalidArgument, "only digits"));
  EXPECT_THAT(parse(R"({"seed":{"integer":1},"integers":{"high":9007199254740993.0}})"),
              HasError(kInvalidArgument, "only digits"));
  EXPECT_EQ(parse(R"({"seed":{"integer":1},"uniform":{"high":9007199254740993.0}})"), absl::OkStatus());
}

TEST(ReceiptTest, PassesCasesSharedByAllClients) {
  std::ifstream file("tests/clients/receipt_cases.jsonl");
  ASSERT_TRUE(file.is_open());
  for (std::string line; std::getline(file, line);) {
    const auto test_case = nlohmann::json::parse(line);
    const auto receipt = Receipt::FromJson(test_case.at("text").get<std::string>());
    const absl::Status status = receipt.ok() ? Client::Local().Verify(*receipt) : receipt.status();
    if (test_case.contains("error")) {
      EXPECT_THAT(status, HasError(kInvalidArgument, test_case.at("error").get<std::string>())) << test_case.at("name");
    } else {
      EXPECT_EQ(status, absl::OkStatus()) << test_case.at("name");
    }
  }
}

TEST(ReceiptTest, ErrorsNameTheCause) {
  const auto parse = [](const std::string& json) { return Receipt::FromJson(json).status(); };
  EXPECT_THAT(parse(MakeReceiptJson(R"({"normal":{}})")), HasError(kInvalidArgument, "no seed"));
  EXPECT_THAT(parse(MakeReceiptJson(R"({"seed":{"integer":1},"normal":{"sigma":2}})")),
              HasError(kInvalidArgument, "sigma"));
  EXPECT_THAT(parse(MakeReceiptJson(R"({"seed":{"integer":1}})")), HasError(kInvalidArgument, "distribution"));
  EXPECT_THAT(parse(R"({"request":{},"sha256":"abc"})"), HasError(kInvalidArgument, "sha256"));
  EXPECT_THAT(parse(MakeReceiptJson(R"({"normal":{},})")), HasError(kInvalidArgument, "line 1, column"));
  EXPECT_THAT(parse(MakeReceiptJson(std::string(100'000, '['))), HasError(kInvalidArgument, "not a receipt"));
}

}  // namespace
}  // namespace variate
