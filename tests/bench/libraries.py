"""Usage: libraries.py LIBRARY

Reads the names of cases, and answers each with that library's rate in millions a second, or 0 if it lacks the case.
Each library runs in a process of its own, since they need different environments.
"""

import ctypes
import os
import sys
from functools import partial

import numpy as np
from mkl_loader import load_mkl
from timing import measure_seconds

ELEMENT_COUNT = int(os.environ.get("N", 1 << 20))
WEIGHT_ROWS = np.random.default_rng(5).random((64, 1 << 17), dtype=np.float32) + np.float32(1e-9)
PROBABILITIES = WEIGHT_ROWS[0, :1000].astype(np.float64)
PROBABILITIES /= PROBABILITIES.sum()

# Each case as Variate's method, dtype and parameters. The two over WEIGHT_ROWS count the weights read.
CASES = {
    "uniform_f32": ("uniform", "float32", {}),
    "uniform_f64": ("uniform", "float64", {}),
    "integers_i32": ("integers", "int32", {"low": 0, "high": 1000}),
    "normal_f32": ("normal", "float32", {}),
    "normal_f64": ("normal", "float64", {}),
    "exponential_f32": ("exponential", "float32", {}),
    "truncnorm_f32": ("truncated_normal", "float32", {}),
    "gamma2.5_f32": ("gamma", "float32", {"alpha": 2.5}),
    "gamma2.5_f64": ("gamma", "float64", {"alpha": 2.5}),
    "gamma0.3_f32": ("gamma", "float32", {"alpha": 0.3}),
    "beta_f32": ("beta", "float32", {"a": 2, "b": 3}),
    "poisson4": ("poisson", "int32", {"rate": 4}),
    "poisson100": ("poisson", "int32", {"rate": 100}),
    "binomial": ("binomial", "int32", {"n": 1000, "p": 0.3}),
    "categorical_1k": ("multinomial", "int64", {"weights": PROBABILITIES, "replacement": True}),
    "tokens_64x128k": ("multinomial", "int64", {"weights": WEIGHT_ROWS}),
    "no_replace_64x128k_k100": ("multinomial", "int64", {"weights": WEIGHT_ROWS}),
    "permutation": ("permutation", "int64", {}),
}
DRAWS_PER_ROW = {"tokens_64x128k": 1, "no_replace_64x128k_k100": 100}


def create_variate_calls(case, algorithm):
    import variate

    method, dtype, parameters = CASES[case]
    out = np.empty((len(WEIGHT_ROWS), DRAWS_PER_ROW[case]) if case in DRAWS_PER_ROW else ELEMENT_COUNT, dtype)
    draw = getattr(variate.local(threads=1), method)
    yield partial(draw, out.shape, **parameters, seed=1, dtype=dtype, algorithm=algorithm, out=out)


def create_mkl_calls(case, generators):
    mkl = load_mkl()
    real = ctypes.c_double if case.endswith("f64") else ctypes.c_float
    precision_prefix = "d" if case.endswith("f64") else "s"
    method, dtype, parameters = CASES[case]
    functions = {
        "uniform": (f"v{precision_prefix}RngUniform", [real(0), real(1)]),
        "integers": ("viRngUniform", [0, 1000]),
        "normal": (f"v{precision_prefix}RngGaussian", [real(0), real(1)]),
        "exponential": ("vsRngExponential", [real(0), real(1)]),
        "gamma": (f"v{precision_prefix}RngGamma", [real(parameters.get("alpha", 0)), real(0), real(1)]),
        "beta": ("vsRngBeta", [real(2), real(3), real(0), real(1)]),
        "poisson": ("viRngPoisson", [ctypes.c_double(parameters.get("rate", 0))]),
        "binomial": ("viRngBinomial", [1000, ctypes.c_double(0.3)]),
    }
    if method not in functions:
        return
    name, arguments = functions[method]
    out = np.empty(ELEMENT_COUNT, dtype)
    for generator in generators:
        stream = ctypes.c_void_p()
        assert mkl.vslNewStream(ctypes.byref(stream), generator << 20, 1) == 0
        for variant in range(3 if method == "normal" else 1):
            call = partial(
                getattr(mkl, name), variant, stream, ELEMENT_COUNT, out.ctypes.data_as(ctypes.c_void_p), *arguments
            )
            assert call() == 0
            yield call


def create_numpy_calls(case):
    from scipy.stats import truncnorm

    rng = np.random.default_rng(1)
    method, dtype, parameters = CASES[case]
    if case not in DRAWS_PER_ROW:
        yield {
            "uniform": lambda: rng.random(ELEMENT_COUNT, dtype),
            "integers": lambda: rng.integers(1000, size=ELEMENT_COUNT, dtype=dtype),
            "normal": lambda: rng.standard_normal(ELEMENT_COUNT, dtype),
            "exponential": lambda: rng.standard_exponential(ELEMENT_COUNT, dtype),
            "truncated_normal": lambda: truncnorm(-2, 2).rvs(ELEMENT_COUNT, rng),
            "gamma": lambda: rng.standard_gamma(parameters["alpha"], ELEMENT_COUNT, dtype),
            "beta": lambda: rng.beta(2, 3, ELEMENT_COUNT),
            "poisson": lambda: rng.poisson(parameters["rate"], ELEMENT_COUNT),
            "binomial": lambda: rng.binomial(1000, 0.3, ELEMENT_COUNT),
            "multinomial": lambda: rng.choice(len(PROBABILITIES), ELEMENT_COUNT, p=PROBABILITIES),
            "permutation": lambda: rng.permutation(ELEMENT_COUNT),
        }[method]


def create_torch_calls(case):
    import torch

    torch.set_num_threads(1)
    method, dtype, parameters = CASES[case]
    tensor = torch.empty(ELEMENT_COUNT, dtype=getattr(torch, dtype))
    if method in ("uniform", "normal", "exponential"):
        yield getattr(tensor, method + "_")
    elif method == "integers":
        yield partial(tensor.random_, 1000)
    elif method == "truncated_normal":
        yield partial(torch.nn.init.trunc_normal_, tensor)
    elif method == "gamma":
        yield partial(torch._standard_gamma, tensor.fill_(parameters["alpha"]))
    elif method == "poisson":
        yield partial(torch.poisson, torch.full((ELEMENT_COUNT,), float(parameters["rate"])))
    elif method == "multinomial":
        yield partial(
            torch.multinomial,
            torch.tensor(parameters["weights"]),
            DRAWS_PER_ROW.get(case, ELEMENT_COUNT),
            case not in DRAWS_PER_ROW,
        )
    elif method == "permutation":
        yield partial(torch.randperm, ELEMENT_COUNT)


def create_jax_calls(case):
    import jax

    jax.config.update("jax_enable_x64", True)
    method, dtype, parameters = CASES[case]
    draw = {
        "uniform": lambda key, _: jax.random.uniform(key, (ELEMENT_COUNT,), dtype),
        "integers": lambda key, _: jax.random.randint(key, (ELEMENT_COUNT,), 0, 1000, dtype),
        "normal": lambda key, _: jax.random.normal(key, (ELEMENT_COUNT,), dtype),
        "truncated_normal": lambda key, _: jax.random.truncated_normal(key, -2, 2, (ELEMENT_COUNT,), dtype),
        "gamma2.5_f32": lambda key, _: jax.random.gamma(key, 2.5, (ELEMENT_COUNT,), dtype),
        "poisson100": lambda key, _: jax.random.poisson(key, parameters["rate"], (ELEMENT_COUNT,)),
        "tokens_64x128k": jax.random.categorical,
        "permutation": lambda key, _: jax.random.permutation(key, ELEMENT_COUNT),
    }
    if function := draw.get(case, draw.get(method)):
        compiled = partial(jax.jit(function), jax.random.key(1), jax.numpy.log(WEIGHT_ROWS))
        yield lambda: compiled().block_until_ready()


def create_tensorflow_calls(case):
    import tensorflow as tf

    method, dtype, parameters = CASES[case]
    seed = [1, 2]
    if method in ("uniform", "normal", "truncated_normal"):
        yield partial(getattr(tf.random, "stateless_" + method), [ELEMENT_COUNT], seed, dtype=dtype)
    elif method == "integers":
        yield partial(tf.random.stateless_uniform, [ELEMENT_COUNT], seed, 0, 1000, dtype)
    elif method == "gamma":
        yield partial(tf.random.stateless_gamma, [ELEMENT_COUNT], seed, parameters["alpha"], dtype=dtype)
    elif method == "poisson":
        yield partial(tf.random.stateless_poisson, [ELEMENT_COUNT], seed, float(parameters["rate"]))
    elif case in ("categorical_1k", "tokens_64x128k"):
        logits = tf.constant(np.log(np.atleast_2d(parameters["weights"])), tf.float32)
        yield partial(tf.random.stateless_categorical, logits, DRAWS_PER_ROW.get(case, ELEMENT_COUNT), seed)


# MKL's generators by number: MT19937, SFMT19937, ARS5 and Philox4x32-10.
LIBRARIES = {
    "v1": partial(create_variate_calls, algorithm="v1"),
    "aes": partial(create_variate_calls, algorithm="aes"),
    "MKL Philox": partial(create_mkl_calls, generators=[16]),
    "MKL best": partial(create_mkl_calls, generators=[8, 13, 15, 16]),
    "NumPy": create_numpy_calls,
    "PyTorch": create_torch_calls,
    "JAX": create_jax_calls,
    "TensorFlow": create_tensorflow_calls,
}

if __name__ == "__main__":
    for line in sys.stdin:
        case = line.strip()
        item_count = WEIGHT_ROWS.size if case in DRAWS_PER_ROW else ELEMENT_COUNT
        rates = [item_count / measure_seconds(call, 0.15) / 1e6 for call in LIBRARIES[sys.argv[1]](case)]
        print(max(rates, default=0), flush=True)
