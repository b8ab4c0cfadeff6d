// core/backends/cuda/runtime.h over two host doubles, and the C functions through which host_gpus.py drives them.

#include <gtest/gtest.h>

#include <array>
#include <list>
#include <map>
#include <vector>

#include "core/backends/cuda/runtime.h"
#include "core/base/error.h"
#include "tests/cuda/host_gpu.h"

namespace variate::cuda {
namespace {

constexpr int kGpuCount = 2;

const std::shared_ptr<HostGpu>& GetHostGpu(int ordinal) {
  static const auto& gpus = *new std::array{std::make_shared<HostGpu>(1), std::make_shared<HostGpu>(2)};
  return gpus.at(ordinal);
}

// Records launches and rejects everything else, as a stream does while a CUDA graph captures it.
class CapturingStream final : public Stream {
 public:
  explicit CapturingStream(int ordinal) : ordinal_(ordinal) {}

  const KernelTable& kernels() const override { return GetHostGpu(ordinal_)->kernels(); }
  absl::StatusOr<Buffer> Allocate(int64_t) override { return Reject("allocate"); }
  absl::Status CopyToDevice(std::byte*, const std::byte*, int64_t) override { return Reject("copy"); }
  absl::Status CopyToHost(std::byte*, const std::byte*, int64_t) override { return Reject("copy"); }
  absl::Status Wait() override { return Reject("wait"); }

  absl::Status Launch(const Kernel& kernel, int64_t block_count, const void* args) override {
    const auto* bytes = static_cast<const std::byte*>(args);
    launches_.push_back({kernel, block_count, {bytes, bytes + kernel.args_bytes}});
    return {};
  }

  absl::Status RunLaunches(bool keeps_launches) {
    const std::unique_ptr<Stream> stream = *GetHostGpu(ordinal_)->CreateStream();
    for (const auto& [kernel, block_count, args] : launches_) {
      VARIATE_RETURN_IF_ERROR(stream->Launch(kernel, block_count, args.data()));
    }
    if (!keeps_launches) launches_.clear();
    return stream->Wait();
  }

  int ordinal() const { return ordinal_; }
  int launch_count() const { return static_cast<int>(launches_.size()); }

 private:
  struct RecordedLaunch {
    Kernel kernel;
    int64_t block_count;
    std::vector<std::byte> args;
  };

  static absl::Status Reject(const std::string& action) { return absl::InternalError("a fill must not " + action); }

  int ordinal_;
  std::vector<RecordedLaunch> launches_;
};

struct DeviceAllocation {
  int ordinal;
  int64_t byte_count;
  Buffer buffer;
};

auto& capturing_streams = *new std::list<CapturingStream>;
auto& device_allocations = *new std::map<const std::byte*, DeviceAllocation>;

bool Succeeded(const absl::Status& status) { return status.ok() && !testing::UnitTest::GetInstance()->Failed(); }

}  // namespace

absl::StatusOr<int> CountGpus() { return kGpuCount; }
absl::StatusOr<std::string> DescribeGpu(int /*ordinal*/) { return "host double"; }
std::shared_ptr<Gpu> OpenGpu(int ordinal) { return GetHostGpu(ordinal); }

std::optional<int> FindOwningGpu(std::span<const std::byte> bytes) {
  const auto next = device_allocations.upper_bound(bytes.data());
  if (next == device_allocations.begin()) return std::nullopt;
  const auto& [address, allocation] = *std::prev(next);
  if (bytes.data() + bytes.size() > address + allocation.byte_count) return std::nullopt;
  return allocation.ordinal;
}

absl::Status WithStream(int ordinal, CUstream_st* stream, absl::FunctionRef<absl::Status(Stream&, bool)> use) {
  for (CapturingStream& candidate : capturing_streams) {
    if (static_cast<void*>(&candidate) == stream && candidate.ordinal() == ordinal) return use(candidate, true);
  }
  return absl::InternalError("the stream does not belong to the GPU that holds the output");
}

#pragma GCC visibility push(default)
extern "C" {

void* CreateHostStream(int ordinal) { return &capturing_streams.emplace_back(ordinal); }
int CountLaunches(void* stream) { return static_cast<CapturingStream*>(stream)->launch_count(); }

bool RunLaunches(void* stream, bool keeps_launches) {
  return Succeeded(static_cast<CapturingStream*>(stream)->RunLaunches(keeps_launches));
}

void* AllocateDeviceMemory(int ordinal, int64_t byte_count) {
  Buffer buffer = *GetHostGpu(ordinal)->Allocate(Gpu::Memory::kDevice, byte_count);
  std::byte* address = buffer.get();
  device_allocations[address] = {ordinal, byte_count, std::move(buffer)};
  return address;
}

// Returns -1 for host memory.
int FindGpuOrdinal(const std::byte* address) { return FindOwningGpu({address, 1}).value_or(-1); }

// One of the addresses is in device memory.
bool CopyMemory(std::byte* to, const std::byte* from, int64_t byte_count) {
  const bool is_upload = FindGpuOrdinal(to) >= 0;
  const std::unique_ptr<Stream> stream = *GetHostGpu(FindGpuOrdinal(is_upload ? to : from))->CreateStream();
  absl::Status status =
      is_upload ? stream->CopyToDevice(to, from, byte_count) : stream->CopyToHost(to, from, byte_count);
  status.Update(stream->Wait());
  return Succeeded(status);
}

void ReleaseDeviceResources() {
  capturing_streams.clear();
  device_allocations.clear();
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace variate::cuda
