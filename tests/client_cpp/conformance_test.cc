#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

#include "tests/client_cpp/server_process.h"
#include "tests/conformance/complete_receipts.h"
#include "variate/catalogue.h"
#include "variate/client.h"

namespace variate {
namespace {

constexpr const char* kReceiptsPath = "tests/conformance/receipts.jsonl";

std::vector<Receipt> ReadReceipts() {
  std::ifstream file(kReceiptsPath);
  std::vector<Receipt> receipts;
  for (std::string line; std::getline(file, line);) receipts.push_back(Receipt::FromJson(line).value());
  EXPECT_FALSE(receipts.empty());
  return receipts;
}

void ExpectEveryDigest(const Client& client) {
  const std::vector<Receipt> receipts = ReadReceipts();
  std::vector<Spec> requests;
  for (const Receipt& receipt : receipts) {
    EXPECT_EQ(client.Verify(receipt), absl::OkStatus()) << receipt.name;
    requests.push_back(Receipt::FromJson(receipt.ToJson().value()).value().request);
  }
  const auto tensors = client.SampleBatch<std::byte>(requests);
  for (size_t i = 0; i < receipts.size(); ++i) {
    EXPECT_EQ(tensors[i].value().receipt().sha256, receipts[i].sha256) << receipts[i].name << ", saved and batched";
  }
}

TEST(ConformanceTest, DigestsMatchInProcess) { ExpectEveryDigest(Client::Local()); }

TEST(ConformanceTest, DigestsMatchThroughServer) { ExpectEveryDigest(ServerProcess().Connect()); }

TEST(ConformanceTest, CoversEveryAlgorithm) {
  std::set<std::string> algorithms;
  for (const Receipt& receipt : ReadReceipts()) algorithms.insert(receipt.request.algorithm);
  EXPECT_EQ(algorithms, std::set<std::string>(Algorithms().begin(), Algorithms().end()));
}

TEST(ConformanceTest, CoversEveryDistributionParameterAndDType) {
  std::stringstream file;
  file << std::ifstream(kReceiptsPath).rdbuf();
  EXPECT_TRUE(CompleteReceipts(file) == file.view()) << "run `make conformance`";
}

TEST(ConformanceTest, AppendsMissingReceiptsAndComputesPlaceholderDigests) {
  std::stringstream file;
  std::string expected_prefix;
  for (Receipt& receipt : ReadReceipts()) {
    if (receipt.request.distribution == "dirichlet" || receipt.request.distribution == "gamma") continue;
    const bool is_first = expected_prefix.empty();
    expected_prefix += receipt.ToJson().value();
    if (is_first) receipt.sha256 = std::string(64, '0');
    file << receipt.ToJson().value();
  }
  const std::string completed = CompleteReceipts(file);
  ASSERT_TRUE(completed.starts_with(expected_prefix));

  std::istringstream appended(completed.substr(expected_prefix.size()));
  std::vector<std::string> names;
  for (std::string line; std::getline(appended, line);) {
    const Receipt receipt = Receipt::FromJson(line).value();
    EXPECT_EQ(Client::Local().Verify(receipt), absl::OkStatus());
    names.push_back(receipt.name);
  }
  EXPECT_THAT(names, testing::IsSupersetOf({"gamma float16", "gamma float64", "gamma log", "dirichlet row_ids"}));
}

}  // namespace
}  // namespace variate
