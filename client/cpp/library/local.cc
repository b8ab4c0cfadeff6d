// The back end that runs the engine in this process.

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "client/cpp/library/backend.h"
#include "variate/catalogue.h"
#include "variate/engine.h"
#include "variate/plan.h"

namespace variate {
namespace {

// Limits on one thread's part of a chunk, for cache locality and latency.
constexpr int64_t kChunkBytesPerThread = 1 << 20;
constexpr double kChunkNanoseconds = 1e8;

StopCheck MakeStopCheck(const CallOptions& options) {
  return [&options] { return !CheckDeadlineAndCancellation(options).ok(); };
}

// The engine returns CANCELLED for an exceeded deadline too.
absl::Status ReplaceWithStopReason(const absl::Status& status, const CallOptions& options) {
  absl::Status reason = absl::IsCancelled(status) ? CheckDeadlineAndCancellation(options) : absl::OkStatus();
  reason.Update(status);
  return reason;
}

class LocalReader : public Reader {
 public:
  LocalReader(std::shared_ptr<Engine> engine, Plan plan, CallOptions options)
      : engine_(std::move(engine)), plan_(std::move(plan)), options_(std::move(options)) {}

  const Spec& spec() const override { return plan_.spec(); }
  const Shape& shape() const override { return plan_.shape(); }
  int64_t size() const override { return plan_.size(); }

 private:
  absl::Status Produce(int64_t offset, int64_t count, std::byte* out) override {
    if (absl::Status status = CheckDeadlineAndCancellation(options_); !status.ok()) return status;
    return ReplaceWithStopReason(engine_->Fill(plan_, offset, count, out, MakeStopCheck(options_)), options_);
  }

  int64_t chunk_elements() const override {
    const int64_t elements_per_thread =
        std::min(plan_.GetSliceElementCount(kChunkNanoseconds), kChunkBytesPerThread / SizeOf(dtype()));
    // A chunk may rebuild a row's tables, so its size must amortise their cost.
    return engine_->threads() * std::max(elements_per_thread, plan_.working_bytes() / SizeOf(dtype()));
  }

  std::shared_ptr<Engine> engine_;
  Plan plan_;
  CallOptions options_;
};

class LocalBackend : public Backend {
 public:
  explicit LocalBackend(int threads) : engine_(std::make_shared<Engine>(std::max(threads, 1))) {}

  Client::Opened Open(Spec spec, const CallOptions& options) override {
    auto plan = Plan::Create(std::move(spec), MakeStopCheck(options));
    if (!plan.ok()) return ReplaceWithStopReason(plan.status(), options);
    return std::make_unique<LocalReader>(engine_, *std::move(plan), options);
  }

  void OpenEach(std::vector<Spec> specs, const CallOptions& options, Consumer consume) override {
    for (size_t i = 0; i < specs.size(); ++i) consume(i, Open(std::move(specs[i]), options));
  }

  absl::StatusOr<ServerInfo> GetInfo(const CallOptions&) override {
    ServerInfo info;
    info.version = Version();
    info.algorithms = std::ranges::to<std::vector<std::string>>(Algorithms());
    for (const DistributionInfo& distribution : Distributions()) info.distributions.emplace_back(distribution.name);
    info.devices = {{"cpu", absl::StrCat(engine_->threads(), " threads, ", std::string(CpuTarget())), true}};
    return info;
  }

 private:
  std::shared_ptr<Engine> engine_;
};

}  // namespace

std::shared_ptr<Backend> MakeLocalBackend(int threads) { return std::make_shared<LocalBackend>(threads); }

}  // namespace variate
