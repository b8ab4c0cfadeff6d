// Applies CompleteReceipts to the conformance file, for `make conformance`.

#include <fstream>
#include <iostream>
#include <optional>

#include "client/cpp/command/files.h"
#include "tests/conformance/complete_receipts.h"

int main(int argc, char** argv) try {
  using variate::command::OutputFile;
  std::ifstream input(argc == 2 ? argv[1] : "");
  if (!input) throw std::runtime_error("usage: update_receipts RECEIPTS.jsonl");
  std::optional<OutputFile> output(argv[1]);
  output->Write(variate::CompleteReceipts(input));
  OutputFile::CommitAll({&output});
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
