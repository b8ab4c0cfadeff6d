// Released bytes never change. A line of golden.txt may be added, and never edited or removed.

#include "core/api/golden.h"

#include <gtest/gtest.h>
#include <openssl/sha.h>

#include <fstream>
#include <set>

#include "absl/strings/escaping.h"
#include "tests/core/transform_inputs.h"
#include "variate/transforms.h"

namespace variate {
namespace {

// Enough that each request also covers rare branches, such as a normal's refined tail.
constexpr int64_t kRows = 200;

std::string ComputeDigest(const Plan& plan) {
  std::vector<uint8_t> bytes(plan.bytes());
  plan.Fill(0, plan.size(), bytes.data());
  std::string digest(SHA256_DIGEST_LENGTH, 0);
  SHA256(bytes.data(), bytes.size(), reinterpret_cast<uint8_t*>(digest.data()));
  return absl::BytesToHexString(digest);
}

TEST(Golden, DigestsMatchRecordedOnes) {
  std::set<std::string> recorded;
  std::ifstream file(GOLDEN_FILE);
  for (std::string line; std::getline(file, line);) recorded.insert(line);

  std::string unrecorded;
  const auto check_digest = [&](const std::string& name, const Plan& plan) {
    const std::string line = ComputeDigest(plan) + " " + name + ", " + std::string(NameOf(plan.dtype()));
    if (recorded.erase(line) == 0) unrecorded += line + "\n";
  };
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    const Spec spec = {.shape = {10'000}, .dtype = dtype, .seed = Integer(1)};
    check_digest("dropout", PlanDropout(spec, MakeTransformInput(dtype, 10'000, 1), 0.3).value());
    if (SizeOf(dtype) == 2)
      check_digest("stochastic rounding",
                   PlanStochasticRounding(spec, MakeTransformInput(DType::kFloat32, 10'000, 1)).value());
  }
  for (auto& [name, spec] : ListGoldenRequests(kRows)) {
    int dtype_count = 0;
    for (const DType dtype : AllDTypes()) {
      spec.dtype = dtype;
      if (!Plan::Create(spec).ok()) continue;
      ++dtype_count;
      check_digest(name, *Plan::Create(spec));
    }
    EXPECT_GT(dtype_count, 0) << name << " is rejected in every dtype";
  }
  for (const std::string& line : recorded) ADD_FAILURE() << "changed or no longer accepted: " << line;
  EXPECT_TRUE(unrecorded.empty()) << "not recorded:\n" << unrecorded;
}

}  // namespace
}  // namespace variate
