// peers.py times the cases of the same names, by the same method.

#include <algorithm>
#include <chrono>
#include <format>
#include <print>
#include <random>
#include <ranges>
#include <semaphore>

#include "core/backends/cuda/runtime.h"
#include "tests/cuda/comparisons.h"
#include "tests/cuda/on_gpu/checks.h"

namespace variate::cuda {
namespace {

constexpr int64_t kElementCount = 1 << 27;
constexpr int64_t kSobolDimensions = 64;
constexpr int64_t kVocabularySize = 128'256;
constexpr int64_t kLogitPoolRows = 1024;  // Each call takes other rows, so that none are in the L2 cache.

// The median seconds of `run`, which must wait for its work.
template <class Run>
double MeasureSeconds(Run run) {
  std::array<double, 9> samples = {};
  run();
  for (double& sample : samples) {
    const auto start = std::chrono::steady_clock::now();
    run();
    sample = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

class Benchmarks {
 public:
  explicit Benchmarks(std::string_view filter) : filter_(filter) {}

  void TimeLargeFills() {
    const Array scales = Upload(DType::kFloat32, std::vector<float>(kElementCount, 2.5), {kElementCount});
    const Array row_scales = Upload(DType::kFloat32, std::vector<float>(1 << 13, 2.5), {1 << 13, 1});
    std::vector<float> weights(1000);
    std::ranges::iota(weights, 1);
    const Shape shape = {kElementCount};
    const Shape matrix = {1 << 13, 1 << 14};
    const auto make_sobol_spec = [](const char* distribution, DType dtype) {
      return Spec{.distribution = distribution,
                  .shape = {kElementCount / kSobolDimensions, kSobolDimensions},
                  .dtype = dtype,
                  .algorithm = "sobol"};
    };
    const std::pair<const char*, Spec> cases[] = {
        {"uniform float32", {"uniform", {}, shape}},
        {"uniform float64", {"uniform", {}, shape, DType::kFloat64}},
        {"integers int32", {"integers", {{"low", Integer(0)}, {"high", Integer(1000)}}, shape, DType::kInt32}},
        {"bernoulli", {"bernoulli", {{"p", 0.3}}, shape}},
        {"normal float32", {"normal", {}, shape}},
        {"normal bfloat16", {"normal", {}, shape, DType::kBFloat16}},
        {"normal float64", {"normal", {}, shape, DType::kFloat64}},
        {"exponential float32", {"exponential", {}, shape}},
        {"exponential bfloat16", {"exponential", {}, shape, DType::kBFloat16}},
        {"truncated normal", {"truncated_normal", {}, shape}},
        {"gamma(2.5)", {"gamma", {{"alpha", 2.5}}, shape}},
        {"gamma(0.3)", {"gamma", {{"alpha", 0.3}}, shape}},
        {"gamma(2.5) float64", {"gamma", {{"alpha", 2.5}}, shape, DType::kFloat64}},
        {"poisson(4)", {"poisson", {{"rate", 4.0}}, shape, DType::kInt32}},
        {"poisson(100)", {"poisson", {{"rate", 100.0}}, shape, DType::kInt32}},
        {"permutation", {"permutation", {}, shape}},
        {"1000 categories",
         {"multinomial", {{"weights", Upload(DType::kFloat32, weights, {1000})}, {"replacement", Integer(1)}}, shape}},
        {"normal, column shard",
         {.distribution = "normal", .shape = {1 << 16, 1 << 14}, .window = {{}, {1 << 11, 1 << 11}}}},
        {"normal, scale per row", {"normal", {{"scale", row_scales}}, matrix}},
        {"normal, scale per element", {"normal", {{"scale", scales}}, shape}},
        {"gamma, alpha per element", {"gamma", {{"alpha", scales}}, shape}},
        {"sobol uniform float32", make_sobol_spec("uniform", DType::kFloat32)},
        {"sobol uniform float64", make_sobol_spec("uniform", DType::kFloat64)},
        {"sobol normal float32", make_sobol_spec("normal", DType::kFloat32)},
        {"sobol normal float64", make_sobol_spec("normal", DType::kFloat64)},
    };
    const auto time = [&](const char* name, const char* library, auto enqueue) {
      if (IsSelected(name)) PrintResult(name, library, kElementCount / MeasureDeviceSeconds(8, enqueue) / 1e9, "G/s");
    };
    for (const char* name : {"uniform float32", "integers int32"}) {
      time(name, "cudaMemset",
           [&](int) { ThrowIfError(cudaMemsetAsync(out_.get(), 0, kElementCount * 4, stream_.get())); });
    }
    for (const auto& [name, spec] : cases) time(name, "Variate", [&](int) { Fill(spec); });
  }

  void TimeTokenSampling() {
    std::mt19937 random;
    std::vector<float> values(kLogitPoolRows * kVocabularySize);
    std::ranges::generate_n(values.begin(), 131 * kVocabularySize,
                            [&, normal = std::normal_distribution<float>(0, 3)]() mutable { return normal(random); });
    for (size_t i = 131 * kVocabularySize; i < values.size(); ++i) values[i] = values[i - 131 * kVocabularySize];
    const Array pool = Upload(DType::kFloat32, values, {});
    const Array narrow_pool = Upload(DType::kBFloat16, values | std::views::transform([](float value) {
                                                         return static_cast<__bf16>(value);
                                                       }) | std::ranges::to<std::vector>(),
                                     {});
    const Parameter top_k = {"top_k", Integer(50)};
    const Parameter top_p = {"top_p", 0.9};
    const std::tuple<const char*, const Array&, std::vector<Parameter>> cases[] = {
        {"top_k=50, top_p=0.9", pool, {top_k, top_p}},
        {"top_k=50, top_p=0.9, bfloat16", narrow_pool, {top_k, top_p}},
        {"no filter", pool, {}},
        {"top_p=0.9", pool, {top_p}},
        {"min_p=0.05", pool, {{"min_p", 0.05}}},
        {"top_k=1000", pool, {{"top_k", Integer(1000)}}}};
    for (const auto& [filters, all_logits, parameters] : cases) {
      for (const int64_t row_count : {1, 32, 128}) {
        const std::string name = std::format("token, {}, batch {}", filters, row_count);
        if (!IsSelected(name)) continue;
        const int64_t bytes = row_count * kVocabularySize * SizeOf(all_logits.dtype);
        const double seconds = MeasureDeviceSeconds(128, [&](int call) {
          const Array logits = {all_logits.dtype,
                                {row_count, kVocabularySize},
                                all_logits.bytes.subspan(call % (kLogitPoolRows / row_count) * bytes, bytes),
                                nullptr,
                                MemorySpace::kDevice};
          Spec spec = {"multinomial", {{"logits", logits}, {"temperature", 0.8}}, {row_count, 1}, {}, Integer(call)};
          spec.parameters.insert(spec.parameters.end(), parameters.begin(), parameters.end());
          Fill(spec);
        });
        PrintResult(name, "Variate", seconds * 1e6, "us");
      }
    }
  }

  void TimeSmallFills() {
    constexpr int kCallCount = 1000;
    if (!IsSelected("1024 normals")) return;
    const double seconds = MeasureSeconds([&] {
      for (int call = 0; call < kCallCount; ++call) Fill({"normal", {}, {1024}, {}, Integer(call)});
      ThrowIfError(cudaStreamSynchronize(stream_.get()));
    });
    PrintResult("1024 normals", "Variate", seconds / kCallCount * 1e6, "us");
  }

  void TimeHostOutput(Device& device) {
    constexpr int64_t kBytes = kElementCount * 4;
    if (!IsSelected("normal to the host")) return;
    const Buffer pinned = gpu_->Allocate(Gpu::Memory::kPinned, kBytes).value();
    const Plan plan = MakeWholeTask({"normal", {}, {kElementCount}}).plan;
    const int64_t step = device.capacity().bytes_per_batch / 4;
    std::vector<std::vector<DeviceTask>> batches;
    for (int64_t i = 0; i < kElementCount; i += step) batches.push_back({{plan, i, step, pinned.get() + 4 * i}});
    const auto time = [&](const char* library, auto run) {
      PrintResult("normal to the host", library, kBytes / MeasureSeconds(run) / 1e9, "GB/s");
    };
    time("cudaMemcpy", [&] { ThrowIfError(cudaMemcpy(pinned.get(), out_.get(), kBytes, cudaMemcpyDeviceToHost)); });
    time("Variate", [&] { RunBatches(device, batches, device.capacity().batches); });
  }

  void TimeMerging(Device& device) const {
    constexpr int kRequestCount = 1000;
    constexpr int64_t kSize = 256;
    if (!IsSelected("small requests")) return;
    std::vector<float> out(kRequestCount * kSize);
    std::vector<DeviceTask> merged;
    std::vector<std::vector<DeviceTask>> separate;
    for (int i = 0; i < kRequestCount; ++i) {
      merged.push_back(
          {MakeWholeTask({i % 2 == 0 ? "normal" : "exponential", {}, {kSize}}).plan, 0, kSize, &out[i * kSize]});
      separate.push_back({merged.back()});
    }
    PrintResult("small requests, separate", "Variate",
                MeasureSeconds([&] { RunBatches(device, separate, 1); }) / kRequestCount * 1e6, "us");
    PrintResult("small requests, merged", "Variate",
                MeasureSeconds([&] { RunBatches(device, {merged}, 1); }) / kRequestCount * 1e6, "us");
  }

 private:
  static constexpr int64_t kWorkspaceBytes = 256 << 20;

  static void PrintResult(std::string_view name, std::string_view library, double value, std::string_view unit) {
    std::println("{}\t{}\t{:.4g}\t{}", name, library, value, unit);
  }

  static void RunBatches(Device& device, const std::vector<std::vector<DeviceTask>>& batches, int max_in_flight) {
    const auto slots = std::make_shared<std::counting_semaphore<>>(max_in_flight);
    std::vector<absl::Status> results(batches.size());
    for (size_t i = 0; i < batches.size(); ++i) {
      slots->acquire();
      device.Submit(batches[i], [slots, &result = results[i]](absl::Status status) {
        result = std::move(status);
        slots->release();
      });
    }
    for (int i = 0; i < max_in_flight; ++i) slots->acquire();
    for (const absl::Status& result : results) ThrowIfError(result);
  }

  bool IsSelected(std::string_view name) const { return name.contains(filter_); }

  template <class T>
  Array Upload(DType dtype, const std::vector<T>& values, Shape shape) {
    const size_t size = values.size() * sizeof(T);
    const std::shared_ptr<std::byte> memory = gpu_->Allocate(Gpu::Memory::kDevice, static_cast<int64_t>(size)).value();
    ThrowIfError(cudaMemcpy(memory.get(), values.data(), size, cudaMemcpyHostToDevice));
    return {dtype, std::move(shape), {memory.get(), size}, memory, MemorySpace::kDevice};
  }

  void Fill(const Spec& spec) {
    ThrowIfError(FillOnGpu(Plan::Create(spec).value(), {out_.get(),
                                                        {},
                                                        stream_.get(),
                                                        {workspace_.get(), kWorkspaceBytes},
                                                        reinterpret_cast<uint32_t*>(flag_.get())}));
  }

  // For one call in a CUDA graph of `call_count`, which excludes the host's time.
  template <class Enqueue>
  double MeasureDeviceSeconds(int call_count, Enqueue enqueue) {
    const GraphHandle graph = CaptureGraph(stream_.get(), [&] {
      for (int call = 0; call < call_count; ++call) enqueue(call);
    });
    return MeasureSeconds([&] {
             ThrowIfError(cudaGraphLaunch(graph.get(), stream_.get()));
             ThrowIfError(cudaStreamSynchronize(stream_.get()));
           }) /
           call_count;
  }

  std::string_view filter_;
  std::shared_ptr<Gpu> gpu_ = OpenGpu(0);
  StreamHandle stream_ = CreateStream();
  Buffer out_ = gpu_->Allocate(Gpu::Memory::kDevice, kElementCount * 8).value();
  Buffer workspace_ = gpu_->Allocate(Gpu::Memory::kDevice, kWorkspaceBytes).value();
  Buffer flag_ = gpu_->Allocate(Gpu::Memory::kDevice, sizeof(uint32_t)).value();
};

}  // namespace

void RunBenchmarks(Device& device, std::string_view filter) {
  Benchmarks benchmarks(filter);
  benchmarks.TimeLargeFills();
  benchmarks.TimeTokenSampling();
  benchmarks.TimeSmallFills();
  benchmarks.TimeHostOutput(device);
  benchmarks.TimeMerging(device);
}

}  // namespace variate::cuda
