"""Detects NumPy's masked elements, whose masks a conversion would drop."""

import numpy as np


def has_masked_elements(value: object) -> bool:
    # The first test avoids the slow import of numpy.ma.
    return hasattr(value, "_mask") and isinstance(value, np.ma.MaskedArray) and bool(np.ma.is_masked(value))
