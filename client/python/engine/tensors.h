#pragma once

#include <nanobind/nanobind.h>

namespace variate::python {

// Defines the class TensorEngine, which variate_engine.pyi describes.
void DefineTensorEngine(nanobind::module_& module);

}  // namespace variate::python
