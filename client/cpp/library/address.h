#pragma once

#include "absl/strings/string_view.h"

namespace variate {

// Whether every address of the gRPC target is a loopback address, "localhost" or a Unix socket.
bool IsLoopbackTarget(absl::string_view target);

}  // namespace variate
