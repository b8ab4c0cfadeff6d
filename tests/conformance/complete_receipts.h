#pragma once

#include <istream>
#include <string>

namespace variate {

// Returns the JSON Lines of `receipts`, with each digest of 64 zeros computed, followed by a receipt for each
// dtype and parameter in the catalogue that they do not cover. Recorded receipts keep their text. Throws
// std::runtime_error if a line or a request is invalid.
std::string CompleteReceipts(std::istream& receipts);

}  // namespace variate
