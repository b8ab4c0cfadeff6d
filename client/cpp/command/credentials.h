#pragma once

#include "client/cpp/command/options.h"
#include "variate/client.h"

namespace variate::command {

// Reads the token file and the TLS files that `source` names.
ConnectOptions ReadCredentials(const SourceOptions& source);

}  // namespace variate::command
