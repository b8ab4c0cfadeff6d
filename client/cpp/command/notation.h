#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "variate/catalogue.h"
#include "variate/spec.h"

// Parsers for the command-line notation of a request, which docs/command.md specifies.
namespace variate::command {

// The items of "a, b", "[a, b]" or "(a,)". Commas within inner brackets do not separate.
std::vector<absl::string_view> SplitList(absl::string_view text);

Shape ParseShape(absl::string_view text);

Seed ParseSeed(absl::string_view text);
// A result of RandomSeed, in a form that ParseSeed reads back even if it is a text that looks like a number.
std::string FormatGeneratedSeed(const Seed& seed);
std::vector<PathStep> ParsePath(absl::string_view text);

// A number, a list, or the name of a .npy file.
ParameterValue ParseParameter(absl::string_view text, ParameterKind kind);

// A single index becomes a slice with a reserved step, so that a receipt records it. See docs/receipts.md.
std::vector<Slice> ParseWindow(absl::string_view text, const Shape& shape);

// Returns the shape of the window's result without the axes that have a single index.
Shape DropIndexedAxes(Shape shape, const std::vector<Slice>& window);

}  // namespace variate::command
