"""One core's rate of each replayed op, beside TensorFlow's own. Both sides allocate their output."""

import argparse
import statistics
import time
from functools import partial

import numpy as np
import tensorflow as tf
from timing import pin_to_one_core

import variate

SEED = (1, 2)
LOGITS = np.linspace(-3, 3, 1000, dtype=np.float32)[None]

# Distribution, Variate's parameters, TensorFlow's op, and the target ratio to the eager op.
CASES = [
    ("uniform", {}, tf.random.stateless_uniform, 5),
    ("normal", {}, tf.random.stateless_normal, 5),
    ("truncated_normal", {}, tf.random.stateless_truncated_normal, 5),
    (
        "integers",
        {"low": 0, "high": 1000, "dtype": "int32"},
        partial(tf.random.stateless_uniform, maxval=1000, dtype=tf.int32),
        None,
    ),
    ("gamma", {"alpha": 2.5}, partial(tf.random.stateless_gamma, alpha=2.5), 3),
    ("gamma", {"alpha": 0.3}, partial(tf.random.stateless_gamma, alpha=0.3), 3),
    (
        "multinomial",
        {"logits": LOGITS, "replacement": True},
        lambda shape, seed: tf.random.stateless_categorical(LOGITS, shape[1], seed),
        None,
    ),
]


def measure_median_seconds(calls, repeats):
    """Interleaves the calls, so that a change in the machine's speed affects each equally."""
    times = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, call_times in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            call_times.append(time.perf_counter() - start)
    return [statistics.median(call_times[1:]) for call_times in times]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1 << 20)
    parser.add_argument("--repeats", type=int, default=31)
    options = parser.parse_args()

    pin_to_one_core()
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    client = variate.local(threads=1)
    shape, seed = (1, options.size), tf.constant(SEED)

    print(f"Millions of elements a second, {options.size} a call, beside TensorFlow {tf.__version__}")
    print(f"{'algorithm':12}{'case':20}{'Variate':>9}{'TensorFlow':>12}{'ratio':>7}{'target':>8}")
    for algorithm, cases in (("tensorflow", CASES), ("xla", CASES[:4])):
        for name, parameters, op, target in cases:
            tensorflow_call = partial(op, shape)
            if algorithm == "xla":
                tensorflow_call, target = tf.function(lambda seed, op=op: op(shape, seed), jit_compile=True), None
            variate_call = partial(getattr(client, name), shape, seed=SEED, algorithm=algorithm, **parameters)
            rates = [
                options.size / 1e6 / s
                for s in measure_median_seconds([variate_call, partial(tensorflow_call, seed)], options.repeats)
            ]
            label = f"{name} {parameters.get('alpha', '')}"
            print(f"{algorithm:12}{label:20}{rates[0]:9.0f}{rates[1]:12.0f}{rates[0] / rates[1]:7.1f}{target or '':>8}")


if __name__ == "__main__":
    main()
