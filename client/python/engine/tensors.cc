// Fills PyTorch's tensors. They are read through their Python attributes, so no PyTorch library is linked.
#include "tensors.h"

#include <nanobind/stl/string_view.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "arguments.h"
#include "execution.h"
#include "variate/cuda.h"
#include "variate/transforms.h"

namespace variate::python {
namespace {

constexpr std::string_view kDropout = "dropout";
constexpr std::string_view kStochasticRound = "stochastic_round";

struct TensorArguments {
  nb::handle out, operation, parameters, keys, seed, path, step, algorithm, shape, window;
};

struct TensorRequest {
  Spec spec;
  Array out;
};

absl::StatusOr<Plan> CreateTensorPlan(Spec&& spec) {
  if (spec.distribution != kDropout && spec.distribution != kStochasticRound) return CreatePlan(std::move(spec));
  const auto parameters = std::exchange(spec.parameters, {});
  const auto get_value = [&](std::string_view name) -> const ParameterValue& {
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end()) throw nb::key_error(std::string(name).c_str());
    return parameter->value;
  };
  Array input = std::get<Array>(get_value("input"));
  if (spec.distribution == kStochasticRound) return PlanStochasticRounding(std::move(spec), std::move(input));
  return PlanDropout(std::move(spec), std::move(input), std::get<double>(get_value("p")));
}

// A step in device memory becomes the only key of a new leading axis, which appends it to the path.
bool AppendStepTensor(Array step, Spec& spec) {
  if (step.dtype != DType::kInt64 || !step.shape.empty() || spec.keys != nullptr) return false;
  if (step.memory_space == MemorySpace::kHost) {
    int64_t value = 0;
    std::memcpy(&value, step.bytes.data(), sizeof value);
    spec.path.emplace_back(Integer(value));
    return true;
  }
  step.shape = {1};
  spec.keys = std::make_shared<const Keys>(std::move(step));
  spec.shape.insert(spec.shape.begin(), 1);
  spec.window.insert(spec.window.begin(), Slice());
  return true;
}

// First touching a new tensor's small pages takes longer than filling them. NumPy advises the kernel of its large
// arrays in the same way, but PyTorch does not. The whole range is about to be written, so no memory is wasted.
void AdviseHugePages(std::span<const std::byte> bytes) {
  constexpr uintptr_t kHugePageBytes = 2 << 20;
  if (bytes.size() < 2 * kHugePageBytes) return;
  const auto address = reinterpret_cast<uintptr_t>(bytes.data());
  const uintptr_t start = (address + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
  const uintptr_t end = (address + bytes.size()) / kHugePageBytes * kHugePageBytes;
  madvise(reinterpret_cast<void*>(start), end - start, MADV_HUGEPAGE);
}

class TensorEngine {
 public:
  TensorEngine(nb::type_object tensor_type, nb::dict dtype_numbers, nb::callable get_engine,
               nb::callable prepare_launch)
      : tensor_type_(std::move(tensor_type)),
        dtype_numbers_(std::move(dtype_numbers)),
        get_engine_(std::move(get_engine)),
        prepare_launch_(std::move(prepare_launch)) {}

  // Returns false, having written nothing, if an argument is not canonical, or an input overlaps `out`. Unless
  // `is_converted`, it also does so for whatever variate/_inputs.py may interpret or report differently.
  bool Fill(const TensorArguments& arguments, bool is_converted) const {
    TensorRequest request;
    if (!ReadRequest(arguments, is_converted, request) || OverlapsInput(request.out.bytes, request.spec)) return false;
    const absl::StatusOr<Plan> plan = CreateTensorPlan(std::move(request.spec));
    if (!is_converted && !plan.ok()) return false;
    ThrowIfError(plan.status());
    if (plan->bytes() != std::ssize(request.out.bytes)) throw nb::value_error("out must have the plan's element count");
    if (plan->size() == 0) return true;
    auto* out = const_cast<std::byte*>(request.out.bytes.data());
    if (request.out.memory_space == MemorySpace::kHost) {
      AdviseHugePages(request.out.bytes);
      FillHostMemory([&]() -> Engine& { return nb::cast<Engine&>(get_engine_()); }, *plan, 0, plan->size(), out);
      return true;
    }
    const absl::Status status = Enqueue(*plan, arguments, out);
    if (!is_converted && absl::IsInvalidArgument(status)) return false;
    ThrowIfError(status);
    return true;
  }

 private:
  bool IsTensor(nb::handle value) const {
    return PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(tensor_type_.ptr())) != 0;
  }

  // Returns nullopt unless `tensor` is row-major, of a supported dtype, and backed by host or CUDA memory.
  std::optional<Array> ReadTensor(nb::handle tensor) const try {
    if (!IsTensor(tensor) || !tensor.attr(is_contiguous_)().is(Py_True) || tensor.attr(is_neg_)().is(Py_True)) {
      return std::nullopt;
    }
    const bool is_cpu = nb::getattr(tensor, is_cpu_).is(Py_True);
    if (!is_cpu && !nb::getattr(tensor, is_cuda_).is(Py_True)) return std::nullopt;
    PyObject* dtype_number = PyDict_GetItem(dtype_numbers_.ptr(), nb::getattr(tensor, dtype_).ptr());
    if (dtype_number == nullptr) return std::nullopt;

    Array array = {.dtype = static_cast<DType>(PyLong_AsLong(dtype_number)),
                   .memory_space = is_cpu ? MemorySpace::kHost : MemorySpace::kDevice};
    int64_t byte_count = SizeOf(array.dtype);
    for (const nb::handle size : nb::borrow<nb::tuple>(nb::getattr(tensor, shape_))) {
      if (!PyLong_CheckExact(size.ptr())) return std::nullopt;  // Symbolic, or traced.
      if (__builtin_mul_overflow(byte_count, array.shape.emplace_back(PyLong_AsLongLong(size.ptr())), &byte_count)) {
        return std::nullopt;
      }
    }
    if (byte_count == 0) return array;

    // FSDP frees storage by resizing it, after which a view's pointer is invalid but need not be null.
    const auto offset_bytes = nb::cast<int64_t>(tensor.attr(storage_offset_)()) * SizeOf(array.dtype);
    const auto storage_bytes = nb::cast<int64_t>(tensor.attr(untyped_storage_)().attr(nbytes_)());
    const auto address = nb::cast<uintptr_t>(tensor.attr(data_ptr_)());
    if (std::cmp_less_equal(address, offset_bytes) || storage_bytes - offset_bytes < byte_count) return std::nullopt;
    array.bytes = {reinterpret_cast<const std::byte*>(address), static_cast<size_t>(byte_count)};
    return array;
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_RuntimeError)) throw;
    return std::nullopt;  // It has no storage or no strides.
  }

  // As ReadTensor, but device memory also requires that of `out`. FillOnGpu checks that it is the same GPU.
  std::optional<Array> ReadInput(nb::handle tensor, const Array& out) const {
    std::optional<Array> array = ReadTensor(tensor);
    if (array && array->memory_space == MemorySpace::kDevice && out.memory_space == MemorySpace::kHost) array.reset();
    return array;
  }

  bool ReadRequest(const TensorArguments& arguments, bool is_converted, TensorRequest& request) const {
    std::optional<Array> out = ReadTensor(arguments.out);
    if (!out) return false;
    request.out = *std::move(out);
    Spec& spec = request.spec;

    // ReadSpec reads everything but the tensors.
    decltype(Spec::parameters) tensors;
    auto other_parameters = nb::borrow<nb::dict>(arguments.parameters);
    for (const auto [name, value] : nb::borrow<nb::dict>(arguments.parameters)) {
      if (!IsTensor(value)) continue;
      std::optional<Array> array = ReadInput(value, request.out);
      if (!array) return false;
      if (tensors.empty()) other_parameters = nb::steal<nb::dict>(PyDict_Copy(arguments.parameters.ptr()));
      other_parameters[name] = nb::none();
      tensors.push_back({std::string(nb::cast<std::string_view>(name)), *std::move(array)});
    }
    const bool has_key_tensor = IsTensor(arguments.keys);
    const bool has_shape = !arguments.shape.is_none();
    if (!ReadSpec({.distribution = arguments.operation,
                   .parameters = other_parameters,
                   .shape = has_shape ? arguments.shape : empty_tuple_,
                   .seed = arguments.seed,
                   .path = arguments.path,
                   .dtype = Py_None,
                   .algorithm = arguments.algorithm,
                   .window = arguments.window,
                   .keys = has_key_tensor ? Py_None : arguments.keys},
                  spec)) {
      return false;
    }
    spec.dtype = request.out.dtype;
    if (!has_shape) spec.shape = request.out.shape;
    std::ranges::move(tensors, std::back_inserter(spec.parameters));
    if (!is_converted && std::ranges::any_of(spec.parameters, RequiresConversion)) return false;
    if (has_key_tensor) {
      std::optional<Array> keys = ReadInput(arguments.keys, request.out);
      if (!keys || !(IsSignedInteger(keys->dtype) || IsUnsignedInteger(keys->dtype))) return false;
      spec.keys = std::make_shared<const Keys>(*std::move(keys));
    }
    return AppendStep(arguments.step, request);
  }

  bool AppendStep(nb::handle step, TensorRequest& request) const {
    if (step.is_none()) return true;
    if (int64_t value = 0; PyLong_CheckExact(step.ptr()) && nb::try_cast(step, value)) {
      request.spec.path.emplace_back(Integer(value));
      return true;
    }
    std::optional<Array> array = ReadInput(step, request.out);
    return array && AppendStepTensor(*std::move(array), request.spec);
  }

  absl::Status Enqueue(const Plan& plan, const TensorArguments& arguments, std::byte* out) const {
    const int64_t workspace_bytes = GetGpuWorkspaceBytes(plan);
    // Owns the workspace until the kernels are enqueued.
    const nb::tuple launch(prepare_launch_(arguments.out, arguments.operation, workspace_bytes));
    GpuFill fill = {.out = out,
                    .stream = reinterpret_cast<CUstream_st*>(nb::cast<uintptr_t>(launch[0])),
                    .invalid_flag = reinterpret_cast<uint32_t*>(nb::cast<uintptr_t>(launch[1]))};
    if (workspace_bytes > 0) {
      fill.workspace = {reinterpret_cast<std::byte*>(nb::cast<uintptr_t>(launch[2].attr(data_ptr_)())),
                        static_cast<size_t>(workspace_bytes)};
    }
    const GilRelease release;  // A launch blocks while the GPU's queue is full.
    return FillOnGpu(plan, fill);
  }

  static nb::object Intern(const char* name) { return nb::steal(PyUnicode_InternFromString(name)); }

  nb::type_object tensor_type_;
  nb::dict dtype_numbers_;
  nb::callable get_engine_;
  nb::callable prepare_launch_;
  nb::tuple empty_tuple_;
  nb::object data_ptr_ = Intern("data_ptr"), dtype_ = Intern("dtype"), is_contiguous_ = Intern("is_contiguous"),
             is_cpu_ = Intern("is_cpu"), is_cuda_ = Intern("is_cuda"), is_neg_ = Intern("is_neg"),
             nbytes_ = Intern("nbytes"), shape_ = Intern("shape"), storage_offset_ = Intern("storage_offset"),
             untyped_storage_ = Intern("untyped_storage");
};

}  // namespace

void DefineTensorEngine(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<TensorEngine>(module, "TensorEngine")
      .def(nb::init<nb::type_object, nb::dict, nb::callable, nb::callable>())
      .def(
          "try_fill",
          [](const TensorEngine& engine, nb::handle out, nb::handle operation, const nb::dict& parameters,
             nb::handle keys, nb::handle seed, nb::handle path, nb::handle step, nb::handle algorithm, nb::handle shape,
             nb::handle window, bool is_converted) {
            return engine.Fill({out, operation, parameters, keys, seed, path, step, algorithm, shape, window},
                               is_converted);
          },
          any, any, any, any, any, any, any, any, any, any, nb::arg());
}

}  // namespace variate::python
