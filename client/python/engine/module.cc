// The `variate_engine` module, which variate_engine.pyi describes.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arguments.h"
#include "catalogue.h"
#include "execution.h"
#include "generator.h"
#include "tensors.h"
#include "variate/cuda.h"
#include "variate/engine.h"
#include "variate/plan.h"

namespace variate::python {
namespace {

namespace nb = nanobind;

nb::object TryDraw(Engine& engine, nb::handle distribution, const nb::dict& parameters, nb::handle shape,
                   nb::handle seed, nb::handle path, nb::handle dtype, nb::handle algorithm, nb::handle window,
                   nb::handle keys, nb::handle out) {
  Spec spec;
  if (!ReadSpec({distribution, parameters, shape, seed, path, dtype, algorithm, window, keys}, spec) ||
      std::ranges::any_of(spec.parameters, RequiresConversion)) {
    return nb::none();
  }
  if (!out.is_none()) {
    if (!spec.dtype) spec.dtype = GetArrayDType(out);
    const auto bytes = spec.dtype ? GetWritableBytes(out, *spec.dtype) : std::nullopt;
    if (!bytes || OverlapsInput(*bytes, spec)) return nb::none();
  }
  const absl::StatusOr<Plan> plan = CreatePlan(std::move(spec));
  if (!plan.ok() || (!out.is_none() && !HasShape(out, plan->shape()))) return nb::none();
  nb::object result = out.is_none() ? TryAllocateArray(plan->dtype(), plan->shape()) : nb::borrow(out);
  if (!result.is_none()) Fill(engine, *plan, 0, result);
  return result;
}

// A plan, and references to the arrays that it reads.
struct OwningPlan {
  nb::list inputs;
  Plan plan;
};

// `name` is "keys" or a parameter's name.
void MarkDeviceArray(std::string_view name, Spec& spec) {
  if (const Array* array = name == "keys" ? std::get_if<Array>(spec.keys.get()) : nullptr) {
    Array device_array = *array;
    device_array.memory_space = MemorySpace::kDevice;
    spec.keys = std::make_shared<const Keys>(std::move(device_array));
    return;
  }
  const auto parameter = std::ranges::find(spec.parameters, name, &Parameter::name);
  if (parameter == spec.parameters.end()) throw nb::key_error(std::string(name).c_str());
  std::get<Array>(parameter->value).memory_space = MemorySpace::kDevice;
}

void InitPlan(OwningPlan* self, nb::handle distribution, const nb::dict& parameters, nb::handle shape, nb::handle seed,
              nb::handle path, nb::handle dtype, nb::handle algorithm, nb::handle window, nb::handle keys,
              const nb::list& device_parameter_names) {
  Spec spec;
  if (!ReadSpec({distribution, parameters, shape, seed, path, dtype, algorithm, window, keys}, spec)) {
    throw nb::type_error("the request holds a value that is not canonical; create it with variate.request");
  }
  for (const nb::handle name : device_parameter_names) MarkDeviceArray(nb::str(name).c_str(), spec);
  nb::list inputs = parameters.values();
  inputs.append(keys);
  absl::StatusOr<Plan> plan = CreatePlan(std::move(spec));
  ThrowIfError(plan.status());
  new (self) OwningPlan{std::move(inputs), *std::move(plan)};
}

void FillGpuMemory(const OwningPlan& owner, uintptr_t address, const std::vector<int64_t>& strides) {
  const absl::Status status = [&] {
    const GilRelease release;
    return FillOnGpuAndWait(owner.plan, reinterpret_cast<void*>(address), strides);
  }();
  if (absl::IsFailedPrecondition(status)) {
    throw InvalidArgumentError("out = a CUDA tensor: " + std::string(status.message()));
  }
  ThrowIfError(status);
}

}  // namespace

NB_MODULE(variate_engine, module) {
  ImportNumPy();
  nb::set_leak_warnings(false);  // A daemon thread's client outlives the interpreter.
  const nb::exception<InvalidArgumentError> error(module, "InvalidArgumentError", PyExc_ValueError);

  module.def("get_catalogue", &GetCatalogue);
  DefineGeneratorSupport(module);
  DefineTensorEngine(module);

  const auto any = nb::arg().none();
  nb::class_<OwningPlan>(module, "Plan")
      .def("__init__", &InitPlan, any, any, any, any, any, any, any, any, any, any)
      .def("fill_gpu_memory", &FillGpuMemory);
  nb::class_<Engine>(module, "Engine")
      .def(
          "__init__",
          [](Engine* self, std::optional<int> threads) { new (self) Engine(threads ? *threads : AvailableCpus()); },
          any)
      .def("fill", [](Engine& engine, const OwningPlan& plan, int64_t offset,
                      nb::handle out) { Fill(engine, plan.plan, offset, out); })
      .def("try_draw", &TryDraw, any, any, any, any, any, any, any, any, any, any);
}

}  // namespace variate::python
