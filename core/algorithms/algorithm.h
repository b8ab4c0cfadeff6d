#pragma once

#include <span>
#include <string_view>

#include "core/graph/kernel_graph.h"
#include "core/request/validation.h"

namespace variate {

// What an algorithm reads and writes while it lowers a request.
struct LoweringContext {
  // Validates the request's parameters by the conditions of an entry of SamplerList.
  absl::Status ValidateElements(int sampler) const;
  // Appends a stage that draws the window's elements with the request's parameters.
  DrawStage& AddDrawStage(int sampler, const StreamKey& key) const;

  const Request& request;
  InstructionSet instruction_set;  // For validation.
  Progress& progress;
  KernelGraph& graph;
};

// A named, frozen mapping from requests to bytes. `lower` validates the parameter values and appends the stages.
struct Algorithm {
  std::string_view name;
  absl::Status (*lower)(const LoweringContext& context);
  bool supports_keys = false;
};

// The default comes first.
std::span<const Algorithm> ListAlgorithms();

// The graph refers to the request's arrays.
absl::Status Lower(const Algorithm& algorithm, const LoweringContext& context);

// The distributions' own samplers, over a source of words.
absl::Status LowerV1(const LoweringContext& context, Generator generator);
// Lowers a bernoulli request to a transform with the same layout of words, over the stream of that name.
absl::Status LowerV1Transform(const LoweringContext& context, std::string_view stream_name, TransformStage stage);
// TensorFlow's stateless ops, in eager mode and under jit_compile=True.
absl::Status LowerTensorFlow(const LoweringContext& context);
absl::Status LowerXla(const LoweringContext& context);

}  // namespace variate
