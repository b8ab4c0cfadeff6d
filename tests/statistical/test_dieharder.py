"""The generator's raw words under dieharder."""

import subprocess

import pytest

pytestmark = pytest.mark.slow

# The Diehard tests that dieharder rates as good, without the slow GCD test, and four of its others.
TESTS = [0, 1, 2, 3, 4, 8, 9, 10, 11, 12, 13, 15, 16, 100, 101, 202, 204]
REPEATS = 20


def run_dieharder(program, algorithm, source, test):
    """The p-values of one test. It reads the source from its start."""
    with subprocess.Popen([program, algorithm, source], stdout=subprocess.PIPE) as words:
        command = ["dieharder", "-g", "200", "-d", str(test), "-p", str(REPEATS), "-D", "pvalues"]
        report = subprocess.run(command, stdin=words.stdout, capture_output=True, text=True, check=True).stdout
    return [float(line) for line in report.split()]


@pytest.mark.parametrize("source", ["stream", "seeds", "steps", "attempts"])
def test_raw_words_pass(variate_bin, algorithm, source):
    p_values = [p for test in TESTS for p in run_dieharder(variate_bin / "raw_words", algorithm, source, test)]
    print(f"{algorithm}, {source}: {len(p_values)} p-values from {min(p_values):.3g} to {max(p_values):.4g}")
    assert len(p_values) >= len(TESTS)
    assert all(1e-6 < p < 1 - 1e-6 for p in p_values)  # dieharder's own failure threshold.
