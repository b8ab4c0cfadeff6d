"""One record for each distribution: its exact CDF, its test parameters, its plot and its row in the docs.

A CDF is P(X <= x), from mpmath and SciPy, with Variate's parameter names. x is an mpmath number, so it can lie halfway
between two float64 values or far below the smallest.
"""

import math
from math import inf, nan

import numpy as np
from scipy import integrate, special, stats

from .record_types import Record, make_grid, mp

RECORDS: dict[str, Record] = {}

# From this shape on, the asymptotic forms below have errors under 1e-7, and SciPy's functions are slow or inaccurate.
LARGE_SHAPE = 1e7
BELOW_1 = 1 - 2**-53
BELOW_10 = 10 - 2**-49
LOCATION_SCALE_GRID = make_grid(
    "loc scale",
    float16=[(0, 1), (-3.7, 0.02), (1000.3, 0.6), (0, 1e-7)],
    float32=[(1e6 + 0.02, 0.05), (-1e30, 1e25), (0, 1e-40), (2e38, 4e36)],
    float64=[(1e15 + 0.125, 0.2), (0, 1e-318), (-1e308, 2e306)],
)
LOC_LIMITS = [({"loc": loc, "scale": 0}, loc) for loc in (0, -2.5, 0.1)]
# Values of every dtype, values to round up and down, subnormals, and ties of float16, bfloat16 and float32.
EQUAL_BOUND_LIMITS = [
    ({"low": value, "high": value}, value)
    for value in (0, 2.5, -65280, 0.1, -0.7, 1e-7, 1e-40, 5e-324, 1 + 2**-11, 1 + 3 * 2**-8, -1 - 3 * 2**-24)
]


def add_record(name, **fields):
    RECORDS[name] = Record(name=name, **fields)


def add_location_scale_record(name, **fields):
    add_record(
        name, typical={"loc": 1, "scale": 2}, smooth=("loc", "scale"), limits=LOC_LIMITS, long_run=[{}], **fields
    )


def standard_normal_cdf(z):
    # mpmath's erfc overflows on the largest doubles.
    return mp.erfc(-z / mp.sqrt(2)) / 2 if abs(z) < 1e150 else mp.mpf(z > 0)


def edgeworth_cdf(z, skewness):
    """Edgeworth's series, up to the skewness."""
    return standard_normal_cdf(z) - mp.npdf(z) * skewness * (z * z - 1) / 6


def uniform_cdf(x, low=0, high=1):
    return (x - low) / (high - low)


add_record(
    "uniform",
    cdf=uniform_cdf,
    grids=[
        make_grid(
            "low high",
            float16=[(0, 1), (-1, 1), (-1, 0), (0, 3), (0.1, 0.7), (-1000, -990), (-1e-7, 3e-7), (-65504, 65504)],
            float32=[
                (1e6, 1e6 + 1),
                (-3e38, 3e38),
                (0, 8e37),
                (0, 9e37),
                (-8e-19, 0),
                (-9e-19, 0),
                (-1e-44, 1e-44),
                (-1, 1e-30),
            ],
            float64=[
                (1e15, 1e15 + 1),
                (-1.7e308, 1.7e308),
                (0, 4e307),
                (0, 5e307),
                (0, 1e-241),
                (0, 2e-241),
                (-5e-323, 5e-323),
            ],
        )
    ],
    typical={"low": 0, "high": 1},
    smooth=("low", "high"),
    limits=EQUAL_BOUND_LIMITS,
    long_run=[{"low": 1, "high": 3}],
    invalid=[
        ("low", {"low": 2, "high": 1}),
        ("low", {"low": 1e39, "high": 1e39}),
        ("low", {"low": 1.001, "high": 1.002, "dtype": "bfloat16"}),
        ("high", {"high": 1e39}),
        ("low", {"low": -7e4, "dtype": "float16"}),
    ],
    plot_range=(-1.5, 2.5),
    plot_parameters=[{"low": 0, "high": 1}, {"low": -1, "high": 2}],
    conditions="`low` = `high`, or a value of the dtype in [`low`, `high`); both within ±`max`",
    method="`low + (high - low) u`, rounded down",
)


def integers_cdf(x, low, high):
    return uniform_cdf(x + 1, low, high)


add_record(
    "integers",
    cdf=integers_cdf,
    grids=[
        make_grid(
            "low high",
            int32=[
                (5, 6),
                (0, 2),
                (1, 7),
                (-100, 100),
                (0, 2**31),
                (-(2**31), 2**30),
                (-(2**31), 2**31 - 1),
                (-(2**31), 2**31),
            ],
            int64=[(0, 2**32), (0, 2**32 + 1), (-5, 10**15), (-(2**63), 2**62), (-(2**63), 1), (-(2**63), 2**63)],
        )
    ],
    typical={"low": 3, "high": 100},
    long_run=[{"dtype": "uint32", "low": 0, "high": 3 * 10**9}, {"dtype": "int64", "low": 0, "high": 3 * 2**61}],
    invalid=[
        ("low", {"low": 5, "high": 5}),
        ("low", {"low": -1, "high": 5, "dtype": "uint64"}),
        ("low", {"low": -129, "high": 5, "dtype": "int8"}),
        ("high", {"low": 0, "high": 129, "dtype": "int8"}),
        ("high", {"low": 0, "high": 2**63 + 1}),
        ("high", {"low": 0, "high": 2.5}),
    ],
    plot_range=(0, 12),
    plot_parameters=[{"low": 1, "high": 7}],
    conditions="`low` < `high` ≤ `max` + 1; `high` is excluded. The dtype may be bool",
    method="Lemire (2019): exactly uniform",
)


def normal_cdf(x, loc=0, scale=1):
    return standard_normal_cdf((x - loc) / scale)


add_location_scale_record(
    "normal",
    cdf=normal_cdf,
    grids=[LOCATION_SCALE_GRID],
    invalid=[
        ("scale", {"scale": -1e-300}),
        ("scale", {"scale": 1e38}),
        ("loc", {"loc": -7e4, "dtype": "float16"}),
        ("dtype", {"dtype": "int32"}),
        ("shape", {"shape": (2**32, 2**32)}),
        ("shape", {"shape": (-1,)}),
        ("shape", {"shape": (-2, -2)}),
    ],
    plot_range=(-5, 5),
    plot_parameters=[{"loc": 0, "scale": 1}, {"loc": 2, "scale": 0.5}],
    conditions="|`loc`| + 7.2 `scale` ≤ `max`",
    method="inversion, after Giles (2011)",
    tails=("±9.15", "±9.15"),
)


def truncated_normal_cdf(x, loc, scale, low, high):
    if (low - loc) < (loc - high):
        return 1 - truncated_normal_cdf(-x, -loc, scale, -high, -low)
    # A far interval needs more digits, and so does a narrow one.
    spans = [span / scale for span in (low - loc, high - low) if span and mp.isfinite(span)]
    with mp.extraprec(2 * sum(abs(mp.mag(span)) for span in spans)):
        above_low, above_x, above_high = (standard_normal_cdf((loc - at) / scale) for at in (low, x, high))
        return (above_low - above_x) / (above_low - above_high)


add_record(
    "truncated_normal",
    cdf=truncated_normal_cdf,
    grids=[
        make_grid(
            "loc scale low high",
            float16=[
                *[(0, 1, -2, 2), (0, 1, -inf, inf), (0, 1, 0, inf), (0, 1, -inf, 0), (5, 0.02, 4.9, 5.01)],
                # The normal proposal needs the nearer bound 0.3 beyond the mode, and a width of 2.
                *[(0, 1, -0.3, 1.71), (0, 1, -0.3, 1.69), (0, 1, -0.29, 1.72), (0, 1, -1.71, 0.3), (0, 1, -1.72, 0.29)],
                # The uniform proposal applies up to a width of 1.5 divided by the exponential's rate.
                *[
                    (0, 1, 0, 1.49),
                    (0, 1, 0, 1.51),
                    (0, 1, 3, 3.45),
                    (0, 1, 3, 3.46),
                    (0, 1, -3.45, -3),
                    (0, 1, -3.46, -3),
                ],
                *[(0, 1, -0.29, 1.4), (0, 1, -0.29, 1.5), (0, 1, -0.99, 0.99), (0, 1, -1e-3, 2e-3), (0, 1e9, -1, 3)],
                *[(0, 1, 8, inf), (0, 1, -inf, -40), (-1e4, 1, 0, inf), (1e9, 1e4, -inf, 1)],
            ],
            float32=[
                (0, 1, 1e3, 1e3 + 1),
                (0, 1e38, -3e38, 3e38),
                (-3e38, 1e38, 0, 3e38),
                (0, 1e-40, 1e-40, 1),
                (1e60, 1e30, 0, 1),
            ],
            float64=[
                (0, 1, 1e7, inf),
                (-9e99, 1, 0, 1),
                (-2e100, 1, 0, 1),
                (-1e308, 1e308, 1e308, 1.7e308),
                (0, 1, 0, 1e-320),
            ],
        )
    ],
    typical={"loc": 1, "scale": 2},
    smooth=("loc", "scale"),
    limits=LOC_LIMITS + EQUAL_BOUND_LIMITS,
    long_run=[{"low": -2, "high": 2}, {"low": -0.5, "high": 1}, {"low": 3, "high": inf}],
    invalid=[
        ("low", {"low": 2, "high": 1}),
        ("low", {"low": 1 + 1e-9, "high": 1 + 2e-9}),
        ("low", {"low": 7e4, "high": inf, "dtype": "float16"}),
        ("scale", {"scale": 0, "low": 1, "high": 2}),
    ],
    plot_range=(-3, 5),
    plot_parameters=[{"low": -2, "high": 2}, {"low": 2.5, "high": np.inf}],
    conditions="`low` = `high`, or a value of the dtype in [`low`, `high`]. The bounds are absolute, may be "
    "infinite, and default to `loc` ∓ 2 `scale`",
    method="rejection from a normal, uniform or exponential, depending on the interval (Robert 1995)",
)


def lognormal_cdf(x, loc=0, scale=1):
    return normal_cdf(mp.log(x), loc, scale)


add_record(
    "lognormal",
    cdf=lognormal_cdf,
    grids=[
        make_grid(
            "loc scale",
            float16=[(0, 1), (3, 1e-3), (-14, 3)],
            float32=[
                (0, 12),
                (80.1, 1e-5),
                (-80.1, 1e-5),
                (-100, 20),
                (0, 1e-6),
                (3.3, 1e-7),
                (3.3, 0.00195),
                (3.3, 0.00196),
            ],
            float64=[(0, 98), (700.1, 1e-12), (-740, 5), (-1e4, 1400)],
        )
    ],
    is_positive=True,
    typical={"loc": 0.5, "scale": 1},
    smooth=("loc", "scale"),
    limits=[({"loc": 0, "scale": 0}, 1)],
    long_run=[{}, {"dtype": "float32", "loc": 3.3, "scale": 1e-3}],
    invalid=[("scale", {"scale": 13})],
    plot_range=(0, 4),
    plot_parameters=[{"scale": 1}, {"scale": 0.25}],
    conditions="-1e30 ≤ `loc`; `loc` + 7.2 `scale` ≤ log `max`. Both parameters describe the log",
    method="the exponential of a normal",
    tails=("exp(±9.15)", "exp(±9.15)"),
)


def exponential_cdf(x, scale=1):
    return -mp.expm1(-x / scale)


add_record(
    "exponential",
    cdf=exponential_cdf,
    grids=[make_grid("scale", float16=[1, 2000, 1e-7], float32=[1e37, 1e-40], float64=[6e306, 1e-318])],
    is_positive=True,
    typical={"scale": 2},
    smooth=("scale",),
    limits=[({"scale": 0}, 0)],
    long_run=[{}],
    invalid=[("scale", {"scale": 3000, "dtype": "float16"})],
    plot_range=(0, 5),
    plot_parameters=[{"scale": 1}, {"scale": 2}],
    conditions="27.73 `scale` ≤ `max`",
    method="inversion",
    tails=("1.2e-10 to 22.9", "2.7e-20 to 45.1"),
)


def gumbel_cdf(x, loc=0, scale=1):
    return mp.exp(-mp.exp(min((loc - x) / scale, 1000)))


add_location_scale_record(
    "gumbel",
    cdf=gumbel_cdf,
    grids=[LOCATION_SCALE_GRID],
    invalid=[("scale", {"scale": -1}), ("scale", {"scale": 2e37})],
    plot_range=(-4, 10),
    plot_parameters=[{"scale": 1}, {"scale": 2}],
    conditions="|`loc`| + 27.73 `scale` ≤ `max`",
    method="inversion",
    tails=("-3.13 to 22.9", "-3.81 to 45.1"),
)


def laplace_cdf(x, loc=0, scale=1):
    tail = mp.exp(-abs(x - loc) / scale) / 2
    return tail if x < loc else 1 - tail


add_location_scale_record(
    "laplace",
    cdf=laplace_cdf,
    grids=[LOCATION_SCALE_GRID],
    invalid=[("scale", {"scale": -1}), ("scale", {"scale": 2e37})],
    plot_range=(-6, 6),
    plot_parameters=[{"scale": 1}, {"scale": 2}],
    conditions="|`loc`| + 27.73 `scale` ≤ `max`",
    method="inversion",
    tails=("±22.2", "±44.4"),
)


def logistic_cdf(x, loc=0, scale=1):
    return 1 / (1 + mp.exp((loc - x) / scale))


add_location_scale_record(
    "logistic",
    cdf=logistic_cdf,
    grids=[LOCATION_SCALE_GRID],
    invalid=[("scale", {"scale": -1}), ("scale", {"scale": 2e37})],
    plot_range=(-10, 10),
    plot_parameters=[{"scale": 1}, {"scale": 2}],
    conditions="|`loc`| + 28.43 `scale` ≤ `max`",
    method="inversion",
    tails=("±22.9", "±45.1"),
)


def cauchy_cdf(x, loc=0, scale=1):
    return 0.5 + mp.atan((x - loc) / scale) / mp.pi


add_location_scale_record(
    "cauchy",
    cdf=cauchy_cdf,
    grids=[
        make_grid(
            "loc scale",
            float16=[(0, 9e-8)],
            float32=[(0, 1), (1e6 + 0.02, 0.05), (-5, 4e26), (0, 1e-40)],
            float64=[(1e300, 2e296)],
        )
    ],
    invalid=[("scale", {"dtype": "float16"})],
    plot_range=(-8, 8),
    plot_parameters=[{"scale": 1}, {"scale": 2}],
    conditions="|`loc`| + 7e11 `scale` ≤ `max`, which float16 meets only at tiny scales",
    method="inversion",
    tails=("±2.7e9", "±1.2e19"),
)


def gamma_cdf(x, alpha, scale=1, log=False):
    x = (mp.exp(x) if log else x) / scale
    if alpha >= LARGE_SHAPE:  # Wilson and Hilferty's cube root.
        return standard_normal_cdf((mp.cbrt(x / alpha) - 1 + 1 / (9 * alpha)) * 3 * mp.sqrt(alpha))
    if min(x, alpha) < 1e-100:
        return mp.exp(alpha * mp.log(x) - mp.loggamma(alpha + 1))
    return mp.mpf(special.gammainc(float(alpha), float(x)))


add_record(
    "gamma",
    cdf=gamma_cdf,
    grids=[
        make_grid(
            "alpha scale",
            float16=[
                (1e-30, 1),
                (1e-3, 1),
                (0.1, 30),
                (0.5, 1),
                (BELOW_1, 1),
                (1, 1),
                (1.5, 1e-6),
                (2.5, 3),
                (30, 1),
                (1e4, 1),
                (5e-324, 1),
                (1e-40, 30),
            ],
            float32=[
                (1e-5, 1),
                (0.01, 1e36),
                (0.01, 1e-30),
                (1e6, 1),
                (1e9, 0.3),
                (1e9, 1e-45),
                (1e13, 1),
                (1e50, 1e-30),
            ],
            float64=[(1e-300, 1), (1e-3, 1e300), (1e18, 1), (1e18, 1e-300), (1e30, 1)],
        ),
        make_grid(
            "alpha scale",
            {"log": True},
            float16=[(1e-3, 1), (0.5, 1e300), (BELOW_1, 1), (1, 1), (30, 1e-300)],
            float32=[(1e-30, 1), (1e9, 1), (1e9, 1e-9)],
            float64=[(1e-300, 1), (1e18, 1)],
        ),
    ],
    is_positive=True,
    typical={"alpha": 2.5, "scale": 2},
    smooth=("scale",),
    limits=[
        ({"alpha": 0}, 0),
        ({"alpha": 0, "scale": 0}, 0),
        ({"alpha": 0, "scale": 1e308}, 0),
        ({"scale": 0}, 0),
        ({"alpha": 0.5, "scale": 0}, 0),
    ],
    long_run=[{"alpha": 1}, {"alpha": 0.3}, {"alpha": 1e-3, "log": True}],
    invalid=[
        ("alpha", {"alpha": -5e-324}),
        ("alpha", {"alpha": 0, "log": True}),
        ("alpha", {"alpha": 1e-300, "log": True}),
        ("alpha", {"alpha": 1e-306, "log": True, "dtype": "float64"}),
        ("alpha", {"alpha": 1e5, "dtype": "float16"}),
        ("alpha", {"alpha": 1e-4, "log": True, "dtype": "float16"}),
        ("scale", {"alpha": 1, "scale": 0, "log": True}),
        ("scale", {"alpha": 1, "scale": 1e38}),
    ],
    plot_range=(0, 12),
    plot_parameters=[{"alpha": 1}, {"alpha": 2.5}, {"alpha": 6}],
    conditions="`alpha` ≥ 0, where 0 gives 0; (`alpha` + 7.45 √`alpha` + 27.73) `scale` ≤ `max`. With `log`: "
    "`scale` > 0, `alpha` ≥ 1e-305, and about 27.73 / `alpha` ≤ `max`",
    method="Marsaglia and Tsang (2000), in log space below `alpha` = 1. `log` gives the log of the same draw, "
    "which cannot underflow",
)


def chi_square_cdf(x, df):
    return gamma_cdf(x, df / 2, 2)


add_record(
    "chi_square",
    cdf=chi_square_cdf,
    grids=[
        make_grid(
            "df", float16=[1e-30, 0.01, 1, 2 * BELOW_1, 2, 7.5, 1e4, 5e-324], float32=[1e9], float64=[1e-300, 1e18]
        )
    ],
    is_positive=True,
    typical={"df": 4},
    limits=[({"df": 0}, 0)],
    long_run=[{"df": 1e6}],
    invalid=[("df", {"df": 1e39})],
    plot_range=(0, 20),
    plot_parameters=[{"df": 3}, {"df": 8}],
    conditions="`df` ≥ 0, where 0 gives 0; otherwise as a gamma of `df` / 2 with scale 2",
    method="gamma",
)


def beta_cdf(x, a, b):
    if not 0 < x < 1:
        return mp.mpf(x >= 1)
    if min(a, b) >= LARGE_SHAPE:
        z = (x - a / (a + b)) * (a + b) * mp.sqrt((a + b + 1) / (a * b))
        skewness = 2 * (b - a) * mp.sqrt((a + b + 1) / (a * b)) / (a + b + 2)
        return edgeworth_cdf(z, skewness)
    return beta_cdf_below_half(x, a, b) if x <= 0.5 else 1 - beta_cdf_below_half(1 - x, b, a)


def beta_cdf_below_half(x, a, b):
    if b >= LARGE_SHAPE * max(a, 1):
        return gamma_cdf(-mp.log1p(-x) * (b + (a - 1) / 2), a)
    if x < 1e-100 or max(a, b) < 1e-100:
        return x**a / (a * mp.beta(a, b))
    return mp.mpf(special.betainc(float(a), float(b), float(x)))


add_record(
    "beta",
    cdf=beta_cdf,
    grids=[
        make_grid(
            "a b",
            float16=[
                *[(1e-30, 1e-30), (1e-30, 3e-30), (1e-3, 1e-3), (0.5, 0.5), (BELOW_1, 1), (1, BELOW_1), (1, 1), (2, 3)],
                *[(0.01, 5), (5, 0.01), (300, 700), (0.3, 1e6), (1e6, 0.3), (1e-30, 1e9), (1e9, 1e-30)],
                *[(5e-324, 1e-323), (1e-310, 3e-310), (1e-305, 1e-307), (1e-40, 3e-40), (1e-35, 1e-38), (1e-310, 2)],
            ],
            float32=[
                (1e4, 1e9),
                (10001, 1e9),
                (1e6, 1e6),
                (1e13, 2e13),
                (1e30, 1e5),
                (1e9, 1e9),
                (1e9, 3e9),
                (1e9, 2),
                (2, 1e9),
                (1e9, 1e3),
                (1e3, 1e9),
                (0.05, 1e30),
            ],
            float64=[
                (1e-300, 2e-300),
                (1e-300, 1e18),
                (1e18, 1e18),
                (3e18, 1e18),
                (1e18, 100),
                (3, 1e18),
                (0.01, 1e300),
            ],
        )
    ],
    get_support=lambda a, b: (0, 1),
    is_positive=True,
    typical={"a": 2, "b": 30},
    limits=[
        ({"a": 0}, 0),
        ({"b": 0}, 1),
        ({"a": 0, "b": 5e-324}, 0),
        ({"a": 5e-324, "b": 0}, 1),
        ({"a": 1e30, "b": 0}, 1),
    ],
    long_run=[{"a": 0.5, "b": 3}, {"dtype": "float32", "a": 2e4, "b": 1e5}],
    invalid=[("b", {"a": 1, "b": -1}), ("a", {"a": 0, "b": 0})],
    plot_range=(0, 1),
    plot_parameters=[{"a": 2, "b": 5}, {"a": 0.5, "b": 0.5}],
    conditions="both at least 0, and not both 0: `a` = 0 gives 0, and `b` = 0 gives 1. At most 1e30, except in float64",
    method="`X / (X + Y)` for two gammas, scaled so that they never both underflow",
)


def student_t_cdf(x, df):
    if df >= 1e12:
        return standard_normal_cdf(x)
    tail = beta_cdf(df / (df + x * x), df / 2, mp.mpf(0.5)) / 2
    return tail if x < 0 else 1 - tail


add_record(
    "student_t",
    cdf=student_t_cdf,
    grids=[
        make_grid("df", float16=[2.7, 5, 100, 1e9, inf], float32=[0.32, 1, 2 * BELOW_1, 2, 1e300], float64=[0.04, 1e18])
    ],
    typical={"df": 5},
    long_run=[{"df": 1.5}],
    invalid=[
        ("df", {"df": 0.01}),
        ("df", {"df": 0.01, "dtype": "float64"}),
        ("df", {"df": 1, "dtype": "float16"}),
        ("df", {"df": 0}),
    ],
    plot_range=(-5, 5),
    plot_parameters=[{"df": 1}, {"df": 10}],
    conditions="`df` ≥ 2.62 in float16, 0.32 in bfloat16 and float32, 0.04 in float64. inf gives a standard normal",
    method="a normal divided by the square root of a gamma",
)


def weibull_cdf(x, a):
    return exponential_cdf(min(x**a, 1000))


add_record(
    "weibull",
    cdf=weibull_cdf,
    grids=[make_grid("a", float16=[0.3, 1, 1.5, 500], float32=[0.038, 1e6, 1e9], float64=[0.0047, 1e15, 1e18])],
    is_positive=True,
    typical={"a": 1.5},
    smooth=("a",),
    limits=[({"a": 0}, 0), ({"a": inf}, 1)],
    long_run=[{"a": 1.5}],
    invalid=[("a", {"a": 0.01}), ("a", {"a": 5e-324}), ("a", {"a": -1})],
    plot_range=(0, 3),
    plot_parameters=[{"a": 1.5}, {"a": 5}],
    conditions="`a` ≥ 0.3 in float16, 0.038 in bfloat16 and float32, 0.0047 in float64. inf gives 1, and 0 gives "
    "0, as in NumPy",
    method="inversion",
    tails=("the exponential's, to the power 1 / `a`", "likewise"),
)


def pareto_cdf(x, a):
    return exponential_cdf(a * mp.log1p(x))


add_record(
    "pareto",
    cdf=pareto_cdf,
    grids=[make_grid("a", float16=[2.6, 3, 100, 1e7], float32=[0.32, 1, 1e9, 1e40], float64=[0.04, 1e18, 1e300])],
    is_positive=True,
    typical={"a": 3},
    smooth=("a",),
    limits=[({"a": inf}, 0)],
    long_run=[{"a": 3}],
    invalid=[("a", {"a": 0.1}), ("a", {"a": 0})],
    plot_range=(0, 3),
    plot_parameters=[{"a": 1}, {"a": 3}],
    conditions="`a` ≥ 2.51 in float16, 0.32 in bfloat16 and float32, 0.04 in float64. inf gives 0",
    method="inversion. This is the Lomax form, which starts at 0",
    tails=("up to exp(22.9 / `a`) - 1", "up to exp(45.1 / `a`) - 1"),
)


def triangular_cdf(x, left, mode, right):
    if x < mode:
        return (x - left) ** 2 / ((right - left) * (mode - left))
    return 1 - (right - x) ** 2 / ((right - left) * (right - mode))


add_record(
    "triangular",
    cdf=triangular_cdf,
    grids=[
        make_grid(
            "left mode right",
            float16=[(-1, 0, 3), (0, 0, 1), (0, 1, 1), (-0.7, -0.69, 0.1), (1000.3, 1001, 1013), (-65504, 9, 65504)],
            float32=[(1e6 + 0.02, 1e6 + 0.3, 1e6 + 0.9), (-3e38, 2e38, 3e38), (0, 1e-41, 1e-40), (-1, 0, 1e-30)],
            float64=[(1e15, 1e15 + 0.25, 1e15 + 1), (-1.7e308, -1e308, 1.7e308), (-1e-318, 0, 3e-318)],
        )
    ],
    get_support=lambda left, mode, right: (left, right),
    typical={"left": -1, "mode": 0, "right": 3},
    smooth=("left", "mode", "right"),
    limits=[(dict.fromkeys(("left", "mode", "right"), value), value) for _, value in EQUAL_BOUND_LIMITS],
    long_run=[{"left": -1, "mode": 0, "right": 3}],
    invalid=[
        ("left", {"left": 1, "mode": 0, "right": 2}),
        ("mode", {"left": 0, "mode": 3, "right": 2}),
        ("right", {"left": 0, "mode": 0, "right": 1e39}),
        ("left", {"left": 1.001, "mode": 1.001, "right": 1.002, "dtype": "bfloat16"}),
    ],
    plot_range=(-1.5, 3.5),
    plot_parameters=[{"left": -1, "mode": 0, "right": 3}, {"left": 0, "mode": 2, "right": 2}],
    conditions="`left` ≤ `mode` ≤ `right`, within ±`max`; `left` = `right`, or a value of the dtype between them",
    method="inversion",
)


def rayleigh_cdf(x, scale=1):
    return exponential_cdf((x / scale) ** 2 / 2)


add_record(
    "rayleigh",
    cdf=rayleigh_cdf,
    grids=[make_grid("scale", float16=[1, 1e-6, 8000], float32=[1e-40, 4e37], float64=[1e-318, 2e307])],
    is_positive=True,
    typical={"scale": 2},
    smooth=("scale",),
    limits=[({"scale": 0}, 0)],
    long_run=[{}],
    invalid=[("scale", {"scale": -1}), ("scale", {"scale": 1e38})],
    plot_range=(0, 7),
    plot_parameters=[{"scale": 1}, {"scale": 2}],
    conditions="7.45 `scale` ≤ `max`",
    method="inversion",
    tails=("1.5e-5 to 6.76", "2.3e-10 to 9.49"),
)


def wald_cdf(x, mean, scale):
    root = mp.sqrt(scale / x)
    reflected = mp.exp(2 * scale / mean) * standard_normal_cdf(-root * (x / mean + 1))
    return standard_normal_cdf(root * (x / mean - 1)) + reflected


add_record(
    "wald",
    cdf=wald_cdf,
    grids=[
        make_grid(
            "mean scale",
            float16=[(3, 2), (1, 1), (1, 30), (0.1, 1e-3), (1000.3, 1e9), (1e-6, 1e-6)],
            float32=[(1e9, 1), (1, 1e-9), (1.1, 1e13), (1e-30, 1e-40), (1e50, 1), (inf, 3), (2e38, 1e50)],
            float64=[(1e18, 1), (1e300, 1e-300), (1, 1e30), (1e-300, 1e-310), (1e305, 1e305)],
        )
    ],
    is_positive=True,
    typical={"mean": 3, "scale": 2},
    limits=[({"mean": 0}, 0), ({"scale": 0}, 0), ({"mean": 0, "scale": 0}, 0), ({"scale": inf}, 3)],
    long_run=[{"mean": 3, "scale": 2}, {"mean": 1, "scale": 50}],
    invalid=[
        ("mean", {"mean": -1, "scale": 1}),
        ("scale", {"mean": 1, "scale": -1}),
        ("mean", {"mean": inf, "scale": inf}),
        ("mean", {"mean": 100, "scale": 1, "dtype": "float16"}),
    ],
    plot_range=(0, 3),
    plot_parameters=[{"mean": 1, "scale": 1}, {"mean": 1, "scale": 8}],
    conditions="both at least 0, where 0 gives 0; about `mean` (2 + 52 `mean` / `scale`) ≤ `max`, or "
    "2^80 `scale` ≤ `max`. An infinite `scale` gives `mean`, and an infinite `mean` a Lévy distribution",
    method="Michael, Schucany and Haas (1976), with roots that do not cancel",
)


def von_mises_cdf(x, mu, kappa):
    unit = 1 / math.sqrt(max(kappa, 1))

    def integrate_to(angle):
        end = float(min(abs(angle) / unit, 40))
        area = integrate.quad(lambda z: math.exp(-2 * (math.sqrt(kappa) * math.sin(z * unit / 2)) ** 2), 0, end)[0]
        return mp.sign(angle) * area

    def count_turns_to(angle):
        turns = mp.nint(angle / (2 * mp.pi))
        return turns + integrate_to(angle - 2 * mp.pi * turns) / (2 * integrate_to(mp.pi))

    return count_turns_to(x - mu) - count_turns_to(-mp.pi - mu)


add_record(
    "von_mises",
    cdf=von_mises_cdf,
    grids=[
        make_grid(
            "mu kappa",
            float16=[(1, 4), (0, 0), (2, 1e-10), (-3, 0.3), (7, 1.5), (math.pi, 100), (-1e15, 30)],
            float32=[(0, 1e12), (1.1, 1e12), (-math.pi, 1e10), (0, 1e80)],
            float64=[(0.5, 5e-324), (3, 1e30), (0, 1.7e308)],
        )
    ],
    get_support=lambda mu, kappa: (-mp.pi, mp.pi),
    typical={"mu": 1, "kappa": 4},
    limits=[({"kappa": inf}, 1), ({"mu": 0, "kappa": inf}, 0), ({"mu": -7, "kappa": inf}, float(2 * mp.pi - 7))],
    long_run=[{"mu": 2, "kappa": 1}, {"mu": 0, "kappa": 50}],
    invalid=[("kappa", {"mu": 0, "kappa": -1}), ("mu", {"mu": 1e16, "kappa": 1})],
    plot_range=(-math.pi, math.pi),
    plot_parameters=[{"mu": 0, "kappa": 4}, {"mu": 2, "kappa": 1}],
    conditions="|`mu`| ≤ 1e15; `kappa` ≥ 0, where 0 gives a uniform angle and inf gives `mu`. Draws are in [-π, π]",
    method="rejection from a truncated logistic distribution",
)


def power_cdf(x, a):
    return x**a


add_record(
    "power",
    cdf=power_cdf,
    grids=[make_grid("a", float16=[5e-324, 1e-3, 0.3, 1, 3, 500], float32=[1e6, 1e9], float64=[1e15, 1e18])],
    get_support=lambda a: (0, 1),
    is_positive=True,
    typical={"a": 3},
    smooth=("a",),
    limits=[({"a": 0}, 0), ({"a": inf}, 1)],
    long_run=[{"a": 3}],
    invalid=[("a", {"a": -1})],
    plot_range=(0, 1),
    plot_parameters=[{"a": 0.7}, {"a": 3}],
    conditions="`a` ≥ 0, where 0 gives 0 and inf gives 1",
    method="inversion",
    tails=("down to exp(-22.9 / `a`)", "down to exp(-45.1 / `a`)"),
)


def f_cdf(x, dfnum, dfden):
    if dfden == inf:
        return chi_square_cdf(x * dfnum, dfnum)
    if dfnum == inf:
        return 1 - chi_square_cdf(dfden / x, dfden)
    odds = x * dfnum / dfden
    if odds <= 1:
        return beta_cdf(odds / (1 + odds), dfnum / 2, dfden / 2)
    return 1 - beta_cdf(1 / (1 + odds), dfden / 2, dfnum / 2)


add_record(
    "f",
    cdf=f_cdf,
    grids=[
        make_grid(
            "dfnum dfden",
            float16=[(5, 20), (1, 10), (2 * BELOW_1, 30), (2, 30), (1e-30, 5), (300, 700), (3, inf), (inf, 12)],
            float32=[(1, 1), (1e-3, 0.65), (4, 2 * BELOW_1), (4, 2), (1e9, 1e9), (1e13, 3e13), (1e9, 3)],
            float64=[(0.01, 0.08), (5e-324, 1), (1e18, 1e18), (3, 1e18)],
        )
    ],
    is_positive=True,
    typical={"dfnum": 5, "dfden": 20},
    limits=[({"dfnum": 0}, 0), ({"dfnum": inf, "dfden": inf}, 1)],
    long_run=[{"dfnum": 5, "dfden": 20}, {"dfnum": 1, "dfden": 3}],
    invalid=[
        ("dfnum", {"dfnum": -1, "dfden": 5}),
        ("dfden", {"dfnum": 1, "dfden": 0}),
        ("dfden", {"dfnum": 1, "dfden": 0.5}),
        ("dfden", {"dfnum": 5, "dfden": 4, "dtype": "float16"}),
        ("dfnum", {"dfnum": 1e-6, "dfden": 100, "dtype": "float16"}),
    ],
    plot_range=(0, 4),
    plot_parameters=[{"dfnum": 5, "dfden": 20}, {"dfnum": 50, "dfden": 50}],
    conditions="`dfnum` ≥ 0, where 0 gives 0; `dfden` ≥ 0.63 in bfloat16 and float32, 0.079 in float64, and about 7 in "
    "float16. Either may be inf",
    method="the quotient of two gammas, scaled so that they never both underflow",
)


def compute_noncentral_cdf(get_central_cdf, x, df, nonc):
    """The Poisson mixture of `get_central_cdf(x, df)`, or Patnaik's two-moment fit at a large `nonc`."""
    if nonc >= 100 * LARGE_SHAPE:
        scale = (df + 2 * nonc) / (df + nonc)
        return get_central_cdf(x / scale, (df + nonc) / scale)
    counts = np.arange(int(nonc / 2 + 7 * mp.sqrt(nonc / 2) + 12))
    weights = stats.poisson.pmf(counts, float(nonc / 2))
    return mp.fsum(weight * get_central_cdf(x, df + 2 * count) for count, weight in enumerate(weights.tolist()))


def noncentral_f_cdf(x, dfnum, dfden, nonc):
    return compute_noncentral_cdf(lambda y, df: f_cdf(y / df, df, dfden), x * dfnum, dfnum, nonc)


add_record(
    "noncentral_f",
    cdf=noncentral_f_cdf,
    grids=[
        make_grid(
            "dfnum dfden nonc",
            float16=[(5, 20, 3), (BELOW_1, 30, 2), (1, 30, 2), (3, inf, 0)],
            float32=[(2, 1, 4), (0.01, 2 * BELOW_1, 0.1), (0.5, 4, 1e10), (1e12, 1e13, 1e12)],
            float64=[(1e-200, 5, 1), (1e-3, 0.09, 0), (7, 1e18, 1e18)],
        )
    ],
    is_positive=True,
    typical={"dfnum": 5, "dfden": 20, "nonc": 3},
    long_run=[{"dfnum": 5, "dfden": 20, "nonc": 3}, {"dfnum": 0.5, "dfden": 1.5, "nonc": 2}],
    invalid=[
        ("dfnum", {"dfnum": 0, "dfden": 5, "nonc": 1}),
        ("dfden", {"dfnum": 1, "dfden": 0.5, "nonc": 1}),
        ("nonc", {"dfnum": 1, "dfden": 5, "nonc": -1}),
        ("nonc", {"dfnum": 1, "dfden": 100, "nonc": 1e39}),
    ],
    plot_range=(0, 8),
    plot_parameters=[{"dfnum": 5, "dfden": 20, "nonc": 1}, {"dfnum": 5, "dfden": 20, "nonc": 9}],
    conditions="`dfnum` > 0 and `nonc` ≥ 0, both at most 1e300; `dfden` as for `f`, with `max` divided by "
    "1 + `nonc` / `dfnum`",
    method="a noncentral chi-square divided by a gamma",
)


def noncentral_chi_square_cdf(x, df, nonc):
    return compute_noncentral_cdf(chi_square_cdf, x, df, nonc)


add_record(
    "noncentral_chi_square",
    cdf=noncentral_chi_square_cdf,
    grids=[
        make_grid(
            "df nonc",
            float16=[(4, 10), (1e-30, 3), (0.3, 0), (0.3, 0.5), (BELOW_1, 30), (1, 2), (3 - 2**-51, 1), (3, 0)],
            float32=[(0.5, 1e10), (2, 1e13), (1e13, 1e13), (1e9, 5)],
            float64=[(1e-300, 1e-3), (0.01, 1e18), (1e18, 1e18)],
        )
    ],
    is_positive=True,
    typical={"df": 4, "nonc": 10},
    limits=[({"df": 0, "nonc": 0}, 0)],
    long_run=[{"df": 2, "nonc": 10}, {"df": 0.5, "nonc": 3}],
    invalid=[
        ("df", {"df": -1, "nonc": 1}),
        ("df", {"df": 1e39, "nonc": 1}),
        ("nonc", {"df": 1, "nonc": 65000, "dtype": "float16"}),
    ],
    plot_range=(0, 35),
    plot_parameters=[{"df": 3, "nonc": 2}, {"df": 4, "nonc": 10}],
    conditions="both at least 0; `df` + `nonc` + 14.9 √(`df` / 2 + `nonc`) + 55.5 ≤ `max`. At `df` = 0, a draw is 0 "
    "with probability exp(-`nonc` / 2)",
    method="a gamma plus a squared, shifted normal. Below `df` = 1, an exponential replaces the usual Poisson draw",
)


def bernoulli_cdf(x, p):
    return 1 - p if x < 1 else 1


add_record(
    "bernoulli",
    cdf=bernoulli_cdf,
    grids=[make_grid("p", bool=[0, 1e-300, 1e-5, 0.3, 0.5, 1 - 1e-5, 1])],
    typical={"p": 0.3},
    limits=[({"p": 0}, 0), ({"p": 1}, 1)],
    long_run=[{"p": 1e-7}],
    invalid=[("p", {"p": 1 + 2**-52})],
    plot_range=(0, 1),
    plot_parameters=[{"p": 0.3}],
    conditions="`p` from 0 to 1",
    method="a comparison with an 85-bit uniform",
)


def geometric_cdf(x, p):
    return -mp.expm1(x * mp.log1p(-p))


add_record(
    "geometric",
    cdf=geometric_cdf,
    grids=[
        make_grid(
            "p",
            int32=[1, BELOW_1, 0.999, 0.5, 0.2, 1e-3, 2e-8],
            int64=[2**-30 * 1.01, 2**-30 * 0.99, 1e-12, 1e-17, 4e-18],
        )
    ],
    is_positive=True,
    typical={"p": 0.3},
    limits=[({"p": 1}, 1)],
    long_run=[{"dtype": "int32", "p": 0.01}, {"dtype": "int64", "p": 1e-17}],
    invalid=[("p", {"p": 0}), ("p", {"p": 1e-20}), ("p", {"p": 1e-9, "dtype": "int32"})],
    plot_range=(0, 12),
    plot_parameters=[{"p": 0.5}, {"p": 0.2}],
    conditions="`p` from about 27.73 / `max` (3.1e-18 in int64) to 1. Counts trials, so it starts at 1",
    method="inversion; in two parts below `p` = 2^-30, so that the low bits are random",
)


def poisson_cdf(x, rate):
    return 1 - gamma_cdf(rate, x + 1)


add_record(
    "poisson",
    cdf=poisson_cdf,
    grids=[
        make_grid(
            "rate",
            int32=[0, 1e-300, 1e-5, 0.1, 1, 4, BELOW_10, 10, 10.5, 14, 31, 100, 1234.5, 1e6, 2e9],
            int64=[1e12 + 0.5, 2.0**53 - 1, 1e16, 2.0**62],
        )
    ],
    typical={"rate": 4},
    limits=[({"rate": 0}, 0)],
    long_run=[{"dtype": "int32", "rate": 9.5}, {"dtype": "int32", "rate": 14}, {"dtype": "int64", "rate": 1e16}],
    invalid=[
        ("rate", {"rate": -1}),
        ("rate", {"rate": 120, "dtype": "int8"}),
        ("rate", {"rate": 2**31 - 1000, "dtype": "int32"}),
        ("rate", {"rate": 1e19}),
    ],
    plot_range=(0, 28),
    plot_parameters=[{"rate": 3}, {"rate": 14}],
    conditions="`rate` from 0 to 2^62",
    method="inversion below 10, then Hörmann's PTRS (1993) with [a corrected hat](quality.md#rejection-hats)",
)


def binomial_cdf(x, n, p):
    return 1 - beta_cdf(p, x + 1, n - x) if x < n else 1


add_record(
    "binomial",
    cdf=binomial_cdf,
    grids=[
        make_grid(
            "n p",
            int32=[
                *[(0, 0.5), (7, 0), (7, 1), (1, 0.3), (3, 0.5), (5, 0.9), (19, 0.5), (20, 0.5), (21, 0.5 + 2**-53)],
                *[
                    (100, 0.0999),
                    (100, 0.1001),
                    (100, 0.8999),
                    (100, 0.9001),
                    (1000, 0.3),
                    (10**6, 0.999),
                    (10**9, 0.5),
                ],
                *[(2**62, 1e-300), (2**62, 2e-18), (2**62, 3e-18), (2**62 - 1, 1e-12), (2**31 - 1, 1 - 1e-9)],
            ],
            int64=[
                (2**53 + 1, 0.5),
                (2**62, 0.3),
                (2**62 - 1, 0.7),
                (2**62 - 1, BELOW_1),
                (2**55 + 1, BELOW_1),
                (2**62, 1),
            ],
        )
    ],
    get_support=lambda n, p: (0, n),
    typical={"n": 100, "p": 0.3},
    limits=[({"n": 0}, 0), ({"p": 0}, 0), ({"p": 1}, 100)],
    long_run=[{"dtype": "int32", "n": 30, "p": 0.7}, {"dtype": "int32", "n": 100, "p": 0.3}],
    invalid=[
        ("n", {"n": -1, "p": 0.5}),
        ("n", {"n": 2.5, "p": 0.5}),
        ("n", {"n": 128, "p": 1, "dtype": "int8"}),
        ("n", {"n": 200, "p": 0.5, "dtype": "int8"}),
    ],
    plot_range=(0, 40),
    plot_parameters=[{"n": 20, "p": 0.3}, {"n": 40, "p": 0.7}],
    conditions="`n` from 0 to 2^62; `p` from 0 to 1",
    method="inversion while the rarer outcome's mean is below 10, then Hörmann's BTRS (1993)",
)


def negative_binomial_cdf(x, n, p):
    return beta_cdf(p, n, x + 1)


add_record(
    "negative_binomial",
    cdf=negative_binomial_cdf,
    grids=[
        make_grid(
            "n p",
            int32=[
                (5, 1),
                (1e-300, 0.5),
                (1e-3, 1e-4),
                (0.5, 0.5),
                (BELOW_1, 0.1),
                (1, 0.1),
                (5, 0.4),
                (1e3, 0.99),
                (1e9, 0.5),
                (5e-324, 0.5),
            ],
            int64=[(1, 1e-17), (0.01, 1e-15), (1e16, BELOW_1), (1e18, 0.3), (2.0**62, 0.5)],
        )
    ],
    typical={"n": 5, "p": 0.5},
    limits=[({"n": 0}, 0), ({"n": 0, "p": 5e-324}, 0), ({"p": 1}, 0)],
    long_run=[{"dtype": "int32", "n": 5, "p": 0.4}],
    invalid=[
        ("p", {"n": 1, "p": 1e-19}),
        ("p", {"n": 5, "p": 0.1, "dtype": "int8"}),
        ("p", {"n": 0, "p": 0}),
        ("n", {"n": -1, "p": 0.5}),
    ],
    plot_range=(0, 24),
    plot_parameters=[{"n": 2, "p": 0.4}, {"n": 10, "p": 0.5}],
    conditions="real `n` ≥ 0, where 0 gives 0; 0 < `p` ≤ 1. Counts failures",
    method="a Poisson with a gamma rate",
)


def sum_series(get_term, integrate_term, last):
    """The sum of the terms from 1 to `last`. From term 257 on, it follows Euler and Maclaurin."""
    head = mp.mpf(math.fsum(map(get_term, range(1, int(min(last, 256)) + 1))))
    if last <= 256:
        return head
    slopes = [get_term(int(k) + 1) - get_term(int(k)) for k in (256, last)]
    return head + integrate_term(last + 0.5) - integrate_term(mp.mpf(256.5)) - (slopes[1] - slopes[0]) / 24


def zipf_cdf(x, a):
    series = (lambda k: k ** -float(a), lambda y: y ** (1 - a) / (1 - a))
    return sum_series(*series, x) / sum_series(*series, mp.mpf(2**63 - 1))


add_record(
    "zipf",
    cdf=zipf_cdf,
    grids=[make_grid("a", int32=[2.3, 3, 5, 12, 1000], int64=[1 + 2**-52, 1 + 1e-9, 1.008, 1.009, 1.1, 1.5, 2])],
    is_positive=True,
    typical={"a": 3},
    limits=[({"a": 1000}, 1), ({"a": inf}, 1)],
    long_run=[{"dtype": "int32", "a": 3}, {"dtype": "int64", "a": 1.1}],
    invalid=[("a", {"a": 1}), ("a", {"a": 2, "dtype": "int32"}), ("a", {"a": 5, "dtype": "int8"})],
    plot_range=(0, 10),
    plot_parameters=[{"a": 3}, {"a": 4}],
    conditions="`a` > 1 in 64 bits, and `a` ≥ 2.28 in int32; inf gives 1. As in NumPy, the distribution is conditioned "
    "on draws below 2^63, which matters for `a` below about 1.6",
    method="rejection-inversion (Hörmann and Derflinger 1996)",
)


def logseries_cdf(x, p):
    rate = -mp.log(p)
    float_rate = float(rate)
    return sum_series(lambda k: math.exp(-float_rate * k) / k, lambda y: -mp.e1(rate * y), x) / -mp.log1p(-p)


add_record(
    "logseries",
    cdf=logseries_cdf,
    grids=[make_grid("p", int32=[1e-300, 1e-4, 0.3, 0.6, 0.99, 1 - 1e-7], int64=[1 - 1e-9, 1 - 1e-13, BELOW_1])],
    is_positive=True,
    typical={"p": 0.6},
    limits=[({"p": 0}, 1)],
    long_run=[{"dtype": "int32", "p": 0.9}, {"dtype": "int64", "p": BELOW_1}],
    invalid=[("p", {"p": 1}), ("p", {"p": -0.1}), ("p", {"p": 0.9, "dtype": "int8"})],
    plot_range=(0, 10),
    plot_parameters=[{"p": 0.5}, {"p": 0.9}],
    conditions="0 ≤ `p` < 1, where 0 gives 1; `p`^`max` ≤ 2^-40, which 64 bits always meet",
    method="a geometric with a random probability (Kemp 1981)",
)


def get_hypergeometric_support(ngood, nbad, nsample):
    return max(nsample - nbad, 0), min(ngood, nsample)


def hypergeometric_cdf(x, ngood, nbad, nsample):
    total = ngood + nbad
    mean = ngood * nsample / total
    deviation = mp.sqrt(mean * nbad * (total - nsample) / (total * (total - 1)))
    if deviation**2 >= LARGE_SHAPE:
        skewness = (nbad - ngood) * (total - 2 * nsample) / (total * (total - 2) * deviation)
        return edgeworth_cdf((x + 0.5 - mean) / deviation, skewness)
    first, last = get_hypergeometric_support(ngood, nbad, nsample)
    first, last = int(max(first, mean - 9 * deviation - 20)), int(min(last, mean + 9 * deviation + 20))
    good, bad, sample = int(ngood), int(nbad), int(nsample)
    ratios = [(good - k) * (sample - k) / ((k + 1) * (bad - sample + k + 1)) for k in range(first, last)]
    logs = np.cumsum(np.log([1, *ratios]))
    masses = np.exp(logs - logs.max())
    return mp.mpf(math.fsum(masses[: max(int(x) - first + 1, 0)]) / math.fsum(masses))


add_record(
    "hypergeometric",
    cdf=hypergeometric_cdf,
    grids=[
        make_grid(
            "ngood nbad nsample",
            int32=[
                *[(300, 700, 100), (1, 1, 1), (10, 5, 14), (19, 19, 19), (20, 21, 20), (20, 20, 20), (50, 50, 49)],
                *[(100, 900, 99), (900, 100, 100), (100, 900, 901), (900, 100, 850), (10**9, 10**9, 10**9)],
                *[(2**55, 2**55, 10), (2**62 - 1, 2**62 - 1, 26), (2**48, 2**47, 12), (2**32, 2**62, 2**33 + 1)],
            ],
            int64=[
                *[(2**62, 2**62, 2**62), (2**62 - 1, 2**61 + 1, 2**60 + 3), (2**62, 30, 2**61)],
                *[(2**62, 2**62, 2**63 - 41), (5277655813324800, 527765581332480, 52776558133248)],
            ],
        )
    ],
    get_support=get_hypergeometric_support,
    typical={"ngood": 300, "nbad": 700, "nsample": 100},
    limits=[
        ({"ngood": 0}, 0),
        ({"nbad": 0}, 100),
        ({"nsample": 0}, 0),
        ({"nsample": 1000}, 300),
        ({"ngood": 0, "nbad": 0, "nsample": 0}, 0),
    ],
    long_run=[
        {"dtype": "int32", "ngood": 100, "nbad": 900, "nsample": 99},
        {"dtype": "int32", "ngood": 25, "nbad": 22, "nsample": 23},
    ],
    invalid=[
        ("ngood", {"ngood": -1, "nbad": 5, "nsample": 1}),
        ("nbad", {"ngood": 1, "nbad": 2**62 + 1, "nsample": 1}),
        ("nsample", {"ngood": 2, "nbad": 3, "nsample": 6}),
        ("nsample", {"ngood": 2, "nbad": 3, "nsample": -1}),
        ("nsample", {"ngood": 500, "nbad": 500, "nsample": 200, "dtype": "int8"}),
    ],
    plot_range=(0, 28),
    plot_parameters=[{"ngood": 15, "nbad": 35, "nsample": 20}, {"ngood": 60, "nbad": 40, "nsample": 30}],
    conditions="`ngood` and `nbad` from 0 to 2^62; `nsample` from 0 to their sum",
    method="inversion while the rarest outcome's mean is below 10, then transformed rejection with a hat like BTRS's",
)


add_record(
    "multinomial",
    typical={"weights": [1.0, 2.0], "temperature": 1, "top_k": 2, "top_p": 1, "min_p": 0},
    invalid=[
        ("weights", {"weights": [0, 5, 1, 0], "shape": 3}),
        ("logits", {"logits": [-inf, 5, 1, -inf], "shape": 3}),
        ("weights", {"weights": [0, 0], "replacement": True}),
        ("weights", {"weights": [1, -1e-300, 1]}),
        ("logits", {"logits": [0, inf]}),
        ("logits", {"logits": [0, nan]}),
        ("weights", {"weights": [1, 1], "logits": [0, 0]}),
        ("top_k", {"weights": [1, 1], "top_k": -2}),
        ("top_k", {"weights": [1, 1], "top_k": 1}),
        ("top_p", {"weights": [1, 1], "top_p": 0}),
        ("dtype", {"weights": np.ones(129), "dtype": "int8"}),
    ],
    plot_range=(0, 4),
    plot_parameters=[{"weights": [2, 5, 3, 4, 1]}, {"weights": [2, 5, 3, 4, 1], "top_k": 2}],
    conditions="one of `weights` (non-negative, subnormals included) and `logits` (finite or -inf), of shape "
    "`[..., categories]`; enough categories must pass the filters for the draws",
    method="with replacement, inversion of the cumulative weights; without, exponential keys in log space "
    "(Efraimidis and Spirakis 2006)",
)


add_record(
    "permutation",
    typical={"n": 2},
    invalid=[("n", {"n": 1}), ("n", {"n": 2**60 + 1}), ("dtype", {"n": 129, "dtype": "int8"})],
    plot_parameters=[{"n": 10**12}],
    conditions="`n` up to 2^60, by default the size of the last axis",
    method="Fisher-Yates up to 4096 items; then a 24-round Feistel bijection (Mitchell and others 2022), so "
    "that a window costs only its own length",
)


add_record(
    "dirichlet",
    is_positive=True,
    typical={"alpha": [1.0, 2.0]},
    invalid=[
        ("alpha", {"alpha": [0, 0]}),
        ("alpha", {"alpha": [1, -5e-324]}),
        ("alpha", {"alpha": [1e26, 3e26], "dtype": "float64"}),
        ("alpha", {"alpha": [1, 1, 1]}),
    ],
    plot_parameters=[{"alpha": [2, 3, 1]}],
    conditions="`alpha` of shape `[..., k]`, from 0 to 1e20, with a positive value in each row. An `alpha` of 0 "
    "gives 0",
    method="log gammas in float64, relative to the row's largest",
)


add_record(
    "multivariate_normal",
    typical={"loc": [0.0, 0.0], "factor": [[1.0, 0.0], [0.0, 1.0]]},
    invalid=[
        ("factor", {"factor": np.eye(3)}),
        ("factor", {"factor": np.eye(2) * 1e38}),
        ("cov", {"cov": np.eye(2) * 1e76}),
        ("cov", {"cov": np.ones((2, 3))}),
        ("cov", {"cov": np.eye(2), "factor": np.eye(2)}),
    ],
    plot_parameters=[{"factor": [[1, 0], [0.8, 0.6]]}],
    conditions="`loc` of shape `[..., d]`; one of `factor`, of shape `[..., d, k]`, and `cov`, of shape `[..., d, d]` "
    "and symmetric positive semi-definite; |`loc`| + 7.2 standard deviations ≤ `max`",
    method="`loc + factor z`, summed in float64. `cov` takes Cholesky's method, with pivoting if nearly singular",
)


add_record(
    "multinomial_counts",
    typical={"n": 5, "weights": [1.0, 2.0]},
    invalid=[
        ("n", {"n": -1, "weights": [1, 1]}),
        ("n", {"n": 2**62 + 1, "weights": [1, 1]}),
        ("n", {"n": 200, "weights": [1, 1], "dtype": "int8"}),
        ("weights", {"n": 1, "weights": [0, 0]}),
        ("weights", {"n": 1, "weights": [1, -5e-324]}),
        ("weights", {"n": 1, "weights": [1, 1, 1]}),
    ],
    plot_parameters=[{"n": 1000, "weights": [2, 3, 1]}],
    conditions="`n` up to 2^62; `weights` of shape `[..., k]`, non-negative, with a positive value in each row. "
    "They need not sum to 1",
    method="a binomial at each node of a binary tree over the categories, so the cost does not grow with `n`",
)


add_record(
    "multivariate_hypergeometric",
    typical={"colors": [3, 4], "nsample": 5},
    invalid=[
        ("nsample", {"colors": [3, 4], "nsample": 8}),
        ("nsample", {"colors": [3, 4], "nsample": -1}),
        ("nsample", {"colors": [900, 100], "nsample": 200, "dtype": "int8"}),
        ("colors", {"colors": [2**62 + 1, 0], "nsample": 1}),
        ("colors", {"colors": [2**62] * 5, "nsample": 1, "shape": 5}),
    ],
    plot_parameters=[{"colors": [2000, 3000, 1000], "nsample": 1000}],
    conditions="`colors` of shape `[..., k]`, each up to 2^62, with a sum up to 2^63; `nsample` up to that sum",
    method="the same tree, with a hypergeometric at each node",
)


add_record(
    "brownian",
    typical={"times": [0.5, 2.0]},
    invalid=[
        ("times", {"times": [0, 1]}),
        ("times", {"times": [1, 1]}),
        ("times", {"times": [2, 1]}),
        ("times", {"times": [1, 2, 3]}),
        ("times", {"times": [1, 1e9], "dtype": "float16"}),
        ("shape", {"shape": 2**53 + 1, "window": np.s_[:1]}),
    ],
    plot_parameters=[{"times": [1, 1.5]}],
    conditions="`times` of shape `[..., steps]`, positive and increasing; by default 1, 2, ..., up to 2^53 steps",
    method="the last value first, then a bridge to the middle index of each interval, in float64 "
    "(Moskowitz and Caflisch 1996)",
)
