"""NumPy's installed tests of its Generator, with variate.Generator in its place."""

import importlib.util
from unittest import mock

import numpy as np
import pytest

import variate

# These compare draws with values recorded from NumPy's streams. They run with only the shapes and kinds of dtype
# compared, so that their other assertions still apply.
RECORDED_VALUES = {
    "TestSeed": "scalar array",
    "TestMultivariateHypergeometric": "repeatability1 repeatability2 repeatability3",
    "TestIntegers": "repeatability_32bit_boundary repeatability_32bit_boundary_broadcasting",
    "TestRandomDist": """
        integers integers_masked integers_closed random random_float random_float_scalar choice_uniform_replace
        choice_nonuniform_replace choice_uniform_noreplace choice_nonuniform_noreplace choice_noninteger
        choice_multidimensional_default_axis choice_multidimensional_custom_axis choice_array_size_empty_tuple bytes
        shuffle shuffle_custom_axis permutation permutation_custom_axis permuted permuted_with_strides beta binomial
        chisquare dirichlet dirichlet_small_alpha exponential f gamma geometric gumbel hypergeometric laplace logistic
        lognormal logseries multinomial negative_binomial noncentral_chisquare noncentral_f normal poisson power
        rayleigh standard_cauchy standard_exponential standard_gamma standard_gammma_scalar_float standard_gamma_float
        standard_gammma_float_out standard_normal standard_t triangular uniform vonmises wald weibull zipf
    """,
    "TestBroadcast": """
        uniform normal beta exponential standard_gamma gamma f noncentral_f_small_df chisquare noncentral_chisquare
        standard_t vonmises pareto weibull power laplace gumbel logistic lognormal rayleigh wald triangular binomial
        negative_binomial poisson zipf geometric hypergeometric logseries multinomial
    """,
    "TestRegression": "shuffle_mixed_dimension call_within_randomstate permutation_subclass",
}

# These must fail, for the reason given. A name without brackets covers every parameter.
EXCLUSIONS = {
    "it asserts a value or a digest of NumPy's stream": [
        "TestIntegers::test_repeatability",
        "TestRandomDist::test_choice_large_sample",
        "TestRandomDist::test_pareto",
        "TestRandomDist::test_vonmises_large_kappa[10000.0]",
        "TestRegression::test_binomial_btpe_sign_fix",
        "test_ragged_shuffle",
    ],
    "promise 4: a NaN parameter is rejected, since no result is NaN": [
        "TestRandomDist::test_noncentral_f_nan",
        "TestRandomDist::test_vonmises_nan",
        "TestBroadcast::test_noncentral_f",
    ],
    "promise 4: parameters that define no distribution are rejected": [
        "TestRandomDist::test_multivariate_normal",
        "TestRandomDist::test_dirichlet_multiple_zeros_in_alpha[alpha6]",
        "TestRandomDist::test_dirichlet_multiple_zeros_in_alpha[alpha7]",
    ],
    "promise 4: a distribution that exceeds int64 is rejected rather than clamped": [
        "TestRegression::test_geometric_tiny_prob",
    ],
    "promise 4: rounding never leaves the support, so a beta is never 0": [
        "TestRegression::test_beta_expected_zero_frequency",
    ],
    "it tests the format of NumPy's own pickles": ["test_generator_ctor_old_style_pickle", "test_legacy_pickle"],
    "the constructor takes default_rng's argument, and so raises its TypeError": [
        "TestSeed::test_noninstantized_bitgen",
    ],
}


def load_module(name):
    spec = importlib.util.find_spec(f"numpy.random.tests.{name}")
    module = importlib.util.module_from_spec(spec)
    with mock.patch.object(np.random, "Generator", variate.Generator):
        spec.loader.exec_module(module)
    return module


MAIN, REGRESSIONS, SMOKE = map(
    load_module, ["test_generator_mt19937", "test_generator_mt19937_regressions", "test_smoke"]
)
globals().update({name: value for name, value in vars(MAIN).items() if name.startswith(("Test", "test_"))})
endpoint = MAIN.endpoint
TestRegression = REGRESSIONS.TestRegression
TestSmoke = SMOKE.TestPCG64  # The other classes differ only in the bit generator, which is just a seed here.


class TestSetState(MAIN.TestSetState):
    def _create_rng(self):  # NumPy's version also reads, and never uses, fields that only MT19937 has.
        rng = variate.Generator(1234567890)
        return rng, rng.bit_generator, rng.bit_generator.state


def assert_same_form(actual, expected, **tolerances):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    assert actual.dtype.kind in (expected.dtype.kind, "O")


@pytest.fixture(autouse=True)
def apply_exceptions(request, monkeypatch):
    monkeypatch.setattr(np.random, "Generator", variate.Generator)
    class_name = request.cls.__name__ if request.cls else ""
    test_name = request.node.originalname
    if test_name.removeprefix("test_") in RECORDED_VALUES.get(class_name, "").split():
        for assertion in ["assert_equal", "assert_array_equal", "assert_array_almost_equal"]:
            monkeypatch.setattr(MAIN, assertion, assert_same_form)
        monkeypatch.setattr(REGRESSIONS, "assert_array_equal", assert_same_form)
    names = {f"{class_name}::{name}".removeprefix("::") for name in (test_name, request.node.name)}
    for reason, excluded in EXCLUSIONS.items():
        if names.intersection(excluded):
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
