#include "client/cpp/command/keys.h"

#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/cpp/command/error.h"
#include "client/cpp/command/files.h"
#include "client/cpp/command/lines.h"
#include "client/cpp/command/notation.h"
#include "client/cpp/command/npy.h"

namespace variate::command {
namespace {

constexpr const char* kTextKeysAdvice = "; if every key is a text, use --text-keys";

Key ParseKey(absl::string_view text, KeyNotation notation) {
  if (notation == KeyNotation::kText) {
    if (text.empty()) RejectInput("a key is empty");
    return {std::string(text)};
  }
  std::vector<PathStep> steps = ParsePath(text);
  if (text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1]) && std::holds_alternative<Integer>(steps[0])) {
    RejectInput("the integer in ", text, " has a leading zero", kTextKeysAdvice);
  }
  return {std::move_iterator(steps.begin()), std::move_iterator(steps.end())};
}

std::vector<Key> ParseKeyLines(const std::string& contents, KeyNotation notation) {
  if (contents.contains('\0')) RejectInput("the file must be text in UTF-8, got UTF-16 or binary data");
  const std::vector<Line> lines = SplitLines(contents);
  std::vector<Key> keys;
  keys.reserve(lines.size());
  // Some IDs of a hexadecimal or alphanumeric column have only digits, and must not become integers.
  std::optional<int> integer_line, text_line;
  for (const auto& [number, text] : lines) {
    if (number != std::ssize(keys) + 1) RejectInput("line ", keys.size() + 1, " is blank: each line must hold a key");
    try {
      keys.push_back(ParseKey(text, notation));
    } catch (const CommandError& error) {
      RejectInput("line ", number, ": ", error.what());
    }
    if (keys.back().size() != 1 || absl::StartsWith(text, "text:")) continue;
    (std::holds_alternative<Integer>(keys.back()[0]) ? integer_line : text_line) = number;
    if (integer_line && text_line) {
      RejectInput("line ", *integer_line, " is an integer, but line ", *text_line, " is a text", kTextKeysAdvice);
    }
  }
  return keys;
}

}  // namespace

Keys ReadKeys(absl::string_view argument, KeyNotation notation) {
  argument = absl::StripAsciiWhitespace(argument);
  if (argument.empty()) RejectInput("the value is empty; write [] for no keys");
  if (argument == "-") return ParseKeyLines(ReadStandardInput(), notation);
  const bool may_be_file = !absl::StrContains(argument, ',') && !absl::StartsWith(argument, "text:");
  if (may_be_file && absl::EndsWithIgnoreCase(argument, ".txt")) {
    return ParseKeyLines(ReadFile(std::string(argument)), notation);
  }
  if (may_be_file && absl::EndsWithIgnoreCase(argument, ".npy")) {
    if (notation == KeyNotation::kText) RejectInput(argument, " must be a .txt file; for integers, use --keys");
    return ReadNpy(std::string(argument));
  }
  std::vector<Key> keys;
  for (const absl::string_view item : SplitList(argument)) keys.push_back(ParseKey(item, notation));
  return keys;
}

}  // namespace variate::command
