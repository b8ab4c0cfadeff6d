// The C++ client's row of `make bench-keys`.

#include <algorithm>
#include <chrono>
#include <limits>
#include <print>
#include <string>
#include <utility>
#include <vector>

#include "tests/client_cpp/server_process.h"
#include "variate/client.h"
#include "variate/distributions.h"

namespace variate {
namespace {

constexpr int64_t kKeyCount = 100'000;

Spec MakeExperimentSpec(Spec spec) {
  spec.seed = "checkout-test";
  return dist::Multinomial({.weights = {0.9, 0.1}}, std::move(spec));
}

std::vector<int64_t> AssignWithKeys(const Client& client, const std::vector<std::string>& keys) {
  return client.Sample<int64_t>(MakeExperimentSpec({.shape = {kKeyCount, 1}, .keys = MakeKeys(keys)})).value().values;
}

std::vector<int64_t> AssignInBatches(const Client& client, const std::vector<std::string>& keys) {
  std::vector<Spec> specs;
  specs.reserve(keys.size());
  for (const std::string& key : keys) specs.push_back(MakeExperimentSpec({.shape = {1}, .path = {key}}));
  std::vector<int64_t> arms;
  for (const auto& result : client.SampleBatch<int64_t>(std::move(specs))) arms.push_back(result.value().values[0]);
  return arms;
}

// Returns the shortest time in milliseconds, and the arms.
auto MeasureShortest(int run_count, const auto& assign_arms) {
  std::pair<double, std::vector<int64_t>> result(std::numeric_limits<double>::infinity(), {});
  for (int run = 0; run < run_count; ++run) {
    const auto start = std::chrono::steady_clock::now();
    result.second = assign_arms();
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    result.first = std::min(result.first, elapsed.count());
  }
  return result;
}

}  // namespace
}  // namespace variate

int main() {
  using namespace variate;
  const ServerProcess server("127.0.0.1:0", "1");
  const Client client = server.Connect();
  std::vector<std::string> keys(kKeyCount);
  for (int64_t i = 0; i < kKeyCount; ++i) keys[i] = "user-" + std::to_string(i);
  const auto [keyed_ms, keyed] = MeasureShortest(10, [&] { return AssignWithKeys(client, keys); });
  const auto [batched_ms, batched] = MeasureShortest(2, [&] { return AssignInBatches(client, keys); });
  std::println("| C++ | {:.1f} | {:.0f} | {:.0f} |", keyed_ms, batched_ms, batched_ms / keyed_ms);
  return keyed == batched ? 0 : 1;
}
