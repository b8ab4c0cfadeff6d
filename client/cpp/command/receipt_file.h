#pragma once

#include <string>
#include <vector>

#include "variate/receipt.h"

namespace variate::command {

// Reads one receipt, JSON Lines or concatenated receipt files, from `path` or, for "-", standard input. A receipt
// without a name is named after its file and, if there are several, its line.
std::vector<Receipt> ReadReceipts(const std::string& path);

}  // namespace variate::command
