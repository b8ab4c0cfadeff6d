#include "arguments.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

namespace variate::python {
namespace {

namespace nb = nanobind;

// Neither is freed. bfloat16 is registered at its first use, since it exists only once ml_dtypes is imported.
std::array<PyObject*, std::to_underlying(DType::kFloat64) + 1> numpy_dtypes;
PyObject* dtype_numbers;  // A dict whose keys are names, NumPy dtypes and scalar types.

PyArrayObject* AsNumPy(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

void RegisterDType(DType dtype) {
  const nb::object name = nb::cast(NameOf(dtype));
  const nb::object numpy_dtype = nb::module_::import_("numpy").attr("dtype")(name);
  numpy_dtypes[std::to_underlying(dtype)] = Py_NewRef(numpy_dtype.ptr());
  for (const nb::object& key : {name, numpy_dtype, nb::getattr(numpy_dtype, "type")}) {
    nb::handle{dtype_numbers}[key] = static_cast<int>(dtype);
  }
}

std::optional<DType> FindRegisteredDType(nb::handle key) {
  PyObject* number = PyDict_GetItemWithError(dtype_numbers, key.ptr());
  if (number != nullptr) return static_cast<DType>(PyLong_AsLong(number));
  PyErr_Clear();  // An unhashable key is not a dtype.
  return std::nullopt;
}

std::span<const npy_intp> GetShape(nb::handle array) {
  return {PyArray_DIMS(AsNumPy(array)), static_cast<size_t>(PyArray_NDIM(AsNumPy(array)))};
}

std::span<std::byte> GetBytes(nb::handle array) {
  return {static_cast<std::byte*>(PyArray_DATA(AsNumPy(array))), static_cast<size_t>(PyArray_NBYTES(AsNumPy(array)))};
}

bool IsSequence(nb::handle value) { return PyList_CheckExact(value.ptr()) || PyTuple_Check(value.ptr()); }

// Returns whether `value` is a tuple or a list, and `read` returned true for each of its items.
template <class Read>
bool ReadItems(nb::handle value, const Read& read) {
  if (!IsSequence(value)) return false;
  const auto get_item = PyList_CheckExact(value.ptr()) ? PyList_GetItem : PyTuple_GetItem;
  for (Py_ssize_t index = 0; index < Py_SIZE(value.ptr()); ++index) {
    if (!read(get_item(value.ptr(), index))) return false;
  }
  return true;
}

std::optional<std::string_view> ReadString(nb::handle value) {
  if (!PyUnicode_CheckExact(value.ptr())) return std::nullopt;
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (text != nullptr) return std::string_view(text, size);
  PyErr_Clear();
  return std::nullopt;
}

// Accepts -2^63 to 2^64.
std::optional<Integer> ReadInteger(nb::handle value) {
  if (!PyLong_CheckExact(value.ptr()) && !PyBool_Check(value.ptr())) return std::nullopt;
  int overflow = 0;
  const int64_t narrow = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return narrow;
  uint64_t predecessor = 0;
  if (!nb::try_cast(value - nb::int_(1), predecessor)) return std::nullopt;
  return Integer(predecessor) + 1;
}

bool AppendSize(nb::handle value, Shape& shape) {
  const std::optional<Integer> size = ReadInteger(value);
  if (!size || *size > INT64_MAX) return false;
  shape.push_back(static_cast<int64_t>(*size));
  return true;
}

bool ReadIntegerOrString(nb::handle value, Seed& result) {
  if (const auto integer = ReadInteger(value)) {
    result = *integer;
    return true;
  }
  const auto text = ReadString(value);
  if (text) result = std::string(*text);
  return text.has_value();
}

bool ReadSeed(nb::handle value, Seed& seed) {
  if (ReadIntegerOrString(value, seed)) return true;
  absl::InlinedVector<Integer, 2> integers;
  const auto append_integer = [&](nb::handle item) {
    const auto integer = ReadInteger(item);
    if (integer) integers.push_back(*integer);
    return integer.has_value();
  };
  if (!ReadItems(value, append_integer) || integers.size() != 2) return false;
  seed = SeedPair(integers[0], integers[1]);
  return true;
}

// `Steps` is a path or a Key.
template <class Steps>
bool AppendStep(nb::handle value, Steps& steps) {
  if (const auto text = ReadString(value)) {
    steps.emplace_back(std::in_place_type<std::string>, *text);
    return true;
  }
  const auto integer = ReadInteger(value);
  if (!integer || *integer > UINT64_MAX) return false;
  steps.emplace_back(*integer);
  return true;
}

template <class Steps>
bool ReadSteps(nb::handle value, Steps& steps) {
  return ReadItems(value, [&](nb::handle step) { return AppendStep(step, steps); });
}

// Each slice is a (start, size, step) tuple.
bool ReadWindow(nb::handle value, std::vector<Slice>& window) {
  return ReadItems(value, [&](nb::handle slice) {
    Shape fields;
    if (!ReadShape(slice, fields) || fields.size() != 3) return false;
    window.push_back({fields[0], fields[1], fields[2]});
    return true;
  });
}

std::optional<Array> ReadArray(nb::handle value) {
  const auto dtype = GetArrayDType(value);
  if (!dtype) return std::nullopt;
  return Array{
      .dtype = *dtype, .shape = Shape(GetShape(value).begin(), GetShape(value).end()), .bytes = GetBytes(value)};
}

bool ReadKeys(nb::handle value, std::shared_ptr<const Keys>& result) {
  if (value.is_none()) return true;
  if (auto array = ReadArray(value)) {
    if (!IsSignedInteger(array->dtype) && !IsUnsignedInteger(array->dtype)) return false;
    result = std::make_shared<const Keys>(*std::move(array));
    return true;
  }
  if (!IsSequence(value)) return false;
  std::vector<Key> keys;
  keys.reserve(Py_SIZE(value.ptr()));
  const auto append_key = [&](nb::handle item) {
    Key& key = keys.emplace_back();
    return AppendStep(item, key) || ReadSteps(item, key);
  };
  if (!ReadItems(value, append_key)) return false;
  result = std::make_shared<const Keys>(std::move(keys));
  return true;
}

}  // namespace

void ImportNumPy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  dtype_numbers = nb::dict().release().ptr();
  for (const DType dtype : AllDTypes()) {
    if (dtype != DType::kBFloat16) RegisterDType(dtype);
  }
}

std::optional<DType> ReadDType(nb::handle key) {
  if (const auto dtype = FindRegisteredDType(key)) return dtype;
  if (!PyArray_DescrCheck(key.ptr()) || numpy_dtypes[std::to_underlying(DType::kBFloat16)] != nullptr ||
      nb::cast<std::string_view>(nb::getattr(key, "name")) != NameOf(DType::kBFloat16)) {
    return std::nullopt;
  }
  RegisterDType(DType::kBFloat16);
  return FindRegisteredDType(key);
}

bool ReadShape(nb::handle value, Shape& shape) {
  return PyLong_CheckExact(value.ptr()) ? AppendSize(value, shape)
                                        : ReadItems(value, [&](nb::handle size) { return AppendSize(size, shape); });
}

bool ReadParameter(nb::handle value, ParameterValue& result) {
  if (PyFloat_CheckExact(value.ptr()) || Py_IS_TYPE(value.ptr(), &PyDoubleArrType_Type)) {
    result = PyFloat_AsDouble(value.ptr());
    return true;
  }
  if (const auto integer = ReadInteger(value)) {
    result = *integer;
    return true;
  }
  auto array = ReadArray(value);
  if (array) result = *std::move(array);
  return array.has_value();
}

bool ReadSpec(const Arguments& arguments, Spec& spec) {
  const auto distribution = ReadString(arguments.distribution);
  const auto algorithm = ReadString(arguments.algorithm);
  if (!distribution || !algorithm) return false;
  spec.distribution = *distribution;
  spec.algorithm = *algorithm;
  if (!arguments.dtype.is_none()) {
    spec.dtype = ReadDType(arguments.dtype);
    if (!spec.dtype) return false;
  }

  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(arguments.parameters.ptr(), &position, &key, &value) != 0;) {
    if (value == Py_None) continue;
    const auto name = ReadString(key);
    Parameter& parameter = spec.parameters.emplace_back();
    if (!name || !ReadParameter(value, parameter.value)) return false;
    parameter.name = *name;
  }
  return ReadShape(arguments.shape, spec.shape) && ReadSeed(arguments.seed, spec.seed.emplace()) &&
         ReadSteps(arguments.path, spec.path) && ReadWindow(arguments.window, spec.window) &&
         ReadKeys(arguments.keys, spec.keys);
}

std::optional<DType> GetArrayDType(nb::handle array) {
  if (!PyArray_CheckExact(array.ptr()) || !PyArray_IS_C_CONTIGUOUS(AsNumPy(array))) return std::nullopt;
  return ReadDType(reinterpret_cast<PyObject*>(PyArray_DESCR(AsNumPy(array))));
}

std::optional<std::span<std::byte>> GetWritableBytes(nb::handle array, DType dtype) {
  if (GetArrayDType(array) != dtype || !PyArray_ISWRITEABLE(AsNumPy(array))) return std::nullopt;
  return GetBytes(array);
}

bool HasShape(nb::handle array, const Shape& shape) { return std::ranges::equal(GetShape(array), shape); }

nb::object TryAllocateArray(DType dtype, const Shape& shape) {
  const absl::InlinedVector<npy_intp, 4> sizes(shape.begin(), shape.end());
  auto* descriptor = reinterpret_cast<PyArray_Descr*>(Py_NewRef(numpy_dtypes[std::to_underlying(dtype)]));
  PyObject* array = PyArray_Empty(static_cast<int>(sizes.size()), sizes.data(), descriptor, /*fortran=*/0);
  if (array != nullptr) return nb::steal(array);
  PyErr_Clear();
  return nb::none();
}

}  // namespace variate::python
