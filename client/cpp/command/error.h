#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

// Every error ends the command, so it is thrown to main, running the destructors that remove
// temporary files.
namespace variate::command {

class CommandError : public std::runtime_error {
 public:
  explicit CommandError(const absl::Status& status)
      : std::runtime_error(std::string(status.message())), code_(status.code()) {}

  absl::StatusCode code() const { return code_; }

 private:
  absl::StatusCode code_;
};

// Throws INVALID_ARGUMENT, for which the exit status is 2.
template <class... Pieces>
[[noreturn]] void RejectInput(const Pieces&... pieces) {
  throw CommandError(absl::InvalidArgumentError(absl::StrCat(pieces...)));
}

template <class T>
T GetOrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw CommandError(result.status());
  return *std::move(result);
}

// Calls `function`, and prefixes the message of any error with `context`.
template <class Function>
auto WithErrorContext(const std::string& context, Function function) {
  try {
    return function();
  } catch (const CommandError& error) {
    throw CommandError(absl::Status(error.code(), absl::StrCat(context, ": ", error.what())));
  }
}

}  // namespace variate::command
