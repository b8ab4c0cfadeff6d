"""One call of each sampling method of a Generator, for the tests that cover them all."""

import numpy as np

# Scalar arguments, without `size`.
UNIVARIATE = {
    "beta": (2.0, 3.0),
    "binomial": (100, 0.3),
    "chisquare": (5.0,),
    "exponential": (2.0,),
    "f": (5.0, 10.0),
    "gamma": (2.5, 2.0),
    "geometric": (0.1,),
    "gumbel": (1.0, 2.0),
    "hypergeometric": (500, 700, 100),
    "integers": (-5, 1000),
    "laplace": (1.0, 2.0),
    "logistic": (1.0, 2.0),
    "lognormal": (1.0, 0.5),
    "logseries": (0.8,),
    "negative_binomial": (10.0, 0.3),
    "noncentral_chisquare": (5.0, 2.0),
    "noncentral_f": (5.0, 10.0, 2.0),
    "normal": (1.0, 2.0),
    "pareto": (3.0,),
    "poisson": (4.0,),
    "power": (3.0,),
    "random": (),
    "rayleigh": (2.0,),
    "standard_cauchy": (),
    "standard_exponential": (),
    "standard_gamma": (2.5,),
    "standard_normal": (),
    "standard_t": (5.0,),
    "triangular": (1.0, 2.0, 4.0),
    "uniform": (1.0, 3.0),
    "vonmises": (1.0, 4.0),
    "wald": (1.0, 2.0),
    "weibull": (1.5,),
    "zipf": (2.5,),
}
MULTIVARIATE = {
    "dirichlet": ([1.0, 2.0, 0.5],),
    "multinomial": (50, [0.2, 0.3, 0.5]),
    "multivariate_hypergeometric": ([10, 20, 30], 25),
    "multivariate_normal": ([1.0, -1.0], [[2.0, 0.5], [0.5, 1.0]]),
}
DISTRIBUTIONS = UNIVARIATE | MULTIVARIATE


def shuffle_copy(rng, items, **options):
    items = items.copy()
    rng.shuffle(items, **options)
    return items


def call_distribution(name):
    return lambda rng: getattr(rng, name)(*DISTRIBUTIONS[name], size=(5, 20))


MATRIX = np.arange(60).reshape(6, 10)
CALLS = {name: call_distribution(name) for name in DISTRIBUTIONS} | {
    "random float32": lambda rng: rng.random(100, np.float32),
    "integers endpoint": lambda rng: rng.integers([0, 9] * 50, [5, 2**64 - 1] * 50, dtype=np.uint64, endpoint=True),
    "multinomial remainder": lambda rng: rng.multinomial(10**15, [0.1, 0.2, 0.0], 10),
    "multivariate_normal tol": lambda rng: rng.multivariate_normal([0, 0], [[1, 1.001], [1.001, 1]], 50, tol=0.01),
    "bytes": lambda rng: np.frombuffer(rng.bytes(101), np.uint8),
    "choice": lambda rng: rng.choice(MATRIX, 20, axis=1),
    "choice distinct": lambda rng: rng.choice(10**9, 100, replace=False),
    "choice distinct huge": lambda rng: rng.choice(2**63 - 1, 100, replace=False),
    "choice weighted": lambda rng: rng.choice(4, 100, p=[0.1, 0.2, 0.3, 0.4]),
    "choice weighted distinct": lambda rng: rng.choice(64, 30, replace=False, p=np.arange(64) / 2016),
    "permutation": lambda rng: rng.permutation(5000),
    "permuted": lambda rng: rng.permuted(MATRIX, axis=0),
    "shuffle": lambda rng: shuffle_copy(rng, MATRIX),
    "shuffle list": lambda rng: np.array(shuffle_copy(rng, list(range(100)))),
}
