#pragma once

#include <nanobind/nanobind.h>

namespace variate::python {

// Returns Distributions() as a list of the dicts that variate_engine.pyi describes.
nanobind::list GetCatalogue();

}  // namespace variate::python
