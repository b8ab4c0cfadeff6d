// Each distribution's own sampler, which docs/v1.md specifies, over any source of words.

#include "core/algorithms/algorithm.h"
#include "core/algorithms/samplers.h"
#include "core/algorithms/v1/streams.h"
#include "core/base/error.h"

namespace variate {
namespace {

using scalar::Brownian, scalar::Dirichlet, scalar::Multinomial, scalar::MultivariateNormal, scalar::Permutation,
    scalar::kSamplerIndex;

// The words of position 0 in each of the window's rows, which use `length` positions each.
WordLayout MakeRowWords(const Request& request, const KernelGraph& graph, const StreamKey& key, int64_t length) {
  WordLayout words = {key, View().Append(graph.rows.count, 0), graph.rows.ids, graph.rows.keys};
  if (HasPoints(key.generator)) AssignPoints(request, length, words);
  return words;
}

// Appends a stage that draws the first `length` positions of each row.
template <class Distribution>
DrawStage& AddRowDraws(const Request& request, KernelGraph& graph, const StreamKey& key, int64_t length, DType dtype,
                       Operands parameters) {
  return std::get<DrawStage>(
      graph.stages.emplace_back(DrawStage{kSamplerIndex<Distribution>,
                                          MakeRowWords(request, graph, key, length).ExpandRows({0, length}),
                                          {GetFormat(dtype)},
                                          std::move(parameters)}));
}

void AddStages(Dirichlet /*tag*/, const Request& request, const StreamKey& key, KernelGraph& graph) {
  const Operand row_alpha = request.parameters[Dirichlet::kAlpha].MakeOperand(request.GetBroadcastSizes());
  Operand alpha = row_alpha;
  alpha.view.Append(request.row_length(), 1);
  AddRowDraws<scalar::Gamma>(request, graph, key, request.row_length(), DType::kFloat64,
                             {std::move(alpha), /*scale=*/Operand::FromReal(1), /*log=*/Operand::FromInteger(1)});
  graph.stages.emplace_back(NormalizeStage{request.row_length(), row_alpha});
}

void AddStages(MultivariateNormal /*tag*/, const Request& request, const StreamKey& key, KernelGraph& graph) {
  const bool has_cov = request.settings.given[MultivariateNormal::kCov];
  const int p = has_cov ? MultivariateNormal::kCov : MultivariateNormal::kFactor;
  const Binding& matrices = request.parameters[p];
  const int64_t length = matrices.array->shape.back();
  AddRowDraws<scalar::Normal>(request, graph, key, length, scalar::GetNormalDType(request.dtype()),
                              {Operand::FromReal(0), Operand::FromReal(1)});
  const Shape sizes = request.GetBroadcastSizes();
  AffineStage stage = {length, request.row_length(), request.parameters[MultivariateNormal::kLoc].MakeOperand(sizes),
                       matrices.MakeOperand(sizes), TableLayout::Create(request, 1U << p)};
  if (has_cov && matrices.is_on_device()) {
    stage.cov = matrices.MakeOperand(stage.factors.sizes);
  } else if (has_cov) {
    stage.factor = Operand::FromDoubles(graph.covariance_factors.get(), stage.factors.GetAddresses(length * length));
  }
  graph.stages.emplace_back(std::move(stage));
}

void AddStages(Brownian /*tag*/, const Request& request, const StreamKey& key, KernelGraph& graph) {
  TableLayout tables = TableLayout::Create(request, 1U << Brownian::kTimes);
  graph.stages.emplace_back(BrownianStage{{kSamplerIndex<scalar::Normal>,
                                           MakeRowWords(request, graph, key, request.row_length()),
                                           {GetFormat(scalar::GetNormalDType(request.dtype()))},
                                           {Operand::FromReal(0), Operand::FromReal(1)}},
                                          request.row_length(),
                                          request.parameters[Brownian::kTimes].MakeOperand(tables.sizes),
                                          std::move(tables)});
}

template <scalar::HasCountTree Distribution>
void AddStages(Distribution /*tag*/, const Request& request, const StreamKey& key, KernelGraph& graph) {
  const Shape sizes = request.GetBroadcastSizes();
  graph.stages.emplace_back(CountTreeStage{key, Distribution::kHasReplacement, request.row_length(),
                                           request.parameters[Distribution::kCount].MakeOperand(sizes),
                                           request.parameters[Distribution::kValues].MakeOperand(sizes),
                                           TableLayout::Create(request, 1U << Distribution::kValues)});
}

void AddStages(Permutation /*tag*/, const Request& request, const StreamKey& key, KernelGraph& graph) {
  const int64_t item_count = request.settings.given[Permutation::kN]
                                 ? static_cast<int64_t>(request.parameters[Permutation::kN].MakeOperand({}).Read(0))
                                 : request.row_length();
  if (item_count > Permutation::kMaxShuffleSize) {
    const BijectionStage stage = {key, item_count};
    graph.stages.push_back(key.generator == Generator::kAes ? Stage(CipherBijectionStage{stage}) : stage);
    return;
  }
  const int64_t step_count = graph.rows.positions.end();
  DrawStage& partners = AddRowDraws<scalar::Integers>(request, graph, key, step_count, DType::kUint32, {});
  partners.parameters = {Operand::FromAddresses(partners.words.index), Operand::FromInteger(item_count)};
  graph.stages.emplace_back(ShuffleStage{step_count, item_count});
}

void AddStages(Multinomial /*tag*/, const Request& request, const StreamKey& key, KernelGraph& graph) {
  CategoryOperands categories = CategoryOperands::Create(request);
  const bool replacement = categories.replacement;
  Operand row_values = request.parameters[categories.values_parameter].MakeOperand(request.GetBroadcastSizes());
  graph.stages.emplace_back(
      FilterStage{std::move(categories), std::move(row_values), replacement ? 1 : request.row_length()});
  if (replacement) {
    graph.stages.emplace_back(
        InversionStage{MakeRowWords(request, graph, key, request.row_length()).ExpandRows(graph.rows.positions)});
  } else {
    graph.stages.emplace_back(RaceStage{key});
  }
}

template <class Distribution>
void AddStages(const LoweringContext& context, const StreamKey& key) {
  if constexpr (Distribution::kInfo.by_rows) {
    context.graph.stages.reserve(2);
    AddStages(Distribution(), context.request, key, context.graph);
  } else {
    DrawStage& stage = context.AddDrawStage(kSamplerIndex<Distribution>, key);
    if (HasPoints(key.generator)) AssignPoints(context.request, 1, stage.words);
  }
}

absl::Status LowerWithStreamName(const LoweringContext& context, Generator generator, std::string_view stream_name) {
  const Request& request = context.request;
  if (HasPoints(generator)) VARIATE_RETURN_IF_ERROR(ValidateMonotoneDistribution(request));
  const int index = request.distribution_index();
  const absl::StatusOr<Range> key_positions =
      request.spec.keys != nullptr ? BindKeys(request, context.progress) : Range();
  if (!key_positions.ok()) return key_positions.status();
  // As in NumPy, an empty tensor may come from an empty range.
  if (index == kSamplerIndex<scalar::Integers> && CountElements(request.spec.shape) == 0) return {};
  VARIATE_RETURN_IF_ERROR(context.ValidateElements(index));
  if (request.info->by_rows)
    VARIATE_RETURN_IF_ERROR(
        ValidateRowsFor(context.instruction_set)(request, context.progress, context.graph.covariance_factors));
  if (HasPoints(generator)) VARIATE_RETURN_IF_ERROR(ValidatePointShape(request, generator));
  if (request.size == 0) return {};

  const StreamKey key = DeriveStreamKeys(context, generator, stream_name, *key_positions);
  [&]<class... Types>(TypeList<Types...>) {
    static constexpr void (*kAddStages[])(const LoweringContext&, const StreamKey&) = {AddStages<Types>...};
    kAddStages[index](context, key);
  }(scalar::DistributionList());
  return {};
}

}  // namespace

absl::Status LowerV1(const LoweringContext& context, Generator generator) {
  return LowerWithStreamName(context, generator, context.request.info->name);
}

absl::Status LowerV1Transform(const LoweringContext& context, std::string_view stream_name, TransformStage stage) {
  VARIATE_RETURN_IF_ERROR(LowerWithStreamName(context, Generator::kPhilox, stream_name));
  KernelGraph& graph = context.graph;
  graph.size = context.request.size;
  graph.needs_validation = context.request.has_device_arrays() || stage.input.memory_space == MemorySpace::kDevice;
  if (graph.size == 0) return {};
  stage.words = std::get<DrawStage>(graph.stages.back()).words;
  graph.stages.back() = std::move(stage);
  return {};
}

}  // namespace variate
