#pragma once

#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "variate/element.h"
#include "variate/reader.h"
#include "variate/receipt.h"
#include "variate/spec.h"

namespace variate {

// A result in memory.
template <ElementOrByte T>
struct Tensor {
  std::vector<Stored<T>> values;  // In row-major order.
  Shape shape;                    // The window's shape.
  Spec spec;                      // The request with its seed, dtype and algorithm filled in.

  Receipt receipt() const { return {spec, Sha256().Add(std::as_bytes(std::span(values))).Finish()}; }
};

// A result of any size, as a single-pass range. Advancing invalidates the chunk; an error is the last item.
//
//   for (const absl::StatusOr<std::span<const float>>& chunk : chunks) ...
template <ElementOrByte T>
class Chunks {
 public:
  class Iterator {
   public:
    using value_type = absl::StatusOr<std::span<const Stored<T>>>;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Reader* reader) : reader_(reader), chunk_(ReadChunk()) {}

    const value_type& operator*() const { return chunk_; }
    Iterator& operator++() {
      chunk_ = chunk_.ok() ? ReadChunk() : std::span<const Stored<T>>();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return chunk_.ok() && chunk_->empty(); }

   private:
    value_type ReadChunk() {
      const auto bytes = reader_->Next();
      if (!bytes.ok()) return bytes.status();
      return std::span(reinterpret_cast<const Stored<T>*>(bytes->data()), bytes->size() / sizeof(Stored<T>));
    }

    Reader* reader_;
    value_type chunk_;
  };

  explicit Chunks(std::unique_ptr<Reader> reader) : reader_(std::move(reader)) {}

  const Spec& spec() const { return reader_->spec(); }
  const Shape& shape() const { return reader_->shape(); }

  Iterator begin() { return Iterator(reader_.get()); }
  std::default_sentinel_t end() const { return {}; }

 private:
  std::unique_ptr<Reader> reader_;
};

}  // namespace variate
