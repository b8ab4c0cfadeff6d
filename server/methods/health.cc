#include <optional>
#include <string>

#include "grpc/health/v1/health.pb.h"
#include "server/methods/reply.h"
#include "server/methods/routes.h"
#include "server/transport/call.h"

namespace variate::server {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;
using Health = HealthCheckResponse::ServingStatus;

Health GetHealth(const HealthCheckRequest& request, bool draining) {
  if (!request.service().empty() && request.service() != "variate.v1.SamplerService") {
    return HealthCheckResponse::SERVICE_UNKNOWN;
  }
  return draining ? HealthCheckResponse::NOT_SERVING : HealthCheckResponse::SERVING;
}

grpc::ByteBuffer MakeReply(Health health) {
  HealthCheckResponse response;
  response.set_status(health);
  return Serialize(response);
}

class CheckHandler final : public Handler {
 public:
  explicit CheckHandler(Call& call) : call_(call) {}

  void OnRequest(const google::protobuf::Message& request) override {
    const Health health = GetHealth(static_cast<const HealthCheckRequest&>(request), call_.resources().draining);
    if (health == HealthCheckResponse::SERVICE_UNKNOWN)
      return call_.Finish(absl::NotFoundError("service: must be empty or variate.v1.SamplerService"));
    call_.WriteAndFinish(MakeReply(health));
  }

 private:
  Call& call_;
};

class WatchHandler final : public Handler {
 public:
  explicit WatchHandler(Call& call) : call_(call) {}

  void OnRequest(const google::protobuf::Message& request) override {
    request_ = &static_cast<const HealthCheckRequest&>(request);
    OnTick();
  }

  void OnTick() override {
    if (!request_ || call_.writing()) return;
    const bool draining = call_.resources().draining;
    if (const Health health = GetHealth(*request_, draining); health != reported_) {
      reported_ = health;
      call_.Write(MakeReply(health));
    } else if (draining) {
      call_.Finish(absl::UnavailableError("the server is shutting down"));  // An open watch would block the drain.
    }
  }

 private:
  Call& call_;
  const HealthCheckRequest* request_ = nullptr;
  std::optional<Health> reported_;
};

}  // namespace

Route MakeHealthCheckRoute() {
  return {.path = "/grpc.health.v1.Health/Check",
          .request_type = HealthCheckRequest::default_instance(),
          .make_handler = MakeHandler<CheckHandler>,
          .is_health = true};
}

Route MakeHealthWatchRoute() {
  return {.path = "/grpc.health.v1.Health/Watch",
          .request_type = HealthCheckRequest::default_instance(),
          .make_handler = MakeHandler<WatchHandler>,
          .owner_kind = MemoryBudget::OwnerKind::kStream,
          .is_health = true};
}

}  // namespace variate::server
