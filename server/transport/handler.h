#pragma once

#include <google/protobuf/message.h>

#include <memory>
#include <optional>
#include <string_view>

#include "server/admission/memory_budget.h"
#include "server/observability/metrics.h"

namespace variate::server {

class Call;

// Implements one RPC method. Methods run on the call's event-loop thread. None is invoked after Call::Finish.
class Handler {
 public:
  virtual ~Handler() = default;

  // `request` has the route's type, and is valid until the next Call::Read or the call's destruction.
  virtual void OnRequest(const google::protobuf::Message& request) = 0;
  virtual void OnWritten() {}
  virtual void OnTick() {}
};

struct Route {
  std::string_view path;
  const google::protobuf::Message& request_type;
  std::unique_ptr<Handler> (*make_handler)(Call&);
  std::optional<Method> method = std::nullopt;  // If unset, calls are excluded from the metrics.
  MemoryBudget::OwnerKind owner_kind = MemoryBudget::OwnerKind::kCall;
  bool is_health = false;  // Health checks need no token, and have their own budget.
  bool is_client_streaming = false;
};

template <class ConcreteHandler>
std::unique_ptr<Handler> MakeHandler(Call& call) {
  return std::make_unique<ConcreteHandler>(call);
}

}  // namespace variate::server
