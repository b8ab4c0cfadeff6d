#include "client/cpp/command/options.h"

#include <CLI/CLI.hpp>
#include <cmath>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/cpp/command/error.h"
#include "client/cpp/command/files.h"

namespace variate::command {
namespace {

using OptionalString = std::optional<std::string>;

std::string ToKebabCase(std::string_view name) { return absl::StrReplaceAll(std::string(name), {{"_", "-"}}); }

// Both spellings, since the server and the libraries use underscores.
std::string MakeOptionNames(std::string_view name) {
  return absl::StrCat("--", ToKebabCase(name), ToKebabCase(name) == name ? "" : ",--" + std::string(name));
}

// CLI11 would read an empty value as no value, so that `--seed "$UNSET"` would pass unnoticed.
CLI::Option* AddStringOption(CLI::App& app, const std::string& name, const char* kind, OptionalString& text,
                             const std::string& help) {
  const auto store = [&text](const std::string& value) { text = value; };
  return app.add_option_function<std::string>(name, store, help)->type_name(kind);
}

void AddSourceOptions(CLI::App& app, SourceOptions& source) {
  CLI::Option* server =
      AddStringOption(app, "--server", "ADDRESS", source.server, "Call this server; by default, compute in-process");
  const std::vector<CLI::Option*> server_options = {
      app.add_flag("--tls", source.tls, "Use TLS, and trust the system's root certificates"),
      AddStringOption(app, MakeOptionNames("tls_ca"), "PEM", source.tls_ca,
                      "Use TLS, and trust these root certificates"),
      AddStringOption(app, MakeOptionNames("tls_cert"), "PEM", source.tls_cert,
                      "Use TLS, and present this client certificate"),
      AddStringOption(app, MakeOptionNames("tls_key"), "PEM", source.tls_key, "Its private key"),
      AddStringOption(app, MakeOptionNames("token_file"), "FILE", source.token_file,
                      "Send this file's first token as a bearer token"),
      app.add_flag("--allow-plaintext-token", source.allow_plaintext_token,
                   "Allow a token to a non-loopback address without TLS"),
  };
  for (CLI::Option* option : server_options)
    option->option_text(option->get_type_name() + " ")->needs(server)->group("Source");
  server->group("Source");
  app.add_option("--threads", source.threads, "In-process worker threads; by default, one for each CPU")
      ->check(CLI::Range(1, 4096).description(""))
      ->group("Source");
  app.add_option("--timeout", source.timeout_s, "Fail after this time")->type_name("SECONDS")->group("Source");
}

void AddOutputOptions(CLI::App& app, OutputOptions& output) {
  AddStringOption(app, "-o,--out", "FILE", output.path, "Save as .npy, .csv, .json, .txt or .bin")->group("Output");
  AddStringOption(app, "--format", "NAME", output.format, "npy, csv, json, text or raw; by default, from --out")
      ->group("Output");
}

void AddParameter(CLI::App& app, const ParameterInfo& parameter, SampleOptions& sample) {
  const std::string name(parameter.name);
  std::string help(parameter.help);
  CLI::Option* option = nullptr;
  if (parameter.kind == ParameterKind::kFlag) {
    const auto store = [&sample, name](int64_t count) { sample.parameters[name] = count > 0 ? "1" : "0"; };
    option = app.add_flag_function(MakeOptionNames(name), store, help);
  } else {
    if (!parameter.required && !std::isnan(parameter.default_value))
      absl::StrAppend(&help, " [", parameter.default_value, "]");
    const auto store = [&sample, name](const std::string& value) { sample.parameters[name] = value; };
    option = app.add_option_function<std::string>(MakeOptionNames(name), store, help)->required(parameter.required);
    option->type_name(parameter.row_axes > 0 ? "ARRAY" : parameter.kind == ParameterKind::kReal ? "X" : "N");
  }
  option->group("Parameters");
}

// Example commands, generated from the catalogue's typical parameters.
std::string MakeExamples(const DistributionInfo& distribution) {
  std::string command = absl::StrCat("  variate sample ", std::string(distribution.name));
  size_t row_length = 3;
  for (const std::string& setting :
       std::vector<std::string>(absl::StrSplit(std::string(distribution.example), ' ', absl::SkipEmpty()))) {
    const auto [name, value] = std::pair<std::string, std::string>(absl::StrSplit(setting, '='));
    const auto parameter = std::ranges::find(distribution.parameters, name, &ParameterInfo::name);
    absl::StrAppend(&command, " --", ToKebabCase(name));
    if (parameter->kind == ParameterKind::kFlag) continue;
    const std::string rows = absl::StrReplaceAll(value, {{";", "],["}});
    absl::StrAppend(&command, " ", rows == value ? value : "'[[" + rows + "]]'");
    if (parameter->row_axes == 1) row_length = std::ranges::count(value, ',') + 1;
  }
  return absl::StrCat("A parameter is a number, a list such as 1,2,3 or [[1,0],[2,3]], or a .npy file.\n\nExamples:\n",
                      command, " --shape 2,", row_length, " --seed 42\n",    //
                      command, " --shape 100000,", row_length, " --hist\n",  //
                      command, " --shape 1e9,", row_length, " --seed run-7 --window 5000:6000 --out part.npy");
}

void AddSampleOptions(CLI::App& app, const DistributionInfo& distribution, Options& options) {
  SampleOptions& sample = options.sample;
  sample.distribution = &distribution;
  app.footer(MakeExamples(distribution));
  for (const ParameterInfo& parameter : distribution.parameters) AddParameter(app, parameter, sample);

  const std::vector<CLI::Option*> tensor_options = {
      app.add_option("--shape", sample.shape, "The full tensor's shape, such as 2,3")->type_name("LIST")->required(),
      AddStringOption(app, "--dtype", "NAME", sample.dtype,
                      absl::StrCat("The elements' type [", std::string(NameOf(distribution.default_dtype())), "]")),
      AddStringOption(app, "--seed", "SEED", sample.seed,
                      "42, a pair 1,2, a text, or text:42; by default, a random one"),
      app.add_option_function<std::string>(
             "--path", [&](const std::string& steps) { sample.path.push_back(steps); },
             "Steps to an independent stream, such as layer3,7; may be repeated")
          ->type_name("LIST")
          ->trigger_on_parse(),
      AddStringOption(app, "--keys", "KEYS", sample.keys,
                      "A stream for each row: a list such as 7,8,9, a .txt or .npy file, or -"),
      AddStringOption(app, MakeOptionNames("text_keys"), "KEYS", sample.text_keys,
                      "The same, but every key is a text, even 007"),
      app.add_option("--window", sample.window, "A region, in NumPy's notation, such as :,1024:2048")
          ->type_name("LIST"),
      app.add_option("--algorithm", sample.algorithm, "One that `variate info` lists")->type_name("NAME"),
  };
  for (CLI::Option* option : tensor_options) option->group("Tensor");

  AddOutputOptions(app, options.output);
  AddStringOption(app, "--receipt", "FILE", sample.receipt, "Save the request and its digest, for `variate replay`")
      ->group("Output");
  CLI::Option* histogram = app.add_flag("--hist", sample.histogram, "Draw a histogram")->group("Output");
  app.add_option("--bins", sample.bins, "The histogram's bin count [20]")
      ->check(CLI::Range(1, 1000).description(""))
      ->option_text("INT")
      ->needs(histogram)
      ->group("Output");
  AddSourceOptions(app, options.source);
}

void AddDistribution(CLI::App& parent, const DistributionInfo& distribution, Options& options) {
  const std::string name(distribution.name);
  CLI::App& app = *parent.add_subcommand(name, std::string(distribution.summary))->group("Distributions");
  if (ToKebabCase(name) != name) app.alias(ToKebabCase(name));
  app.allow_extras(false)->prefix_command(false);
  // Options are added only for the named distribution: adding them for all would take longer than a small draw.
  app.preparse_callback([&](size_t) { AddSampleOptions(app, distribution, options); });
}

}  // namespace

std::optional<Options> ParseCommandLine(int argc, char** argv) {
  Options options;
  CLI::App app("Random tensors by seed and shape: the same bytes everywhere.", "variate");
  app.ignore_case()->require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  app.set_version_flag("--version", "variate " + std::string(Version()));

  CLI::App& sample = *app.add_subcommand("sample", "Print, save or plot a tensor")->prefix_command();
  for (const DistributionInfo& distribution : Distributions()) AddDistribution(sample, distribution, options);
  sample.footer("`variate sample DISTRIBUTION --help` gives the options and examples.");

  CLI::App& info = *app.add_subcommand("info", "Describe a server, or the engine in this program");
  AddSourceOptions(info, options.source);

  CLI::App& replay = *app.add_subcommand("replay", "Replay a receipt's draw, and report whether the digest matches");
  replay.add_option("FILE", options.receipts_to_replay, "A receipt or JSON Lines of receipts; - for standard input")
      ->required();
  AddOutputOptions(replay, options.output);
  AddSourceOptions(replay, options.source);

  app.footer(R"(Examples:
  variate sample normal --shape 2,3 --seed 42
  variate sample gamma --alpha 2.5 --shape 1e6 --hist
  variate sample uniform --shape 8192,8192 --out u.npy --receipt u.json
  variate replay u.json --server localhost:50051)");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    OutputFile("-").Write(text.view());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    RejectInput(error.what(), "\nRun with --help for the options.");
  }
  if (app.get_subcommands().empty()) RejectInput("name a command\n\n", app.help());
  if (sample && !options.sample.distribution) {
    const std::vector<std::string> rest = sample.remaining();
    if (!rest.empty() && !rest[0].starts_with('-')) GetOrThrow(FindDistribution(rest[0]));
    RejectInput("name a distribution first, as in: variate sample normal --shape 2,3");
  }
  if (sample && !sample.remaining().empty()) RejectInput("options go after the distribution: ", sample.remaining()[0]);
  options.subcommand = sample   ? Options::Subcommand::kSample
                       : replay ? Options::Subcommand::kReplay
                                : Options::Subcommand::kInfo;
  return options;
}

}  // namespace variate::command
