#pragma once

#include <gmock/gmock.h>

#include <string>

#include "absl/status/status.h"

namespace variate {

MATCHER_P2(HasError, code, substring, "") {  // NOLINT(performance-unnecessary-value-param)
  return arg.code() == code && std::string(arg.message()).find(substring) != std::string::npos;
}

}  // namespace variate
