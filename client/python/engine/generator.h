#pragma once

#include <nanobind/nanobind.h>

namespace variate::python {

// Defines GeneratorFastPath, for variate/_numpy/sampler.py.
void DefineGeneratorSupport(nanobind::module_& module);

}  // namespace variate::python
