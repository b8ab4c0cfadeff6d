// The elementwise kernels, instantiated from the list of samplers.

#include "core/algorithms/samplers.h"
#include "core/backends/cpu/element_loop.h"
#include "core/backends/cpu/positional_loop.h"
#include "core/backends/cpu/stages.h"

namespace variate::VARIATE_TARGET {
namespace {

struct DrawKernel {
  using Function = void(const DrawStage& stage, int64_t offset, int64_t count, std::byte* out);

  Function* fill32 = nullptr;
  Function* fill64 = nullptr;
  double nanoseconds = 0;
  bool shares_blocks = true;  // Whether adjacent elements cost less than scattered ones.
};

template <class Distribution>
constexpr DrawKernel MakeKernel() {
  using Narrow = ValueType<Distribution, 32>;
  using Wide = ValueType<Distribution, 64>;
  if constexpr (Distribution::kInfo.by_rows) {
    return {};
  } else if constexpr (Positional<Distribution>) {
    return {PositionalLoop<Distribution, Narrow>::Fill, PositionalLoop<Distribution, Wide>::Fill,
            Distribution::kNanoseconds, HasSource<typename Distribution::template Sampler<Narrow>>};
  } else {
    return {ElementLoop<Distribution, Narrow>::Fill, ElementLoop<Distribution, Wide>::Fill, Distribution::kNanoseconds};
  }
}

constexpr auto kKernels = []<class... Types>(TypeList<Types...>) {
  return std::array{MakeKernel<Types>()...};
}(SamplerList());

// The number of dimensions whose SobolColumns a fill computes once, instead of for each tile.
int CountSharedSobolColumns(const WordLayout& words) {
  const bool has_one_scramble = words.key.generator == Generator::kSobol && words.row_keys.table == nullptr;
  return has_one_scramble && words.sobol_columns.words == nullptr ? static_cast<int>(words.GetPointWidth()) : 0;
}

class DrawExecutor final : public CpuExecutor {
 public:
  explicit DrawExecutor(const DrawStage& stage) : stage_(stage) {
    cost_.nanoseconds_per_element = EstimateNanosecondsPerElement(stage);
    if (const int width = CountSharedSobolColumns(stage.words); width > 0)
      cost_.working_bytes = 4 * SobolColumns::GetStride(width) * SobolColumns::kRowCount;
  }

  void Fill(int64_t offset, int64_t count, std::byte* out, Progress& progress) const override {
    FillDraws(stage_, offset, count, out, progress);
  }

 private:
  const DrawStage& stage_;
};

}  // namespace

void FillDraws(const DrawStage& stage, int64_t offset, int64_t count, std::byte* out, Progress& progress) {
  if (const int width = CountSharedSobolColumns(stage.words); width > 0 && count > std::max(width, kTileSize)) {
    const auto words = std::make_unique<uint32_t[]>(SobolColumns::GetStride(width) * SobolColumns::kRowCount);
    DrawStage prepared = stage;
    prepared.words.sobol_columns =
        SobolSource::WriteColumns(stage.words.key, stage.words.index.origin, width, words.get());
    return FillDraws(prepared, offset, count, out, progress);
  }
  const DrawKernel& kernel = kKernels[stage.sampler];
  const int element_bytes = SizeOf(stage.settings.format.dtype);
  progress.ForEachSlice(0, count, 1 + static_cast<int64_t>(kernel.nanoseconds * 8), [&](int64_t first, int64_t last) {
    (element_bytes == 8 ? kernel.fill64 : kernel.fill32)(stage, offset + first, last - first,
                                                         out + first * element_bytes);
  });
}

double EstimateNanosecondsPerElement(const DrawStage& stage) {
  const DrawKernel& kernel = kKernels[stage.sampler];
  const auto& axes = stage.words.index.axes;
  const Generator generator = stage.words.key.generator;
  const bool is_scattered = HasPoints(generator) ? stage.words.GetPointWidth() == 0
                                                 : kernel.shares_blocks && !axes.empty() && axes.back().stride != 1;
  // A scattered Sobol coordinate takes a gather for each bit of its point.
  const double scattering_factor = generator == Generator::kSobol ? 30 : 3;
  const bool is_constant = std::ranges::all_of(stage.parameters, &View::is_constant, &Operand::view);
  const double nanoseconds = kernel.nanoseconds * (stage.settings.format.dtype == DType::kFloat64 ? 2.2 : 1) *
                             (is_scattered ? scattering_factor : 1);
  return (nanoseconds + (is_constant ? 0 : std::min(2 * nanoseconds, 6.0))) * (16.0 / kLanes);
}

ExecutorPointer CreateExecutor(const KernelGraph& /*graph*/, const DrawStage& stage) {
  return std::make_unique<const DrawExecutor>(stage);
}

}  // namespace variate::VARIATE_TARGET
