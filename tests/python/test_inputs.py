"""In every client, an argument arrives exactly or is rejected by name."""

import array
import collections
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType

import ml_dtypes
import numpy as np
import pytest
from array_layouts import create_layouts
from numpy.testing import assert_array_equal

import variate

MASKED_INTEGERS = np.ma.array([2, 3], mask=[0, 1])
RECURSIVE_LIST = []
RECURSIVE_LIST.append(RECURSIVE_LIST)


class MaskedArrayExporter:
    def __array__(self, dtype=None, copy=None):
        return MASKED_INTEGERS


@pytest.mark.parametrize("shape", [6, np.int8(6), (6,), [6], np.array([6]), (np.uint64(6),)])
def test_equivalent_shapes(client, local, shape):
    assert_array_equal(client.normal(shape, seed=1), local.normal(100, seed=1)[:6], strict=True)


def test_scalar_and_empty_shapes(client):
    assert_array_equal(client.normal((), seed=1), client.normal(1, seed=1).reshape(()), strict=True)
    assert_array_equal(client.integers((0, 5), high=3, dtype="int8"), np.empty((0, 5), np.int8), strict=True)


@pytest.mark.parametrize(
    "shape",
    [
        (2**32, 2**32),
        -1,
        (-2, -3),
        (2**64,),
        (1,) * 100,
        2.0,
        "12",
        b"12",
        None,
        [[2]],
        {2, 3},
        {2: 3},
        MASKED_INTEGERS,
    ],
)
@pytest.mark.parametrize("window", [None, ...])
def test_invalid_shape_is_rejected(client, shape, window):
    with pytest.raises(variate.InvalidRequestError, match="shape"):
        client.normal(shape, window=window)


@pytest.mark.parametrize("size", [2**58, 2**60])
def test_result_larger_than_memory_raises_memory_error(client, size):
    with pytest.raises(MemoryError):
        client.normal(size, dtype="float64")


@pytest.mark.parametrize("dtype", ["float64", " Float64", "f8", ">f8", float, np.float64, np.dtype("float64")])
def test_equivalent_dtypes(client, local, dtype):
    assert_array_equal(client.normal(4, seed=1, dtype=dtype), local.normal(4, seed=1, dtype="float64"), strict=True)


@pytest.mark.parametrize("dtype", ["bfloat16", ml_dtypes.bfloat16, np.float16])
def test_16_bit_floats_are_rounded_float32_draws(client, dtype):
    values = client.normal(1000, seed=1, dtype=dtype)
    assert values.dtype == dtype
    assert values.tobytes() == client.normal(1000, seed=1).astype(dtype).tobytes()


@pytest.mark.parametrize("dtype", ["float33", complex, "int32", object, [], {}, 3, "i4,(", np.longdouble])
def test_invalid_dtype_is_rejected(client, dtype):
    with pytest.raises(variate.InvalidRequestError, match="dtype"):
        client.normal(4, dtype=dtype)


def test_distinct_seeds_and_paths_give_distinct_streams(local, remote):
    seeds = [0, 1, -1, 42, "42", "", "é", -1000, 2**32 - 1000, -(2**63), 2**63, 2**64 - 1, "a\0b", "a"]
    seeds += [(-1, 5), (-1, 6), (0, 0), (2**64 - 1, 5), (5, 2**63)]
    keys = [{"seed": seed} for seed in seeds]
    keys += [{"seed": 0, "path": path} for path in ([0], [""], ["0"], ["ab"], ["a", "b"], [-1], [2**64 - 1])]
    draws = [local.uniform(4, **key).tobytes() for key in keys]
    assert len(set(draws)) == len(keys)
    assert [remote.uniform(4, **key).tobytes() for key in keys] == draws


@pytest.mark.parametrize(
    ("arguments", "canonical"),
    [
        ({"seed": np.uint64(2**63)}, {"seed": 2**63}),
        ({"seed": np.str_("a")}, {"seed": "a"}),
        ({"seed": [1, np.int32(-2)]}, {"seed": (1, -2)}),
        ({"seed": np.array([1, 2])}, {"seed": (1, 2)}),
        ({"seed": 1, "path": "layer"}, {"seed": 1, "path": ["layer"]}),
        ({"seed": 1, "path": 7}, {"seed": 1, "path": [7]}),
        ({"seed": 1, "path": np.array(7)}, {"seed": 1, "path": [7]}),
        ({"seed": 1, "path": np.arange(2)}, {"seed": 1, "path": (0, 1)}),
    ],
)
def test_equivalent_seeds_and_paths(client, arguments, canonical):
    assert_array_equal(client.uniform(4, **arguments), client.uniform(4, **canonical))


@pytest.mark.parametrize(
    "key",
    [
        {"seed": seed}
        for seed in (
            1.0,
            2**64,
            2**200,
            -(2**63) - 1,
            b"a",
            (1,),
            (1, 2, 3),
            (1, "a"),
            "\ud800",
            {0: 1, 1: 2},
            {1, 2},
            MASKED_INTEGERS,
            np.ma.array(3, mask=True),
        )
    ]
    + [
        {"path": path}
        for path in (
            [1.5],
            [2**64],
            [None],
            {1, 2},
            b"ab",
            [[1]],
            [0] * 1000,
            {"rank": 0},
            MappingProxyType({"rank": 0}),
            bytearray(b"ab"),
            MASKED_INTEGERS,
        )
    ]
    + [{"algorithm": "v0"}, {"algorithm": 1}, {"algorithm": "\ud800"}],
)
def test_invalid_seed_path_or_algorithm_is_rejected(client, key):
    with pytest.raises(variate.InvalidRequestError, match=next(iter(key))):
        client.uniform(4, **key)


def test_unseeded_draws_differ_and_can_be_replayed(client):
    first, seed = client.normal(8), variate.last_seed()
    assert not np.array_equal(client.normal(8), first)
    assert_array_equal(client.normal(8, seed=seed), first)
    request = variate.request.normal(8)
    assert_array_equal(client.sample(request), client.normal(8, seed=request.seed))


def test_result_is_independent_of_parameter_layout_and_dtype(client):
    loc = np.arange(12.0).reshape(3, 4)
    expected = client.normal((3, 4), loc=loc, seed=1)
    assert_array_equal(client.normal((3, 4), loc=loc, scale=0), loc)
    dtypes = [loc.astype(dtype) for dtype in (np.uint8, np.longlong, np.float16, ml_dtypes.bfloat16)]
    for other in [*create_layouts(loc), *dtypes, loc.tolist(), memoryview(loc), np.ma.array(loc)]:
        assert_array_equal(client.normal((3, 4), loc=other, seed=1), expected)
    for other in 2, np.float32(2), np.int8(2), np.array(2.0), [2], np.broadcast_to(2.0, (3, 4)):
        assert_array_equal(client.normal((3, 4), loc=other, seed=1), client.normal((3, 4), loc=2.0, seed=1))


def test_integers_are_exact(client):
    limit = 2**64
    assert client.integers(2, low=limit - 1, high=limit, dtype="uint64").tolist() == [limit - 1] * 2
    assert client.integers(2, low=[0, limit - 2], high=[1, limit - 1], dtype="uint64").tolist() == [0, limit - 2]
    assert client.integers(1, low=-(2**63), high=-(2**63) + 1).tolist() == [-(2**63)]
    assert client.binomial(1, n=2**62 - 1, p=1).tolist() == [2**62 - 1]
    assert client.binomial(1, n=6e16, p=1).tolist() == [6 * 10**16]
    for loc in 2**53 + 1, 2**64, 10**30:
        assert client.normal(1, loc=loc, scale=0, dtype="float64").tolist() == [float(loc)]


@pytest.mark.parametrize(
    ("name", "parameters", "field"),
    [
        ("normal", {"scale": -1}, "scale"),
        ("normal", {"loc": np.nan}, "loc"),
        ("normal", {"loc": 10**400}, "loc"),
        ("normal", {"loc": "1"}, "loc"),
        ("normal", {"loc": 1j}, "loc"),
        ("normal", {"loc": [1, 2, 3]}, "loc"),
        ("normal", {"loc": [[1], [2, 3]]}, "loc"),
        ("normal", {"loc": np.ma.array([1, 2], mask=[0, 1])}, "loc"),
        ("normal", {"loc": [np.ma.masked, 1.0]}, "loc"),
        ("normal", {"loc": MaskedArrayExporter()}, "loc"),
        ("normal", {"window": np.ma.array(1, mask=True)}, "window"),
        ("normal", {"window": slice(np.ma.array(1, mask=True), None)}, "window"),
        ("normal", {"loc": [1, None]}, "loc"),
        ("normal", {"loc": [1, "2"]}, "loc"),
        ("normal", {"loc": np.array([1, "2"], object)}, "loc"),
        ("normal", {"loc": {0: 1, 1: 2}}, "loc"),
        ("normal", {"loc": {1, 2}}, "loc"),
        ("normal", {"loc": bytearray(b"12")}, "loc"),
        ("normal", {"loc": [np.timedelta64(1, "s")] * 2}, "loc"),
        ("normal", {"loc": RECURSIVE_LIST}, "loc"),
        ("truncated_normal", {"low": 0, "high": Decimal("1e400")}, "high"),
        ("multinomial", {"weights": [np.ma.array([1.0, 1e6], mask=[0, 1])] * 2}, "weights"),
        ("integers", {"high": Fraction(2**61 + 1, 2)}, "high"),
        ("integers", {"high": [Decimal(2**60) + Decimal("0.5"), 3]}, "high"),
        ("integers", {"high": [2**64] * 3, "dtype": "uint64"}, "high"),
        ("integers", {"high": [2**64, 5], "dtype": "uint64"}, "high"),
        ("permutation", {"n": [5, 6]}, "n"),
        ("gamma", {"alpha": None}, "alpha"),
        ("gamma", {"alpha": 1, "log": 2}, "log"),
        ("binomial", {"n": 2.5, "p": 0.5}, "n"),
        ("binomial", {"n": np.inf, "p": 0.5}, "n"),
        ("binomial", {"n": np.nan, "p": 0.5}, "n"),
        ("binomial", {"n": 2**64, "p": 0.5}, "n"),
        ("integers", {"high": 2**64 + 1, "dtype": "uint64"}, "high"),
        ("integers", {"high": [-1, 2**63]}, "high"),
        ("permutation", {"n": 2.5}, "n"),
        ("multinomial", {}, "weights"),
        ("multinomial", {"weights": 1.0}, "weights"),
        ("multinomial", {"weights": [0, 5, 0]}, "weights"),
    ],
)
def test_invalid_parameter_is_rejected_by_name(client, name, parameters, field):
    with pytest.raises(variate.InvalidRequestError, match=rf"\b{field}\b"):
        getattr(client, name)(2, **parameters)


@pytest.mark.parametrize(
    "low",
    [
        [np.uint64(2**60 + 1), 5],
        [2**60 + 1, 5.0],
        (Fraction(2**60 + 1), np.float32(5)),
        [Decimal(2**60 + 1), np.array(5, np.uint64)],
        np.array([2**60 + 1, 5], object),
        [np.array([2**60 + 1, 5], np.uint64), np.array([2**60 + 1, 5], np.int64)],
    ],
)
def test_mixed_integer_types_are_exact(client, low):
    assert client.integers((2, 2), low=low, high=[2**60 + 2, 6]).tolist() == [[2**60 + 1, 5]] * 2


@pytest.mark.parametrize(
    "weights",
    [
        [Fraction(1, 4), Fraction(3, 4)],
        (Decimal("0.25"), 0.75),
        collections.deque([np.float16(0.25), ml_dtypes.bfloat16(0.75)]),
        array.array("f", [0.25, 0.75]),
        np.array([Fraction(1, 4), 0.75], object),
        np.array([0.25, 0.75], np.longdouble),
        np.array([0.25, 0.75], ml_dtypes.float8_e4m3fn),
    ],
)
def test_any_sequence_of_numbers_equals_its_floats(client, weights):
    expected = client.multinomial(50, weights=[0.25, 0.75], replacement=True, seed=1)
    assert_array_equal(client.multinomial(50, weights=weights, replacement=True, seed=1), expected)


@pytest.mark.parametrize(
    ("name", "arguments", "canonical"),
    [
        ("normal", {"loc": Fraction(1, 3), "scale": Decimal("0.1")}, {"loc": 1 / 3, "scale": 0.1}),
        ("normal", {"loc": [10**30, 1]}, {"loc": [1e30, 1.0]}),
        ("normal", {"loc": range(2)}, {"loc": [0.0, 1.0]}),
        ("integers", {"high": [2**64] * 2, "dtype": "uint64"}, {"high": 2**64, "dtype": "uint64"}),
        ("integers", {"high": 2.0**64, "dtype": "uint64"}, {"high": 2**64, "dtype": "uint64"}),
        ("integers", {"high": 2.0**63}, {"high": 2**63}),
        ("integers", {"high": np.full(2, 2.0**63)}, {"high": 2**63}),
        ("permutation", {"n": [5]}, {"n": 5}),
        ("permutation", {"n": np.array([5.0])}, {"n": 5}),
        ("gamma", {"alpha": 2, "log": np.True_}, {"alpha": 2, "log": True}),
    ],
)
def test_equivalent_parameters(client, local, name, arguments, canonical):
    expected = getattr(local, name)(2, **canonical, seed=1)
    assert_array_equal(getattr(client, name)(2, **arguments, seed=1), expected, strict=True)


def test_shape_iterator_is_read_once(client):
    assert client.normal(iter([2, 3]), window=..., loc=[1, 2, 3]).shape == (2, 3)


@pytest.mark.parametrize("items", [np.array([10, 20, 30]), [10, 20, 30], range(3), ["a", "b"]])
def test_permutation_of_items_is_rejected(client, items):
    with pytest.raises(variate.InvalidRequestError, match=r"shape = .*Generator\.permutation"):
        client.permutation(items)


def test_permutation_accepts_unambiguous_shapes(client):
    assert client.permutation((2, 3)).shape == client.permutation([2, 3], n=9).shape == (2, 3)
    assert client.permutation(np.array(3)).shape == (3,)


@pytest.mark.parametrize(
    ("bound", "message"),
    [
        ({"low": 0}, r"low = 0: .*high=math.inf.*high=loc \+ 2 \* scale"),
        ({"high": 0.5}, r"high = 0.5: .*low=-math.inf.*low=loc - 2 \* scale"),
    ],
)
def test_truncated_normal_with_one_bound_is_rejected(client, bound, message):
    for methods in client, variate.request:
        with pytest.raises(variate.InvalidRequestError, match=message):
            methods.truncated_normal(4, **bound)
