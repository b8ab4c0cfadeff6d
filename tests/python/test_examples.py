"""The README and the examples run, and print correct results."""

import math
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import variate.dask

PACKAGE = Path(__file__).parents[2] / "client/python"


def run_example(name, *arguments):
    command = [sys.executable, PACKAGE / "examples" / name, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=300).stdout.splitlines()


def test_readme(run_python, server, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (PACKAGE / "README.md").read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    assert run_python("\n".join(blocks).replace("127.0.0.1:50051", server.address)).strip().isdigit()


def test_any_sharding_gives_the_same_weights(server):
    lines = run_example("sharded_weights.py") + run_example("sharded_weights.py", server.address)
    assert len(lines) == 8
    assert len({line.split()[-1] for line in lines}) == 1


@pytest.mark.parametrize("source", ["local", pytest.param("remote", marks=pytest.mark.slow)])
def test_asian_price_is_independent_of_worker_count(request, source):
    addresses = [request.getfixturevalue("server").address] if source == "remote" else []
    one, four = (line.partition(": ")[2] for line in run_example("monte_carlo_dask.py", *addresses))
    assert one == four == "{!r} +- {!r}".format(*price_asian_option(chunks=-1))


def price_asian_option(chunks, is_geometric=False):
    price_option = runpy.run_path(PACKAGE / "examples/monte_carlo_dask.py")["price_option"]
    return price_option(variate.dask.arrays(chunks=chunks), is_geometric)


def test_geometric_asian_price_is_independent_of_chunks_and_matches_its_closed_form():
    ((price, standard_error),) = {price_asian_option(chunks, True) for chunks in (-1, (4095, 63), (1111, -1), (-1, 13))}
    # The logarithm of the geometric average is normal (Kemna and Vorst 1990).
    times = np.arange(1, 65) / 64
    mean, deviation = (0.05 - 0.2**2 / 2) * times.mean(), 0.2 * math.sqrt(np.minimum.outer(times, times).mean())
    forward = math.exp(mean + deviation**2 / 2)
    expected = 100 * math.exp(-0.05) * (forward * norm.cdf(mean / deviation + deviation) - norm.cdf(mean / deviation))
    assert standard_error < 0.002  # That of independent paths is 0.03.
    assert price == pytest.approx(expected, abs=4 * standard_error)


def test_loader_resumes():
    lines = run_example("data_loader.py")
    assert len(set(lines[:5])) == 5
    assert lines[6:] == lines[3:5]


def test_loader_ranks_partition_one_permutation(local):
    loader = runpy.run_path(PACKAGE / "examples/data_loader.py")["Loader"]
    shuffle = local.permutation(10_003, seed=7, path=["epoch", 1])
    assert sorted(shuffle) == list(range(10_003))
    for rank in range(3):
        batches = loader(local, 10_003, batch_size=64, rank=rank, world_size=3).iterate_batches(epoch=1)
        assert np.array_equal(np.concatenate(list(batches)), shuffle[rank::3])
