#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "variate/catalogue.h"

// The command line's values, before they are parsed into a Spec.
namespace variate::command {

// Selects and configures the engine or a server.
struct SourceOptions {
  std::optional<std::string> server;
  std::optional<int> threads;
  std::optional<double> timeout_s;
  bool tls = false;
  std::optional<std::string> tls_ca;
  std::optional<std::string> tls_cert;
  std::optional<std::string> tls_key;
  std::optional<std::string> token_file;
  bool allow_plaintext_token = false;
};

struct OutputOptions {
  std::optional<std::string> path;
  std::optional<std::string> format;
};

struct SampleOptions {
  const DistributionInfo* distribution = nullptr;
  std::map<std::string, std::string> parameters;
  std::string shape;
  std::optional<std::string> dtype;
  std::optional<std::string> seed;
  std::vector<std::string> path;
  std::optional<std::string> keys;
  std::optional<std::string> text_keys;
  std::string window;
  std::string algorithm;
  std::optional<std::string> receipt;
  bool histogram = false;
  int bins = 20;
};

struct Options {
  enum class Subcommand : uint8_t { kSample, kInfo, kReplay };

  Subcommand subcommand = Subcommand::kInfo;
  SourceOptions source;
  OutputOptions output;
  SampleOptions sample;
  std::string receipts_to_replay;
};

// Prints the help or the version and returns nullopt, if the command line requests either.
std::optional<Options> ParseCommandLine(int argc, char** argv);

}  // namespace variate::command
