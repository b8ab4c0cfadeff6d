#pragma once

#include <string>

#include "variate/spec.h"

// NumPy's array files, as numpy.lib.format describes them.
namespace variate::command {

// Accepts either byte order, and C or Fortran layout.
Array ReadNpy(const std::string& path);

// The header that precedes a row-major, little-endian array's bytes. The format has no bfloat16.
std::string MakeNpyHeader(DType dtype, const Shape& shape);

}  // namespace variate::command
