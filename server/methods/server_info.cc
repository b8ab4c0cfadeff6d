#include <string>

#include "server/admission/call_limits.h"
#include "server/methods/reply.h"
#include "server/methods/routes.h"
#include "server/transport/call.h"
#include "variate/catalogue.h"
#include "variate/limits.h"
#include "variate/v1/sampler_service.pb.h"

namespace variate::server {
namespace {

v1::GetServerInfoResponse BuildServerInfo(const Resources& resources) {
  v1::GetServerInfoResponse info;
  info.set_version(std::string(Version()));
  for (const std::string_view algorithm : Algorithms()) info.add_algorithms(std::string(algorithm));
  for (const DistributionInfo& distribution : Distributions()) info.add_distributions(std::string(distribution.name));
  for (const Scheduler::DeviceState& state : resources.scheduler.GetDeviceStates()) {
    v1::DeviceInfo& device = *info.add_devices();
    device.set_name(state.name);
    device.set_description(state.description);
    device.set_in_use(state.status.ok());
    device.set_problem(std::string(state.status.message()));
  }
  auto& limits = *info.mutable_limits();
  limits["max_request_bytes"] = kMaxRequestBytes;
  limits["max_request_messages"] = kMaxRequestMessages;
  limits["max_reply_bytes"] = kMaxReplyBytes;
  limits["max_batch_requests"] = kMaxBatchRequests;
  limits["max_call_seconds"] = kMaxCallSeconds;
  limits["max_rank"] = kMaxRank;
  limits["max_elements"] = kMaxElements;
  limits["max_path_steps"] = kMaxPathSteps;
  limits["max_seed_text_bytes"] = kMaxSeedTextBytes;
  limits["max_keys"] = kMaxKeys;
  limits["max_categories"] = kMaxCategories;
  limits["max_parameter_combinations"] = kMaxParameterCombinations;
  limits["memory_budget_bytes"] = resources.options.memory_budget_bytes;
  limits["stall_timeout_ms"] = resources.options.stall_timeout / std::chrono::milliseconds(1);
  return info;
}

class ServerInfoHandler final : public Handler {
 public:
  explicit ServerInfoHandler(Call& call) : call_(call) {}

  void OnRequest(const google::protobuf::Message& /*request*/) override {
    call_.WriteAndFinish(Serialize(BuildServerInfo(call_.resources())));
  }

 private:
  Call& call_;
};

}  // namespace

Route MakeServerInfoRoute() {
  return {"/variate.v1.SamplerService/GetServerInfo", v1::GetServerInfoRequest::default_instance(),
          MakeHandler<ServerInfoHandler>, Method::kGetServerInfo};
}

}  // namespace variate::server
