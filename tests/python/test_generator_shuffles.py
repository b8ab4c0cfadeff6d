"""variate.Generator's shuffle, permutation and permuted."""

import collections
import signal
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import variate
from variate._numpy import shuffles

ITEMS = np.arange(30)
ARRAYS = {
    **{code: ITEMS.astype(code) for code in ["u1", "i2", "f4", ">i8", "c16", "M8[s]", "U3", "O", "T"]},
    "records": np.array([(i, str(i)) for i in ITEMS], "i4,O"),
    "rows": np.arange(210).reshape(30, 7),
    "columns": np.arange(210).reshape(7, 30).T,
    "empty items": np.zeros((30, 0)),
    "masked": np.ma.masked_less(ITEMS, 10),
}


def test_orders_are_equally_likely():
    rows = variate.Generator(1).permuted(np.tile(np.arange(4), (240_000, 1)), axis=1)
    counts = np.unique_counts(rows @ [64, 16, 4, 1]).counts
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 1e-4


def test_engine_equals_the_python_implementation_across_rejections(remote):
    # About 5 of the words are rejected, and they span two of the remote client's windows.
    assert_array_equal(
        variate.Generator(1).permutation(300_000), variate.Generator(1, client=remote).permutation(300_000)
    )


@pytest.mark.parametrize("name", ARRAYS)
@pytest.mark.parametrize("may_copy", [True, False])
def test_every_array_gets_the_same_order(name, may_copy, client, monkeypatch):
    if not may_copy:
        monkeypatch.setattr(shuffles, "_MAX_COPY_BYTES", 0)
        monkeypatch.setattr(shuffles, "_MAX_COPIED_ITEM_BYTES", 0)
    array = ARRAYS[name].copy("K")
    expected = array[variate.Generator(1).permutation(30)]
    assert_array_equal(variate.Generator(1, client=client).permutation(array), np.asarray(expected), strict=True)
    variate.Generator(1, client=client).shuffle(array)
    assert array.tolist() == expected.tolist()


@pytest.mark.parametrize("container", [list, collections.deque, bytearray])
def test_every_sequence_gets_the_same_order(container):
    items = container(range(30))
    variate.Generator(1).shuffle(items)
    assert list(items) == variate.Generator(1).permutation(30).tolist()


def test_list_items_keep_their_reference_counts():
    items = [object() for _ in range(10_000)]
    expected = {id(item): sys.getrefcount(item) for item in items}
    variate.Generator(1).shuffle(items)
    assert {id(item): sys.getrefcount(item) for item in items} == expected


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
def test_permuted_ignores_layout_and_dtype(axis):
    array = np.arange(120).reshape(4, 5, 6)
    expected = variate.Generator(1).permuted(array, axis=axis)
    assert_array_equal(np.sort(expected, axis), np.sort(array, axis))
    assert not np.array_equal(expected, array)
    for other in [np.asfortranarray(array), array.astype(object), np.repeat(array, 2, axis=2)[..., ::2]]:
        assert_array_equal(variate.Generator(1).permuted(other, axis=axis), expected)
        assert variate.Generator(1).permuted(other, axis=axis, out=other) is other
        assert_array_equal(other, expected)


@pytest.mark.parametrize("axis", [0, 1])
def test_large_array_is_not_copied(axis, monkeypatch):
    monkeypatch.setattr(shuffles, "_MAX_COPY_BYTES", 1 << 20)
    array, rng = np.zeros((1000, 1000)), variate.Generator(1)
    tracemalloc.start()
    try:
        rng.shuffle(array, axis)
        assert tracemalloc.get_traced_memory()[1] < array.nbytes / 50
    finally:
        tracemalloc.stop()


def test_threads_may_shuffle_one_array():
    array, rng = np.arange(200_000), variate.Generator(1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(rng.shuffle, [array] * 16))
    assert_array_equal(np.sort(array), np.arange(200_000))


def test_interrupted_shuffle_loses_no_item():
    array, rng = np.zeros(30_000_000, np.uint8), variate.Generator(1)
    array[:1000] = 1
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
            rng.shuffle(array)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert np.count_nonzero(array) == 1000
