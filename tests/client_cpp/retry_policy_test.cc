// The retry policy, against the programs in tests/clients that all five clients share.

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>
#include <vector>

#include "tests/client_cpp/server_process.h"
#include "variate/client.h"

namespace variate {
namespace {

Subprocess StartTestProgram(const std::string& name) {
  return Subprocess({"env", "VARIATE_BIN=" + GetProgramPath("").string(), "python3", "tests/clients/" + name},
                    STDOUT_FILENO);
}

absl::Status VerifyReceipt(const Client& client, const nlohmann::json& receipt) {
  return client.Verify(Receipt::FromJson(receipt.get<std::string>()).value());
}

TEST(RetryPolicyTest, PassesEveryFaultScenario) {
  Subprocess fault_server = StartTestProgram("fault_server.py");
  const auto scenarios = nlohmann::json::parse(fault_server.ReadUntil("\n")).at("scenarios");
  ASSERT_FALSE(scenarios.empty());
  std::vector<std::jthread> threads;
  for (const nlohmann::json& scenario : scenarios) {
    threads.emplace_back([&scenario] {
      const Client client = Client::Connect(scenario.at("address")).value();
      EXPECT_EQ(VerifyReceipt(client, scenario.at("receipts").at(0)), absl::OkStatus()) << scenario.at("name");
      const absl::Status status = VerifyReceipt(client, scenario.at("receipts").at(1));
      EXPECT_EQ(status.raw_code(), scenario.at("expected_code").get<int>()) << scenario.at("name") << ": " << status;
    });
  }
  threads.clear();
  EXPECT_EQ(fault_server.Wait(), 0);
}

TEST(RetryPolicyTest, NoCallFailsDuringRollingUpdate) {
  for (const char* variable : {"grpc_proxy", "https_proxy", "http_proxy"}) unsetenv(variable);
  Subprocess update = StartTestProgram("rolling_update.py");
  const auto description = nlohmann::json::parse(update.ReadUntil("\n"));
  const Client client = Client::Connect(description.at("target")).value();
  while (!std::filesystem::exists(description.at("done_file").get<std::string>()) && !testing::Test::HasFailure()) {
    for (const auto& receipt : description.at("receipts")) EXPECT_EQ(VerifyReceipt(client, receipt), absl::OkStatus());
  }
  EXPECT_EQ(update.Wait(), 0);
}

}  // namespace
}  // namespace variate
