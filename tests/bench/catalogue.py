"""Every distribution through `variate.local` beside NumPy's Generator, then threads, windows and sizes."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from distribution_catalogue import load_catalogue
from scipy.stats import truncnorm
from timing import measure_interleaved, measure_seconds, pin_to_one_core, print_header, print_row

import variate

ELEMENT_COUNT = int(os.environ.get("N", 1 << 20))
ROW_SIZE = 8
rng = np.random.default_rng(1)

# The peers that are not the Generator's method of the same name. Each takes the example's parameters in order.
NUMPY_FUNCTIONS = {
    "truncated_normal": partial(truncnorm.rvs, random_state=rng),
    "bernoulli": lambda p, size: rng.random(size) < p,
    "cauchy": lambda loc, scale, size: loc + scale * rng.standard_cauchy(size),
    "chi_square": rng.chisquare,
    "student_t": rng.standard_t,
    "von_mises": rng.vonmises,
    "noncentral_chi_square": rng.noncentral_chisquare,
}


def create_parameter_array(value):
    if isinstance(value, int):
        return value + rng.integers(0, 5, ELEMENT_COUNT)
    return value * rng.uniform(0.7, 1.4, ELEMENT_COUNT)


def create_elementwise_calls(local, entry):
    """Yields Variate's call and NumPy's, or None if NumPy has none, for scalar and then for array parameters."""
    numpy_function = NUMPY_FUNCTIONS.get(entry.name) or getattr(rng, entry.name, None)
    for parameters in entry.example, {name: create_parameter_array(value) for name, value in entry.example.items()}:
        yield (
            partial(getattr(local, entry.name), ELEMENT_COUNT, **parameters, seed=1),
            numpy_function and partial(numpy_function, *parameters.values(), size=ELEMENT_COUNT),
        )


def create_row_calls(local):
    """One set of parameters for all rows, then a set for each. NumPy has no call for the latter, so it is composed."""
    row_count = ELEMENT_COUNT // ROW_SIZE
    weights = rng.dirichlet(np.ones(ROW_SIZE), row_count)
    alphas = weights * ROW_SIZE + 1
    factor = np.linalg.cholesky(np.eye(ROW_SIZE) + 1)
    shape = (row_count, ROW_SIZE)
    multinomial = partial(local.multinomial, shape, replacement=True, seed=1)
    yield (
        "multinomial",
        [
            (partial(multinomial, weights=weights[0]), partial(rng.choice, ROW_SIZE, shape, p=weights[0])),
            (
                partial(multinomial, weights=weights),
                lambda: (weights.cumsum(1)[:, None, :] < rng.random((row_count, ROW_SIZE, 1))).sum(2),
            ),
        ],
    )
    ordered_rows = np.tile(np.arange(52), (ELEMENT_COUNT // 52, 1))
    yield (
        "permutation",
        [
            (partial(local.permutation, ELEMENT_COUNT, seed=1), partial(rng.permutation, ELEMENT_COUNT)),
            (
                partial(local.permutation, ordered_rows.shape, row_ids=np.arange(len(ordered_rows)), seed=1),
                partial(rng.permuted, ordered_rows, axis=1),
            ),
        ],
    )
    for dtype in ("float32", "float64"):
        dirichlet = partial(local.dirichlet, shape, dtype=dtype, seed=1)
        yield (
            f"dirichlet, {dtype}",
            [
                (partial(dirichlet, alpha=alphas[0]), partial(rng.dirichlet, alphas[0], row_count)),
                (
                    partial(dirichlet, alpha=alphas),
                    lambda: (gammas := rng.standard_gamma(alphas)) / gammas.sum(1, keepdims=True),
                ),
            ],
        )
    multivariate_normal = partial(local.multivariate_normal, shape, factor=factor, seed=1)
    yield (
        "multivariate_normal",
        [
            (partial(multivariate_normal, loc=loc), lambda loc=loc: loc + rng.standard_normal(shape) @ factor.T)
            for loc in (alphas[0], alphas)
        ],
    )
    times = weights.cumsum(1)
    yield (
        "brownian",
        [
            (
                partial(local.brownian, shape, times=t, seed=1),
                lambda t=t: (np.sqrt(np.diff(t, prepend=0)) * rng.standard_normal(shape)).cumsum(1),
            )
            for t in (times[0], times)
        ],
    )
    yield from create_table_calls(local, shape, weights, factor @ factor.T)


def create_table_calls(local, shape, weights, cov):
    """In NumPy's dtypes. NumPy takes no per-row colors, so its call with shared colors is the peer of both cases."""
    row_count, loc = shape[0], np.zeros(ROW_SIZE)
    for n in (1, 100, 10**6):
        counts = partial(local.multinomial_counts, shape, n=n, seed=1)
        yield (
            f"multinomial_counts, n = {n}",
            [(partial(counts, weights=w), partial(rng.multinomial, n, w, row_count)) for w in (weights[0], weights)],
        )
        colors = rng.integers(n, 4 * n, shape)
        counts = partial(local.multivariate_hypergeometric, shape, nsample=n, seed=1)
        peer = partial(rng.multivariate_hypergeometric, colors[0], n, row_count)
        yield (
            f"multivariate_hypergeometric, nsample = {n}",
            [(partial(counts, colors=c), peer) for c in (colors[0], colors)],
        )
    covs = cov * rng.uniform(1, 2, (row_count, 1, 1))
    normals = partial(local.multivariate_normal, shape, loc=loc, dtype="float64", seed=1)
    yield (
        "multivariate_normal, float64 cov",
        [
            (partial(normals, cov=cov), partial(rng.multivariate_normal, loc, cov, row_count)),
            (partial(normals, cov=covs), lambda: loc + np.matvec(np.linalg.cholesky(covs), rng.standard_normal(shape))),
        ],
    )


def measure_rate(call, size):
    return size / measure_seconds(call, 0.1) / 1e6


def measure_cpu_rate(call):
    """Returns the best rate within 30 ms of CPU time. A slower call runs once, which keeps the table's time bounded."""
    times = []
    while call and sum(times) < 0.03:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return ELEMENT_COUNT / min(times) / 1e6 if call else 0


def compare_catalogue(local):
    print_header("millions a second", "scalars", "NumPy", "arrays", "NumPy", "ratio, scalars", "ratio, arrays")
    elementwise = (
        (name, create_elementwise_calls(local, entry)) for name, entry in load_catalogue().items() if not entry.by_rows
    )
    for name, pairs in (*elementwise, *create_row_calls(local)):
        rates = measure_interleaved([partial(measure_cpu_rate, call) for pair in pairs for call in pair])
        print_row(name, rates, [rates[1] and rates[0] / rates[1], rates[3] and rates[2] / rates[3]])


def create_normal_measure(local, shape, **options):
    out = local.normal(shape, seed=1, **options)
    return partial(measure_rate, partial(local.normal, shape, seed=1, out=out, **options), out.size)


def create_arithmetic_measure(thread_count):
    """The machine's ceiling for threads, which is below their number if they share a core.

    Each thread makes one NumPy call, which releases the GIL and passes many times over an array in its L1 cache.
    """
    shape = (8192, 2048)
    pool = ThreadPoolExecutor(thread_count)

    def compute_sines(_):
        angles, sines = (
            np.lib.stride_tricks.as_strided(np.ones(shape[1], np.float32), shape, (0, 4)) for _ in range(2)
        )
        np.sin(angles, out=sines)

    size = thread_count * shape[0] * shape[1]
    return partial(measure_rate, lambda: list(pool.map(compute_sines, range(thread_count))), size)


def main():
    one_thread, two_threads = variate.local(threads=1), variate.local(threads=2)
    print_header("float32 normals, millions a second", "rate", "against", "ratio")

    def compare(name, *measures):
        rate, baseline = measure_interleaved(measures)
        print_row(name, [rate, baseline], [rate / baseline])

    for size in (ELEMENT_COUNT, 16 * ELEMENT_COUNT):
        compare(
            f"{size} on two threads, against one",
            create_normal_measure(two_threads, size),
            create_normal_measure(one_thread, size),
        )
    compare("NumPy's sines on two threads, against one", create_arithmetic_measure(2), create_arithmetic_measure(1))
    pin_to_one_core()
    baseline = create_normal_measure(one_thread, ELEMENT_COUNT)
    compare("ten times the size", create_normal_measure(one_thread, 10 * ELEMENT_COUNT), baseline)
    for start in (128, 100):
        window = np.s_[: ELEMENT_COUNT // 64, start : start + 64]
        compare(
            f"columns {start} to {start + 63} of a 2^30 x 2^29 matrix",
            create_normal_measure(one_thread, (2**30, 2**29), window=window),
            baseline,
        )
    compare_catalogue(one_thread)


if __name__ == "__main__":
    main()
