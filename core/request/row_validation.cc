// The conditions of the row samplers that involve whole rows.

#include <bit>
#include <cmath>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "core/base/error.h"
#include "core/distributions/all.h"
#include "core/request/category_row.h"
#include "core/request/covariances.h"
#include "core/request/validation.h"
#include "variate/limits.h"

namespace variate::VARIATE_TARGET {
namespace {

absl::Status InvalidValueError(const Request& request, int p, int64_t address, std::string_view condition) {
  return absl::InvalidArgumentError(absl::StrFormat("%s: %s", request.DescribeValue(p, address), condition));
}

// Calls validate(values) on the rows that the window uses of a parameter in host memory, until one call fails.
// Each call covers one or more adjacent rows.
absl::Status ForEachRowSpan(const Request& request, int p, double padding, Progress& progress,
                            absl::FunctionRef<absl::Status(const ArraySpan&)> validate) {
  constexpr int64_t kBatchValues = 2048;
  const Binding& binding = request.parameters[p];
  if (binding.is_on_device()) return {};
  const Shape sizes = request.GetDistinctSizes(1U << p);
  const Operand rows = binding.MakeOperand(sizes);
  const int64_t width = *CountElements(std::span(binding.array->shape).last(request.info->parameters[p].row_axes));
  // Empty rows need no validation, and their number is unbounded.
  if (width == 0) return {};
  const int64_t row_count = *CountElements(sizes);
  const int64_t batch_rows = std::max<int64_t>(1, kBatchValues / width);
  absl::Status status;
  for (int64_t first = 0; first < row_count && status.ok(); first += batch_rows) {
    rows.view.ForEachRun(first, std::min(batch_rows, row_count - first), [&](Range run) {
      const int64_t adjacent = run.step == width ? run.size : 1;
      for (int64_t i = 0; i < run.size && status.ok(); i += adjacent) {
        progress.Advance(30);
        status = validate({&rows, run.at(i), adjacent * width, padding, &progress});
      }
    });
  }
  return status;
}

// The parameter's last `row_axes` axes must have the size of a row.
absl::Status ValidateRowAxes(const Request& request, int p, int row_axes = 1) {
  const Shape& shape = request.parameters[p].array->shape;
  if (std::count(shape.end() - row_axes, shape.end(), request.row_length()) == row_axes) {
    return ValidateCategoryCount(request, p);
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("%s: must end in %s, to match the last axis of shape %s", request.DescribeShape(p),
                      ToString(Shape(row_axes, request.row_length())), ToString(request.spec.shape)));
}

absl::Status ValidateIndexDType(const Request& request, int64_t item_count) {
  if (std::cmp_less_equal(item_count - 1, request.settings.format.max_integer)) return {};
  return InvalidArgumentError("dtype", NameOf(request.dtype()),
                              absl::StrFormat("cannot hold indices up to %d", item_count - 1));
}

// "weights", or "weights[3]" for the row at `address`.
std::string DescribeRow(const Request& request, int p, int64_t address) {
  Shape coordinates = GetCoordinates(address, request.parameters[p].array->shape);
  coordinates.pop_back();
  return std::string(request.info->parameters[p].name) + (coordinates.empty() ? "" : ToString(coordinates));
}

absl::Status Validate(Dirichlet /*tag*/, const Request& request, Progress& progress) {
  constexpr int kAlpha = Dirichlet::kAlpha;
  VARIATE_RETURN_IF_ERROR(ValidateRowAxes(request, kAlpha));
  return ForEachRowSpan(request, kAlpha, 1, progress, [&](const ArraySpan& alphas) {
    bool has_zero = false;
    const auto address = alphas.FindViolation([&](F64 x) {
      has_zero |= Any(x == 0);
      return Dirichlet::IsValidAlpha(x);
    });
    if (address) return InvalidValueError(request, kAlpha, *address, Dirichlet::kAlphaCondition);
    for (int64_t first = 0; has_zero && first < alphas.size; first += request.row_length()) {
      const ArraySpan row = {alphas.array, alphas.address + first, request.row_length(), 0, &progress};
      if (!row.FindViolation([](F64 x) { return x == 0; })) {
        return absl::InvalidArgumentError(DescribeRow(request, kAlpha, row.address) + ": has no positive value");
      }
    }
    return absl::OkStatus();
  });
}

// Validates that a parameter's values are finite, and raises `max_magnitude` to their largest magnitude.
absl::Status FindMaxMagnitude(const Request& request, int p, double& max_magnitude, Progress& progress) {
  return ForEachRowSpan(request, p, 0, progress, [&](const ArraySpan& values) {
    F64 magnitudes = max_magnitude;
    const auto address = values.FindViolation([&](F64 x) {
      magnitudes = Max(Abs(x), magnitudes);
      return IsFinite(x);
    });
    max_magnitude = ReduceMax(magnitudes);
    return address ? InvalidValueError(request, p, *address, "must be finite") : absl::OkStatus();
  });
}

// Over the adjacent lines of `term_count` entries of some factors.
double FindMaxRelativeVariance(const ArraySpan& lines, int64_t term_count, const Format& format) {
  double max_variance = 0;
  for (int64_t address = lines.address; address < lines.address + lines.size; address += term_count) {
    double variance = 0;
    for (int64_t j = 0; j < term_count; ++j) {
      lines.progress->Advance(10);
      variance += MultivariateNormal::GetRelativeSquare(
          ElementAsDouble(lines.array->dtype, lines.array->data, address + j), format);
    }
    max_variance = std::max(max_variance, variance);
  }
  return max_variance;
}

absl::Status ValidateFactorShape(const Request& request) {
  const Shape& shape = request.parameters[MultivariateNormal::kFactor].array->shape;
  if (shape[shape.size() - 2] == request.row_length())
    return ValidateCategoryCount(request, MultivariateNormal::kFactor);
  return absl::InvalidArgumentError(absl::StrFormat("%s: must end in [%d, k], to match the last axis of shape %s",
                                                    request.DescribeShape(MultivariateNormal::kFactor),
                                                    request.row_length(), ToString(request.spec.shape)));
}

absl::Status ValidateMultivariateNormal(const Request& request, Progress& progress,
                                        std::unique_ptr<double[]>& factors) {
  constexpr int kLoc = MultivariateNormal::kLoc;
  const Format& format = request.settings.format;
  const bool has_cov = request.settings.given[MultivariateNormal::kCov];
  if (request.settings.given[MultivariateNormal::kFactor] == has_cov) {
    return absl::InvalidArgumentError("factor, cov: multivariate_normal requires exactly one of them");
  }
  const int p = has_cov ? MultivariateNormal::kCov : MultivariateNormal::kFactor;
  VARIATE_RETURN_IF_ERROR(has_cov ? ValidateRowAxes(request, p, 2) : ValidateFactorShape(request));
  double max_loc = 0;
  if (request.settings.given[kLoc]) {
    VARIATE_RETURN_IF_ERROR(ValidateRowAxes(request, kLoc));
    VARIATE_RETURN_IF_ERROR(FindMaxMagnitude(request, kLoc, max_loc, progress));
  }
  double max_entry = 0;
  VARIATE_RETURN_IF_ERROR(FindMaxMagnitude(request, p, max_entry, progress));
  if (has_cov && !request.parameters[p].is_on_device()) {
    absl::StatusOr<std::unique_ptr<double[]>> result = FactorCovariances(request, progress);
    if (!result.ok()) return result.status();
    factors = *std::move(result);
    max_entry = std::sqrt(max_entry);
  }

  // A bound decides nearly every request, and leaves a margin for the rounding of the sums.
  const int64_t term_count = request.parameters[p].array->shape.back();
  const double variance_bound =
      MultivariateNormal::GetRelativeSquare(2 * max_entry, format) * static_cast<double>(term_count);
  if (MultivariateNormal::FitsDType(max_loc, variance_bound, format)) return {};
  double max_variance = 0;
  const auto add_lines = [&](const ArraySpan& lines) {
    max_variance = std::max(max_variance, FindMaxRelativeVariance(lines, term_count, format));
    return absl::OkStatus();
  };
  if (factors != nullptr) {
    const Operand array = Operand::FromDoubles(factors.get(), {});
    const int64_t size = *CountElements(request.GetDistinctSizes(1U << p)) * term_count * term_count;
    VARIATE_RETURN_IF_ERROR(add_lines({&array, 0, size, 0, &progress}));
  } else {
    VARIATE_RETURN_IF_ERROR(ForEachRowSpan(request, p, 0, progress, add_lines));
  }
  if (MultivariateNormal::FitsDType(max_loc, max_variance, format)) return {};
  return absl::InvalidArgumentError(absl::StrFormat("%s: could give draws too large for the dtype (dtype = %s)",
                                                    request.DescribeShape(max_loc > format.max_value ? kLoc : p),
                                                    NameOf(format.dtype)));
}

absl::Status Validate(Brownian /*tag*/, const Request& request, Progress& progress) {
  constexpr int kTimes = Brownian::kTimes;
  const Format& format = request.settings.format;
  const int64_t step_count = request.row_length();
  if (!request.settings.given[kTimes]) {
    if (step_count <= Brownian::kMaxSteps && Brownian::FitsDType(static_cast<double>(step_count), format)) return {};
    return InvalidArgumentError(
        "shape", ToString(request.spec.shape),
        step_count > Brownian::kMaxSteps
            ? "the limit is 2^53 steps"
            : absl::StrFormat("could give draws too large for the dtype (dtype = %s)", NameOf(format.dtype)));
  }
  VARIATE_RETURN_IF_ERROR(ValidateRowAxes(request, kTimes));
  return ForEachRowSpan(request, kTimes, 1, progress, [&](const ArraySpan& rows) {
    for (int64_t first = rows.address; first < rows.address + rows.size; first += step_count) {
      double previous = 0;
      for (int64_t address = first; address < first + step_count; ++address) {
        progress.Advance(3);
        const double time = ElementAsDouble(rows.array->dtype, rows.array->data, address);
        if (!Brownian::IsValidTime(time, previous)) {
          return InvalidValueError(request, kTimes, address,
                                   address == first
                                       ? "must be finite and positive; a path is 0 at time 0, which is left out"
                                       : "must be finite and above the previous time, " + ToString(previous));
        }
        previous = time;
      }
      if (!Brownian::FitsDType(previous, format)) {
        return InvalidValueError(
            request, kTimes, first + step_count - 1,
            absl::StrFormat("could give draws too large for the dtype (dtype = %s)", NameOf(format.dtype)));
      }
    }
    return absl::OkStatus();
  });
}

template <class Distribution>
absl::Status InvalidCountRowError(const Request& request, CountViolation violation, const CountRowSummary& summary,
                                  const Operand& values, int64_t address, int64_t count_address) {
  constexpr int kValues = Distribution::kValues;
  const std::string row = DescribeRow(request, kValues, address);
  switch (violation) {
    case CountViolation::kValue:
      while (Distribution::Canonicalize(values.ReadAtAddress(address)) <= Distribution::kMaxValueBits &&
             (address + 1) % request.row_length() != 0) {
        ++address;
      }
      return InvalidValueError(request, kValues, address, Distribution::kValueCondition);
    case CountViolation::kTotal:
      return absl::InvalidArgumentError(absl::StrFormat("%s: %s", row, Distribution::kTotalCondition));
    case CountViolation::kCount:
      return InvalidValueError(request, Distribution::kCount, count_address,
                               absl::StrFormat("must be at most the sum of %s, %d", row, summary.total));
    default:
      return InvalidValueError(
          request, Distribution::kCount, count_address,
          absl::StrFormat("could give draws too large for the dtype (%s, dtype = %s)", row, NameOf(request.dtype())));
  }
}

// A sufficient condition, without branches, for adjacent rows of 64-bit values.
template <class Distribution>
bool AreCountRowsValid(const std::byte* values, int64_t length, std::span<const uint64_t> counts, uint64_t max_count) {
  const uint64_t limit = Distribution::kMaxValueBits / (Distribution::kHasReplacement ? 1 : length);
  bool are_valid = true;
  for (const uint64_t count : counts) {
    uint64_t max_value = 0;
    uint64_t total = 0;
    for (int64_t i = 0; i < length; ++i) {
      const auto value = ReadElement<uint64_t>(values, i);
      max_value = std::max(max_value, value);
      total += value;
    }
    are_valid &= max_value <= limit;
    are_valid &= count <= max_count;
    are_valid &= Distribution::kHasReplacement ? max_value > 0 : count <= total;
    values += length * 8;
  }
  return are_valid;
}

// Validates each combination of a count and a row of values.
template <HasCountTree Distribution>
absl::Status Validate(Distribution /*tag*/, const Request& request, Progress& progress) {
  constexpr int kValues = Distribution::kValues;
  constexpr int kBatchRows = 1024;
  VARIATE_RETURN_IF_ERROR(ValidateRowAxes(request, kValues));
  if (request.parameters[kValues].is_on_device()) return {};
  const Format& format = request.settings.format;
  const int64_t length = request.row_length();
  const Binding& count = request.parameters[Distribution::kCount];
  const Shape sizes = request.GetDistinctSizes(1U << kValues | (count.is_on_device() ? 0 : 1U << Distribution::kCount));
  const Operand counts = count.is_on_device() ? Operand::FromInteger(0) : count.MakeOperand(sizes);
  const Operand values = request.parameters[kValues].MakeOperand(sizes);
  const int64_t row_count = *CountElements(sizes);
  if (row_count == 0) return {};
  const auto& axes = values.view.axes;
  if (const int64_t pass_count = row_count / (!axes.empty() && axes.back().stride == 0 ? axes.back().size : 1);
      pass_count > kMaxParameterCombinations / length) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the array parameters broadcast to %d rows of %d categories: the limit is %d in all, so "
                        "request smaller windows",
                        pass_count, length, kMaxParameterCombinations));
  }

  const bool is_widened = SizeOf(values.dtype) == 8 && IsFloat(values.dtype) == values.is_real;
  const bool are_short_and_adjacent = is_widened && length <= 256 && axes.size() == 1 && axes[0].stride == length;
  const bool is_long = length > Progress::kSliceElements;
  CountRowSummary summary = {};
  int64_t address = -1;
  const auto read = [&](int64_t i) VARIATE_INLINE_LAMBDA {
    if (is_long && i % kBatchRows == 0) progress.Advance(3 * kBatchRows);
    return is_widened ? ReadElement<uint64_t>(values.data, address + i) : values.ReadAtAddress(address + i);
  };
  for (int64_t first = 0; first < row_count; first += kBatchRows) {
    const int batch_size = static_cast<int>(std::min<int64_t>(kBatchRows, row_count - first));
    uint64_t addresses[kBatchRows + kLanes];
    uint64_t totals[kBatchRows + kLanes];
    ReadOperand(counts, first, batch_size, totals);
    if (are_short_and_adjacent &&
        AreCountRowsValid<Distribution>(values.data + values.view.GetAddress(first) * 8, length,
                                        std::span(totals, batch_size), format.max_integer)) {
      progress.Advance(2 * length * batch_size);
      continue;
    }
    ReadAddresses(values.view, first, batch_size, addresses);
    for (int r = 0; r < batch_size; ++r) {
      if (std::cmp_not_equal(std::exchange(address, addresses[r]), addresses[r])) {
        summary = SummarizeCountRow<Distribution>(SingleThread(), length, format, read);
        progress.Advance(3 * length);
      }
      if (const auto violation = FindCountViolation<Distribution>(summary, totals[r], format);
          violation != CountViolation::kNone) {
        return InvalidCountRowError<Distribution>(request, violation, summary, values, address,
                                                  counts.view.GetAddress(first + r));
      }
    }
    progress.Advance(10 * batch_size);
  }
  return {};
}

absl::Status Validate(Permutation /*tag*/, const Request& request, Progress& /*progress*/) {
  if (!request.settings.given[Permutation::kN]) return ValidateIndexDType(request, request.row_length());
  const Binding& binding = request.parameters[Permutation::kN];
  // The method and the workspace depend on n.
  if (binding.varies() || binding.is_on_device()) {
    return absl::InvalidArgumentError(request.DescribeShape(Permutation::kN) + ": must be one number in host memory");
  }
  const auto n = static_cast<int64_t>(binding.MakeOperand({}).Read(0));
  if (n >= request.row_length()) return ValidateIndexDType(request, n);
  return InvalidValueError(request, Permutation::kN, binding.origin,
                           absl::StrFormat("must be at least the size of the last axis, %d", request.row_length()));
}

absl::Status ValidateCategoryRow(const Request& request, int p, ArraySpan row, int64_t draw_count) {
  const int64_t row_address = row.address;
  int64_t present_count = 0;
  const auto is_valid = [&]<class T>(Vec<T> values) VARIATE_INLINE_LAMBDA {
    if (present_count < draw_count) present_count += std::popcount(ToBitMask(values > static_cast<T>(row.padding)));
    return Multinomial::IsValidValue(values, row.padding);
  };
  // float32 values need no widening, which doubles the rate. The scan below starts at any invalid vector.
  if (const std::byte* floats = row.floats()) {
    int64_t done = 0;
    for (; done + kLanes <= row.size && All(is_valid(Load<float>(floats + done * 4))); done += kLanes) {
      __builtin_prefetch(floats + done * 4 + 4096);
      if (done % Progress::kSliceElements == 0 && done > 0) row.progress->Advance(Progress::kSliceElements);
    }
    row.address += done;
    row.size -= done;
  }
  const bool logits = p == Multinomial::kLogits;
  if (const std::optional<int64_t> address = row.FindViolation(is_valid)) {
    return InvalidValueError(request, p, *address,
                             logits ? "must be finite or -inf" : "must be finite and not negative");
  }
  if (present_count >= draw_count) return {};
  const char* kind = logits ? "finite" : "positive";
  return absl::InvalidArgumentError(
      DescribeRow(request, p, row_address) +
      (present_count == 0 ? absl::StrFormat(": has no %s value", kind)
                          : absl::StrFormat(": has %d %s values, too few for %d draws without replacement",
                                            present_count, kind, draw_count)));
}

absl::Status ValidateKeptCounts(const Request& request, int64_t draw_count, Progress& progress) {
  std::vector<std::string_view> filters;
  for (const int p : {Multinomial::kTopK, Multinomial::kTopP, Multinomial::kMinP}) {
    if (request.settings.given[p]) filters.push_back(request.info->parameters[p].name);
  }
  if (filters.empty()) return {};
  const CategoryOperands operands = CategoryOperands::Create(request);
  if (operands.tables.table_count > kMaxParameterCombinations / operands.category_count) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the filters apply to %d rows of %d categories: the limit is %d in all, so request smaller windows",
        operands.tables.table_count, operands.category_count, kMaxParameterCombinations));
  }
  for (int64_t table = 0; table < operands.tables.table_count; ++table) {
    progress.Advance(200);
    const CategoryRow row(operands, table, progress);
    if (const int64_t kept_count = row.CountKept(); kept_count < draw_count) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "%s: only %d of %s are kept, too few for %d draws without replacement", JoinNames(filters, std::identity()),
          kept_count, DescribeRow(request, operands.values_parameter, row.values.address), draw_count));
    }
  }
  return {};
}

absl::Status Validate(Multinomial /*tag*/, const Request& request, Progress& progress) {
  const bool logits = request.settings.given[Multinomial::kLogits];
  if (request.settings.given[Multinomial::kWeights] == logits) {
    return absl::InvalidArgumentError("weights, logits: multinomial requires exactly one of them");
  }
  const int p = logits ? Multinomial::kLogits : Multinomial::kWeights;
  const int64_t category_count = request.parameters[p].array->shape.back();
  if (category_count == 0 && CountElements(request.spec.shape) == 0) return {};
  VARIATE_RETURN_IF_ERROR(ValidateCategoryCount(request, p));
  VARIATE_RETURN_IF_ERROR(ValidateIndexDType(request, category_count));
  const bool replacement = request.parameters[Multinomial::kReplacement].scalar != 0;
  const int64_t draw_count = replacement ? 1 : std::max<int64_t>(request.row_length(), 1);
  if (request.parameters[p].is_on_device() && draw_count > category_count) {
    return absl::InvalidArgumentError(absl::StrFormat("%s: has too few categories for %d draws without replacement",
                                                      request.DescribeShape(p), draw_count));
  }
  const double absent_value = Multinomial::GetAbsentValue(logits);
  VARIATE_RETURN_IF_ERROR(ForEachRowSpan(request, p, absent_value, progress, [&](const ArraySpan& rows) {
    // Short rows in which every category is present need no counting.
    if (rows.size > category_count && draw_count <= category_count) {
      const ArraySpan values = {rows.array, rows.address, rows.size, 1, &progress};
      if (!values.FindViolation([&](F64 x) { return (x > absent_value) & (x < kInfinity); })) return absl::OkStatus();
    }
    for (int64_t address = rows.address; address < rows.address + rows.size; address += category_count) {
      VARIATE_RETURN_IF_ERROR(
          ValidateCategoryRow(request, p, {rows.array, address, category_count, absent_value, &progress}, draw_count));
    }
    return absl::OkStatus();
  }));
  return draw_count > 1 && !request.has_device_arrays() ? ValidateKeptCounts(request, draw_count, progress)
                                                        : absl::OkStatus();
}

}  // namespace

absl::Status ValidateRows(const Request& request, Progress& progress, std::unique_ptr<double[]>& covariance_factors) {
  absl::Status status;
  const auto validate = [&]<class Distribution>(Distribution tag) {
    if constexpr (std::is_same_v<Distribution, MultivariateNormal>) {
      status = ValidateMultivariateNormal(request, progress, covariance_factors);
    } else if constexpr (Distribution::kInfo.by_rows) {
      status = Validate(tag, request, progress);
    }
  };
  [&, index = request.distribution_index()]<class... Types>(TypeList<Types...>) {
    ((index == DistributionList::kIndexOf<Types> ? validate(Types()) : void()), ...);
  }(DistributionList());
  return status;
}

}  // namespace variate::VARIATE_TARGET
