#include "variate/client.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "absl/strings/str_cat.h"
#include "client/cpp/library/backend.h"
#include "client/cpp/library/spec_validation.h"

namespace variate {
namespace {

std::string DescribeElements(const Reader& reader) {
  return absl::StrCat(reader.size(), " ", std::string(NameOf(reader.dtype())), " elements");
}

absl::Status PrepareSpec(Spec& spec, ArraySnapshots& snapshots) {
  if (absl::Status status = ValidateSpec(spec); !status.ok()) return status;
  try {
    snapshots.DetachArrays(spec);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("cannot allocate a copy of the array parameters or the keys");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckDeadlineAndCancellation(const CallOptions& options) {
  if (options.stop.stop_requested()) return absl::CancelledError("the call was cancelled");
  if (std::chrono::system_clock::now() >= options.deadline)
    return absl::DeadlineExceededError("the deadline was exceeded");
  return absl::OkStatus();
}

absl::StatusOr<Client> Client::Connect(std::string address, ConnectOptions options) {
  auto backend = MakeRemoteBackend(std::move(address), std::move(options));
  if (!backend.ok()) return backend.status();
  return Client(*std::move(backend));
}

Client Client::Local(int threads) { return Client(MakeLocalBackend(threads)); }

Client::Opened Client::Open(Spec spec, const CallOptions& options) const {
  ArraySnapshots snapshots;
  if (absl::Status status = PrepareSpec(spec, snapshots); !status.ok()) return status;
  return backend_->Open(std::move(spec), options);
}

void Client::OpenEach(std::vector<Spec> specs, const CallOptions& options, absl::Status (*set_dtype)(Spec&),
                      Backend::Consumer consume) const {
  ArraySnapshots snapshots;
  std::vector<size_t> valid_indices;
  for (size_t i = 0; i < specs.size(); ++i) {
    absl::Status status = set_dtype(specs[i]);
    if (status.ok()) status = PrepareSpec(specs[i], snapshots);
    if (!status.ok()) {
      consume(i, status);
      continue;
    }
    if (valid_indices.size() < i) specs[valid_indices.size()] = std::move(specs[i]);
    valid_indices.push_back(i);
  }
  specs.resize(valid_indices.size());
  backend_->OpenEach(std::move(specs), options,
                     [&](size_t i, Opened reader) { consume(valid_indices[i], std::move(reader)); });
}

absl::StatusOr<ServerInfo> Client::GetInfo(const CallOptions& options) const { return backend_->GetInfo(options); }

absl::StatusOr<Receipt> Client::MakeReceipt(Spec spec, const CallOptions& options) const {
  auto chunks = Stream<std::byte>(std::move(spec), options);
  if (!chunks.ok()) return chunks.status();
  Sha256 digest;
  for (const auto& chunk : *chunks) {
    if (!chunk.ok()) return chunk.status();
    digest.Add(*chunk);
  }
  return Receipt{chunks->spec(), digest.Finish()};
}

absl::Status Client::Verify(const Receipt& receipt, const CallOptions& options) const {
  const auto actual = MakeReceipt(receipt.request, options);
  return actual.ok() ? receipt.Check(actual->sha256) : actual.status();
}

absl::Status Client::SetDType(Spec& spec, DType dtype) {
  if (spec.dtype.value_or(dtype) != dtype) {
    return absl::InvalidArgumentError(absl::StrCat("dtype = ", std::string(NameOf(*spec.dtype)),
                                                   ": must match the element type, ", std::string(NameOf(dtype))));
  }
  spec.dtype = dtype;
  return absl::OkStatus();
}

absl::StatusOr<Spec> Client::ReadExactly(Reader& reader, std::span<std::byte> out) {
  if (Integer(reader.size()) * SizeOf(reader.dtype()) != out.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("out = ", out.size(), " bytes: must have the size of ", DescribeElements(reader)));
  }
  if (absl::Status status = reader.Read(out); !status.ok()) return status;
  return reader.spec();
}

// With 4 KiB pages, the page faults take longer than generating most distributions.
void Client::PreferHugePages(void* memory, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, memory, bytes)) madvise(memory, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

absl::StatusOr<Spec> Client::ReadAllocating(Reader& reader, absl::FunctionRef<std::span<std::byte>(size_t)> allocate) {
  const auto make_size_error = [&] {
    return absl::ResourceExhaustedError(
        absl::StrCat(DescribeElements(reader), " do not fit in memory; use Stream or a window"));
  };
  // With overcommit, the allocation would succeed and the OOM killer would end the process later.
  static const int64_t kMemoryBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (reader.size() > kMemoryBytes / SizeOf(reader.dtype())) return make_size_error();
  try {
    return ReadExactly(reader, allocate(reader.size() * SizeOf(reader.dtype())));
  } catch (const std::bad_alloc&) {
    return make_size_error();
  }
}

}  // namespace variate
