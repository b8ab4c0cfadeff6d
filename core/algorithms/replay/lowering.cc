#include "core/algorithms/replay/lowering.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_format.h"

namespace variate {

absl::Status InvalidReplayError(const Request& request, std::string_view field, std::string_view value,
                                std::string_view condition) {
  return InvalidArgumentError(field, value, absl::StrFormat("algorithm %s %s", request.spec.algorithm, condition));
}

absl::Status RejectParameters(const Request& request, std::initializer_list<int> parameters,
                              std::string_view condition) {
  for (const int p : parameters) {
    if (!request.settings.given[p]) continue;
    return absl::InvalidArgumentError(
        absl::StrFormat("%s: algorithm %s %s", request.info->parameters[p].name, request.spec.algorithm, condition));
  }
  return {};
}

absl::Status ValidateDType(const Request& request, std::initializer_list<DType> dtypes) {
  const DType dtype = request.settings.format.dtype;
  if (std::ranges::contains(dtypes, dtype)) return {};
  return InvalidReplayError(
      request, "dtype", NameOf(dtype),
      absl::StrFormat("replays this %s only as %s", request.info->name, JoinNames(dtypes, NameOf)));
}

absl::StatusOr<std::pair<uint64_t, uint64_t>> GetReplaySeeds(const Request& request) {
  const Spec& spec = request.spec;
  const SeedPair* pair = std::get_if<SeedPair>(&*spec.seed);
  // The seed stays out of the message, which may be logged.
  if (pair == nullptr || std::max(pair->first, pair->second) > std::numeric_limits<int64_t>::max()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "seed: algorithm %s requires a pair of integers that fit int64, as TensorFlow's stateless ops do",
        spec.algorithm));
  }
  if (!spec.path.empty()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("path: algorithm %s takes none, because TensorFlow has no seed paths", spec.algorithm));
  }
  return std::pair(absl::Int128Low64(pair->first), absl::Int128Low64(pair->second));
}

StreamKey MixSeeds(uint64_t first, uint64_t second) {
  const StreamKey fixed = {
      {0x3EC8F720, 0x02461E29, static_cast<uint32_t>(second), static_cast<uint32_t>(second >> 32)}};
  const scalar::Block mixed = scalar::GenerateStreamBlock(fixed, first);
  return {{GetFirstLane(mixed.word[0]), GetFirstLane(mixed.word[1]), GetFirstLane(mixed.word[2]),
           GetFirstLane(mixed.word[3])}};
}

absl::Status LowerReplayIntegers(const LoweringContext& context, const StreamKey& key) {
  const Request& request = context.request;
  VARIATE_RETURN_IF_ERROR(ValidateDType(request, {DType::kInt32, DType::kInt64, DType::kUint32, DType::kUint64}));
  for (int p = 0; p < std::ssize(request.parameters); ++p) {
    const Array* array = request.parameters[p].array;
    if (array != nullptr && !array->shape.empty()) {
      return RejectParameters(request, {p}, "takes no array here, because TensorFlow's integer bounds are scalars");
    }
  }
  return LowerElements<scalar::ReplayIntegers>(context, key);
}

}  // namespace variate
