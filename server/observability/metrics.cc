#include "server/observability/metrics.h"

#include <array>

#include "variate/engine.h"

namespace variate::server {
namespace {

constexpr std::array kMethodNames = {"Sample", "SampleStream", "SampleBatch", "GetServerInfo"};
constexpr std::array kShedReasonNames = {"memory", "upload", "overload", "stalled", "expired", "cancelled"};
constexpr std::array kCredentialNames = {"tokens", "certificate", "client_ca"};
constexpr size_t kStatusCodeCount = static_cast<size_t>(absl::StatusCode::kUnauthenticated) + 1;

std::vector<std::string> GetDistributionLabels() {
  std::vector<std::string> names = {"none", "mixed"};
  for (const DistributionInfo& distribution : Distributions()) names.emplace_back(distribution.name);
  return names;
}

template <class Metric>
prometheus::Family<Metric>& RegisterFamily(prometheus::Registry& registry, const std::string& name,
                                           const std::string& help) {
  return prometheus::detail::Builder<Metric>().Name("variate_" + name).Help(help).Register(registry);
}

// Two threads may both add a series; the family returns the same one to both.
template <class Metric, class Add>
Metric& FindOrAdd(std::atomic<Metric*>& slot, Add add) {
  Metric* metric = slot.load(std::memory_order_acquire);
  if (!metric) slot.store(metric = &add(), std::memory_order_release);
  return *metric;
}

using prometheus::Counter;
using prometheus::Gauge;
using prometheus::Histogram;

}  // namespace

const char* GetCredentialName(CredentialKind kind) { return kCredentialNames[std::to_underlying(kind)]; }

int CallLabels::GetDistributionIndex(const DistributionInfo& distribution) {
  return kMixedDistributions + 1 + static_cast<int>(&distribution - Distributions().data());
}

template <class Metric>
Metrics::LazyFamily<Metric> Metrics::MakeLazyFamily(prometheus::Family<Metric>& family,
                                                    size_t last_label_cardinality) const {
  const size_t count = kMethodNames.size() * distribution_names_.size() * last_label_cardinality;
  return {family, std::vector<std::atomic<Metric*>>(count)};
}

Metrics::Metrics(std::vector<std::string> devices)
    : device_names_(std::move(devices)),
      distribution_names_(GetDistributionLabels()),
      seconds_buckets_{1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025,
                       0.05, 0.1,    0.25, 0.5,  1,      2.5,  5,    10,     30,   60,   300},
      calls_(MakeLazyFamily(RegisterFamily<Counter>(registry_, "calls_total", "Ended calls."), kStatusCodeCount)),
      elements_(MakeLazyFamily(RegisterFamily<Counter>(registry_, "elements_total", "Elements computed."),
                               device_names_.size())),
      bytes_(MakeLazyFamily(RegisterFamily<Counter>(registry_, "bytes_total", "Bytes of elements computed."),
                            device_names_.size())),
      call_seconds_(MakeLazyFamily(
          RegisterFamily<Histogram>(registry_, "call_duration_seconds", "From a call's arrival to its end."),
          device_names_.size())),
      queue_seconds_(
          MakeLazyFamily(RegisterFamily<Histogram>(registry_, "queue_duration_seconds",
                                                   "The wait of a call or a stream's block for a thread or a device."),
                         device_names_.size())),
      compute_seconds_(
          MakeLazyFamily(RegisterFamily<Histogram>(registry_, "compute_duration_seconds",
                                                   "From the first to the last element of a call or a stream's block."),
                         device_names_.size())) {
  auto& in_flight = RegisterFamily<Gauge>(registry_, "calls_in_flight", "Calls in progress.");
  for (const char* method : kMethodNames) in_flight_.push_back(&in_flight.Add({{"method", method}}));
  auto& shed = RegisterFamily<Counter>(registry_, "shed_total", "Work rejected or dropped.");
  for (const char* reason : kShedReasonNames) shed_.push_back(&shed.Add({{"reason", reason}}));
  auto& failing =
      RegisterFamily<Gauge>(registry_, "credential_reload_failing", "1 while a credential's files are invalid.");
  for (const char* name : kCredentialNames) reload_failing_.push_back(&failing.Add({{"credential", name}}));

  auto& routed = RegisterFamily<Counter>(registry_, "routed_total", "Calls and stream blocks, by route.");
  auto& depth = RegisterFamily<Gauge>(registry_, "queue_depth", "Calls and stream blocks with unscheduled work.");
  auto& batch = RegisterFamily<Histogram>(registry_, "batch_size", "Requests in one pool task or GPU launch.");
  auto& busy =
      RegisterFamily<Counter>(registry_, "device_busy_seconds_total", "Time on queued work, summed over threads.");
  auto& up = RegisterFamily<Gauge>(registry_, "device_up", "Whether the device is in use.");
  auto& fallbacks = RegisterFamily<Counter>(registry_, "device_fallbacks_total", "Requests reassigned to the CPU.");
  routed_inline_ = &routed.Add({{"route", "inline"}});
  const Histogram::BucketBoundaries batch_buckets = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024};
  for (const std::string& name : device_names_) {
    const prometheus::Labels device = {{"device", name}};
    devices_.push_back({routed.Add({{"route", name}}), depth.Add(device), batch.Add(device, batch_buckets),
                        busy.Add(device), up.Add(device), fallbacks.Add(device)});
  }

  RegisterFamily<Gauge>(registry_, "build_info", "Always 1.")
      .Add({{"version", std::string(Version())}, {"cpu_target", std::string(CpuTarget())}})
      .Set(1);
}

void Metrics::AddCallbackGauge(const std::string& name, const std::string& help, std::function<double()> read) {
  read_at_scrape_.emplace_back(&RegisterFamily<Gauge>(registry_, name, help).Add({}), std::move(read));
}

template <class Metric, class... Buckets>
Metric& Metrics::GetDeviceSeries(LazyFamily<Metric>& lazy, const CallLabels& labels, const Buckets&... buckets) {
  const auto method = static_cast<size_t>(labels.method);
  const size_t row = method * distribution_names_.size() + labels.distribution;
  return FindOrAdd(lazy.series[row * device_names_.size() + labels.device], [&]() -> Metric& {
    return lazy.family.Add({{"method", kMethodNames[method]},
                            {"distribution", distribution_names_[labels.distribution]},
                            {"device", device_names_[labels.device]}},
                           buckets...);
  });
}

void Metrics::RecordCallStart(Method method) { in_flight_[static_cast<size_t>(method)]->Increment(); }

void Metrics::RecordCallEnd(const CallLabels& labels, absl::StatusCode code, Duration duration) {
  const auto method = static_cast<size_t>(labels.method);
  const size_t row = method * distribution_names_.size() + labels.distribution;
  FindOrAdd(calls_.series[row * kStatusCodeCount + static_cast<size_t>(code)], [&]() -> Counter& {
    return calls_.family.Add({{"method", kMethodNames[method]},
                              {"distribution", distribution_names_[labels.distribution]},
                              {"code", absl::StatusCodeToString(code)}});
  }).Increment();
  GetDeviceSeries(call_seconds_, labels, seconds_buckets_).Observe(ToSeconds(duration));
  in_flight_[method]->Decrement();
}

void Metrics::RecordComputation(const CallLabels& labels, Duration queued, Duration computing, int64_t elements,
                                int64_t bytes) {
  GetDeviceSeries(queue_seconds_, labels, seconds_buckets_).Observe(ToSeconds(queued));
  GetDeviceSeries(compute_seconds_, labels, seconds_buckets_).Observe(ToSeconds(computing));
  GetDeviceSeries(elements_, labels).Increment(static_cast<double>(elements));
  GetDeviceSeries(bytes_, labels).Increment(static_cast<double>(bytes));
}

std::vector<prometheus::MetricFamily> Metrics::Collect() const {
  for (const auto& [gauge, read] : read_at_scrape_) gauge->Set(read());
  return registry_.Collect();
}

}  // namespace variate::server
