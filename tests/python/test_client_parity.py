"""Seeded random calls, valid and malformed, give equal bytes or equal errors in-process and remotely."""

import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import ml_dtypes
import numpy as np
from dlpack_tensor import Tensor

import variate

CALL_COUNT = 250  # For each distribution.
EDGE_NUMBERS = [0, -0.0, 1, -1, 2, 0.5, True, 1e-310, 1e300, np.inf, -np.inf, np.nan, 2**53 + 1, 10**30, 10**400]
EDGE_NUMBERS += [number(2**power) for number in (int, float) for power in (62, 63, 64)] + [2**64 - 1, -(2**63) - 1]
MALFORMED = [None, "1", "", b"1", 1j, 1.5, -1, 2**64, [], [[1], [2, 3]], [None], {1}, {1: 2}, object(), "\ud800"]
MALFORMED += [np.ma.array([1, 2], mask=[0, 1]), np.array("a"), np.zeros((1,) * 40), np.zeros(0), (1, 2, 3), [True]]
SCALAR_TYPES = [float, int, np.float64, np.float32, np.int64, np.uint8, Fraction, Decimal, np.array, np.longdouble]
ARRAY_FORMS = [
    np.asarray,
    np.ndarray.tolist,
    list,
    np.asfortranarray,
    np.ma.array,
    Tensor,
    lambda array: array.astype(object),
    lambda array: array.astype(array.dtype.newbyteorder()),
    lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
]
DTYPES = ["float64", "float16", "bfloat16", ml_dtypes.bfloat16, np.float32, " Float32", ">f8", float]
DTYPES += ["int8", "uint64", np.int32, np.dtype("longlong"), int, bool]


class CallGenerator(random.Random):
    def choose_form(self, forms, canonical_count=1):
        """The first forms are canonical. Half of the calls use only those, and so reach the fast path."""
        return self.choice(forms[:canonical_count] if self.is_canonical else forms)

    def generate_parameter(self, value, info, shape):
        """Returns the example's value or a boundary value, in a random representation."""
        if value is None or self.random() < 0.1:
            value = self.choice(EDGE_NUMBERS)
            if self.random() < 0.6:
                return value
        if np.ndim(value) == 0 and self.random() < 0.6:
            return self.choose_form(SCALAR_TYPES, 3)(value) if 0 <= value < 256 else value
        leading_shape = shape[self.randint(0, len(shape)) :]
        array = np.tile(value, (*leading_shape, *(1,) * info["row_axes"]) or 1)
        if array.dtype != object and np.all(abs(array.astype(float)) < 100) and self.random() < 0.3:
            array = array.astype(self.choice(["float16", "float32", "int8", "int64"]))
        return self.choose_form(ARRAY_FORMS)(array)

    def generate_out(self, shape, dtype):
        """Returns a function, since each client needs its own array."""
        if self.random() < 0.7:
            return lambda: None
        dtype = self.choice([dtype, dtype, "float64", "int32", ">f4"])
        shape = shape if self.random() < 0.9 else (*shape, 1)
        wrap = self.choose_form([np.asarray, np.asfortranarray, Tensor, lambda a: np.broadcast_to(a, a.shape)])
        return lambda: wrap(np.zeros(shape, dtype))

    def generate_call(self, entry):
        self.is_canonical = self.random() < 0.5
        shape = entry.get_example_shape(self.choice([0, 1, 2, 2, 3]), self.choice([1, 2, 4]))
        shape = self.choice([shape, shape, shape, shape[1:], (2, *shape), ()])
        arguments = {
            "shape": self.choose_form([tuple, list, lambda sizes: np.array(sizes, int)], 2)(shape),
            "seed": self.choose_form([0, -1, 2**64 - 1, "é", True, (1, -2), [3, 4], np.int8(5), np.arange(2)], 7),
        }
        for info in entry.parameters:
            if info["name"] in entry.example or self.random() < 0.15:
                value = entry.example.get(info["name"], info["default"])
                arguments[info["name"]] = self.generate_parameter(value, info, shape[: len(shape) - entry.by_rows])
        options = {
            "path": [(), ["a", 1], (2**63, ""), "layer", 7, range(2)],
            "keys": [["a", "b"], [("a", 1), 2**63], [1], np.arange(2), np.ones((3, 2), np.uint8), np.ones(2, bool), []],
            "dtype": DTYPES,
            "window": [..., 0, -1, np.s_[1:], np.s_[..., ::2], np.s_[None, :1], np.s_[::-1], 9],
            "algorithm": ["v1", "", " V1 ", "aes", "sobol", "antithetic", "tensorflow", "xla"],
        }
        arguments |= {name: self.choice(values) for name, values in options.items() if self.random() < 0.2}
        if self.random() < 0.2:
            name, value = self.choice([*arguments, *options]), self.choice(MALFORMED)
            arguments[name] = 0 if (name, value is None) == ("seed", True) else value
        return arguments, self.generate_out(shape, entry.default_dtype)


class RecordingEngine:
    """Counts the results of the engine's fast path, or disables it."""

    def __init__(self, engine, use_fast_path):
        self.engine, self.fill, self.use_fast_path, self.fast_path_count = engine, engine.fill, use_fast_path, 0

    def try_draw(self, *arguments):
        result = self.engine.try_draw(*arguments) if self.use_fast_path else None
        self.fast_path_count += result is not None
        return result


def create_local_client(use_fast_path):
    client = variate.local(threads=1)
    client._engine = RecordingEngine(client._engine, use_fast_path)
    return client


def record_outcome(client, name, arguments, out):
    """Any exception but `InvalidRequestError` fails the test."""
    try:
        result = getattr(client, name)(**arguments, out=out)
    except variate.InvalidRequestError as error:
        assert out is None or not getattr(out, "array", out).any()
        return "rejected", type(error), str(error)
    assert out is None or result is out
    result = getattr(result, "array", result)
    return "accepted", result.dtype, result.shape, result.tobytes()


def test_fast_path_slow_path_and_server_agree(catalogue_entry, remote):
    generator = CallGenerator(catalogue_entry.name)
    fast, slow = create_local_client(use_fast_path=True), create_local_client(use_fast_path=False)
    counts = Counter()
    for _ in range(CALL_COUNT):
        arguments, create_out = generator.generate_call(catalogue_entry)
        outcomes = [
            record_outcome(client, catalogue_entry.name, arguments, create_out()) for client in (fast, slow, remote)
        ]
        assert outcomes[0] == outcomes[1] == outcomes[2], arguments
        counts[outcomes[0][0]] += 1
    assert min(counts["accepted"], counts["rejected"]) > CALL_COUNT / 10
    assert CALL_COUNT / 50 < fast._engine.fast_path_count < counts["accepted"]
