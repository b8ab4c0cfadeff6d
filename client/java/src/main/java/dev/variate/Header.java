package dev.variate;

import dev.variate.v1.Tensor;

/** The metadata of the whole window, from the first reply. */
record Header(ElementType<?> type, long[] shape, long elementCount, String algorithm) {
  static Header of(Tensor tensor, String algorithm) {
    var type =
        ElementType.of(tensor.getDtype())
            .orElseThrow(
                () ->
                    Errors.dataLoss(
                        "the reply has dtype = %d, which this client does not support",
                        tensor.getDtypeValue()));
    var shape = new long[tensor.getShapeCount()];
    long elements = 1;
    for (int axis = 0; axis < shape.length; axis++) {
      shape[axis] = tensor.getShape(axis);
      elements *= shape[axis];
    }
    return new Header(type, shape, elements, algorithm);
  }
}
