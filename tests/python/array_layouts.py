"""Arrays with equal values in different memory layouts."""

import numpy as np


def create_layouts(array):
    """Returns copies of a matrix that are byte-swapped, column-major, strided, reversed and unaligned."""
    wide = np.zeros((array.shape[0], 2 * array.shape[1]), array.dtype)
    wide[:, ::2] = array
    unaligned = np.frombuffer(bytearray(array.nbytes + 1), array.dtype, offset=1).reshape(array.shape)
    unaligned[...] = array
    swapped = array.astype(array.dtype.newbyteorder(">"))
    return [swapped, np.asfortranarray(array), wide[:, ::2], array[::-1].copy()[::-1], unaligned]
