# Declares no sampling method, so that each keeps NumPy's overloads.
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._client import Client

type _Seed = int | str | np.integer | Sequence[int] | NDArray[np.integer] | np.random.SeedSequence
type _Source = np.random.BitGenerator | np.random.Generator | np.random.RandomState

class Generator(np.random.Generator):
    def __init__(self, seed: _Seed | _Source | None = None, *, client: Client | None = None) -> None: ...
