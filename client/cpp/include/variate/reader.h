#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "variate/spec.h"

namespace variate {

// An accepted request's elements, read once in row-major order and in constant memory. Not
// thread-safe. Destroying it cancels the remaining work.
class Reader {
 public:
  virtual ~Reader() = default;

  // The request with its seed, dtype and algorithm filled in, which replays the same bytes.
  virtual const Spec& spec() const = 0;
  // The window's shape and element count.
  virtual const Shape& shape() const = 0;
  virtual int64_t size() const = 0;

  DType dtype() const { return spec().dtype.value_or(DType{}); }
  int64_t remaining() const { return size() - position_; }

  // Fills `out` with the next elements. Its size must be a multiple of the element size, and at most
  // remaining() elements. After a failed read, every later read fails.
  absl::Status Read(std::span<std::byte> out);

  // Returns the next chunk, in a buffer that the next call reuses. Empty at the end.
  absl::StatusOr<std::span<const std::byte>> Next();

 protected:
  virtual absl::Status Produce(int64_t offset, int64_t count, std::byte* out) = 0;
  virtual int64_t chunk_elements() const = 0;

 private:
  int64_t position_ = 0;
  absl::Status status_;
  std::unique_ptr<std::byte[]> chunk_;
};

}  // namespace variate
