#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "variate/dtype.h"

namespace variate {

// Wide enough for every int64 and uint64, and for 2^64 as an excluded bound.
using Integer = absl::int128;

using Shape = absl::InlinedVector<int64_t, 4>;

// Integers run from -2^63 to 2^64 - 1.
using SeedPair = std::pair<Integer, Integer>;
using Seed = std::variant<Integer, std::string, SeedPair>;
using PathStep = std::variant<Integer, std::string>;

// A new seed from the operating system: an integer below 2^63, or for `aes` a text of 64 hexadecimal digits.
Seed RandomSeed(std::string_view algorithm = {});

// The positions start, start + step, ... on one axis.
struct Slice {
  int64_t start = 0;
  std::optional<int64_t> size = std::nullopt;  // By default, up to the end of the axis.
  int64_t step = 1;
};

enum class MemorySpace : uint8_t {
  kHost,
  kDevice,  // The memory of the GPU that runs the fill: see variate/cuda.h.
};

// A read-only, row-major, little-endian array. In host memory it need not be aligned. `owner` keeps
// `bytes` alive; without one, the caller does so for as long as a Plan or a queued fill uses them.
struct Array {
  DType dtype = DType::kFloat64;
  Shape shape = {};
  std::span<const std::byte> bytes = {};
  std::shared_ptr<const void> owner = nullptr;
  MemorySpace memory_space = MemorySpace::kHost;

  // Takes ownership of `values`. Without `shape`, the array has one axis.
  template <class T>
  static Array Of(DType dtype, std::vector<T> values, std::optional<Shape> shape = std::nullopt) {
    auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    return {dtype, shape.value_or(Shape{std::ssize(*owner)}), std::as_bytes(std::span(*owner)), owner};
  }
};

// A flag is the Integer 0 or 1.
using ParameterValue = std::variant<double, Integer, Array>;

struct Parameter {
  std::string name;
  ParameterValue value;
};

// The steps that one row appends to the path.
using Key = absl::InlinedVector<PathStep, 1>;

// A key for each index of the first axis, of the whole tensor or of the window. An array has an integer dtype and
// the shape [n] or [n, steps], and may be in device memory.
using Keys = std::variant<std::vector<Key>, Array>;

// A request as its caller wrote it. Plan::Create validates it.
struct Spec {
  std::string distribution = {};
  absl::InlinedVector<Parameter, 2> parameters = {};
  Shape shape = {};                           // Of the whole tensor, even with a window.
  std::optional<DType> dtype = std::nullopt;  // By default, the distribution's.
  std::optional<Seed> seed = std::nullopt;    // By default, RandomSeed(algorithm).
  std::vector<PathStep> path = {};
  std::vector<Slice> window = {};  // One for each leading axis; other axes are complete.
  std::string algorithm = {};      // By default, the first of Algorithms().
  // With keys, result[i] equals the request with the shape of one row, row i of each parameter, and the steps of
  // key i appended to the path.
  std::shared_ptr<const Keys> keys = nullptr;
};

}  // namespace variate
