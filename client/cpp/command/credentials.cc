#include "client/cpp/command/credentials.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "client/cpp/command/error.h"
#include "client/cpp/command/files.h"
#include "client/cpp/command/lines.h"

namespace variate::command {
namespace {

// Returns the first token. An error never quotes the file's contents.
std::string ReadToken(const std::string& path) {
  const std::string contents = ReadFile(path);
  for (const auto& [line_number, line] : SplitLines(contents)) {
    if (line.front() == '#') continue;
    const absl::string_view token(line.data(), std::ranges::find_if_not(line, absl::ascii_isgraph) - line.begin());
    const absl::string_view rest = absl::StripLeadingAsciiWhitespace(line.substr(token.size()));
    if (rest.empty() || rest.front() == '#') return std::string(token);
    RejectInput("--token-file = ", path, ": line ", line_number,
                " must be one ASCII token without spaces, saved as UTF-8");
  }
  RejectInput("--token-file = ", path, ": must contain a token");
}

std::optional<std::string> ReadPem(const char* option, const std::optional<std::string>& path, const char* label) {
  return path.transform([&](const std::string& name) {
    std::string text(absl::StripPrefix(ReadFile(name), kByteOrderMark));
    if (!text.contains(absl::StrCat(label, "-----"))) {
      RejectInput(option, " = ", name, ": must contain a PEM ", label, text.empty() ? ", but is empty" : "");
    }
    return text;
  });
}

}  // namespace

ConnectOptions ReadCredentials(const SourceOptions& source) {
  ConnectOptions options{.token = source.token_file.transform(ReadToken).value_or(""),
                         .allow_plaintext_token = source.allow_plaintext_token};
  if (source.tls || source.tls_ca || source.tls_cert || source.tls_key) {
    options.tls = {.root_certificates = ReadPem("--tls-ca", source.tls_ca, "CERTIFICATE"),
                   .certificate_chain = ReadPem("--tls-cert", source.tls_cert, "CERTIFICATE").value_or(""),
                   .private_key = ReadPem("--tls-key", source.tls_key, "PRIVATE KEY").value_or("")};
  }
  return options;
}

}  // namespace variate::command
