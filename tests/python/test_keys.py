"""`keys`: each row equals its own request, in any representation, and A/B assignments are sticky."""

import re
from pathlib import Path

import numpy as np
import pytest
from dlpack_tensor import CUDA, Tensor
from numpy.testing import assert_array_equal

import variate

MIXED_KEYS = ["ada", 7, "7", ("é", -1), (), [2**64 - 1, ""], "ada"]
USER_IDS = [f"user-{index}" for index in range(50_000)]


def draw_rows_separately(method, row_shape, keys, **arguments):
    paths = (["base", *(key if isinstance(key, list | tuple) else [key])] for key in keys)
    return np.stack([method(row_shape, seed=1, path=path, **arguments) for path in paths])


def test_row_equals_the_request_with_its_key_in_the_path(client, local, catalogue_entry):
    name, example = catalogue_entry.name, catalogue_entry.example
    shape = catalogue_entry.get_example_shape(len(MIXED_KEYS), 5)
    expected = draw_rows_separately(getattr(local, name), shape[1:], MIXED_KEYS, **example)
    assert_array_equal(getattr(client, name)(shape, seed=1, path="base", keys=MIXED_KEYS, **example), expected)


class ArrowStrings:
    """As `pyarrow.Array`, which offers DLPack but cannot export strings through it."""

    def __dlpack_device__(self):
        raise TypeError("DataType is not compatible with DLPack spec: string")

    def __array__(self, dtype=None, copy=None):
        return np.array(["a", "é"], object)


@pytest.mark.parametrize(
    ("keys", "equivalent"),
    [
        (("a", "é"), ["a", "é"]),
        ([("a",), ["é"]], ["a", "é"]),
        ({"a": 1, "é": 2}.keys(), ["a", "é"]),
        *((np.array(["a", "é"], dtype), ["a", "é"]) for dtype in (str, object, np.dtypes.StringDType())),
        (ArrowStrings(), ["a", "é"]),
        (np.array([["a", "b"], ["c", "d"]]), [("a", "b"), ("c", "d")]),
        (range(3, 5), [3, 4]),
        ([np.int8(-3), True], [-3, 1]),
        ([2**63, 1], [2**63, 1]),
        ([2**63, -1], [2**63, -1]),
        (np.array([-3, 4], ">i2"), [-3, 4]),
        (np.array([2**64 - 1, 0, 5], np.uint64)[::2], [2**64 - 1, 5]),
        (Tensor(np.array([200, 4], np.uint8)), [200, 4]),
        (np.array([[1, -2], [3, 4]], np.int32).T, [(1, 3), (-2, 4)]),
        ([(1, 3), np.array([-2, 4])], [(1, 3), (-2, 4)]),
        ([(), ()], [(), ()]),
    ],
)
def test_representations_give_equal_values(client, local, keys, equivalent):
    expected = draw_rows_separately(local.normal, 3, equivalent)
    assert_array_equal(client.normal((2, 3), seed=1, path="base", keys=keys), expected)
    request = variate.request.normal((2, 3), seed=1, path="base", keys=keys)
    assert_array_equal(client.replay(variate.Receipt.from_json(local.receipt(request).to_json())), expected)


@pytest.mark.parametrize("keys", [[], np.array([]), np.zeros((0, 2), int), iter(())], ids=range(4))
def test_no_keys_give_no_rows(client, keys):
    assert client.normal((0, 3), keys=keys).shape == (0, 3)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("ab", "keys = 'ab': must be a sequence"),
        (7, "keys = 7: must be a sequence"),
        ({"a", "b"}, "set has no order"),
        ({"a": 1, "b": 2}, "mapping"),
        (["a", None], r"keys\[1\] = None"),
        (["a", b"b"], r"keys\[1\] = b'b'"),
        ([1, ("a", 2.0)], r"keys\[1\] = 2.0"),
        ([("a", 1), ("b", 2.0)], r"keys\[1\] = 2.0"),
        ([1, 2**64], r"keys\[1\] = 18446744073709551616"),
        (["\ud83d", "\ude00"], r"keys\[0\] = .*Unicode"),
        (np.array([1.0, 2.0]), "must hold integers or strings"),
        (np.array([True, False]), "must hold integers or strings"),
        (np.zeros((2, 1, 1), int), r"\[n\] or \[n, m\]"),
        (np.ma.array([1, 2], mask=[0, 1]), "masked"),
        (Tensor(np.arange(2), device=(CUDA, 0)), "GPU memory"),
        ([], "keys"),
        (["a", "b", "c"], "keys"),
    ],
)
def test_invalid_keys_are_rejected_by_name(client, keys, message):
    with pytest.raises(variate.InvalidRequestError, match=message):
        client.normal((2, 3), keys=keys)


@pytest.mark.parametrize("keys", [USER_IDS[:6], np.arange(12).reshape(6, 2)], ids=["texts", "integers"])
def test_keys_cover_the_full_tensor_or_the_window(client, keys):
    arguments = {"shape": (6, 4), "loc": np.arange(6)[:, None], "seed": 1}
    expected = client.normal(**arguments, keys=keys)
    for rows, window_keys in ((np.s_[1::2], keys[1::2]), (4, keys[4:5])):
        for given in (keys, window_keys):
            assert_array_equal(client.normal(**arguments, keys=given, window=(rows, np.s_[1:])), expected[rows, 1:])


def test_batches_and_chunks_keep_the_keys(client):
    requests = [variate.request.uniform((len(keys), 3), seed=1, keys=keys) for keys in (USER_IDS, MIXED_KEYS, [5])]
    for request, result in zip(requests, client.batch(requests), strict=True):
        assert_array_equal(result, client.sample(request))
        assert_array_equal(np.concatenate(list(client.chunks(request, offset=2))), result.ravel()[2:])


def test_request_owns_its_keys(local):
    for keys in ([1, "a"], ["a", "b"], np.array([1, 2])):
        request = variate.request.normal(2, seed=1, keys=keys)
        expected = local.sample(request)
        keys[0] = keys[1]
        assert_array_equal(local.sample(request), expected)


def test_out_may_be_the_key_array(client):
    keys = np.arange(100_000)
    expected = client.integers(len(keys), high=2**62, seed=1, keys=keys)
    assert_array_equal(client.integers(len(keys), high=2**62, seed=1, keys=keys[::-1], out=keys), expected[::-1])
    keys = np.arange(100_001)
    assert_array_equal(client.integers(100_000, high=2**62, seed=1, keys=keys[:-1], out=keys[1:]), expected)


# The recipe of docs/keys.md.


def assign_arms(client, weights, user_ids=USER_IDS, seed="checkout-test"):
    return client.multinomial((len(user_ids), 1), weights=weights, seed=seed, keys=user_ids)[:, 0]


def assert_shares(arms, weights):
    shares = np.divide(weights, sum(weights))
    errors = np.bincount(arms, minlength=len(weights)) / len(arms) - shares
    assert (abs(errors) <= 5 * np.sqrt(shares * (1 - shares) / len(arms))).all()


def test_assignment_is_independent_of_other_users(client):
    arms = assign_arms(client, [90, 10])
    assert_shares(arms, [90, 10])
    assert_array_equal(assign_arms(client, [90, 10], USER_IDS[::-7]), arms[::-7])
    assert_shares(assign_arms(client, [90, 10], seed="search-test")[arms == 1], [90, 10])


@pytest.mark.parametrize("new_weights", [[50, 30, 20, 25], [50, 30, 70]], ids=["new arm", "raised weight"])
def test_growing_arm_takes_only_its_share(local, new_weights):
    before, after = assign_arms(local, [50, 30, 20]), assign_arms(local, new_weights)
    assert set(after[after != before]) == {len(new_weights) - 1}
    assert_shares(after, new_weights)


def test_retired_arm_moves_only_its_users(local):
    before, after = assign_arms(local, [50, 30, 20]), assign_arms(local, [50, 0, 20])
    assert_array_equal(after != before, before == 1)
    assert_shares(after[before == 1], [50, 0, 20])


def test_manual_page(run_python):
    page = (Path(__file__).parents[2] / "docs/keys.md").read_text()
    assert run_python("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))).split() == ["0.9", "0.1"]
