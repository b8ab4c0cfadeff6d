#pragma once

#include <functional>
#include <stdexcept>
#include <vector>

#include "core/backends/cuda/gpu.h"
#include "variate/cuda.h"

namespace variate::cuda {

inline void ThrowIfError(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

// Checks fills into device memory, on a GPU or on the host double.
class FillChecker {
 public:
  // Enqueues a fill, and waits for it.
  using Fill = std::function<absl::Status(const Plan&, const GpuFill&)>;

  enum class OutputLayout : uint8_t { kRowMajor, kPaddedRows, kTransposed, kReversed };
  static constexpr int kOutputLayoutCount = 4;

  struct Options {
    MemorySpace arrays = MemorySpace::kHost;
    OutputLayout layout = OutputLayout::kRowMajor;
  };

  struct Result {
    std::vector<std::byte> bytes;  // Row-major.
    bool is_invalid = false;
  };

  FillChecker(Gpu& gpu, Fill fill) : gpu_(gpu), stream_(gpu.CreateStream().value()), fill_(std::move(fill)) {}

  // Gives the fill only the workspace that it asks for, and fails if it writes outside its elements.
  absl::StatusOr<Result> Run(const Spec& spec, const Options& options);
  absl::Status CompareWithCpu(const Spec& spec, const Options& options);

  // Each array parameter of each distribution, with one invalid value in device memory, must set the flag if and
  // only if the CPU rejects the request.
  absl::Status CompareValidationWithCpu();
  // Dropout and stochastic rounding, over dtypes, windows, keys and layouts.
  absl::Status CompareTransformsWithCpu();

 private:
  Array PlaceArray(Array array, MemorySpace memory_space);
  Spec PlaceArrays(Spec spec, MemorySpace memory_space);
  absl::StatusOr<Result> RunPlan(const absl::StatusOr<Plan>& plan, OutputLayout layout);
  Buffer Upload(std::span<const std::byte> bytes);
  void Download(const Buffer& buffer, std::span<std::byte> bytes);

  Gpu& gpu_;
  std::unique_ptr<Stream> stream_;
  Fill fill_;
};

}  // namespace variate::cuda
