"""The `Generator` class. Its sampling methods inherit NumPy's documentation."""

import copy
import copyreg
import functools
import math
import operator
from typing import Any, Self

import numpy as np

from .._client import Client
from .._errors import InvalidRequestError, format_violation, make_error
from .._local import LocalClient
from . import multivariate, shuffles
from .arguments import (
    INT64,
    check_out,
    convert_counts,
    convert_float_dtype,
    convert_reals,
    make_element_error,
    make_type_error,
)
from .bit_generator import create_bit_generator
from .choice import draw_choice
from .integers import INTEGERS, draw_integers
from .sampler import Kind, Method, Parameter, Sampler

_LOC, _SCALE = Parameter("loc"), Parameter("scale", Kind.NON_NEGATIVE)
_SHAPE, _NONC = Parameter("alpha", Kind.NON_NEGATIVE, "shape"), Parameter("nonc", Kind.NON_NEGATIVE)
_DF, _DFNUM, _DFDEN, _A, _B = (Parameter(name, Kind.POSITIVE) for name in ("df", "dfnum", "dfden", "a", "b"))
_P = Parameter("p")

_RANDOM = Method("uniform")
_STANDARD_EXPONENTIAL = Method("exponential")
_STANDARD_GAMMA = Method("gamma", (_SHAPE,))
_STANDARD_NORMAL = Method("normal")
_UNIFORM = Method("uniform", (Parameter("low"), Parameter("high")))
_TRIANGULAR = Method("triangular", (Parameter("left"), Parameter("mode"), Parameter("right")))
_HYPERGEOMETRIC = Method(
    "hypergeometric", tuple(Parameter(name, Kind.COUNT) for name in ("ngood", "nbad", "nsample")), INT64
)
_WORDS = INTEGERS[np.dtype(np.uint32)]
_BETA = Method("beta", (_A, _B))
_BINOMIAL = Method("binomial", (Parameter("n", Kind.COUNT), _P), INT64)
_CHISQUARE = Method("chi_square", (_DF,))
_EXPONENTIAL = Method("exponential", (_SCALE,))
_F = Method("f", (_DFNUM, _DFDEN))
_GAMMA = Method("gamma", (_SHAPE, _SCALE))
_GEOMETRIC = Method("geometric", (_P,), INT64)
_GUMBEL = Method("gumbel", (_LOC, _SCALE))
_LAPLACE = Method("laplace", (_LOC, _SCALE))
_LOGISTIC = Method("logistic", (_LOC, _SCALE))
_LOGNORMAL = Method("lognormal", (Parameter("loc", Kind.REAL, "mean"), Parameter("scale", Kind.NON_NEGATIVE, "sigma")))
_LOGSERIES = Method("logseries", (_P,), INT64)
_NEGATIVE_BINOMIAL = Method("negative_binomial", (Parameter("n", Kind.POSITIVE), _P), INT64)
_NONCENTRAL_CHISQUARE = Method("noncentral_chi_square", (_DF, _NONC))
_NONCENTRAL_F = Method("noncentral_f", (_DFNUM, _DFDEN, _NONC))
_NORMAL = Method("normal", (_LOC, _SCALE))
_PARETO = Method("pareto", (Parameter("a"),))
_POISSON = Method("poisson", (Parameter("rate", Kind.REAL, "lam"),), INT64)
_POWER = Method("power", (_A,))
_RAYLEIGH = Method("rayleigh", (_SCALE,))
_STANDARD_CAUCHY = Method("cauchy")
_STANDARD_T = Method("student_t", (Parameter("df"),))
_VONMISES = Method("von_mises", (Parameter("mu"), Parameter("kappa", Kind.NON_NEGATIVE)))
_WALD = Method("wald", (Parameter("mean", Kind.POSITIVE), Parameter("scale", Kind.POSITIVE)))
_WEIBULL = Method("weibull", (Parameter("a", Kind.NON_NEGATIVE),))
_ZIPF = Method("zipf", (Parameter("a"),), INT64)

_get_default_client = functools.cache(LocalClient)


class Generator(np.random.Generator):
    """A `numpy.random.Generator` whose values are the same on every machine and in every release.

    `seed` is a text, or anything that `numpy.random.default_rng` takes. `client` computes the draws: by default, in
    this process. Call number `k` is one request with `k` as the last step of its path. It is thread-safe.
    """

    __module__ = "variate"
    __slots__ = ("__dict__", "__weakref__", "_client", "_draw", "_sampler")

    def __init__(self, seed: Any = None, *, client: Client | None = None) -> None:
        if client is None and isinstance(seed, Generator):
            client = seed._client
        if client is not None and not isinstance(client, Client):
            raise make_type_error("client", client, "must be the result of variate.local or variate.connect")
        bit_generator = create_bit_generator(seed)
        super().__init__(bit_generator)
        self._client = client
        self._sampler = Sampler(_get_default_client() if client is None else client, bit_generator)
        self._draw = self._sampler.draw

    def spawn(self, n_children: int) -> list[Self]:
        return [type(self)(child, client=self._client) for child in self.bit_generator.spawn(n_children)]

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), (self.bit_generator, self._client, vars(self))

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        bit_generator, client, attributes = state
        Generator.__init__(self, bit_generator, client=client)
        vars(self).update(attributes)

    def __copy__(self) -> Self:
        result = type(self).__new__(type(self))
        result.__setstate__((copy.deepcopy(self.bit_generator), self._client, vars(self)))
        return result

    # Methods with a `dtype`.

    def random(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        if dtype is np.float64 and out is None:
            return self._draw(_RANDOM, size, None)
        return self._draw_floats(_RANDOM, size, dtype, out)

    def standard_normal(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        if dtype is np.float64 and out is None:
            return self._draw(_STANDARD_NORMAL, size, None)
        return self._draw_floats(_STANDARD_NORMAL, size, dtype, out)

    def standard_exponential(
        self, size: Any = None, dtype: Any = np.float64, method: str = "zig", out: Any = None
    ) -> Any:
        if dtype is np.float64 and out is None:
            return self._draw(_STANDARD_EXPONENTIAL, size, None)
        return self._draw_floats(_STANDARD_EXPONENTIAL, size, dtype, out)

    def standard_gamma(self, shape: Any, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        if dtype is np.float64 and out is None:
            return self._draw(_STANDARD_GAMMA, size, None, shape)
        return self._draw_floats(_STANDARD_GAMMA, size, dtype, out, shape)

    def _draw_floats(self, method: Method, size: Any, dtype: Any, out: Any, *arguments: Any) -> Any:
        dtype = convert_float_dtype(dtype)
        if out is not None:
            check_out(out, dtype, size, require_row_major=any(map(np.ndim, arguments)))
            size = out.shape
        return self._draw(_replace_dtype(method, dtype), size, out, *arguments)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        return draw_integers(self._sampler, low, high, size, dtype, endpoint)

    # Methods for which NumPy rejects combinations that the engine accepts.

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        low, high = convert_reals("low", low), convert_reals("high", high)
        if type(low) is float and type(high) is float and not math.isfinite(high - low):
            raise OverflowError(format_violation("high - low", high - low, "must be finite"))
        try:
            return self._draw(_UNIFORM, size, None, low, high)
        except InvalidRequestError as error:
            if np.isfinite(low).all() and np.isfinite(high).all():
                raise
            raise OverflowError(str(error)) from None

    def triangular(self, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
        left, right = convert_reals("left", left), convert_reals("right", right)
        if (is_invalid := left == right) is not False and np.any(is_invalid):
            lefts = np.broadcast_to(left, np.shape(is_invalid))
            raise make_element_error("left", lefts, is_invalid, "must be less than right")
        return self._draw(_TRIANGULAR, size, None, left, mode, right)

    def hypergeometric(self, ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
        ngood, nbad = _convert_population("ngood", ngood), _convert_population("nbad", nbad)
        return self._draw(_HYPERGEOMETRIC, size, None, ngood, nbad, nsample)

    # The other univariate distributions.

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        return self._draw(_BETA, size, None, a, b)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return self._draw(_BINOMIAL, size, None, n, p)

    def chisquare(self, df: Any, size: Any = None) -> Any:
        return self._draw(_CHISQUARE, size, None, df)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return self._draw(_EXPONENTIAL, size, None, scale)

    def f(self, dfnum: Any, dfden: Any, size: Any = None) -> Any:
        return self._draw(_F, size, None, dfnum, dfden)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return self._draw(_GAMMA, size, None, shape, scale)

    def geometric(self, p: Any, size: Any = None) -> Any:
        return self._draw(_GEOMETRIC, size, None, p)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._draw(_GUMBEL, size, None, loc, scale)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._draw(_LAPLACE, size, None, loc, scale)

    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._draw(_LOGISTIC, size, None, loc, scale)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return self._draw(_LOGNORMAL, size, None, mean, sigma)

    def logseries(self, p: Any, size: Any = None) -> Any:
        return self._draw(_LOGSERIES, size, None, p)

    def negative_binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return self._draw(_NEGATIVE_BINOMIAL, size, None, n, p)

    def noncentral_chisquare(self, df: Any, nonc: Any, size: Any = None) -> Any:
        return self._draw(_NONCENTRAL_CHISQUARE, size, None, df, nonc)

    def noncentral_f(self, dfnum: Any, dfden: Any, nonc: Any, size: Any = None) -> Any:
        return self._draw(_NONCENTRAL_F, size, None, dfnum, dfden, nonc)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._draw(_NORMAL, size, None, loc, scale)

    def pareto(self, a: Any, size: Any = None) -> Any:
        return self._draw(_PARETO, size, None, a)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        return self._draw(_POISSON, size, None, lam)

    def power(self, a: Any, size: Any = None) -> Any:
        return self._draw(_POWER, size, None, a)

    def rayleigh(self, scale: Any = 1.0, size: Any = None) -> Any:
        return self._draw(_RAYLEIGH, size, None, scale)

    def standard_cauchy(self, size: Any = None) -> Any:
        return self._draw(_STANDARD_CAUCHY, size, None)

    def standard_t(self, df: Any, size: Any = None) -> Any:
        return self._draw(_STANDARD_T, size, None, df)

    def vonmises(self, mu: Any, kappa: Any, size: Any = None) -> Any:
        return self._draw(_VONMISES, size, None, mu, kappa)

    def wald(self, mean: Any, scale: Any, size: Any = None) -> Any:
        return self._draw(_WALD, size, None, mean, scale)

    def weibull(self, a: Any, size: Any = None) -> Any:
        return self._draw(_WEIBULL, size, None, a)

    def zipf(self, a: Any, size: Any = None) -> Any:
        return self._draw(_ZIPF, size, None, a)

    # Multivariate distributions.

    def dirichlet(self, alpha: Any, size: Any = None) -> Any:
        return multivariate.draw_dirichlet(self._sampler, alpha, size)

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        return multivariate.draw_multinomial(self._sampler, n, pvals, size)

    def multivariate_hypergeometric(
        self, colors: Any, nsample: Any, size: Any = None, method: str = "marginals"
    ) -> Any:
        return multivariate.draw_multivariate_hypergeometric(self._sampler, colors, nsample, size, method)

    def multivariate_normal(
        self,
        mean: Any,
        cov: Any,
        size: Any = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Any:
        return multivariate.draw_multivariate_normal(self._sampler, mean, cov, size, check_valid, tol, method)

    # Sequences.

    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, axis: int = 0, shuffle: bool = True
    ) -> Any:
        return draw_choice(self._sampler, a, size, replace, p, axis)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        return shuffles.draw_permutation(self._sampler, x, axis)

    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> Any:
        return shuffles.draw_permuted(self._sampler, x, axis, out)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        shuffles.shuffle_in_place(self._sampler, x, axis)

    def bytes(self, length: int) -> Any:
        if operator.index(length) < 0:
            raise make_error("length", length, "must not be negative")
        words = self._draw(_WORDS, (operator.index(length) + 3) // 4, None, 0, 2**32)
        return words.view(np.uint8)[:length].tobytes()


@functools.cache  # The engine recognizes a repeated call by the identity of its method.
def _replace_dtype(method: Method, dtype: np.dtype[Any]) -> Method:
    return method._replace(dtype=dtype)


def _convert_population(name: str, value: Any) -> Any:
    counts, limit = convert_counts(name, value), multivariate.MAX_HYPERGEOMETRIC_COUNT
    if (counts if isinstance(counts, int) else counts.max(initial=0)) > limit:
        condition = f"must be at most {limit}, as in NumPy; variate.local().hypergeometric takes larger counts"
        raise make_element_error(name, counts, counts > limit, condition)
    return counts
