#include "server/scheduling/accelerators.h"

#include <algorithm>
#include <future>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/admission/call_limits.h"
#include "server/observability/log.h"
#include "server/scheduling/job.h"

namespace variate::server {
namespace {

// The minimum of several runs, since the first one loads the kernel.
absl::StatusOr<double> MeasureLatencyNs(Device& device, const Plan& plan, const std::function<Time()>& now) {
  std::vector<std::byte> out(plan.bytes());
  double best_ns = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 4; ++run) {
    const auto done = std::make_shared<std::promise<absl::Status>>();
    std::future<absl::Status> result = done->get_future();
    const Time start = now();
    device.Submit({{plan, 0, plan.size(), out.data()}},
                  [done](absl::Status status) { done->set_value(std::move(status)); });
    if (absl::Status status = result.get(); !status.ok()) return status;
    best_ns = std::min(best_ns, ToNanoseconds(now() - start));
  }
  return best_ns;
}

// One element gives the latency, a cheap sampler the cost of a byte, and an expensive one the speed.
absl::StatusOr<DeviceSpeed> MeasureSpeed(Device& device, const std::function<Time()>& now) {
  const int64_t count = std::min(device.capacity().bytes_per_batch, 4 * kMiB) / SizeOf(DType::kFloat64);
  const Spec probes[] = {
      {.distribution = "uniform", .shape = {1}, .dtype = DType::kFloat64},
      {.distribution = "uniform", .shape = {count}, .dtype = DType::kFloat64},
      {.distribution = "gamma", .parameters = {{"alpha", 0.5}}, .shape = {count}, .dtype = DType::kFloat64},
  };
  struct Timing {
    double device_ns;
    Cost cost;
  };
  std::vector<Timing> timings;
  for (const Spec& probe : probes) {
    const auto plan = Plan::Create(probe);
    if (!plan.ok()) return plan.status();
    const auto device_ns = MeasureLatencyNs(device, *plan, now);
    if (!device_ns.ok()) return device_ns.status();
    timings.push_back({*device_ns, Cost::Of(*plan, plan->size())});
  }
  const Timing& cheap = timings[1];
  const Timing& expensive = timings[2];
  constexpr double kMinNsPerCpuNs = 1e-3;  // The copy can overlap the whole computation.
  DeviceSpeed speed = {.latency_ns = timings[0].device_ns};
  speed.ns_per_cpu_ns =
      std::max(kMinNsPerCpuNs, (expensive.device_ns - cheap.device_ns) / (expensive.cost.cpu_ns - cheap.cost.cpu_ns));
  const double copy_ns = cheap.device_ns - speed.latency_ns - speed.ns_per_cpu_ns * cheap.cost.cpu_ns;
  speed.ns_per_byte = std::max(0.0, copy_ns) / static_cast<double>(cheap.cost.bytes);
  return speed;
}

Accelerator MakeAccelerator(FoundDevice found, const std::function<Time()>& now) {
  const absl::StatusOr<DeviceSpeed> speed =
      found.device.ok() ? MeasureSpeed(**found.device, now) : found.device.status();
  if (!speed.ok()) {
    Log(LogLevel::kError, "device_unusable",
        {{"device", found.name}, {"cause", std::string(speed.status().message())}});
    return {std::move(found.name), std::move(found.description), speed.status()};
  }
  Log(LogLevel::kInfo, "device_ready",
      {{"device", found.name},
       {"description", found.description},
       {"latency_ns", speed->latency_ns},
       {"ns_per_byte", speed->ns_per_byte},
       {"ns_per_cpu_ns", speed->ns_per_cpu_ns}});
  return {std::move(found.name), std::move(found.description), std::move(found.device), *speed};
}

}  // namespace

absl::StatusOr<std::vector<Accelerator>> OpenAccelerators(
    DeviceChoice choice, const std::function<absl::StatusOr<std::vector<FoundDevice>>()>& find,
    const std::function<Time()>& now) {
  std::vector<Accelerator> accelerators;
  if (choice == DeviceChoice::kCpu) return accelerators;

  std::string cause = "none is visible";
  if (auto found = find(); found.ok()) {
    for (FoundDevice& device : *found) accelerators.push_back(MakeAccelerator(std::move(device), now));
  } else {
    cause = std::string(found.status().message());
  }
  for (const Accelerator& accelerator : accelerators) {
    if (accelerator.device.ok()) return accelerators;
    cause = absl::StrCat(accelerator.name, ": ", accelerator.device.status().message());
  }
  if (choice == DeviceChoice::kCuda) {
    return absl::FailedPreconditionError("--device=cuda requires a usable GPU: " + cause);
  }
  Log(LogLevel::kInfo, "no_gpu", {{"cause", cause}});
  return accelerators;
}

std::vector<std::string> GetDeviceNames(const std::vector<Accelerator>& accelerators) {
  std::vector<std::string> names = {"cpu"};
  for (const Accelerator& accelerator : accelerators) names.push_back(accelerator.name);
  return names;
}

}  // namespace variate::server
