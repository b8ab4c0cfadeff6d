"""Compares random requests under the algorithms tensorflow and xla with TensorFlow itself.

Exits with 1 if any element differs by more than docs/tensorflow.md allows.
"""

import argparse
import math
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import tensorflow as tf

import variate

FLOATS = ["float32", "float32", "float64", "float16", "bfloat16"]
MILLION = 1_000_000
XLA_QUANTILE_ERROR = 4e-15  # The error of XLA's float64 quantile function.


@dataclass
class Case:
    distribution: str
    dtype: str
    parameters: dict
    op: Callable  # From a seed tensor to TensorFlow's output.
    compute_tolerance: Callable | None = None  # From that output, in float64, to the tolerance. None is bit for bit.


def get_epsilon(dtype):
    return float(ml_dtypes.finfo(tf.as_dtype(dtype).as_numpy_dtype).eps)


def to_tensor(value, dtype):
    """Converts as TensorFlow converts Python numbers, which is through float32 for 16 bits."""
    return tf.convert_to_tensor(np.asarray(value).tolist(), dtype)


class CaseGenerator:
    def __init__(self, number):
        self.random = np.random.default_rng(number)

    def choose(self, options):
        return options[self.random.integers(len(options))]

    def generate_shape(self, large):
        if large:
            return self.choose([(MILLION,), (1000, 1000), (101, 9901), (333_335, 3), (101, 100, 101)])
        rank = self.choose([0, 1, 1, 2, 2, 2, 3, 3, 4])
        return tuple(int(self.random.integers(1, [0, 5000, 80, 20, 9][rank])) for _ in range(rank))

    def generate_seed(self, bits):
        return tuple(int(s) for s in self.random.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), 2))

    def generate_reals(self, shape, draw):
        """Returns a number, or with probability 0.3 an array over the shape's last axes."""
        trailing_shape = shape[self.random.integers(len(shape) + 1) :]
        return (
            draw(trailing_shape)
            if trailing_shape and self.random.random() < 0.3 and math.prod(trailing_shape) < 20_000
            else float(draw(None))
        )

    def generate_location_and_scale(self, shape, dtype, subnormal=True):
        if self.random.random() < 0.3:
            return 0.0, 1.0
        min_scale, max_scale = {"float16": (1e-5, 5e3), "float64": (1e-307, 1e307)}.get(dtype, (1e-37, 1e37))
        magnitude = self.choose([1, 1, 1, 0.02, 100, min_scale if subnormal else 1e-20, max_scale])
        return tuple(
            self.generate_reals(shape, lambda size: self.random.uniform(-3, 3, size) * magnitude) for _ in range(2)
        )

    def generate_uniform(self, algorithm, shape):
        dtype = self.choose(FLOATS)
        low, high = self.generate_location_and_scale(shape, dtype, subnormal=algorithm != "xla" or "16" in dtype)
        bounds = to_tensor(low, dtype), to_tensor(high, dtype)
        op = lambda seed: tf.random.stateless_uniform(shape, seed, *bounds, dtype)  # noqa: E731
        return Case("uniform", dtype, {"low": low, "high": high}, op)

    def generate_integers(self, algorithm, shape):
        dtype = self.choose(["int32", "int64"] * 4 + ["uint32", "uint64"])
        limits = np.iinfo(dtype)
        low, high, bounds = limits.min, limits.max + 1, (None, None)
        if limits.min < 0 and self.random.random() < 0.85:
            low, high = sorted(self.generate_seed(self.choose([4, 12, 32, limits.bits])))
            low, high = bounds = low, max(high, low + 1)
        op = lambda seed: tf.random.stateless_uniform(shape, seed, *bounds, dtype)  # noqa: E731
        return Case("integers", dtype, {"low": low, "high": high}, op)

    def create_scaled_case(self, distribution, op, shape, dtype, compute_z_tolerance):
        loc, scale = self.generate_location_and_scale(shape, dtype)
        arguments = to_tensor(loc, dtype), to_tensor(scale, dtype), dtype
        flush_threshold = 2.0 ** {"float16": -24, "float64": -1022}.get(dtype, -126)
        return Case(
            distribution,
            dtype,
            {"loc": loc, "scale": scale},
            lambda seed: op(shape, seed, *arguments),
            lambda x: (
                get_epsilon(dtype) * (abs(x) + abs(x - loc))
                + compute_z_tolerance(abs(x - loc), abs(scale))
                + 2 * flush_threshold
            ),
        )

    def generate_normal(self, algorithm, shape):
        dtype = self.choose(FLOATS)
        ulps = 1 if "16" in dtype else 4
        return self.create_scaled_case(
            "normal", tf.random.stateless_normal, shape, dtype, lambda z, _: ulps * get_epsilon(dtype) * z
        )

    def generate_truncated_normal(self, algorithm, shape):
        dtype = self.choose([d for d in FLOATS if (algorithm, d) != ("xla", "float16")])
        ulps = 1 if "16" in dtype else 4
        op = tf.random.stateless_truncated_normal
        extra_error = XLA_QUANTILE_ERROR if algorithm == "xla" else 0
        return self.create_scaled_case(
            "truncated_normal",
            op,
            shape,
            dtype,
            lambda z, magnitude: ulps * get_epsilon(dtype) * z + extra_error * magnitude,
        )

    def generate_parameterized_truncated_normal(self, algorithm, shape):
        dtype = self.choose(["float32", "float64"])
        loc = self.generate_reals(shape, lambda size: self.random.uniform(-2, 2, size))
        scale = self.generate_reals(shape, lambda size: self.random.uniform(0.1, 3, size))
        start, width = self.random.uniform(-7, 6), self.choose([0.1, 1, 3, 8, math.inf])
        low, high = loc + scale * self.choose([start, start, start, -math.inf]), loc + scale * (start + width)
        arguments = [to_tensor(value, dtype) for value in (loc, scale, low, high)]

        def compute_tolerance(x):
            z = (x - loc) / scale
            cdf_error = 5 * get_epsilon(dtype) * np.exp(z * z / 2)
            return get_epsilon(dtype) * (abs(x) + 4 * abs(x - loc)) + scale * (cdf_error + XLA_QUANTILE_ERROR)

        return Case(
            "truncated_normal",
            dtype,
            {"loc": loc, "scale": scale, "low": low, "high": high},
            lambda seed: tf.random.stateless_parameterized_truncated_normal(shape, seed, *arguments),
            compute_tolerance,
        )

    def generate_gamma(self, algorithm, shape):
        dtype = self.choose(FLOATS[:4])
        alphas = [1.0, 1.0, 0.01, 0.3, 0.999, 1.001, 2.5, 40.0, 1e4, *np.exp(self.random.uniform(-5, 5, 9))]
        alpha = self.generate_reals(shape, lambda size: self.random.choice(alphas, size))
        scale = self.choose([1.0, self.generate_reals(shape, lambda size: self.random.uniform(0.1, 5, size))])
        arguments = to_tensor(alpha, dtype), to_tensor(1 / scale, dtype), dtype

        def compute_tolerance(x):
            # The draw is the cube of a sum that cancels near 0, which magnifies the normal's last bits.
            amplified_error = 4e-15 * np.minimum(np.cbrt((alpha + 1) * scale / x), 1000)
            return x * (np.maximum(amplified_error, 5e-14) if dtype == "float64" else 2 * get_epsilon(dtype))

        op = lambda seed: tf.random.stateless_gamma(shape, seed, *arguments)  # noqa: E731
        return Case("gamma", dtype, {"alpha": alpha, "scale": scale}, op, compute_tolerance)

    def generate_categorical(self, algorithm, shape):
        dtype = self.choose(["int32", "int64"])
        categories = self.choose([1, 2, 7, 100, 3000] if shape[0] < 2000 else [5])
        logits = self.random.normal(self.choose([0, 900]), self.choose([0.1, 3, 300]), (shape[0], categories))
        logits[self.random.random(logits.shape) < self.choose([0, 0.3])] = self.choose([-math.inf, math.inf, math.nan])
        logits = logits.astype(tf.as_dtype(self.choose(FLOATS)).as_numpy_dtype)
        op = lambda seed: tf.random.stateless_categorical(logits, shape[1], seed, dtype)  # noqa: E731
        return Case("multinomial", dtype, {"logits": logits, "replacement": True}, op)


SHARED_OPS = ["uniform", "integers", "normal", "truncated_normal"]
OPS = [("tensorflow", op) for op in [*SHARED_OPS, "gamma", "categorical"]]
OPS += [("xla", op) for op in [*SHARED_OPS, "parameterized_truncated_normal"]]


def compare(client, number):
    """Returns request `number`'s row of the report, its size, how many elements differ, and any failure."""
    algorithm, op = OPS[number % len(OPS)]
    generator = CaseGenerator(number)
    shape = generator.generate_shape(large=number // len(OPS) % 10 == 9)
    if op == "categorical":
        shape = (math.prod(shape[:-1]), math.prod(shape[-1:]))
    case = getattr(generator, f"generate_{op}")(algorithm, shape)
    bits = 32 if op == "parameterized_truncated_normal" else generator.choose([8, 32, 64])
    seed = generator.generate_seed(bits)

    run = tf.function(case.op, jit_compile=True, autograph=False) if algorithm == "xla" else case.op
    expected = np.asarray(run(tf.constant(seed, tf.int64 if bits == 64 else tf.int32)).numpy())
    draw = getattr(client, case.distribution)
    arguments = {"seed": seed, "dtype": case.dtype, "algorithm": algorithm, **case.parameters}
    actual = draw(shape, **arguments)

    is_different = exceeds_tolerance = actual != expected
    if case.compute_tolerance is not None:
        with np.errstate(all="ignore"):
            exact = expected.astype(np.float64)
            exceeds_tolerance = is_different & ~(
                abs(actual.astype(np.float64) - exact) <= case.compute_tolerance(exact)
            )
    window = tuple(slice(generator.random.integers(size), None, generator.choose([1, 1, 3])) for size in shape)
    failure = None
    if exceeds_tolerance.any():
        examples = f"{actual[exceeds_tolerance][:2].tolist()} for {expected[exceeds_tolerance][:2].tolist()}"
        failure = f"{exceeds_tolerance.sum()} elements exceed the tolerance, such as {examples}"
    elif draw(shape, window=window, **arguments).tobytes() != actual[window].tobytes():
        failure = f"the window {window} differs from the full tensor"
    if failure:
        printable = {name: "an array" if isinstance(value, np.ndarray) else value for name, value in arguments.items()}
        failure = f"request {number}, {op} of shape {shape} with {printable}: {failure}"
    return (algorithm, op, case.dtype), actual.size, int(is_different.sum()), failure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="each request's number is its seed")
    parser.add_argument("--count", type=int, default=1100)
    options = parser.parse_args()

    # With more threads, stateless_categorical's stream depends on how they partition the rows.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.get_logger().setLevel("ERROR")
    client = variate.local()
    totals = defaultdict(lambda: np.zeros(3, np.int64))
    failure_count = 0
    for number in range(options.first, options.first + options.count):
        row, size, different_count, failure = compare(client, number)
        totals[row] += 1, size, different_count
        if failure:
            failure_count += 1
            print(failure, flush=True)

    print(f"{'algorithm':12}{'op':32}{'dtype':10}{'requests':>9}{'elements':>10}{'identical':>12}")
    for (algorithm, op, dtype), (request_count, size, different_count) in sorted(totals.items()):
        fraction = f"{1 - different_count / size:.5%}" if different_count else "all"
        print(f"{algorithm:12}{op:32}{dtype:10}{request_count:9}{size:10}{fraction:>12}")
    print(
        f"{failure_count} of {options.count} requests differ from TensorFlow {tf.__version__} by more than is allowed"
    )
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(main())
