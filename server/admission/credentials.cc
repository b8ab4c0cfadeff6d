#include "server/admission/credentials.h"

#include <cerrno>
#include <chrono>
#include <fstream>
#include <new>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/observability/log.h"

namespace variate::server {
namespace {

// A changed file is read again after this delay, since its writer may not have finished.
constexpr auto kDebounceDelay = std::chrono::milliseconds(100);

struct ReadResult {
  std::vector<std::string> contents;  // Empty for an unreadable file.
  int error = 0;
};

ReadResult ReadFiles(const std::vector<std::string>& paths) {
  ReadResult result;
  for (const std::string& path : paths) {
    std::ifstream file(path);
    std::string& text = result.contents.emplace_back();
    for (std::string line; std::getline(file, line);) absl::StrAppend(&text, line, "\n");
    if (!file.eof()) result.error = errno;
  }
  return result;
}

// Such an error says nothing about the file, so it must not revoke tokens.
bool IsResourceError(int error) { return error == EMFILE || error == ENFILE || error == ENOMEM; }

}  // namespace

Credentials::Credentials(const Paths& paths) {
  if (!paths.token_file.empty()) {
    tokens_.emplace();
    sources_.push_back({CredentialKind::kTokens,
                        "--token_file=" + paths.token_file,
                        {paths.token_file},
                        [this](const FileContents& contents) { return tokens_->Update(contents[0]); }});
  }
  if (paths.tls_cert.empty()) return;
  certificates_.emplace();
  sources_.push_back(
      {CredentialKind::kCertificate,
       absl::StrCat("--tls_cert=", paths.tls_cert, " --tls_key=", paths.tls_key),
       {paths.tls_cert, paths.tls_key},
       [this](const FileContents& contents) { return certificates_->UpdateKeyPair(contents[0], contents[1]); }});
  if (paths.tls_client_ca.empty()) return;
  sources_.push_back({CredentialKind::kClientCa,
                      "--tls_client_ca=" + paths.tls_client_ca,
                      {paths.tls_client_ca},
                      [this](const FileContents& contents) { return certificates_->UpdateClientCa(contents[0]); }});
}

absl::Status Credentials::Source::Load() {
  ReadResult files = ReadFiles(paths);
  if (!last_contents.empty() && files.contents != last_contents) {
    std::this_thread::sleep_for(kDebounceDelay);
    files = ReadFiles(paths);
  }
  absl::Status status;
  if (files.error != 0) status = absl::InvalidArgumentError(std::generic_category().message(files.error));
  if (!IsResourceError(files.error)) {
    status.Update(apply(files.contents));
    last_contents = std::move(files.contents);
  }
  return status.ok() ? status : absl::InvalidArgumentError(absl::StrCat(flags, ": ", status.message()));
}

absl::StatusOr<std::unique_ptr<Credentials>> Credentials::Load(const Paths& paths) {
  std::unique_ptr<Credentials> credentials(new Credentials(paths));
  for (Source& source : credentials->sources_) {
    if (absl::Status status = source.Load(); !status.ok()) return status;
  }
  return credentials;
}

void Credentials::Reload(Metrics& metrics) {
  for (Source& source : sources_) {
    try {
      const absl::Status status = source.Load();
      if (std::exchange(source.last_status, status) != status && !status.ok()) {
        Log(LogLevel::kError, absl::StrCat(GetCredentialName(source.kind), "_not_reloaded"),
            {{"cause", std::string(status.message())}});
      }
      metrics.SetReloadFailing(source.kind, !status.ok());
    } catch (const std::bad_alloc&) {
      metrics.SetReloadFailing(source.kind, true);
    }
  }
}

}  // namespace variate::server
