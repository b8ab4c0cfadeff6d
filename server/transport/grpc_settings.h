#pragma once

namespace variate::server {

// Applies the settings that gRPC has only for a whole process. Must precede any other thread and any use of gRPC.
void ConfigureGrpcProcess();

}  // namespace variate::server
