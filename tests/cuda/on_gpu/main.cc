#include <iostream>
#include <print>

#include "core/backends/cuda/runtime.h"
#include "tests/cuda/on_gpu/checks.h"

namespace variate::cuda {
namespace {

constexpr int kNoGpuExitCode = 2;

int RunCommand(const std::string& command, const std::string& argument) {
  if (command == "server") {
    CompareServer(argument);
    return 0;
  }
  const absl::StatusOr<std::vector<FoundDevice>> found = OpenCudaDevices();
  if (!found.ok() || found->empty()) {
    std::println(std::cerr, "There is no usable GPU, so nothing was checked: {}",
                 std::string(found.status().message()));
    return kNoGpuExitCode;
  }
  for (int ordinal = 0; const FoundDevice& device : *found) {
    std::println(std::cerr, "{}: {}", device.name, device.description);
    ThrowIfError(device.device.status());
    ThrowIfError(cudaSetDevice(ordinal));
    const std::shared_ptr<Gpu> gpu = OpenGpu(ordinal++);
    if (command == "batches") {
      CompareBatches(**device.device, std::stoi(argument));
    } else if (command == "fills") {
      CompareFills(*gpu, std::stoi(argument));
    } else if (command == "graphs") {
      CompareGraphReplays(*gpu, std::stoi(argument));
    } else if (command == "bench") {
      if (ordinal == 1) RunBenchmarks(**device.device, argument);
    } else if (command != "self-test") {
      throw std::runtime_error(
          "usage: variate-gpu-check self-test | {batches|fills|graphs} SCALE | server ADDRESS | bench [FILTER]");
    }
  }
  return 0;
}

}  // namespace
}  // namespace variate::cuda

int main(int argc, char** argv) try {
  return variate::cuda::RunCommand(argc > 1 ? argv[1] : "", argc > 2 ? argv[2] : "");
} catch (const std::exception& error) {
  std::cerr << "FAILED: " << error.what() << "\n";
  return 1;
}
