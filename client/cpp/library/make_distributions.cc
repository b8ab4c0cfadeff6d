// Writes variate/distributions.h, one typed function for each entry of the engine's catalogue.

#include <cctype>
#include <cmath>
#include <fstream>
#include <ostream>
#include <string>

#include "variate/catalogue.h"

namespace {

std::string ToCamelCase(std::string_view name) {
  std::string result;
  bool starts_word = true;
  for (const char c : name) {
    if (c != '_') result += starts_word ? static_cast<char>(std::toupper(c)) : c;
    starts_word = c == '_';
  }
  return result;
}

void WriteField(const variate::ParameterInfo& parameter, std::ostream& out) {
  out << "  // " << parameter.help << "\n";
  if (parameter.required) {
    out << "  Argument " << parameter.name << ";\n";
    return;
  }
  out << "  OptionalArgument " << parameter.name << " = {};";
  if (!std::isnan(parameter.default_value)) out << "  // By default, " << parameter.default_value << ".";
  out << "\n";
}

void WriteDistribution(const variate::DistributionInfo& distribution, std::ostream& out) {
  const std::string name = ToCamelCase(distribution.name);
  out << "struct " << name << "Parameters {\n";
  for (const auto& parameter : distribution.parameters) WriteField(parameter, out);
  out << "};\n\n// " << distribution.summary << "\n";
  out << "inline Spec " << name << "(" << name << "Parameters parameters, Spec spec) {\n";
  out << "  spec.distribution = \"" << distribution.name << "\";\n";
  out << "  spec.parameters.clear();\n";
  for (const auto& parameter : distribution.parameters) {
    out << "  std::move(parameters." << parameter.name << ").MoveInto(spec, \"" << parameter.name << "\");\n";
  }
  out << "  Argument::MarkOmittedBound(spec);\n";
  out << "  return spec;\n}\n\n";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ofstream out(argv[1]);
  out << R"(// Generated from the engine's catalogue. Each function makes a request from a distribution's
// parameters and the rest of a Spec, as in Gamma({.alpha = 2.5}, {.shape = {2, 3}, .seed = 42}).
#pragma once

#include <utility>

#include "variate/argument.h"
#include "variate/spec.h"

namespace variate::dist {

)";
  for (const auto& distribution : variate::Distributions()) WriteDistribution(distribution, out);
  out << "}  // namespace variate::dist\n";
  return out.flush() ? 0 : 1;
}
