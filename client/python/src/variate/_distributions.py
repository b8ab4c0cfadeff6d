"""One method for each distribution, shared by every client."""

import abc
from collections.abc import Sequence
from typing import Any, Generic, SupportsIndex, TypeAlias, TypeVar

from numpy.typing import DTypeLike

from ._arrays import Out, Values
from ._seeds import PathLike, SeedLike
from ._window import Window

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Result = TypeVar("Result", covariant=True)


class Distributions(abc.ABC, Generic[Result]):
    """The distributions. Their parameters are numbers, or arrays that broadcast against `shape` as in NumPy.

    Every method also takes:
        shape: The whole tensor's shape, even with a `window`.
        seed: An integer from -2^63 to 2^64 - 1, a text, or a tuple of two integers. By default a fresh one, which
            `variate.last_seed()` then returns.
        path: Texts and integers that derive an independent stream from the seed, such as `["layer3", step]`.
        dtype: A name or a NumPy dtype.
        window: The part to compute, as a basic NumPy index such as `numpy.s_[:, 1024:2048]`. On each axis of
            `shape`, an array parameter has size 1, the whole's size or the window's.
        algorithm: The name of a method whose bytes never change.
        out: A NumPy array or DLPack tensor of the result's shape and dtype, which is filled and returned.

    A refused request raises `variate.InvalidRequestError`, which is a `ValueError`.
    """

    @abc.abstractmethod
    def _draw(self, *arguments: Any, out: Any) -> Result:
        """`arguments` are those of `make_request`."""

    def uniform(
        self,
        shape: Shape,
        *,
        low: Values = 0.0,
        high: Values = 1.0,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Floats in [low, high). `high` never appears, even after rounding to `dtype`."""
        return self._draw("uniform", {"low": low, "high": high}, shape, seed, path, dtype, window, algorithm, out=out)

    def integers(
        self,
        shape: Shape,
        *,
        low: Values = 0,
        high: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "int64",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Exactly uniform integers in [low, high). `high` may be one past the dtype's largest value."""
        return self._draw("integers", {"low": low, "high": high}, shape, seed, path, dtype, window, algorithm, out=out)

    def normal(
        self,
        shape: Shape,
        *,
        loc: Values = 0.0,
        scale: Values = 1.0,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Normal draws with mean `loc` and standard deviation `scale`."""
        return self._draw("normal", {"loc": loc, "scale": scale}, shape, seed, path, dtype, window, algorithm, out=out)

    def truncated_normal(
        self,
        shape: Shape,
        *,
        loc: Values = 0.0,
        scale: Values = 1.0,
        low: Values | None = None,
        high: Values | None = None,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Normal draws restricted to [low, high].

        `loc` and `scale` are the mean and standard deviation before truncation. The bounds are absolute and may be
        infinite; by default they are `loc - 2 * scale` and `loc + 2 * scale`.
        """
        parameters = {"loc": loc, "scale": scale, "low": low, "high": high}
        return self._draw("truncated_normal", parameters, shape, seed, path, dtype, window, algorithm, out=out)

    def gamma(
        self,
        shape: Shape,
        *,
        alpha: Values,
        scale: Values = 1.0,
        log: bool = False,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Gamma draws with shape `alpha`. With `log`, the log of the same draws, which cannot underflow."""
        parameters = {"alpha": alpha, "scale": scale, "log": log}
        return self._draw("gamma", parameters, shape, seed, path, dtype, window, algorithm, out=out)

    def multinomial(
        self,
        shape: Shape,
        *,
        weights: Values | None = None,
        logits: Values | None = None,
        replacement: bool = False,
        temperature: Values | None = None,
        top_k: Values | None = None,
        top_p: Values | None = None,
        min_p: Values | None = None,
        row_ids: Values | None = None,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "int64",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Category indices, as in PyTorch. The last axis of `shape` is the number of draws in a row.

        The four filters apply in the order below. Each is one value, or one for each row.

        Args:
            weights: Non-negative, of shape `[..., categories]`, broadcast over the leading axes of `shape`.
            logits: Log weights, in place of `weights`; `-inf` masks a category.
            replacement: Whether a row may draw a category twice.
            temperature: Divides the logits; 0 is greedy.
            top_k: Keeps the k likeliest categories; the lowest index wins a tie.
            top_p: Keeps the fewest likeliest categories whose share reaches this.
            min_p: Keeps the categories that are at least this fraction as likely as the likeliest.
            row_ids: Replace the row numbers, so that a row draws the same values in any batch slot.
        """
        parameters = {
            "weights": weights,
            "logits": logits,
            "replacement": replacement,
            "temperature": temperature,
            "top_k": top_k,
            "top_p": top_p,
            "min_p": min_p,
            "row_ids": row_ids,
        }
        return self._draw("multinomial", parameters, shape, seed, path, dtype, window, algorithm, out=out)

    def permutation(
        self,
        shape: Shape,
        *,
        n: SupportsIndex | None = None,
        row_ids: Values | None = None,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "int64",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Rows that each hold the first items of a shuffle of `0..n-1`. By default `n` is the last axis's size.

        `row_ids` replace the row numbers, so that a row draws the same values in any batch slot.
        """
        parameters = {"n": n, "row_ids": row_ids}
        return self._draw("permutation", parameters, shape, seed, path, dtype, window, algorithm, out=out)

    def bernoulli(
        self,
        shape: Shape,
        *,
        p: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "bool",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """True with probability `p`."""
        return self._draw("bernoulli", {"p": p}, shape, seed, path, dtype, window, algorithm, out=out)

    def geometric(
        self,
        shape: Shape,
        *,
        p: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "int64",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """The number of trials, each with chance `p`, up to and including the first success: 1 or more."""
        return self._draw("geometric", {"p": p}, shape, seed, path, dtype, window, algorithm, out=out)

    def binomial(
        self,
        shape: Shape,
        *,
        n: Values,
        p: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "int64",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """The number of successes in `n` trials, each with chance `p`."""
        return self._draw("binomial", {"n": n, "p": p}, shape, seed, path, dtype, window, algorithm, out=out)

    def negative_binomial(
        self,
        shape: Shape,
        *,
        n: Values,
        p: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "int64",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """The number of failures before the `n`-th success, each with chance `p`. `n` need not be whole."""
        return self._draw("negative_binomial", {"n": n, "p": p}, shape, seed, path, dtype, window, algorithm, out=out)

    def poisson(
        self,
        shape: Shape,
        *,
        rate: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "int64",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Poisson counts with mean `rate`."""
        return self._draw("poisson", {"rate": rate}, shape, seed, path, dtype, window, algorithm, out=out)

    def exponential(
        self,
        shape: Shape,
        *,
        scale: Values = 1.0,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Exponential draws with mean `scale`."""
        return self._draw("exponential", {"scale": scale}, shape, seed, path, dtype, window, algorithm, out=out)

    def beta(
        self,
        shape: Shape,
        *,
        a: Values,
        b: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Beta draws, with mean `a / (a + b)`."""
        return self._draw("beta", {"a": a, "b": b}, shape, seed, path, dtype, window, algorithm, out=out)

    def dirichlet(
        self,
        shape: Shape,
        *,
        alpha: Values,
        row_ids: Values | None = None,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Rows of k shares that sum to 1, for `alpha` of shape `[..., k]`. The last axis of `shape` is k.

        `row_ids` replace the row numbers, so that a row draws the same values in any batch slot.
        """
        parameters = {"alpha": alpha, "row_ids": row_ids}
        return self._draw("dirichlet", parameters, shape, seed, path, dtype, window, algorithm, out=out)

    def lognormal(
        self,
        shape: Shape,
        *,
        loc: Values = 0.0,
        scale: Values = 1.0,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Draws whose log is normal, with mean `loc` and standard deviation `scale`."""
        parameters = {"loc": loc, "scale": scale}
        return self._draw("lognormal", parameters, shape, seed, path, dtype, window, algorithm, out=out)

    def gumbel(
        self,
        shape: Shape,
        *,
        loc: Values = 0.0,
        scale: Values = 1.0,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Draws from the Gumbel distribution of maxima, whose mode is `loc`."""
        return self._draw("gumbel", {"loc": loc, "scale": scale}, shape, seed, path, dtype, window, algorithm, out=out)

    def laplace(
        self,
        shape: Shape,
        *,
        loc: Values = 0.0,
        scale: Values = 1.0,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Laplace (double exponential) draws, with mean `loc`."""
        return self._draw("laplace", {"loc": loc, "scale": scale}, shape, seed, path, dtype, window, algorithm, out=out)

    def logistic(
        self,
        shape: Shape,
        *,
        loc: Values = 0.0,
        scale: Values = 1.0,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Logistic draws, with mean `loc`."""
        parameters = {"loc": loc, "scale": scale}
        return self._draw("logistic", parameters, shape, seed, path, dtype, window, algorithm, out=out)

    def cauchy(
        self,
        shape: Shape,
        *,
        loc: Values = 0.0,
        scale: Values = 1.0,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Cauchy draws, with median `loc` and quartiles `scale` away from it."""
        return self._draw("cauchy", {"loc": loc, "scale": scale}, shape, seed, path, dtype, window, algorithm, out=out)

    def chi_square(
        self,
        shape: Shape,
        *,
        df: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Chi-square draws with `df` degrees of freedom."""
        return self._draw("chi_square", {"df": df}, shape, seed, path, dtype, window, algorithm, out=out)

    def student_t(
        self,
        shape: Shape,
        *,
        df: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Draws from Student's t distribution with `df` degrees of freedom."""
        return self._draw("student_t", {"df": df}, shape, seed, path, dtype, window, algorithm, out=out)

    def weibull(
        self,
        shape: Shape,
        *,
        a: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Weibull draws with shape `a` and scale 1."""
        return self._draw("weibull", {"a": a}, shape, seed, path, dtype, window, algorithm, out=out)

    def pareto(
        self,
        shape: Shape,
        *,
        a: Values,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Pareto II (Lomax) draws with shape `a`. They start at 0, as NumPy's do."""
        return self._draw("pareto", {"a": a}, shape, seed, path, dtype, window, algorithm, out=out)

    def multivariate_normal(
        self,
        shape: Shape,
        *,
        loc: Values | None = None,
        factor: Values,
        row_ids: Values | None = None,
        seed: SeedLike = None,
        path: PathLike = (),
        dtype: DTypeLike | None = "float32",
        window: Window = None,
        algorithm: str = "v1",
        out: Out = None,
    ) -> Result:
        """Rows of `loc + factor @ z` for standard normal `z`. The last axis of `shape` is k.

        `loc` has shape `[..., k]` and is 0 by default. `factor`, of shape `[..., k, k]`, is the lower-triangular
        Cholesky factor of the covariance: the caller computes it, since decompositions differ between libraries.
        `row_ids` replace the row numbers, so that a row draws the same values in any batch slot.
        """
        parameters = {"loc": loc, "factor": factor, "row_ids": row_ids}
        return self._draw("multivariate_normal", parameters, shape, seed, path, dtype, window, algorithm, out=out)
