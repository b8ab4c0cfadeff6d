#include "catalogue.h"

#include <nanobind/stl/string_view.h>

#include <cmath>
#include <utility>

#include "variate/catalogue.h"

namespace variate::python {
namespace {

namespace nb = nanobind;

const char* GetKindName(ParameterKind kind) {
  switch (kind) {
    case ParameterKind::kReal:
      return "real";
    case ParameterKind::kInteger:
      return "integer";
    case ParameterKind::kFlag:
      return "flag";
  }
  std::unreachable();
}

nb::dict ToDict(const ParameterInfo& parameter) {
  nb::dict entry;
  entry["name"] = parameter.name;
  entry["kind"] = GetKindName(parameter.kind);
  entry["help"] = parameter.help;
  entry["required"] = parameter.required;
  entry["default"] = nb::none();
  if (!parameter.required && !std::isnan(parameter.default_value)) entry["default"] = parameter.default_value;
  entry["row_axes"] = parameter.row_axes;
  return entry;
}

nb::dict ToDict(const DistributionInfo& distribution) {
  nb::list parameters;
  for (const ParameterInfo& parameter : distribution.parameters) parameters.append(ToDict(parameter));
  nb::dict entry;
  entry["name"] = distribution.name;
  entry["summary"] = distribution.summary;
  entry["default_dtype"] = NameOf(distribution.default_dtype());
  entry["by_rows"] = distribution.by_rows;
  entry["parameters"] = parameters;
  entry["example"] = distribution.example;
  return entry;
}

}  // namespace

nb::list GetCatalogue() {
  nb::list catalogue;
  for (const DistributionInfo& distribution : Distributions()) catalogue.append(ToDict(distribution));
  return catalogue;
}

}  // namespace variate::python
