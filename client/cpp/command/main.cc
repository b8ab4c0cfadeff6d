// The `variate` command. docs/command.md is its manual.

#include <iostream>
#include <optional>
#include <ranges>

#include "absl/strings/str_join.h"
#include "absl/synchronization/mutex.h"
#include "client/cpp/command/credentials.h"
#include "client/cpp/command/error.h"
#include "client/cpp/command/files.h"
#include "client/cpp/command/formats.h"
#include "client/cpp/command/histogram.h"
#include "client/cpp/command/keys.h"
#include "client/cpp/command/notation.h"
#include "client/cpp/command/options.h"
#include "client/cpp/command/progress.h"
#include "client/cpp/command/receipt_file.h"
#include "client/cpp/library/backend.h"
#include "client/cpp/library/spec_validation.h"
#include "variate/client.h"

namespace variate::command {
namespace {

enum ExitCode : uint8_t { kSuccess, kMismatch, kBadInput, kFailed };

constexpr double kMaxTimeoutSeconds = 1e9;
constexpr int64_t kMaxBlockBytes = 1 << 20;

void PrintText(const std::string& text) { OutputFile("-").Write(text); }

Client MakeClient(const SourceOptions& source) {
  if (!source.server) return Client::Local(source.threads.value_or(AvailableCpus()));
  return GetOrThrow(Client::Connect(*source.server, ReadCredentials(source)));
}

CallOptions MakeCallOptions(const SourceOptions& source) {
  if (!source.timeout_s) return {};
  if (!(*source.timeout_s > 0)) RejectInput("--timeout = ", *source.timeout_s, ": must be greater than 0");
  const std::chrono::duration<double> timeout(std::min(*source.timeout_s, kMaxTimeoutSeconds));
  return {.deadline = std::chrono::system_clock::now() + std::chrono::round<std::chrono::microseconds>(timeout)};
}

void CopyToSinks(Reader& reader, const std::vector<Sink>& sinks, const CallOptions& call, bool show_progress) {
  Progress progress(reader.size(), show_progress);
  while (reader.remaining() > 0) {
    // A long row's chunk can take seconds to format.
    for (const auto block : GetOrThrow(reader.Next()) | std::views::chunk(kMaxBlockBytes)) {
      if (absl::Status status = CheckDeadlineAndCancellation(call); !status.ok()) throw CommandError(status);
      for (const Sink& sink : sinks) sink(block);
    }
    progress.Update(reader.size() - reader.remaining());
  }
}

Sink MakeDigestSink(Sha256& digest) {
  return [&digest](auto chunk) { digest.Add(chunk); };
}

Sink MakeValuesSink(const Reader& reader, Format format, OutputFile& file) {
  return MakeTensorSink(format, reader.dtype(), DropIndexedAxes(reader.shape(), reader.spec().window), file);
}

Spec MakeSpec(const SampleOptions& sample) {
  Spec spec{.distribution = std::string(sample.distribution->name), .algorithm = sample.algorithm};
  spec.shape = WithErrorContext("--shape", [&] { return ParseShape(sample.shape); });
  if (sample.dtype) spec.dtype = GetOrThrow(ParseDType(*sample.dtype));
  if (sample.seed) spec.seed = WithErrorContext("--seed", [&] { return ParseSeed(*sample.seed); });
  for (const std::string& steps : sample.path) {
    std::ranges::move(WithErrorContext("--path", [&] { return ParsePath(steps); }), std::back_inserter(spec.path));
  }
  if (sample.keys && sample.text_keys) RejectInput("--keys and --text-keys are both given; pass only one");
  if (sample.keys || sample.text_keys) {
    spec.keys = std::make_shared<const Keys>(WithErrorContext(sample.keys ? "--keys" : "--text-keys", [&] {
      return sample.keys ? ReadKeys(*sample.keys, KeyNotation::kPath) : ReadKeys(*sample.text_keys, KeyNotation::kText);
    }));
  }
  for (const ParameterInfo& parameter : sample.distribution->parameters) {
    const auto given = sample.parameters.find(std::string(parameter.name));
    if (given == sample.parameters.end()) continue;
    spec.parameters.push_back({given->first, WithErrorContext("--" + given->first, [&] {
                                 return ParseParameter(given->second, parameter.kind);
                               })});
  }
  if (const auto bound = FindOmittedBound(spec)) throw CommandError(MakeOmittedBoundError(*bound, "--", " "));
  spec.window = WithErrorContext("--window", [&] { return ParseWindow(sample.window, spec.shape); });
  return spec;
}

ExitCode RunSample(const Options& options, const Client& client, const CallOptions& call) {
  const SampleOptions& sample = options.sample;
  Spec spec = MakeSpec(sample);
  const Format format = ChooseFormat(options.output);
  std::optional<OutputFile> values, receipt;
  if (options.output.path || options.output.format || !sample.histogram) {
    values.emplace(options.output.path.value_or("-"));
  }
  if (sample.receipt) receipt.emplace(*sample.receipt);
  if (values && receipt && values->HasSameTarget(*receipt)) RejectInput("--out and --receipt name the same file");
  if (values && values->is_standard_output() && format != Format::kText &&
      (sample.histogram || (receipt && receipt->is_standard_output()))) {
    RejectInput(sample.histogram ? "the histogram" : "the receipt",
                " and the values would both be written to standard output; pass --out FILE");
  }

  const std::unique_ptr<Reader> reader = GetOrThrow(client.Open(std::move(spec), call));
  if (!sample.seed) std::cerr << "seed: " << FormatGeneratedSeed(reader->spec().seed.value_or(Seed())) << "\n";

  Sha256 digest;
  Histogram histogram(reader->dtype(), reader->size());
  std::vector<Sink> sinks;
  if (values) sinks.push_back(MakeValuesSink(*reader, format, *values));
  if (receipt) sinks.push_back(MakeDigestSink(digest));
  if (sample.histogram) sinks.emplace_back([&](auto chunk) { histogram.ScanRange(chunk); });
  CopyToSinks(*reader, sinks, call, !(values && values->is_terminal()));

  if (receipt) receipt->Write(GetOrThrow(Receipt{reader->spec(), digest.Finish()}.ToJson()));
  if (sample.histogram) {
    histogram.ChooseBins(sample.bins);
    const Sink count_elements = [&](auto chunk) { histogram.CountElements(chunk); };
    CopyToSinks(*GetOrThrow(client.Open(reader->spec(), call)), {count_elements}, call, true);
    PrintText(histogram.Render());
  }
  OutputFile::CommitAll({&values, &receipt});
  return kSuccess;
}

ExitCode RunReplay(const Options& options, const Client& client, const CallOptions& call) {
  std::vector<Receipt> receipts = ReadReceipts(options.receipts_to_replay);
  const Format format = ChooseFormat(options.output);
  std::optional<OutputFile> values;
  if (options.output.path || options.output.format) {
    if (receipts.size() > 1) RejectInput("--out and --format require exactly one receipt, got ", receipts.size());
    values.emplace(options.output.path.value_or("-"));
  }

  ExitCode exit_code = kSuccess;
  for (Receipt& receipt : receipts) {
    const auto reader =
        WithErrorContext(receipt.name, [&] { return GetOrThrow(client.Open(std::move(receipt.request), call)); });
    Sha256 digest;
    std::vector<Sink> sinks = {MakeDigestSink(digest)};
    if (values) sinks.push_back(MakeValuesSink(*reader, format, *values));
    CopyToSinks(*reader, sinks, call, !(values && values->is_terminal()));

    const absl::Status match = receipt.Check(digest.Finish());
    if (!match.ok()) exit_code = kMismatch;
    const std::string report = match.ok() ? absl::StrCat(receipt.name, ": match, sha256 ", receipt.sha256, "\n")
                                          : absl::StrCat(receipt.name, ": MISMATCH, ", match.message(), "\n");
    if (values && values->is_standard_output()) {
      std::cerr << report;
    } else {
      PrintText(report);
    }
  }
  if (exit_code == kSuccess) OutputFile::CommitAll({&values});
  return exit_code;
}

ExitCode RunInfo(const Options& options, const Client& client, const CallOptions& call) {
  const ServerInfo info = GetOrThrow(client.GetInfo(call));
  std::string text = absl::StrCat("server: ", options.source.server.value_or("none (in-process)"),  //
                                  "\nversion: ", info.version,                                      //
                                  "\nalgorithms: ", absl::StrJoin(info.algorithms, ", "),           //
                                  "\ndistributions: ", absl::StrJoin(info.distributions, ", "), "\ndevices:\n");
  for (const ServerInfo::Device& device : info.devices) {
    absl::StrAppend(&text, "  ", device.name, ": ", device.description,
                    device.in_use ? "" : " (not in use: " + device.problem + ")", "\n");
  }
  if (!info.limits.empty()) {
    absl::StrAppend(&text, "limits:\n  ", absl::StrJoin(info.limits, "\n  ", absl::PairFormatter(": ")), "\n");
  }
  PrintText(text);
  return kSuccess;
}

ExitCode RunCommand(int argc, char** argv) {
  // Debian builds Abseil with deadlock detection enabled, which slows every lock in gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const std::optional<Options> options = ParseCommandLine(argc, argv);
  if (!options) return kSuccess;
  const auto run_subcommand = options->subcommand == Options::Subcommand::kSample   ? RunSample
                              : options->subcommand == Options::Subcommand::kReplay ? RunReplay
                                                                                    : RunInfo;
  return run_subcommand(*options, MakeClient(options->source), MakeCallOptions(options->source));
}

}  // namespace
}  // namespace variate::command

int main(int argc, char** argv) {
  using namespace variate::command;
  ReserveStandardDescriptors();
  try {
    return RunCommand(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "variate: " << error.what() << "\n";
    const auto* command_error = dynamic_cast<const CommandError*>(&error);
    return command_error && command_error->code() == absl::StatusCode::kInvalidArgument ? kBadInput : kFailed;
  }
}
