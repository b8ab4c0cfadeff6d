#include "generator.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "arguments.h"
#include "execution.h"
#include "repeated_calls.h"
#include "shuffle.h"
#include "variate/limits.h"

namespace variate::python {
namespace {

// As in variate/_numpy/sampler.py.
enum class ArgumentKind : uint8_t { kReal, kNonNegative, kPositive, kCount, kConverted };

// NumPy's own loops scan a larger array, since they use wider vectors and release the GIL.
constexpr size_t kMaxScannedBytes = 1 << 20;
constexpr size_t kMaxShuffledBytesWithGil = 1 << 15;

nb::handle GetTupleItem(nb::handle tuple, Py_ssize_t index) {
  PyObject* item = PyTuple_GetItem(tuple.ptr(), index);
  if (item == nullptr) throw nb::python_error();
  return item;
}

// Returns whether each float64 has a clear sign bit, and for kPositive is not 0.
bool HasValidSigns(std::span<const std::byte> values, ArgumentKind kind) {
  const uint64_t min_bits = kind == ArgumentKind::kPositive ? 1 : 0;
  uint64_t signs = 0;
  for (size_t offset = 0; offset < values.size(); offset += sizeof(uint64_t)) {
    uint64_t bits = 0;
    std::memcpy(&bits, &values[offset], sizeof bits);
    signs |= bits | (bits - min_bits);
  }
  return signs >> 63 == 0;
}

// Returns whether `argument` is canonical, and one that NumPy accepts for a parameter of this kind.
bool ReadArgument(nb::handle argument, ArgumentKind kind, ParameterValue& value) {
  if (!ReadParameter(argument, value)) return false;
  if (kind == ArgumentKind::kConverted) return true;
  if (const auto* array = std::get_if<Array>(&value)) {
    if (kind == ArgumentKind::kCount) return array->dtype == DType::kInt64;
    return array->dtype == DType::kFloat64 &&
           (kind == ArgumentKind::kReal ||
            (array->bytes.size() <= kMaxScannedBytes && HasValidSigns(array->bytes, kind)));
  }
  if (const auto* integer = std::get_if<Integer>(&value)) {
    if (*integer > INT64_MAX) return false;
    if (kind == ArgumentKind::kCount) return true;
    value = static_cast<double>(static_cast<int64_t>(*integer));
  }
  return kind == ArgumentKind::kReal ||
         (kind != ArgumentKind::kCount && HasValidSigns(std::as_bytes(std::span(&std::get<double>(value), 1)), kind));
}

nb::object ToNumber(DType dtype, const std::byte* element) {
  if (IsFloat(dtype)) return nb::float_(ElementAsDouble(dtype, element, 0));
  uint64_t bits = 0;
  std::memcpy(&bits, element, SizeOf(dtype));
  if (dtype == DType::kBool) return nb::bool_(bits != 0);
  if (IsUnsignedInteger(dtype)) return nb::int_(bits);
  const int unused_bits = 64 - 8 * SizeOf(dtype);
  return nb::int_(static_cast<int64_t>(bits << unused_bits) >> unused_bits);
}

// Computes a call whose arguments are canonical and valid, and passes any other to `fallback`. Both give the same
// result, and only `fallback` raises errors.
class GeneratorFastPath {
 public:
  GeneratorFastPath(nb::object client, nb::object bit_generator, nb::object fallback)
      : client_(std::move(client)), bit_generator_(std::move(bit_generator)), fallback_(std::move(fallback)) {}

  nb::object Draw(nb::handle method, nb::handle size, nb::handle out, const nb::args& arguments) {
    if (size.is_none() && out.is_none()) {
      if (nb::object result = TryDrawRepeated(method, arguments); !result.is_none()) return result;
    }
    Spec spec;
    if (ReadCall(method, size, out, arguments, spec)) {
      const int64_t index = ReserveCall(spec);
      if (nb::object result = TryCompute(std::move(spec), size.is_none(), out); !result.is_none()) return result;
      if (GetCallCount() == index + 1) SetCallCount(index);
    }
    return fallback_(method, size, out, *arguments);
  }

  void Shuffle(nb::handle items, int64_t row_count, int64_t row_length) {
    if (PyList_CheckExact(items.ptr())) return ShuffleList(nb::borrow<nb::list>(items));
    Py_buffer buffer;
    if (PyObject_GetBuffer(items.ptr(), &buffer, PyBUF_WRITABLE) != 0) throw nb::python_error();
    const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> release(&buffer, &PyBuffer_Release);
    ShuffleBytes({static_cast<std::byte*>(buffer.buf), static_cast<size_t>(buffer.len)}, row_count, row_length);
  }

 private:
  nb::object TryDrawRepeated(nb::handle method, const nb::args& arguments) {
    const std::optional<CallSignature> signature = CallSignature::Read(method, arguments);
    if (!signature) return nb::none();
    UpdateStream();
    const int64_t index = GetCallCount();
    RepeatedCall& call = repeated_calls_.Record(*signature, index);
    if (call.FindValue(index) == nullptr && call.is_frequent()) {
      Spec spec = stream_spec_;
      if (ReadCall(method, nb::none(), nb::none(), arguments, spec)) call.ComputeValues(std::move(spec), index);
    }
    const std::byte* value = call.FindValue(index);
    if (value == nullptr) return nb::none();
    SetCallCount(index + 1);
    return ToNumber(call.dtype(), value);
  }

  // Only pointers move at random. Reference counts change in the list's order, which is often that of the addresses.
  void ShuffleList(const nb::list& list) {
    std::vector<nb::object> items(list.size());
    for (Py_ssize_t index = 0; nb::object& item : items) item = nb::borrow(PyList_GetItem(list.ptr(), index++));
    ShuffleBytes(std::as_writable_bytes(std::span(items)), 1, std::ssize(items));
    for (Py_ssize_t index = 0; nb::object& item : items) {
      if (PyList_SetItem(list.ptr(), index++, item.release().ptr()) != 0) throw nb::python_error();
    }
  }

  void ShuffleBytes(std::span<std::byte> items, int64_t row_count, int64_t row_length) {
    Spec spec = {.distribution = "integers", .shape = {kMaxElements}, .dtype = DType::kUint32, .algorithm = "v1"};
    spec.parameters.push_back({"high", Integer(1) << 32});
    ReserveCall(spec);
    const absl::StatusOr<Plan> words = Plan::Create(std::move(spec));
    ThrowIfError(words.status());
    const auto shuffle = [&](const StopCheck& stop) { return ShuffleRows(*words, items, row_count, row_length, stop); };
    std::ignore = items.size() <= kMaxShuffledBytesWithGil ? shuffle(nullptr) : RunInterruptibly(shuffle);
  }

  // Fills `spec`, apart from its seed and path.
  static bool ReadCall(nb::handle method, nb::handle size, nb::handle out, const nb::args& arguments, Spec& spec) {
    spec.distribution = nb::cast<std::string_view>(GetTupleItem(method, 0));
    spec.dtype = ReadDType(GetTupleItem(method, 2));
    spec.algorithm = "v1";
    if (!spec.dtype || (!size.is_none() && !ReadShape(size, spec.shape))) return false;
    if (!out.is_none() && !(GetWritableBytes(out, *spec.dtype) && HasShape(out, spec.shape))) return false;

    const nb::handle parameters = GetTupleItem(method, 1);
    for (Py_ssize_t index = 0; const nb::handle argument : arguments) {
      const nb::handle info = GetTupleItem(parameters, index++);
      Parameter& parameter = spec.parameters.emplace_back();
      parameter.name = nb::cast<std::string_view>(GetTupleItem(info, 0));
      const auto kind = static_cast<ArgumentKind>(PyLong_AsLong(GetTupleItem(info, 1).ptr()));
      if (!ReadArgument(argument, kind, parameter.value)) return false;
      if (const auto* array = std::get_if<Array>(&parameter.value)) {
        if (!out.is_none() || array->shape.empty()) return false;  // `out` could overlap the array.
        // The engine rejects the shape unless the other arrays broadcast to it.
        if (size.is_none() && spec.shape.empty()) spec.shape = array->shape;
      }
    }
    return true;
  }

  // Takes the next call's index, and gives `spec` that call's seed and path.
  int64_t ReserveCall(Spec& spec) {
    UpdateStream();
    const int64_t index = GetCallCount();
    SetCallCount(index + 1);
    spec.seed = stream_spec_.seed;
    spec.path.reserve(stream_spec_.path.size() + 1);
    spec.path = stream_spec_.path;
    spec.path.emplace_back(Integer(index));
    return index;
  }

  void UpdateStream() {
    nb::object stream = nb::getattr(bit_generator_, stream_name_);
    if (stream.is(stream_)) return;
    Spec spec;
    if (!ReadSpec({.distribution = nb::str(""),
                   .parameters = nb::dict(),
                   .shape = nb::tuple(),
                   .seed = GetTupleItem(stream, 0),
                   .path = GetTupleItem(stream, 1),
                   .dtype = nb::none(),
                   .algorithm = nb::str(""),
                   .window = nb::tuple(),
                   .keys = nb::none()},
                  spec)) {
      throw nb::type_error("bit_generator.stream must hold a canonical seed and path");
    }
    stream_spec_ = std::move(spec);
    stream_ = std::move(stream);
    repeated_calls_ = {};
  }

  nb::object TryCompute(Spec&& spec, bool allows_scalar, nb::handle out) const {
    const absl::StatusOr<Plan> plan = CreatePlan(std::move(spec));
    if (!plan.ok()) return nb::none();
    if (allows_scalar && plan->shape().empty()) {
      std::byte value[sizeof(uint64_t)];
      plan->Fill(0, 1, value);
      return ToNumber(plan->dtype(), value);
    }
    nb::object result = out.is_none() ? TryAllocateArray(plan->dtype(), plan->shape()) : nb::borrow(out);
    if (result.is_none()) return result;
    const nb::object engine = nb::getattr(client_, engine_name_);  // Closing the client replaces it.
    Fill(nb::cast<Engine&>(engine), *plan, 0, result);
    return result;
  }

  // Neither runs Python code, so the GIL makes a read followed by a write atomic.
  int64_t GetCallCount() const { return nb::cast<int64_t>(nb::getattr(bit_generator_, call_count_name_)); }
  void SetCallCount(int64_t count) const { nb::setattr(bit_generator_, call_count_name_, nb::int_(count)); }

  nb::object client_;
  nb::object bit_generator_;
  nb::object fallback_;
  nb::object stream_;  // The value from which stream_spec_ has its seed and path.
  Spec stream_spec_;
  RepeatedCalls repeated_calls_;
  const nb::object engine_name_ = nb::steal(PyUnicode_InternFromString("_engine"));
  const nb::object stream_name_ = nb::steal(PyUnicode_InternFromString("stream"));
  const nb::object call_count_name_ = nb::steal(PyUnicode_InternFromString("call_count"));
};

}  // namespace

void DefineGeneratorSupport(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<GeneratorFastPath>(module, "GeneratorFastPath")
      .def(nb::init<nb::object, nb::object, nb::object>())
      .def("draw", &GeneratorFastPath::Draw, any, any, any, nb::arg("arguments"))
      .def("shuffle", &GeneratorFastPath::Shuffle);
}

}  // namespace variate::python
