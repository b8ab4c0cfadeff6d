#pragma once

#include <prometheus/collectable.h>
#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "server/observability/clock.h"
#include "variate/catalogue.h"

namespace variate::server {

enum class Method : uint8_t { kSample, kSampleStream, kSampleBatch, kGetServerInfo };
enum class ShedReason : uint8_t { kMemory, kUpload, kOverload, kStalled, kExpired, kCancelled };

enum class CredentialKind : uint8_t { kTokens, kCertificate, kClientCa };

// The value of the `credential` label.
const char* GetCredentialName(CredentialKind kind);

// Every value comes from a fixed list, never from a request.
struct CallLabels {
  static constexpr int kNoDistribution = 0;
  static constexpr int kMixedDistributions = 1;
  static int GetDistributionIndex(const DistributionInfo& distribution);

  Method method = Method::kSample;
  int distribution = kNoDistribution;
  int device = 0;
};

struct DeviceMetrics {
  prometheus::Counter& routed;
  prometheus::Gauge& queue_depth;
  prometheus::Histogram& batch_size;
  prometheus::Counter& busy_seconds;
  prometheus::Gauge& up;
  prometheus::Counter& fallbacks;
};

// All of the server's metrics; docs/operations.md describes them. Recording looks nothing up by
// name and is safe from many threads at once.
class Metrics : public prometheus::Collectable {
 public:
  // A device is identified by its index in `devices`.
  explicit Metrics(std::vector<std::string> devices);

  // Adds a gauge that is read at each scrape. Must be called before the first scrape.
  void AddCallbackGauge(const std::string& name, const std::string& help, std::function<double()> read);

  void RecordCallStart(Method method);
  void RecordCallEnd(const CallLabels& labels, absl::StatusCode code, Duration duration);
  void RecordComputation(const CallLabels& labels, Duration queued, Duration computing, int64_t elements,
                         int64_t bytes);
  void RecordInlineRun() { routed_inline_->Increment(); }
  void RecordShed(ShedReason reason) { shed_[std::to_underlying(reason)]->Increment(); }
  void SetReloadFailing(CredentialKind kind, bool failing) { reload_failing_[std::to_underlying(kind)]->Set(failing); }
  const DeviceMetrics& device(int index) const { return devices_[index]; }

  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  // A family whose series are added at first use, so that a scrape omits unused label combinations.
  template <class Metric>
  struct LazyFamily {
    prometheus::Family<Metric>& family;
    std::vector<std::atomic<Metric*>> series;
  };

  template <class Metric>
  LazyFamily<Metric> MakeLazyFamily(prometheus::Family<Metric>& family, size_t last_label_cardinality) const;
  template <class Metric, class... Buckets>
  Metric& GetDeviceSeries(LazyFamily<Metric>& lazy, const CallLabels& labels, const Buckets&... buckets);

  const std::vector<std::string> device_names_;
  const std::vector<std::string> distribution_names_;
  const prometheus::Histogram::BucketBoundaries seconds_buckets_;

  prometheus::Registry registry_;
  LazyFamily<prometheus::Counter> calls_;
  LazyFamily<prometheus::Counter> elements_;
  LazyFamily<prometheus::Counter> bytes_;
  LazyFamily<prometheus::Histogram> call_seconds_;
  LazyFamily<prometheus::Histogram> queue_seconds_;
  LazyFamily<prometheus::Histogram> compute_seconds_;
  std::vector<prometheus::Gauge*> in_flight_;
  std::vector<prometheus::Counter*> shed_;
  std::vector<prometheus::Gauge*> reload_failing_;
  prometheus::Counter* routed_inline_ = nullptr;
  std::vector<DeviceMetrics> devices_;
  std::vector<std::pair<prometheus::Gauge*, std::function<double()>>> read_at_scrape_;
};

}  // namespace variate::server
