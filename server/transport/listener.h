#pragma once

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/transport/address.h"
#include "server/transport/event_loop.h"
#include "server/transport/handler.h"
#include "server/transport/resources.h"

namespace variate::server {

// One port: a gRPC server, its routes and its event loops.
class Listener {
 public:
  static absl::StatusOr<std::unique_ptr<Listener>> Open(const Address& address,
                                                        const std::shared_ptr<grpc::ServerCredentials>& credentials,
                                                        std::vector<Route> routes, int thread_count,
                                                        Resources& resources);
  ~Listener();

  const std::string& address() const { return address_; }  // With the bound port.
  int CountOpenCalls() const;

  // Stops listening, sends GOAWAY, and waits for open calls. Cancels them at `deadline`.
  void Close(Time deadline);

 private:
  explicit Listener(std::vector<Route> routes) : routes_(std::move(routes)) {}

  const std::vector<Route> routes_;
  std::string address_;
  grpc::AsyncGenericService service_;
  std::deque<EventLoop> loops_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace variate::server
