#include "client/cpp/command/receipt_file.h"

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "client/cpp/command/error.h"
#include "client/cpp/command/files.h"
#include "client/cpp/command/lines.h"

namespace variate::command {
namespace {

struct Document {
  int line_number;
  std::string_view json;
};

// Within one JSON value, only a comma or a closing bracket can follow "}", and a string cannot span lines.
std::vector<Document> SplitDocuments(const std::string& contents) {
  std::vector<Document> documents;
  for (const auto& [line_number, line] : SplitLines(contents)) {
    if (documents.empty() || (documents.back().json.ends_with('}') && !absl::StrContains(",]}", line.front()))) {
      documents.push_back({line_number, {line.data(), line.size()}});
    } else {
      documents.back().json = {documents.back().json.data(), line.data() + line.size()};
    }
  }
  return documents;
}

}  // namespace

std::vector<Receipt> ReadReceipts(const std::string& path) {
  const std::string contents = path == "-" ? ReadStandardInput() : ReadFile(path);
  const std::vector<Document> documents = SplitDocuments(contents);
  if (documents.empty()) RejectInput(path, ": must contain a JSON receipt, but is empty");
  std::vector<Receipt> receipts;
  for (const Document& document : documents) {
    const std::string location = documents.size() == 1 ? path : absl::StrCat(path, ":", document.line_number);
    Receipt receipt = WithErrorContext(location, [&] { return GetOrThrow(Receipt::FromJson(document.json)); });
    receipt.name = receipt.name.empty() ? location : absl::Utf8SafeCEscape(receipt.name);
    receipts.push_back(std::move(receipt));
  }
  return receipts;
}

}  // namespace variate::command
