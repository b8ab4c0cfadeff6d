"""Random operators for PyTorch whose results do not depend on sharding, batching or the device.

They compute in this process, so they require the `variate-engine` package.
"""

from . import _dtensor_rules  # noqa: F401  (Registers them.)
from ._cuda import synchronize
from ._functions import dropout, fill_, sample_tokens, stochastic_round
from ._initialization import initialize_
from ._sampler import ShuffleSampler

__all__ = ["ShuffleSampler", "dropout", "fill_", "initialize_", "sample_tokens", "stochastic_round", "synchronize"]
