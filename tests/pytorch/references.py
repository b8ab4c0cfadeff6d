"""The results of `variate.local()`, as tensors."""

import numpy as np
import torch

import variate

client = variate.local()


def to_tensor(array):
    memory = torch.from_numpy(np.ascontiguousarray(array).reshape(-1).view(np.uint8).copy())
    dtype = getattr(torch, array.dtype.name)
    return memory.view(dtype).reshape(array.shape) if array.size else torch.empty(array.shape, dtype=dtype)


def draw(distribution, shape, **arguments):
    return to_tensor(getattr(client, distribution)(tuple(shape), **arguments))


def compute_dropout(input, p, **arguments):
    mask = draw("bernoulli", input.shape, p=1 - p, **arguments)
    return input * mask / (1 - p)


def create_input(*shape, dtype=torch.float32, seed=0):
    return draw("normal", shape, seed=seed, dtype=dtype)


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)
