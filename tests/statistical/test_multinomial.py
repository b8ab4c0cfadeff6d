"""Multinomial against a plain sorted reference, and at its edges."""

import itertools
from math import inf

import ml_dtypes
import numpy as np
import pytest

from .fit import DRAWS, FLOATS
from .p_values import assert_frequencies, assert_frequency

every_float = pytest.mark.parametrize("dtype", FLOATS)
both_methods = pytest.mark.parametrize("replacement", [True, False])
VOCABULARY = 50_257


def compute_reference(logits, temperature=1, top_k=None, top_p=1, min_p=0):
    """Each category's probability, by sorting the row and applying the filters in turn."""
    logits = np.asarray(logits).astype(float)
    ranked = np.argsort(-logits, kind="stable")[: 1 if temperature == 0 else top_k]
    weights = np.exp((logits[ranked] - logits.max()) / (temperature or 1))
    before = np.concatenate([[0], weights.cumsum()[:-1]])
    kept = (weights >= min_p) & ((before < top_p * weights.sum()) | (top_p == 1))
    probabilities = np.zeros(len(logits))
    probabilities[ranked[kept]] = weights[kept]
    return probabilities / probabilities.sum()


def draw_first_column(client, rows, replacement, **parameters):
    return client.multinomial((rows, 1), replacement=replacement, seed=1, **parameters)


def pad_row(values, size, filler):
    """Short and long rows take different code."""
    return np.concatenate([values, np.full(max(size - len(values), 0), filler)]).astype(np.asarray(values).dtype)


FILTERS = [
    {},
    {"temperature": 0},
    {"temperature": 0.6},
    {"temperature": 3, "top_k": 5},
    {"top_k": 50},
    {"top_k": 10**9},
    {"top_p": 0.31},
    {"top_p": 0.93, "temperature": 1.3},
    {"min_p": 0.04},
    {"top_k": 40, "top_p": 0.83},
    {"top_k": 2000, "top_p": 0.97, "min_p": 0.003, "temperature": 0.8},
]


def make_model_logits(size, dtype, seed=0):
    """Like a language model's, with masked entries. The 16-bit types make many ties."""
    rng = np.random.default_rng(seed)
    return np.where(rng.uniform(size=size) < 0.1, -inf, rng.normal(7, 2.5, size)).astype(dtype)


@every_float
@pytest.mark.parametrize("size", [7, 64, 65, 256, 257, VOCABULARY])
def test_filters_keep_what_sorting_keeps(local, dtype, size):
    logits = make_model_logits(size, dtype)
    for filters in FILTERS:
        probabilities = compute_reference(logits, **filters)
        assert_frequencies(
            local.multinomial(DRAWS // 8, logits=logits, replacement=True, seed=2, **filters), probabilities
        )

        # Without replacement, exactly the kept categories can be drawn, and no more.
        kept = np.flatnonzero(probabilities)
        drawn = local.multinomial(len(kept), logits=logits, seed=2, **filters)
        assert np.array_equal(np.sort(drawn), kept), filters
        if filters.get("temperature") != 0:
            with pytest.raises(ValueError, match="too few"):
                local.multinomial(len(kept) + 1, logits=logits, seed=2, **filters)


@both_methods
@pytest.mark.parametrize("size", [7, 300])
@pytest.mark.parametrize("filters", FILTERS, ids=str)
def test_weights_are_filtered_as_their_logs_are(local, replacement, size, filters):
    logits = make_model_logits(size, "float64")
    draws = draw_first_column(local, 20_000, replacement, weights=np.exp(logits - 500), **filters)
    assert_frequencies(draws, compute_reference(logits, **filters))


@both_methods
@every_float
@pytest.mark.parametrize("size", [9, 400])
def test_each_row_has_its_own_logits_and_filters(local, replacement, dtype, size):
    rows = [{"temperature": 1, "top_k": size, "top_p": 1, "min_p": 0} | filters for filters in FILTERS]
    logits = np.stack([make_model_logits(size, dtype, seed) for seed in range(len(rows))])
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    draws = local.multinomial((2000, len(rows), 1), logits=logits, replacement=replacement, seed=3, **columns)
    for r, row in enumerate(rows):
        assert_frequencies(draws[:, r], compute_reference(logits[r], **row))


def assert_ordered_draws(draws, logits, temperature=1):
    """Each draw follows the softmax of the categories still left."""
    size, count = len(logits), draws.shape[1]
    probabilities = np.zeros((size,) * count)
    for order in itertools.permutations(range(size), count):
        left = [np.where(np.isin(range(size), order[:i]), -inf, logits) for i in range(count)]
        probabilities[order] = np.prod(
            [compute_reference(row, temperature)[at] for row, at in zip(left, order, strict=True)]
        )
    assert_frequencies(np.ravel_multi_index(draws.T, probabilities.shape), probabilities)


@pytest.mark.parametrize("size", [0, 100])
@pytest.mark.parametrize(
    "weights", [(5, 4, 3, 2, 1), (4e-5, 4e-9, 2e-8), (1e308, 1e308, 5e-324, 1e-323), (1e-300, 1, 2e-300, 3)], ids=str
)
def test_draws_without_replacement_keep_their_order(local, size, weights):
    draws = local.multinomial((100_000, 3), weights=pad_row(np.array(weights, float), size, 0), seed=4)
    assert_ordered_draws(draws, np.log(weights))


@pytest.mark.parametrize("size", [0, 100])
@pytest.mark.parametrize("temperature", [1, 0.7])
@pytest.mark.parametrize(
    "logits",
    [
        (1e30, 0, 1, 2),
        (3e38, 0.5, -1, 0.5),
        (1e16, 0, 1),
        (0, -1e30, -1e30),
        (1e16, 1e16 + 2, 0),
        (1e308, -1e308, 0, 1),
    ],
    ids=str,
)
def test_a_huge_logit_preserves_the_other_probabilities(local, size, temperature, logits):
    logits = np.array(logits, float)
    draws = local.multinomial((50_000, 3), logits=pad_row(logits, size, -inf), temperature=temperature, seed=5)
    with np.errstate(over="ignore"):
        assert_ordered_draws(draws, logits, temperature)


def test_greedy_draws_without_replacement_are_in_rank_order(local):
    logits = make_model_logits(1000, "bfloat16")
    ranked = np.argsort(-logits.astype(float), kind="stable")
    assert np.array_equal(local.multinomial(500, logits=logits, temperature=0, seed=6), ranked[:500])


def test_draws_with_replacement_are_independent(local):
    weights = np.array([4, 3, 0, 2, 1])
    draws = local.multinomial((DRAWS // 4, 2), weights=weights, replacement=True, seed=7)
    assert_frequencies(draws[:, 0] * 5 + draws[:, 1], np.outer(weights, weights))


@both_methods
@every_float
def test_weights_may_overflow_or_underflow_their_sum(local, replacement, dtype):
    info = ml_dtypes.finfo(dtype)
    for unit in (2.0 ** (info.maxexp - 2), float(info.smallest_subnormal)):
        weights = np.array([3 * unit, unit, 0, 3 * unit]).astype(dtype)
        assert_frequencies(draw_first_column(local, 100_000, replacement, weights=weights), [3, 1, 0, 3])


def test_a_sum_of_twenty_million_weights_does_not_stall(local):
    weights = np.repeat(np.float32([2, 1]), 10_000_000)
    draws = local.multinomial(1_000_000, weights=weights, replacement=True, seed=8)
    assert_frequencies(draws // 10_000_000 * 4 + draws % 4, [2, 2, 2, 2, 1, 1, 1, 1])


@both_methods
@every_float
@pytest.mark.parametrize("size", [0, 300])
def test_large_and_masked_logits(local, replacement, dtype, size):
    largest = float(ml_dtypes.finfo(dtype).max)
    for logit in (1000, -1000, largest, -largest):
        logits = pad_row(np.array([logit, -inf, logit, -inf], dtype), size, -inf)
        assert_frequencies(draw_first_column(local, 10_000, replacement, logits=logits), [1, 0, 1, 0])


@pytest.mark.parametrize("top_index", [0, 262_144])
def test_rare_categories_are_drawn_with_replacement(local, top_index):
    logits = np.where(np.arange(262_145) == top_index, 0, -20.5).astype(np.float32)
    draws = local.multinomial(4_000_000, logits=logits, replacement=True, seed=9)
    assert_frequency(draws != top_index, 1 - compute_reference(logits)[top_index])


@pytest.mark.parametrize(
    ("rest", "logit", "rows"), [(4096, -13.5, 30_000), pytest.param(262_144, -20.5, 200_000, marks=pytest.mark.slow)]
)
def test_rare_categories_are_drawn_without_replacement(local, rest, logit, rows):
    logits = pad_row(np.float32([0]), rest + 1, logit)
    assert_frequency(draw_first_column(local, rows, False, logits=logits) != 0, 1 - compute_reference(logits)[0])


@both_methods
@every_float
@pytest.mark.parametrize("size", [0, 300])
@pytest.mark.parametrize(
    ("kind", "values", "filters", "probabilities"),
    [
        ("logits", (11, 11, 3), {"temperature": 1e-38}, (1, 1, 0)),
        ("logits", (-3, -11, -3), {"temperature": 1e-300}, (1, 0, 1)),
        ("logits", (11, -inf, 3), {"temperature": 1e300}, (1, 0, 1)),
        ("weights", (11, 11, 3), {"temperature": 1e-38}, (1, 1, 0)),
        ("weights", (4, 3, 2, 1), {"top_p": 0.8}, (4, 3, 2, 0)),
        ("weights", (1, 2, 3, 4), {"top_p": 0.8}, (0, 2, 3, 4)),
        ("weights", (4, 3, 2, 1), {"top_p": 1e-8}, (1, 0, 0, 0)),
        ("weights", (1, 4, 4, 1), {"top_p": 5e-324}, (0, 1, 0, 0)),
        ("weights", (1, 1, 1, 1), {"top_p": 0.5}, (1, 1, 0, 0)),
        ("weights", (4, 3, 2, 1), {"top_k": 2, "top_p": 0.55}, (1, 0, 0, 0)),
        ("weights", (4, 1, 2, 2), {"min_p": 0.5}, (4, 0, 2, 2)),
        ("logits", (1, 5, 5), {"min_p": 1}, (0, 1, 1)),
        ("logits", (1, 5, 5), {"top_k": 1}, (0, 1, 0)),
        ("logits", (1, 5, 5), {"temperature": 0}, (0, 1, 0)),
        ("logits", (-0.0, 0.0, -inf), {"top_k": 1}, (1, 0, 0)),
        ("logits", (-inf, 5, 5), {"top_k": 3}, (0, 1, 1)),
    ],
    ids=str,
)
def test_a_filters_edge(local, replacement, dtype, size, kind, values, filters, probabilities):
    row = pad_row(np.array(values, dtype), size, -inf if kind == "logits" else 0)
    assert_frequencies(draw_first_column(local, 2000, replacement, **{kind: row}, **filters), probabilities)
