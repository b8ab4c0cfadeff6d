#include "server/server.h"

#include <prometheus/exposer.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/admission/credentials.h"
#include "server/methods/routes.h"
#include "server/observability/log.h"
#include "server/observability/process_memory.h"
#include "server/transport/address.h"
#include "server/transport/listener.h"
#include "server/transport/resources.h"
#include "server/transport/tls.h"
#include "variate/engine.h"

namespace variate::server {
namespace {

using namespace std::chrono_literals;

// How long a busy server answers NOT_SERVING before it closes its port.
constexpr Duration kMaxNotServingPeriod = 2s;

// So that a few large requests do not block the others, even on one core.
constexpr int kMinBlockingThreads = 4;

Scheduler::Options MakeSchedulerOptions(const Options& options) {
  Scheduler::Options scheduler = {.threads = options.threads,
                                  .prefer_accelerators = options.device == DeviceChoice::kCuda};
  // On one core a thread handoff adds context switches and no parallelism.
  if (AvailableCpus() == 1) scheduler.tiny_ns = Scheduler::kCpuTimeSliceNs;
  return scheduler;
}

absl::Status CheckExposure(const Options& options, const Address& address) {
  const bool secured = !options.tls_cert.empty() && !(options.tls_client_ca.empty() && options.token_file.empty());
  if (address.loopback || secured) return absl::OkStatus();
  if (options.allow_insecure) {
    Log(LogLevel::kWarning, "insecure", {{"listen", options.listen}});
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat("--listen=", options.listen,
                   " is reachable from other machines, so it requires TLS (--tls_cert and --tls_key) and either "
                   "--tls_client_ca or --token_file; or pass --allow_insecure"));
}

}  // namespace

// Declared in start-up order, and destroyed in reverse.
struct Server::Components {
  Components(Options server_options, std::unique_ptr<Credentials> loaded_credentials,
             std::vector<Accelerator> accelerators)
      : options(std::move(server_options)),
        credentials(std::move(loaded_credentials)),
        metrics(std::make_shared<Metrics>(GetDeviceNames(accelerators))),
        buffers(BufferPool::Create(options.memory_budget_bytes)),
        scheduler(MakeSchedulerOptions(options), std::move(accelerators), *metrics),
        blocking_pool(std::max(options.threads, kMinBlockingThreads)),
        resources{{options.memory_budget_bytes, options.stall_timeout, options.max_connection_age},
                  *metrics,
                  *buffers,
                  scheduler,
                  blocking_pool,
                  credentials->tokens(),
                  GetResidentBytes() + options.memory_budget_bytes} {
    scheduler.Start();
    metrics->AddCallbackGauge("memory_used_bytes", "The part of the budget in use.",
                              [this] { return buffers->budget().used(); });
    metrics->AddCallbackGauge("memory_budget_bytes", "The memory budget.",
                              [this] { return options.memory_budget_bytes; });
    metrics->AddCallbackGauge("memory_resident_bytes", "The process's resident memory.", GetResidentBytes);
    metrics->AddCallbackGauge("threads", "Threads that compute.", [this] { return options.threads; });
    metrics->AddCallbackGauge("serving", "1, or 0 while draining.", [this] { return resources.draining ? 0 : 1; });
  }

  absl::Status OpenMetrics() {
    if (options.metrics_listen.empty()) return absl::OkStatus();
    const auto address = Address::Resolve("--metrics_listen", options.metrics_listen);
    if (!address.ok()) return address.status();
    try {
      exposer.emplace(address->ToString());
    } catch (const std::exception& error) {
      return absl::UnavailableError(
          absl::StrCat("cannot listen on --metrics_listen=", options.metrics_listen, ": ", error.what()));
    }
    exposer->RegisterCollectable(metrics);
    metrics_address = address->WithPort(exposer->GetListeningPorts().front());
    return absl::OkStatus();
  }

  absl::Status OpenHealth() {
    if (options.health_listen.empty()) return absl::OkStatus();
    const auto address = Address::Resolve("--health_listen", options.health_listen);
    if (!address.ok()) return address.status();
    auto opened = Listener::Open(*address, grpc::InsecureServerCredentials(), MakeHealthRoutes(), 1, resources);
    if (!opened.ok()) return opened.status();
    health = *std::move(opened);
    return absl::OkStatus();
  }

  const Options options;
  const std::unique_ptr<Credentials> credentials;
  const std::shared_ptr<Metrics> metrics;
  const std::shared_ptr<BufferPool> buffers;
  Scheduler scheduler;
  BlockingTaskPool blocking_pool;
  Resources resources;
  std::unique_ptr<Listener> service;
  std::optional<prometheus::Exposer> exposer;
  std::string metrics_address;
  std::unique_ptr<Listener> health;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Options& options) {
  const auto address = Address::Resolve("--listen", options.listen);
  if (!address.ok()) return address.status();
  if (absl::Status status = CheckExposure(options, *address); !status.ok()) return status;
  auto credentials = Credentials::Load({options.token_file, options.tls_cert, options.tls_key, options.tls_client_ca});
  if (!credentials.ok()) return credentials.status();
  auto accelerators = OpenAccelerators(options.device);
  if (!accelerators.ok()) return accelerators.status();

  auto components = std::make_unique<Components>(options, *std::move(credentials), *std::move(accelerators));
  auto service = Listener::Open(*address, MakeServerCredentials(components->credentials->certificates()),
                                MakeAllRoutes(), options.transport_threads, components->resources);
  if (!service.ok()) return service.status();
  components->service = *std::move(service);
  if (absl::Status status = components->OpenMetrics(); !status.ok()) return status;
  if (absl::Status status = components->OpenHealth(); !status.ok()) return status;

  Log(LogLevel::kInfo, "serving",
      {{"listen", components->service->address()},
       {"metrics_listen", components->metrics_address},
       {"health_listen", components->health ? components->health->address() : ""},
       {"version", std::string(Version())},
       {"cpu_target", std::string(CpuTarget())},
       {"threads", int64_t{options.threads}},
       {"memory_budget_mb", options.memory_budget_bytes / kMiB}});
  return std::unique_ptr<Server>(new Server(std::move(components)));
}

Server::Server(std::unique_ptr<Components> components) : components_(std::move(components)) {}
Server::~Server() = default;

void Server::ReloadCredentials() { components_->credentials->Reload(*components_->metrics); }

void Server::Drain(Time deadline) {
  Listener& service = *components_->service;
  components_->resources.draining = true;
  Log(LogLevel::kInfo, "draining", {{"open_calls", int64_t{service.CountOpenCalls()}}});
  const Time start = Clock::now();
  const Time close_time = start + std::min(kMaxNotServingPeriod, (deadline - start) / 4);
  while (service.CountOpenCalls() > 0 && Clock::now() < close_time) std::this_thread::sleep_for(10ms);
  service.Close(deadline);
}

}  // namespace variate::server
