"""Tests of counts against exact probabilities. Each gives a p-value."""

import numpy as np
from scipy import special, stats

# A correct sampler fails one check with this probability. The suites make under 10,000 checks, so they
# pass on all but one in 10,000 seeds.
SIGNIFICANCE_LEVEL = 1e-8
# Cells are pooled up to this expected count, from where the chi-square distribution holds far into its tail.
POOLED_COUNT = 200


def compute_counts_p_value(counts, probabilities):
    """Pearson's test, for diffuse errors, combined with an exact binomial test of each cell, for rare ones."""
    counts, probabilities = np.ravel(counts), np.clip(np.ravel(probabilities).astype(float), 0, 1)
    assert abs(probabilities.sum() - 1) < 1e-6
    total = counts.sum()
    tails = np.minimum(stats.binom.cdf(counts, total, probabilities), stats.binom.sf(counts - 1, total, probabilities))
    return min(1, 2 * min(2 * tails.min() * len(counts), _pearson(counts, probabilities * total)))


def _pearson(counts, expected):
    order = np.argsort(expected)
    counts, expected = counts[order], expected[order]
    rare = max(np.searchsorted(expected, POOLED_COUNT), np.searchsorted(expected.cumsum(), POOLED_COUNT) + 1)
    if rare >= len(counts):
        return 1
    starts = [0, *range(rare, len(counts))]
    counts, expected = np.add.reduceat(counts, starts), np.add.reduceat(expected, starts)
    return special.chdtrc(len(counts) - 1, ((counts - expected) ** 2 / expected).sum())


def compute_z_p_value(z):
    """Of the largest of several standard normal scores."""
    return min(1, 2 * special.ndtr(-np.abs(z).max()) * np.size(z))


def assert_frequencies(indices, probabilities):
    """Index i has the probability `probabilities[i]`, once they are scaled to sum to 1."""
    probabilities = np.ravel(probabilities) / np.sum(probabilities)
    counts = np.bincount(np.ravel(indices).astype(np.int64), minlength=len(probabilities))
    assert len(counts) == len(probabilities)
    assert compute_counts_p_value(counts, probabilities) > SIGNIFICANCE_LEVEL, (
        f"probabilities {counts / counts.sum()}, not {probabilities}"
    )


def assert_frequency(events, probability):
    assert_frequencies(events, [1 - probability, probability])


def assert_uniform(values):
    """The values are uniform on [0, 1], in the tails too."""
    tail = 10.0 ** np.arange(-5, -1)
    edges = np.concatenate([[0], tail, np.arange(1, 32) / 32, 1 - tail[::-1], [1]])
    counts = np.histogram(values, edges)[0]
    assert counts.sum() == np.size(values)
    assert compute_counts_p_value(counts, np.diff(edges)) > SIGNIFICANCE_LEVEL


def assert_mean(values, mean, deviation):
    assert (
        compute_z_p_value((np.mean(values, dtype=float) - mean) * np.sqrt(np.size(values)) / deviation)
        > SIGNIFICANCE_LEVEL
    )
