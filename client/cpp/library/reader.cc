#include "variate/reader.h"

#include <algorithm>
#include <new>

#include "absl/strings/str_cat.h"

namespace variate {

absl::Status Reader::Read(std::span<std::byte> out) {
  if (!status_.ok()) return status_;
  const int width = SizeOf(dtype());
  const int64_t count = std::ssize(out) / width;
  if (std::ssize(out) % width != 0 || count > remaining()) {
    return absl::InvalidArgumentError(absl::StrCat("out = ", out.size(), " bytes: must be the size of at most the ",
                                                   remaining(), " remaining elements, and a multiple of ", width));
  }
  if (count > 0) status_ = Produce(position_, count, out.data());
  if (status_.ok()) position_ += count;
  return status_;
}

absl::StatusOr<std::span<const std::byte>> Reader::Next() {
  // No later chunk is larger than the first.
  const size_t bytes = std::min(remaining(), chunk_elements()) * SizeOf(dtype());
  if (!chunk_) chunk_.reset(new (std::nothrow) std::byte[bytes]);
  if (!chunk_) return absl::ResourceExhaustedError(absl::StrCat("cannot allocate a chunk of ", bytes, " bytes"));
  if (absl::Status status = Read({chunk_.get(), bytes}); !status.ok()) return status;
  return std::span<const std::byte>(chunk_.get(), bytes);
}

}  // namespace variate
