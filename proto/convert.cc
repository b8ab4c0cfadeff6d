#include "proto/convert.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "variate/catalogue.h"

namespace variate {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

static_assert(std::endian::native == std::endian::little, "value lists are borrowed as little-endian arrays");

template <class... Pieces>
absl::Status MakeInvalidArgument(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

absl::Status PrefixWithField(const std::string& field, const absl::Status& status) {
  return MakeInvalidArgument(field, ": ", status.message());
}

template <class T>
bool Fits(Integer value) {
  return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
}

std::string ToDecimal(Integer value) { return (std::ostringstream() << value).str(); }

// The fields that can represent one parameter. Any may be null.
struct ParameterFields {
  std::string name;
  const FieldDescriptor* number = nullptr;
  const FieldDescriptor* array = nullptr;
  const FieldDescriptor* decimal = nullptr;
};

struct DistributionFields {
  std::string name;
  const FieldDescriptor* field = nullptr;
  const google::protobuf::Reflection* reflection = nullptr;
  std::vector<ParameterFields> parameters = {};
};

DistributionFields DescribeFields(const FieldDescriptor& field) {
  const Message* prototype = google::protobuf::MessageFactory::generated_factory()->GetPrototype(field.message_type());
  DistributionFields distribution{std::string(field.name()), &field, prototype->GetReflection()};
  for (int i = 0; i < field.message_type()->field_count(); ++i) {
    const FieldDescriptor* member = field.message_type()->field(i);
    std::string name(member->name());
    if (name.ends_with("_array") || name.ends_with("_decimal")) name.erase(name.rfind('_'));
    auto parameter = std::ranges::find(distribution.parameters, name, &ParameterFields::name);
    if (parameter == distribution.parameters.end()) parameter = distribution.parameters.insert(parameter, {name});
    if (member->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
      parameter->array = member;
    } else if (member->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      parameter->decimal = member;
    } else {
      parameter->number = member;
    }
  }
  return distribution;
}

// Indexed by field number in SampleRequest; other numbers have a null `field`.
const std::vector<DistributionFields>& GetSchema() {
  static const auto* const schema = [] {
    auto* table = new std::vector<DistributionFields>;
    const auto* oneof = v1::SampleRequest::descriptor()->FindOneofByName("distribution");
    for (int i = 0; i < oneof->field_count(); ++i) {
      const size_t number = oneof->field(i)->number();
      table->resize(std::max(table->size(), number + 1));
      (*table)[number] = DescribeFields(*oneof->field(i));
    }
    return table;
  }();
  return *schema;
}

// Returns the fields of the distribution named `name`, in any spelling that FindDistribution accepts.
absl::StatusOr<const DistributionFields*> FindDistributionFields(std::string_view name) {
  const auto info = FindDistribution(name);
  if (!info.ok()) return info.status();
  const auto found = std::ranges::find(GetSchema(), (*info)->name, &DistributionFields::name);
  if (found == GetSchema().end()) return MakeInvalidArgument("distribution = ", std::string(name), ": has no message");
  return &*found;
}

// Accepts the same spellings as Plan::Create.
absl::StatusOr<const ParameterFields*> FindParameterFields(const DistributionFields& distribution,
                                                           const std::string& name) {
  const auto found =
      std::ranges::find_if(distribution.parameters, [&](const auto& fields) { return MatchesName(name, fields.name); });
  if (found != distribution.parameters.end()) return &*found;
  const auto append_name = [](std::string* out, const ParameterFields& known) { *out += known.name; };
  return MakeInvalidArgument("parameter = \"", absl::CHexEscape(name), "\": ", distribution.name, " takes ",
                             absl::StrJoin(distribution.parameters, ", ", append_name));
}

// Message -> Spec.

// Ignoring a newer client's field would return wrong values without an error.
absl::Status RejectUnknownFields(const google::protobuf::Reflection& reflection, const Message& message,
                                 absl::string_view name) {
  const auto& unknown = reflection.GetUnknownFields(message);
  if (unknown.empty()) return absl::OkStatus();
  return MakeInvalidArgument(name, " has field number ", unknown.field(0).number(),
                             ", which this version does not define");
}

absl::Status ReadParameters(const DistributionFields& distribution, const Message& message,
                            const std::shared_ptr<const void>& owner, Spec& spec) {
  const auto& reflection = *distribution.reflection;
  const auto has = [&](const FieldDescriptor* field) { return field && reflection.HasField(message, field); };
  for (const auto& [name, number, array, decimal] : distribution.parameters) {
    if (has(number)) {
      if (number->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
        spec.parameters.push_back({name, reflection.GetDouble(message, number)});
      } else if (number->cpp_type() == FieldDescriptor::CPPTYPE_INT64) {
        spec.parameters.push_back({name, Integer(reflection.GetInt64(message, number))});
      } else {
        spec.parameters.push_back({name, Integer(reflection.GetBool(message, number) ? 1 : 0)});
      }
    } else if (has(array)) {
      auto value = ToArray(static_cast<const v1::Tensor&>(reflection.GetMessage(message, array)), owner);
      if (!value.ok()) return PrefixWithField(std::string(array->name()), value.status());
      spec.parameters.push_back({name, *std::move(value)});
    } else if (has(decimal)) {
      const std::string text = reflection.GetString(message, decimal);
      Integer value;
      if (!absl::SimpleAtoi(text, &value)) {
        return MakeInvalidArgument(decimal->name(), " = \"", absl::CHexEscape(text.substr(0, 48)),
                                   "\": must be a decimal integer from -2^63 to 2^64");
      }
      spec.parameters.push_back({name, value});
    }
  }
  return RejectUnknownFields(reflection, message, distribution.name);
}

// Fills `steps`, which is an empty path or Key. Returns false at the first step that has no value.
template <class Steps>
bool ReadSteps(const google::protobuf::RepeatedPtrField<v1::PathStep>& messages, Steps& steps) {
  steps.reserve(messages.size());
  for (const v1::PathStep& step : messages) {
    switch (step.value_case()) {
      case v1::PathStep::kInteger:
        steps.emplace_back(Integer(step.integer()));
        break;
      case v1::PathStep::kUnsignedInteger:
        steps.emplace_back(Integer(step.unsigned_integer()));
        break;
      case v1::PathStep::kText:
        steps.emplace_back(step.text());
        break;
      case v1::PathStep::VALUE_NOT_SET:
        return false;
    }
  }
  return true;
}

absl::Status MakeEmptyStepError(const std::string& field, size_t index) {
  return MakeInvalidArgument(field, "[", index, "] is empty: must be an integer or a string");
}

absl::StatusOr<Keys> ReadKeys(const v1::Keys& message, const std::shared_ptr<const void>& owner,
                              const StopCheck& stop) {
  constexpr size_t kKeysPerStopCheck = 4096;
  if (auto status = RejectUnknownFields(*v1::Keys::GetReflection(), message, "keys"); !status.ok()) return status;
  const bool has_texts = !message.texts().empty();
  if (has_texts + message.has_integers() + !message.tuples().empty() > 1) {
    return MakeInvalidArgument("keys: both ", has_texts ? "texts" : "integers", " and ",
                               message.tuples().empty() ? "integers" : "tuples", " are set; it must set only one");
  }
  if (message.has_integers()) {
    auto array = ToArray(message.integers(), owner);
    if (!array.ok()) return PrefixWithField("keys.integers", array.status());
    return *std::move(array);
  }
  std::vector<Key> keys;
  const int key_count = message.texts_size() + message.tuples_size();
  keys.reserve(key_count);
  for (int i = 0; i < key_count; ++i) {
    if ((i + 1) % kKeysPerStopCheck == 0 && stop && stop()) return absl::CancelledError();
    Key& key = keys.emplace_back();
    if (has_texts) {
      key.emplace_back(message.texts(i));
    } else if (!ReadSteps(message.tuples(i).steps(), key)) {
      return MakeEmptyStepError(absl::StrCat("keys[", i, "]"), key.size());
    }
  }
  return keys;
}

// One of a Tensor's value lists.
struct ValueList {
  const char* name;
  DType dtype;
  std::span<const std::byte> bytes;
};

template <class T>
ValueList MakeValueList(const char* name, DType dtype, const google::protobuf::RepeatedField<T>& values) {
  return {name, dtype,
          values.empty() ? std::span<const std::byte>() : std::as_bytes(std::span(values.data(), values.size()))};
}

DType GetListDType(DType dtype) {
  if (IsSignedInteger(dtype)) return DType::kInt64;
  if (IsUnsignedInteger(dtype)) return DType::kUint64;
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16 ? DType::kFloat32 : dtype;
}

// Spec -> message.

// Passes `value` to the signed or the unsigned setter, according to its range.
template <class SetSigned, class SetUnsigned>
absl::Status WriteSeedInteger(const char* field, Integer value, SetSigned set_signed, SetUnsigned set_unsigned) {
  if (Fits<int64_t>(value)) {
    set_signed(static_cast<int64_t>(value));
  } else if (Fits<uint64_t>(value)) {
    set_unsigned(static_cast<uint64_t>(value));
  } else {
    return MakeInvalidArgument(field, " = ", ToDecimal(value), ": must be from -2^63 to 2^64 - 1");
  }
  return absl::OkStatus();
}

// For Seed and PathStep, whose messages share these fields.
template <class Variant, class SeedOrStep>
absl::Status WriteIntegerOrText(const char* field, const Variant& value, SeedOrStep& message) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    message.set_text(*text);
    return absl::OkStatus();
  }
  return WriteSeedInteger(
      field, std::get<Integer>(value), [&](int64_t x) { message.set_integer(x); },
      [&](uint64_t x) { message.set_unsigned_integer(x); });
}

absl::Status WriteSteps(const char* field, std::span<const PathStep> steps,
                        google::protobuf::RepeatedPtrField<v1::PathStep>& messages) {
  for (const PathStep& step : steps) {
    if (auto status = WriteIntegerOrText(field, step, *messages.Add()); !status.ok()) return status;
  }
  return absl::OkStatus();
}

std::optional<Integer> ToExactInteger(const ParameterValue& value) {
  if (const auto* integer = std::get_if<Integer>(&value)) return *integer;
  const double real = std::get<double>(value);
  if (real == std::trunc(real) && std::abs(real) <= 0x1p64) return Integer(real);
  return std::nullopt;
}

absl::Status ValidateArray(const std::string& name, const Array& array, bool accepts_array = true) {
  const auto reject = [&](absl::string_view condition) {
    return MakeInvalidArgument(name, " = an array of shape [", absl::StrJoin(array.shape, ", "), "]: ", condition);
  };
  if (!accepts_array) return reject("must be a scalar");
  if (array.memory_space != MemorySpace::kHost) return reject("must be in host memory, got device memory");
  if (!array.bytes.empty() && !array.bytes.data()) return reject("its data pointer must not be null");
  // A message with neither shape nor data denotes an empty list.
  if (array.shape.empty() && array.bytes.empty()) return reject("must have 1 element, got 0 bytes");
  return absl::OkStatus();
}

void WriteArray(const Array& array, v1::Tensor& tensor) {
  tensor.set_dtype(ToMessage(array.dtype));
  tensor.mutable_shape()->Add(array.shape.begin(), array.shape.end());
  tensor.mutable_data()->assign(reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size());
}

// Chooses the field that parses fastest.
absl::Status WriteKeyList(const std::vector<Key>& keys, v1::Keys& message) {
  const auto is_one_text = [](const Key& key) {
    return key.size() == 1 && std::holds_alternative<std::string>(key[0]);
  };
  const auto is_one_int64 = [](const Key& key) {
    const Integer* integer = key.size() == 1 ? std::get_if<Integer>(key.data()) : nullptr;
    return integer != nullptr && Fits<int64_t>(*integer);
  };
  if (std::ranges::all_of(keys, is_one_text)) {
    message.mutable_texts()->Reserve(static_cast<int>(keys.size()));
    for (const Key& key : keys) message.add_texts(std::get<std::string>(key[0]));
  } else if (std::ranges::all_of(keys, is_one_int64)) {
    auto& values = *message.mutable_integers()->mutable_int_values();
    for (const Key& key : keys) values.Add(static_cast<int64_t>(std::get<Integer>(key[0])));
  } else {
    for (const Key& key : keys) {
      if (auto status = WriteSteps("keys", key, *message.add_tuples()->mutable_steps()); !status.ok()) return status;
    }
  }
  return absl::OkStatus();
}

absl::Status WriteKeys(const Keys& keys, v1::Keys& message) {
  const auto* array = std::get_if<Array>(&keys);
  if (!array) return WriteKeyList(std::get<std::vector<Key>>(keys), message);
  if (auto status = ValidateArray("keys", *array); !status.ok()) return status;
  WriteArray(*array, *message.mutable_integers());
  return absl::OkStatus();
}

absl::Status WriteParameter(const ParameterFields& fields, const ParameterValue& value, Message& message) {
  const auto& reflection = *message.GetReflection();
  const auto write_array = [&](const Array& array) {
    WriteArray(array, static_cast<v1::Tensor&>(*reflection.MutableMessage(&message, fields.array)));
  };
  const auto write_scalar_array = [&](DType dtype, auto element) {
    write_array({.dtype = dtype, .bytes = std::as_bytes(std::span(&element, 1))});
  };
  if (const auto* array = std::get_if<Array>(&value)) {
    if (auto status = ValidateArray(fields.name, *array, fields.array != nullptr); !status.ok()) return status;
    write_array(*array);
    return absl::OkStatus();
  }

  const std::optional<Integer> integer = ToExactInteger(value);
  // Abseil's conversion to double rounds twice; the built-in one rounds once, as the engine does.
  const double real = std::holds_alternative<double>(value) ? std::get<double>(value)
                                                            : static_cast<double>(static_cast<__int128>(*integer));
  const auto number_is = [&](auto type) { return fields.number && fields.number->cpp_type() == type; };
  if (number_is(FieldDescriptor::CPPTYPE_DOUBLE)) {
    reflection.SetDouble(&message, fields.number, real);
  } else if (number_is(FieldDescriptor::CPPTYPE_BOOL)) {
    if (real != 0 && real != 1) return MakeInvalidArgument(fields.name, " = ", real, ": must be 0 or 1");
    reflection.SetBool(&message, fields.number, real == 1);
  } else if (integer && Fits<int64_t>(*integer) && fields.number) {
    reflection.SetInt64(&message, fields.number, static_cast<int64_t>(*integer));
  } else if (integer && fields.decimal) {
    reflection.SetString(&message, fields.decimal, ToDecimal(*integer));
  } else if (!fields.array) {
    return MakeInvalidArgument(fields.name, " = ", real, ": must be an integer in the range of int64");
  } else if (integer && Fits<int64_t>(*integer)) {
    write_scalar_array(DType::kInt64, static_cast<int64_t>(*integer));
  } else if (integer && Fits<uint64_t>(*integer)) {
    write_scalar_array(DType::kUint64, static_cast<uint64_t>(*integer));
  } else {
    write_scalar_array(DType::kFloat64, real);
  }
  return absl::OkStatus();
}

absl::Status WriteDistribution(const Spec& spec, v1::SampleRequest& request) {
  const auto distribution = FindDistributionFields(spec.distribution);
  if (!distribution.ok()) return distribution.status();
  Message& message = *v1::SampleRequest::GetReflection()->MutableMessage(&request, (*distribution)->field);
  absl::InlinedVector<const ParameterFields*, 8> written;
  for (const auto& [name, value] : spec.parameters) {
    const auto fields = FindParameterFields(**distribution, name);
    if (!fields.ok()) return fields.status();
    if (std::ranges::contains(written, *fields)) {
      return MakeInvalidArgument("parameter = \"", (*fields)->name, "\": is given twice");
    }
    written.push_back(*fields);
    if (auto status = WriteParameter(**fields, value, message); !status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Spec> ToSpec(const v1::SampleRequest& request, const std::shared_ptr<const void>& owner,
                            const StopCheck& stop) {
  if (request.distribution_case() == v1::SampleRequest::DISTRIBUTION_NOT_SET) {
    return MakeInvalidArgument(
        "distribution is missing, or is one that this version does not define; set one, such as normal");
  }
  const DistributionFields& distribution = GetSchema()[request.distribution_case()];
  Spec spec{.distribution = distribution.name,
            .shape = Shape(request.shape().begin(), request.shape().end()),
            .seed = ToSeed(request.seed()),
            .algorithm = request.algorithm()};

  static const auto* const reflection = v1::SampleRequest::GetReflection();
  if (auto status = RejectUnknownFields(*reflection, request, "the request"); !status.ok()) return status;
  const Message& parameters = reflection->GetMessage(request, distribution.field);
  if (auto status = ReadParameters(distribution, parameters, owner, spec); !status.ok()) return status;
  if (!ReadSteps(request.path(), spec.path)) return MakeEmptyStepError("path", spec.path.size());
  if (request.has_keys()) {
    auto keys = ReadKeys(request.keys(), owner, stop);
    if (!keys.ok()) return keys.status();
    spec.keys = std::make_shared<const Keys>(*std::move(keys));
  }
  if (request.dtype() != v1::DTYPE_UNSPECIFIED) {
    const auto dtype = ToDType(request.dtype());
    if (!dtype.ok()) return dtype.status();
    spec.dtype = *dtype;
  }
  spec.window.reserve(request.window_size());
  for (const v1::Slice& slice : request.window()) {
    spec.window.push_back({.start = slice.start(),
                           .size = slice.has_size() ? std::optional(slice.size()) : std::nullopt,
                           .step = slice.has_step() ? slice.step() : 1});
  }
  return spec;
}

int64_t EstimateCopiedBytes(const v1::Keys& keys) {
  constexpr size_t kAllocationOverhead = 24;
  const auto get_heap_bytes = [](const std::string& text) { return text.size() + kAllocationOverhead; };
  size_t bytes = sizeof(Key) * (keys.texts_size() + keys.tuples_size());
  for (const std::string& text : keys.texts()) bytes += get_heap_bytes(text);
  for (const v1::Key& key : keys.tuples()) {
    bytes += kAllocationOverhead;
    for (const v1::PathStep& step : key.steps()) bytes += sizeof(PathStep) + get_heap_bytes(step.text());
  }
  return static_cast<int64_t>(bytes);
}

absl::Status ToMessage(const Spec& spec, v1::SampleRequest& request) {
  request.mutable_shape()->Add(spec.shape.begin(), spec.shape.end());
  if (spec.dtype) request.set_dtype(ToMessage(*spec.dtype));
  if (!spec.algorithm.empty()) request.set_algorithm(spec.algorithm);
  if (spec.seed) {
    if (auto status = ToMessage(*spec.seed, *request.mutable_seed()); !status.ok()) return status;
  }
  if (auto status = WriteSteps("path", spec.path, *request.mutable_path()); !status.ok()) return status;
  if (spec.keys) {
    if (auto status = WriteKeys(*spec.keys, *request.mutable_keys()); !status.ok()) return status;
  }
  for (const Slice& slice : spec.window) {
    v1::Slice& message = *request.add_window();
    message.set_start(slice.start);
    if (slice.size) message.set_size(*slice.size);
    if (slice.step != 1) message.set_step(slice.step);
  }
  return WriteDistribution(spec, request);
}

absl::Status ValidateArrays(const Spec& spec) {
  for (const auto& [name, value] : spec.parameters) {
    const auto* array = std::get_if<Array>(&value);
    if (!array) continue;
    const auto distribution = FindDistributionFields(spec.distribution);
    if (!distribution.ok()) return distribution.status();
    const auto fields = FindParameterFields(**distribution, name);
    if (!fields.ok()) return fields.status();
    if (auto status = ValidateArray((*fields)->name, *array, (*fields)->array != nullptr); !status.ok()) return status;
  }
  const auto* keys = std::get_if<Array>(spec.keys.get());
  return keys ? ValidateArray("keys", *keys) : absl::OkStatus();
}

std::optional<Seed> ToSeed(const v1::Seed& message) {
  switch (message.value_case()) {
    case v1::Seed::kInteger:
      return Integer(message.integer());
    case v1::Seed::kUnsignedInteger:
      return Integer(message.unsigned_integer());
    case v1::Seed::kText:
      return message.text();
    case v1::Seed::kPair: {
      // The unset field of each oneof reads as 0.
      const v1::SeedPair& pair = message.pair();
      return SeedPair(Integer(pair.first()) + pair.unsigned_first(), Integer(pair.second()) + pair.unsigned_second());
    }
    case v1::Seed::VALUE_NOT_SET:
      break;
  }
  return std::nullopt;
}

absl::Status ToMessage(const Seed& seed, v1::Seed& message) {
  const auto* integers = std::get_if<SeedPair>(&seed);
  if (!integers) return WriteIntegerOrText("seed", seed, message);
  v1::SeedPair& pair = *message.mutable_pair();
  absl::Status status = WriteSeedInteger(
      "seed", integers->first, [&](int64_t x) { pair.set_first(x); }, [&](uint64_t x) { pair.set_unsigned_first(x); });
  status.Update(WriteSeedInteger(
      "seed", integers->second, [&](int64_t x) { pair.set_second(x); },
      [&](uint64_t x) { pair.set_unsigned_second(x); }));
  return status;
}

absl::StatusOr<DType> ToDType(v1::Dtype dtype) {
  if (dtype == v1::DTYPE_UNSPECIFIED || !v1::Dtype_IsValid(dtype)) {
    return MakeInvalidArgument("dtype = ", static_cast<int>(dtype), ": must name a type, such as DTYPE_FLOAT32");
  }
  return static_cast<DType>(dtype);
}

absl::StatusOr<Array> ToArray(const v1::Tensor& tensor, const std::shared_ptr<const void>& owner) {
  const ValueList lists[] = {
      MakeValueList("float_values", DType::kFloat32, tensor.float_values()),
      MakeValueList("double_values", DType::kFloat64, tensor.double_values()),
      MakeValueList("int_values", DType::kInt64, tensor.int_values()),
      MakeValueList("uint_values", DType::kUint64, tensor.uint_values()),
      MakeValueList("bool_values", DType::kBool, tensor.bool_values()),
  };
  const ValueList* list = nullptr;
  for (const ValueList& candidate : lists) {
    if (candidate.bytes.empty()) continue;
    if (list || !tensor.data().empty()) {
      return MakeInvalidArgument("both ", candidate.name, " and ", list ? list->name : "data",
                                 " are set; a tensor must set only one");
    }
    list = &candidate;
  }

  Array array{.shape = Shape(tensor.shape().begin(), tensor.shape().end()),
              .bytes = std::as_bytes(std::span(tensor.data())),
              .owner = owner};
  if (tensor.dtype() != v1::DTYPE_UNSPECIFIED || !array.bytes.empty()) {
    const auto dtype = ToDType(tensor.dtype());
    if (!dtype.ok()) return dtype.status();
    if (list && GetListDType(*dtype) != list->dtype) {
      return MakeInvalidArgument("dtype = ", v1::Dtype_Name(tensor.dtype()), ": must match the value list ",
                                 list->name);
    }
    array.dtype = *dtype;
  }
  if (list) {
    array.dtype = list->dtype;
    array.bytes = list->bytes;
  }
  if (array.shape.empty() && tensor.data().empty()) array.shape = {std::ssize(array.bytes) / SizeOf(array.dtype)};
  return array;
}

}  // namespace variate
