#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "variate/element.h"
#include "variate/engine.h"
#include "variate/keys.h"
#include "variate/reader.h"
#include "variate/receipt.h"
#include "variate/spec.h"
#include "variate/tensor.h"

namespace variate {

// Each field is PEM text.
struct TlsOptions {
  std::optional<std::string> root_certificates = std::nullopt;  // By default, the system's. Must not be empty.
  std::string certificate_chain = {};                           // With `private_key`, for mutual TLS.
  std::string private_key = {};
};

struct ConnectOptions {
  std::optional<TlsOptions> tls = std::nullopt;
  // Sent as a bearer token. Requires TLS, a loopback address or `allow_plaintext_token`, which is
  // for networks with their own encryption, such as a service mesh.
  std::string token = {};
  bool allow_plaintext_token = false;
  // The retry timeout of a client that has never received a reply.
  std::chrono::milliseconds connect_patience = std::chrono::seconds(2);
  // The retry timeout after the client's first reply. It restarts when a stream makes progress.
  std::chrono::milliseconds retry_patience = std::chrono::seconds(30);
};

struct CallOptions {
  // Covers retries and the reading of every chunk. Ends the call with DEADLINE_EXCEEDED.
  std::chrono::system_clock::time_point deadline = std::chrono::system_clock::time_point::max();
  // Ends the call with CANCELLED, from any thread.
  std::stop_token stop = {};
};

struct ServerInfo {
  struct Device {
    std::string name;
    std::string description;
    bool in_use = false;
    std::string problem = {};
  };

  std::string version;
  std::vector<std::string> algorithms;
  std::vector<std::string> distributions;
  std::vector<Device> devices;
  std::map<std::string, int64_t> limits;
};

class Backend;

// Draws tensors from a server, or from the engine in this process: the bytes are the same. Cheap to
// copy, and safe to use from many threads at once. A request with no seed gets a fresh one, which
// the result's spec holds. variate/distributions.h makes requests.
//
//   auto weights = client.Sample<float>(dist::Normal({.scale = 0.02}, {.shape = {768, 768}, .seed = 42}));
//
// An element type sets the request's dtype; std::byte leaves it unchanged. Arrays and keys are copied
// unless the Spec is their only owner, so the caller may reuse its buffers as soon as a call returns.
class Client {
 public:
  // `address` is "host:port" or any other gRPC target; calls are balanced round-robin over its replicas.
  // Makes no call, so an unreachable server is reported by the first draw.
  static absl::StatusOr<Client> Connect(std::string address, ConnectOptions options = {});
  static Client Local(int threads = AvailableCpus());

  template <ElementOrByte T>
  absl::StatusOr<Tensor<T>> Sample(Spec spec, const CallOptions& options = {}) const {
    return ReadAll<T>(OpenAs<T>(std::move(spec), options));
  }

  // Writes into an array of exactly the window's size, and returns the request with its defaults resolved.
  template <std::ranges::contiguous_range Range, ElementOrByte T = std::ranges::range_value_t<Range>>
  absl::StatusOr<Spec> Fill(Spec spec, Range&& out, const CallOptions& options = {}) const {
    const auto reader = OpenAs<T>(std::move(spec), options);
    if (!reader.ok()) return reader.status();
    return ReadExactly(**reader, std::as_writable_bytes(std::span<T>(out)));
  }

  // For results larger than memory.
  template <ElementOrByte T>
  absl::StatusOr<Chunks<T>> Stream(Spec spec, const CallOptions& options = {}) const {
    auto reader = OpenAs<T>(std::move(spec), options);
    if (!reader.ok()) return reader.status();
    return Chunks<T>(*std::move(reader));
  }

  // One result for each request, in order, in as few calls as the server's limits allow.
  template <ElementOrByte T>
  std::vector<absl::StatusOr<Tensor<T>>> SampleBatch(std::vector<Spec> specs, const CallOptions& options = {}) const {
    std::vector<absl::StatusOr<Tensor<T>>> results(specs.size());
    OpenEach(std::move(specs), options, SetDType<T>, [&](size_t i, Opened reader) { results[i] = ReadAll<T>(reader); });
    return results;
  }

  // Draws in constant memory, and keeps only the digest.
  absl::StatusOr<Receipt> MakeReceipt(Spec spec, const CallOptions& options = {}) const;
  // Replays the receipt's request. Returns DATA_LOSS if the digests differ.
  absl::Status Verify(const Receipt& receipt, const CallOptions& options = {}) const;

  absl::StatusOr<ServerInfo> GetInfo(const CallOptions& options = {}) const;

  // The primitive of the calls above, for programs that manage their own buffers.
  using Opened = absl::StatusOr<std::unique_ptr<Reader>>;
  Opened Open(Spec spec, const CallOptions& options = {}) const;

 private:
  explicit Client(std::shared_ptr<Backend> backend) : backend_(std::move(backend)) {}

  void OpenEach(std::vector<Spec> specs, const CallOptions& options, absl::Status (*set_dtype)(Spec&),
                absl::FunctionRef<void(size_t, Opened)> consume) const;
  static absl::Status SetDType(Spec& spec, DType dtype);
  static absl::StatusOr<Spec> ReadExactly(Reader& reader, std::span<std::byte> out);
  static void PreferHugePages(void* memory, size_t bytes);
  // `allocate` is given a size in bytes, and may throw std::bad_alloc.
  static absl::StatusOr<Spec> ReadAllocating(Reader& reader, absl::FunctionRef<std::span<std::byte>(size_t)> allocate);

  template <class T>
  static absl::Status SetDType(Spec& spec) {
    if constexpr (Element<T>) return SetDType(spec, DTypeOf<T>());
    return absl::OkStatus();
  }

  template <class T>
  Opened OpenAs(Spec spec, const CallOptions& options) const {
    if (absl::Status status = SetDType<T>(spec); !status.ok()) return status;
    return Open(std::move(spec), options);
  }

  template <class T>
  static absl::StatusOr<Tensor<T>> ReadAll(const Opened& reader) {
    if (!reader.ok()) return reader.status();
    std::vector<Stored<T>> values;
    auto spec = ReadAllocating(**reader, [&](size_t bytes) {
      values.reserve(bytes / sizeof(Stored<T>));
      PreferHugePages(values.data(), bytes);
      values.resize(bytes / sizeof(Stored<T>));
      return std::as_writable_bytes(std::span(values));
    });
    if (!spec.ok()) return spec.status();
    return Tensor<T>{std::move(values), (*reader)->shape(), *std::move(spec)};
  }

  std::shared_ptr<Backend> backend_;
};

}  // namespace variate
