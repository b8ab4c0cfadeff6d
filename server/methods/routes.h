#pragma once

#include <string_view>
#include <vector>

#include "server/transport/handler.h"

// Every method uses gRPC's generic service, including health and reflection. gRPC's implementations of those
// would add polling threads that compete with the event loops, and would buffer requests outside the token
// check and the memory budget.
namespace variate::server {

Route MakeSampleRoute();
Route MakeSampleBatchRoute();
Route MakeSampleStreamRoute();
Route MakeServerInfoRoute();
Route MakeHealthCheckRoute();
Route MakeHealthWatchRoute();
Route MakeReflectionRoute(std::string_view path);

inline std::vector<Route> MakeHealthRoutes() { return {MakeHealthCheckRoute(), MakeHealthWatchRoute()}; }

inline std::vector<Route> MakeAllRoutes() {
  return {MakeSampleRoute(),
          MakeSampleBatchRoute(),
          MakeSampleStreamRoute(),
          MakeServerInfoRoute(),
          MakeHealthCheckRoute(),
          MakeHealthWatchRoute(),
          MakeReflectionRoute("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"),
          MakeReflectionRoute("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")};
}

}  // namespace variate::server
