#include "core/base/shape.h"

namespace variate {

Shape GetStrides(std::span<const int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Shape GetCoordinates(int64_t address, const Shape& shape) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; address /= shape[axis]) index[axis] = address % shape[axis];
  return index;
}

}  // namespace variate
