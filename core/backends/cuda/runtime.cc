// The only host code that calls CUDA.

#include "core/backends/cuda/runtime.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "absl/strings/str_format.h"
#include "core/base/error.h"

VARIATE_DECLARE_KERNELS(gpu)

namespace variate::cuda {
namespace {

absl::Status ToStatus(cudaError_t error, std::string_view function) {
  if (error == cudaSuccess) return {};
  // The caller may share this runtime, and should not see the error again.
  cudaGetLastError();
  return {error == cudaErrorMemoryAllocation ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
          absl::StrFormat("%s: %s", function, cudaGetErrorString(error))};
}

#define VARIATE_CALL_CUDA(function, ...) ToStatus(function(__VA_ARGS__), #function)

// The driver is loaded at run time, so that programs start without one.
template <class Function>
Function* LoadDriverFunction(const char* name) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
  return reinterpret_cast<Function*>(function);
}

bool HasContext(int ordinal) {
  static auto* const get_state = LoadDriverFunction<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
  unsigned flags = 0;
  int is_active = 0;
  return get_state(ordinal, &flags, &is_active) == CUDA_SUCCESS && is_active != 0;
}

// Runs `action` with the GPU current. cudaSetDevice creates a context of about 500 MiB, so the previous GPU is
// restored only if the process already uses it.
template <class Action>
absl::Status RunOnGpu(int ordinal, Action action) {
  int previous = ordinal;
  VARIATE_CALL_CUDA(cudaGetDevice, &previous).IgnoreError();
  if (previous == ordinal) return action();
  VARIATE_RETURN_IF_ERROR(VARIATE_CALL_CUDA(cudaSetDevice, ordinal));
  absl::Status status = action();
  if (HasContext(previous)) VARIATE_CALL_CUDA(cudaSetDevice, previous).IgnoreError();
  return status;
}

// Releasing a resource fails only on a broken device, whose users have already seen an error.
template <class Action>
void Release(int ordinal, Action action) {
  RunOnGpu(ordinal, [&] { return ToStatus(action(), "release"); }).IgnoreError();
}

struct MemoryLocation {
  bool operator==(const MemoryLocation&) const = default;

  unsigned type = 0;  // A CUmemorytype, or 0 for memory that CUDA does not know.
  int ordinal = 0;
};

// Through the driver, which needs no context.
MemoryLocation Locate(const std::byte* address) {
  static auto* const get_attributes = LoadDriverFunction<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
  MemoryLocation location;
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void* values[] = {&location.type, &location.ordinal};
  return get_attributes(2, attributes, values, reinterpret_cast<CUdeviceptr>(address)) == CUDA_SUCCESS
             ? location
             : MemoryLocation();
}

MemoryLocation Locate(std::span<const std::byte> bytes) {
  const MemoryLocation first = Locate(bytes.data());
  return bytes.size() <= 1 || first == Locate(&bytes.back()) ? first : MemoryLocation();
}

// A stream of the caller's, which is used only while its GPU is current.
class CallerStream : public Stream {
 public:
  CallerStream(int ordinal, cudaStream_t stream) : ordinal_(ordinal), stream_(stream) {}

  const KernelTable& kernels() const override { return gpu::GetKernelTable(); }

  absl::StatusOr<Buffer> Allocate(int64_t bytes) override {
    void* memory = nullptr;
    VARIATE_RETURN_IF_ERROR(MakeCurrent());
    VARIATE_RETURN_IF_ERROR(VARIATE_CALL_CUDA(cudaMallocAsync, &memory, bytes, stream_));
    return Buffer(static_cast<std::byte*>(memory), [ordinal = ordinal_, stream = stream_](std::byte* data) {
      Release(ordinal, [&] { return cudaFreeAsync(data, stream); });
    });
  }

  absl::Status CopyToDevice(std::byte* to, const std::byte* from, int64_t bytes) override {
    VARIATE_RETURN_IF_ERROR(MakeCurrent());
    return VARIATE_CALL_CUDA(cudaMemcpyAsync, to, from, bytes, cudaMemcpyHostToDevice, stream_);
  }

  absl::Status CopyToHost(std::byte* to, const std::byte* from, int64_t bytes) override {
    VARIATE_RETURN_IF_ERROR(MakeCurrent());
    return VARIATE_CALL_CUDA(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToHost, stream_);
  }

  absl::Status Launch(const Kernel& kernel, int64_t block_count, const void* args) override {
    void* arguments[] = {const_cast<void*>(args)};
    VARIATE_RETURN_IF_ERROR(MakeCurrent());
    return VARIATE_CALL_CUDA(cudaLaunchKernel, kernel.entry, dim3(block_count), dim3(kernel.thread_count), arguments, 0,
                             stream_);
  }

  absl::Status Wait() override { return VARIATE_CALL_CUDA(cudaStreamSynchronize, stream_); }

 protected:
  virtual absl::Status MakeCurrent() const { return {}; }

  int ordinal_;
  cudaStream_t stream_;
};

// A stream with a thread of its own, on which its GPU stays current.
class OwnedStream final : public CallerStream {
 public:
  using CallerStream::CallerStream;
  OwnedStream(const OwnedStream&) = delete;
  OwnedStream& operator=(const OwnedStream&) = delete;

  ~OwnedStream() override {
    if (event_ != nullptr) Release(ordinal_, [&] { return cudaEventDestroy(event_); });
    Release(ordinal_, [&] { return cudaStreamDestroy(stream_); });
  }

  absl::Status Wait() override {
    absl::Status status = WaitForEvent();
    if (!status.ok()) status.Update(CallerStream::Wait());
    return status;
  }

 private:
  absl::Status MakeCurrent() const override { return VARIATE_CALL_CUDA(cudaSetDevice, ordinal_); }

  // Synchronizing with the stream itself would spin on a core.
  absl::Status WaitForEvent() {
    VARIATE_RETURN_IF_ERROR(MakeCurrent());
    if (event_ == nullptr) {
      VARIATE_RETURN_IF_ERROR(
          VARIATE_CALL_CUDA(cudaEventCreateWithFlags, &event_, cudaEventBlockingSync | cudaEventDisableTiming));
    }
    VARIATE_RETURN_IF_ERROR(VARIATE_CALL_CUDA(cudaEventRecord, event_, stream_));
    return VARIATE_CALL_CUDA(cudaEventSynchronize, event_);
  }

  cudaEvent_t event_ = nullptr;
};

class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(int ordinal) : ordinal_(ordinal) {}

  const KernelTable& kernels() const override { return gpu::GetKernelTable(); }

  absl::StatusOr<Buffer> Allocate(Memory memory, int64_t bytes) override {
    const bool is_pinned = memory == Memory::kPinned;
    void* allocated = nullptr;
    VARIATE_RETURN_IF_ERROR(RunOnGpu(ordinal_, [&] {
      return is_pinned ? VARIATE_CALL_CUDA(cudaMallocHost, &allocated, bytes)
                       : VARIATE_CALL_CUDA(cudaMalloc, &allocated, bytes);
    }));
    return Buffer(static_cast<std::byte*>(allocated), [ordinal = ordinal_, is_pinned](std::byte* data) {
      Release(ordinal, [&] { return is_pinned ? cudaFreeHost(data) : cudaFree(data); });
    });
  }

  bool IsPinned(const std::byte* first, int64_t bytes) override {
    return Locate(std::span(first, bytes)).type == CU_MEMORYTYPE_HOST;
  }

  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override {
    cudaStream_t stream = nullptr;
    VARIATE_RETURN_IF_ERROR(RunOnGpu(
        ordinal_, [&] { return VARIATE_CALL_CUDA(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking); }));
    return std::make_unique<OwnedStream>(ordinal_, stream);
  }

 private:
  int ordinal_;
};

}  // namespace

absl::StatusOr<int> CountGpus() {
  int count = 0;
  const absl::Status status = VARIATE_CALL_CUDA(cudaGetDeviceCount, &count);
  if (status.ok()) return count;
  int driver = 0;
  // Without a driver, the runtime reports that it is too old.
  if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
    return absl::FailedPreconditionError("no NVIDIA driver is installed");
  return absl::FailedPreconditionError(absl::StrFormat("%s (the driver is for CUDA %d.%d, and this build for %d)",
                                                       status.message(), driver / 1000, driver % 1000 / 10,
                                                       CUDART_VERSION / 1000));
}

absl::StatusOr<std::string> DescribeGpu(int ordinal) {
  cudaDeviceProp properties = {};
  VARIATE_RETURN_IF_ERROR(VARIATE_CALL_CUDA(cudaGetDeviceProperties, &properties, ordinal));
  return absl::StrFormat("%s, sm_%d%d, %d MiB", properties.name, properties.major, properties.minor,
                         properties.totalGlobalMem >> 20);
}

std::shared_ptr<Gpu> OpenGpu(int ordinal) { return std::make_shared<CudaGpu>(ordinal); }

std::optional<int> FindOwningGpu(std::span<const std::byte> bytes) {
  const MemoryLocation location = Locate(bytes);
  return location.type == CU_MEMORYTYPE_DEVICE ? std::optional(location.ordinal) : std::nullopt;
}

absl::Status WithStream(int ordinal, CUstream_st* stream, absl::FunctionRef<absl::Status(Stream&, bool)> use) {
  return RunOnGpu(ordinal, [&] {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    VARIATE_RETURN_IF_ERROR(VARIATE_CALL_CUDA(cudaStreamIsCapturing, stream, &capture));
    CallerStream wrapped(ordinal, stream);
    return use(wrapped, capture != cudaStreamCaptureStatusNone);
  });
}

}  // namespace variate::cuda
