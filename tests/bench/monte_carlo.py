"""The error and the speed of `sobol`, `antithetic` and `brownian` beside SciPy, MKL and NumPy, on one core.

MKL is skipped unless `make bench-peers` has installed it. The arguments select tables: `error`, `speed`.
"""

import collections
import ctypes
import sys
from functools import partial

import numpy as np
from asian_option import STEP_COUNT, TIMES, compute_payoffs, draw_paths
from mkl_loader import MKL_LIBRARY, load_mkl
from scipy.special import ndtri
from scipy.stats import qmc
from timing import measure_interleaved, measure_seconds, pin_to_one_core, print_header, print_row

import variate

PATH_COUNT = 4096
SEED_COUNT = 1024
ELEMENT_COUNT = 1 << 20
MKL_SOBOL = 6 << 20
# Beyond this, MKL has no direction numbers of its own.
MKL_MAX_DIMENSIONS = 40


def build_bridge_matrix():
    """Returns the matrix that maps a row of normals to a path: the end first, then the middles, breadth first."""
    times = np.concatenate([[0], TIMES])
    normals = iter(np.eye(STEP_COUNT))
    steps = np.zeros((STEP_COUNT + 1, STEP_COUNT))
    steps[-1] = np.sqrt(times[-1]) * next(normals)
    intervals = collections.deque([(0, STEP_COUNT)])
    while intervals:
        left, right = intervals.popleft()
        if (middle := (left + right) // 2) > left:
            share = (times[middle] - times[left]) / (times[right] - times[left])
            deviation = np.sqrt(share * (times[right] - times[middle]))
            steps[middle] = (1 - share) * steps[left] + share * steps[right] + deviation * next(normals)
            intervals.extend([(left, middle), (middle, right)])
    return steps[1:].T


def compare_errors(local):
    bridge = build_bridge_matrix()

    def draw_scipy_paths(seed):
        # The offset centers each point in its cell, so that none is 0.
        return ndtri(qmc.Sobol(STEP_COUNT, rng=seed).random(PATH_COUNT) + 2.0**-31) @ bridge

    sources = {"SciPy's scrambled Sobol": draw_scipy_paths}
    sources |= {name: partial(draw_paths, local, name, PATH_COUNT) for name in ("sobol", "antithetic", "v1")}
    print_header(f"Asian option, {PATH_COUNT} paths, {SEED_COUNT} seeds", "price", "RMS error", "ratio to SciPy's")
    baseline = None
    for name, draw in sources.items():
        prices = np.array([compute_payoffs(draw(seed)).mean() for seed in range(SEED_COUNT)])
        squares = (prices - prices.mean()) ** 2
        error, relative_uncertainty = prices.std(ddof=1), squares.std() / squares.mean() / np.sqrt(4 * SEED_COUNT)
        baseline = baseline or error
        cells = [f"{prices.mean():.4f}", f"{error:.3g} ± {relative_uncertainty:.1%}", f"{error / baseline:.2f}"]
        print("| " + " | ".join([name, *cells]) + " |", flush=True)


def measure_rate(call):
    return ELEMENT_COUNT / measure_seconds(call, 0.03) / 1e6


def compare_rates(name, call, peer_call):
    rate, peer_rate = measure_interleaved([partial(measure_rate, call), partial(measure_rate, peer_call)])
    print_row(name, [rate, peer_rate], [rate / peer_rate])


def get_shape(width):
    return ELEMENT_COUNT // width, width


def compare_normals(local):
    def draw_scipy_normals(engine):
        points = engine.reset().random(ELEMENT_COUNT // engine.d)
        return ndtri(points, out=points)

    print_header("float64 Sobol normals, millions a second", "Variate", "SciPy", "ratio")
    for width in 1, 4, 16, 64, 256, 4096:
        call = partial(local.normal, get_shape(width), dtype="float64", seed=1, algorithm="sobol")
        compare_rates(f"width {width}", call, partial(draw_scipy_normals, qmc.Sobol(width, rng=1)))


def fill_with_mkl(mkl, stream, out):
    is_double = out.dtype == np.float64
    function, real = (mkl.vdRngUniform, ctypes.c_double) if is_double else (mkl.vsRngUniform, ctypes.c_float)
    assert function(0, stream, out.size, ctypes.c_void_p(out.ctypes.data), real(0), real(1)) == 0


def compare_uniforms(local, mkl):
    print_header("Sobol uniforms, millions a second", "Variate", "MKL, unscrambled", "ratio")
    for dtype in "float32", "float64":
        for width in 1, 4, 16, MKL_MAX_DIMENSIONS:
            out, stream = np.empty(get_shape(width), dtype), ctypes.c_void_p()
            assert mkl.vslNewStream(ctypes.byref(stream), MKL_SOBOL, width) == 0
            call = partial(local.uniform, out.shape, seed=1, algorithm="sobol", out=out)
            compare_rates(f"{dtype}, width {width}", call, partial(fill_with_mkl, mkl, stream, out))


def compare_antithetic(local):
    print_header("normals, millions a second", "antithetic", "v1", "ratio")
    for dtype in "float32", "float64":
        for width in 1, 64, 4096:
            out = np.empty(get_shape(width), dtype)
            calls = (partial(local.normal, out.shape, seed=1, algorithm=name, out=out) for name in ("antithetic", "v1"))
            compare_rates(f"{dtype}, width {width}", *calls)


def compare_brownian(local):
    rng = np.random.default_rng(1)

    def draw_numpy_paths(shape):
        increments = rng.standard_normal(shape)
        return increments.cumsum(axis=1, out=increments)

    print_header("float64 Brownian paths, million steps a second", "Variate", "NumPy's cumsum", "ratio")
    for algorithm in "v1", "sobol":
        for step_count in 8, 64, 252, 16_384:
            shape = get_shape(step_count)
            call = partial(local.brownian, shape, dtype="float64", seed=1, algorithm=algorithm)
            compare_rates(f"{algorithm}, {step_count} steps", call, partial(draw_numpy_paths, shape))


def main(tables):
    pin_to_one_core()
    local = variate.local(threads=1)
    if "error" in tables:
        compare_errors(local)
    if "speed" in tables:
        compare_normals(local)
        if MKL_LIBRARY.exists():
            compare_uniforms(local, load_mkl())
        compare_antithetic(local)
        compare_brownian(local)


if __name__ == "__main__":
    main(sys.argv[1:] or ["error", "speed"])
