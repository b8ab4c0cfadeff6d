#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"
#include "variate/spec.h"

namespace variate::command {

enum class KeyNotation : uint8_t {
  kPath,  // --keys: a key has the notation of a path.
  kText,  // --text-keys: a key is one text, whatever its characters.
};

// `argument` is a list, the name of a .npy or .txt file, or "-" for the lines of standard input.
Keys ReadKeys(absl::string_view argument, KeyNotation notation);

}  // namespace variate::command
