import functools

import numpy as np
import pytest
import torch
from references import assert_equal, create_input, draw
from torch.utils._python_dispatch import TorchDispatchMode

import variate
import variate.torch as vt


class PassThroughMode(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        return operator(*args, **kwargs or {})


def fill_through_operator(*args, **kwargs):
    with PassThroughMode():
        return vt.fill_(*args, **kwargs)


@pytest.fixture(params=[vt.fill_, fill_through_operator], ids=["direct", "operator"])
def fill(request):
    return request.param


def test_every_distribution_equals_the_client(fill, catalogue_entry):
    arguments = {"seed": 1, "path": ["w", 2], **catalogue_entry.example}
    expected = draw(catalogue_entry.name, catalogue_entry.get_example_shape(3, 7), **arguments)
    out = torch.empty_like(expected)
    assert fill(out, catalogue_entry.name, **arguments) is out
    assert_equal(out, expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
@pytest.mark.parametrize(
    "select",
    [
        lambda base: base,
        lambda base: base.permute(2, 0, 1),
        lambda base: base[1:, ::2, 3],
        lambda base: base[1, 2, 3],
        lambda base: base[:, :0],
        lambda base: base.as_strided((3, 2), (2, 3)),
    ],
    ids=["contiguous", "permuted", "sliced", "no axes", "empty", "interleaved"],
)
def test_any_layout_gets_the_same_values(fill, select, dtype):
    base = torch.zeros(3, 4, 5, dtype=dtype)
    view = fill(select(base), "uniform", low=1, high=2, seed=1)
    assert_equal(view, draw("uniform", view.shape, low=1, high=2, seed=1, dtype=dtype))
    assert base.count_nonzero() == view.numel()


@pytest.mark.parametrize(
    "arguments",
    [
        {"seed": 2**64 - 1, "path": [-(2**63), 2**63, "", "str", "é\0"]},
        {"seed": "42", "path": "text"},
        {"seed": (-1, 5), "path": range(3)},
        {"seed": np.uint64(2**63), "path": (np.int8(3), np.str_("a"))},
        {"seed": torch.tensor(3), "path": np.arange(2)},
        {"seed": 1, "keys": ["a", ("b", 2), 3]},
        {"seed": 1, "keys": np.array(["a", "b", "c"])},
        {"seed": 1, "keys": torch.arange(6).view(2, 3).T},
        {"seed": 1, "loc": create_input(4, 3).T, "scale": torch.tensor(2)},
        {"seed": 1, "loc": torch.nn.Parameter(torch.ones(4, dtype=torch.bfloat16)), "scale": np.float32(2)},
        {"seed": 1, "loc": [[1], [2], [3.5]], "scale": np.arange(4.0)[::-1].astype(">f4")},
        {"seed": (1, 2), "algorithm": "xla"},
    ],
)
def test_arguments_have_the_meaning_that_they_have_for_the_client(fill, arguments):
    assert_equal(fill(torch.empty(3, 4), "normal", **arguments), draw("normal", (3, 4), **arguments))


def test_excluded_bound_of_2_to_the_64(fill):
    out = fill(torch.empty(4, dtype=torch.uint64), "integers", high=2**64, seed=1)
    assert out.tolist() == draw("integers", (4,), high=2**64, seed=1, dtype="uint64").tolist()


@pytest.mark.parametrize("step", [0, -1, 2**64 - 1, np.int32(5), torch.tensor(5)], ids=repr)
def test_step_is_appended_to_the_path(fill, step):
    assert_equal(
        fill(torch.empty(9), "normal", seed=1, path="w", step=step), draw("normal", (9,), seed=1, path=["w", step])
    )


@pytest.mark.parametrize("window", [np.s_[2:5], np.s_[:, 1::2], np.s_[3, None], np.s_[..., -1], np.s_[7:]], ids=str)
def test_window_is_a_slice_of_the_whole(fill, window):
    loc = create_input(7, 6)
    expected = draw("normal", (7, 6), loc=loc, seed=1)[window]
    assert_equal(fill(torch.empty(expected.shape), "normal", loc=loc, seed=1, shape=(7, 6), window=window), expected)


def test_parameter_may_overlap_the_tensor(fill):
    base = create_input(100_001)
    expected = draw("normal", (100_000,), loc=base[:-1], seed=1)
    assert_equal(fill(base[1:], "normal", loc=base[:-1], seed=1), expected)


@pytest.mark.parametrize("thread_count", [1, 3])
def test_result_is_independent_of_thread_count(thread_count, request):
    request.addfinalizer(functools.partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(thread_count)
    assert_equal(vt.fill_(torch.empty(10**6), "normal", seed=1), draw("normal", (10**6,), seed=1))


def test_unseeded_aes_fill_has_a_256_bit_seed():
    filled, seed = vt.fill_(torch.empty(9), "normal", algorithm="aes"), variate.last_seed()
    assert len(bytes.fromhex(seed)) == 32
    assert_equal(filled, draw("normal", (9,), seed=seed, algorithm="aes"))


@pytest.mark.parametrize("algorithm", ["sobol", "antithetic"])
@pytest.mark.parametrize("name", ["uniform", "normal", "brownian"])
def test_monte_carlo_points_equal_the_client(name, algorithm):
    options = {"seed": 1, "algorithm": algorithm}
    expected = draw(name, (64, 7), **options)
    assert_equal(vt.fill_(torch.empty(7, 64).T, name, **options), expected)
    shard = vt.fill_(torch.empty(21, 4), name, shape=(64, 7), window=(slice(11, 32), slice(3, 7)), **options)
    assert_equal(shard, expected[11:32, 3:])


def test_unseeded_fill_can_be_replayed():
    assert_equal(vt.fill_(torch.empty(9), "normal"), draw("normal", (9,), seed=variate.last_seed()))
    with pytest.raises(variate.InvalidRequestError, match="seed = None"):
        fill_through_operator(torch.empty(9), "normal")


@pytest.mark.parametrize("index", [np.s_[:], np.s_[:, 0]], ids=["contiguous", "strided"])
def test_refilling_a_saved_tensor_makes_backward_raise(fill, index):
    weight = torch.nn.Parameter(torch.ones(2, 2))
    loss = (weight * weight).sum()
    fill(weight[index], "normal", seed=1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_special_tensors(fill):
    with torch.inference_mode():
        assert fill(torch.zeros(2), "normal", loc=3, scale=0, seed=1).tolist() == [3, 3]
    assert vt.fill_(torch.zeros(2)._neg_view(), "normal", loc=3, scale=0, seed=1).tolist() == [3, 3]
    source = torch.zeros(2)
    assert fill(source._lazy_clone(), "normal", loc=3, scale=0, seed=1).tolist() == [3, 3]
    assert source.tolist() == [0, 0]
    assert fill(torch.empty(2, device="meta"), "normal", seed=1).is_meta


def create_freed_view():
    view = torch.ones(8)[4:6]
    view.untyped_storage().resize_(0)
    return view


@pytest.mark.parametrize(
    ("create_tensor", "message"),
    [
        (create_freed_view, "no memory"),
        (lambda: torch.ones(2).to_sparse(), "dense"),
        (lambda: torch.ones(1).expand(2), "overlap"),
        (lambda: torch.ones(4).unfold(0, 2, 1), "overlap"),
        (lambda: torch.ones(2, dtype=torch.complex64), "tensor.dtype = 'torch.complex64'"),
        (lambda: torch.ones(2, dtype=torch.int32), "dtype"),
        (lambda: 2 * torch.ones(2, requires_grad=True), "leaf"),
        (lambda: np.ones(2), "must be a torch.Tensor"),
    ],
)
def test_unsuitable_tensor_is_rejected(create_tensor, message):
    with pytest.raises(variate.InvalidRequestError, match=message):
        vt.fill_(create_tensor(), "normal", seed=1)


@pytest.mark.parametrize(
    ("distribution", "arguments", "message"),
    [
        ("dropout", {}, "distribution = 'dropout'"),
        ("normal", {"std": 1}, "std = 1: is not a parameter of normal, which has loc, scale"),
        ("normal", {"scale": -1}, "scale = -1"),
        ("normal", {"loc": torch.ones(5)}, "loc"),
        ("normal", {"loc": torch.ones(3, device="meta")}, "loc|meta"),
        ("gamma", {}, "alpha"),
        ("truncated_normal", {"low": 0}, "requires high"),
        ("normal", {"path": [0.5]}, "path = 0.5"),
        ("normal", {"path": {1}}, "path = "),
        ("normal", {"step": 0.5}, "step = 0.5"),
        ("normal", {"step": torch.ones(1, dtype=torch.int64)}, "step = .*no axes"),
        ("normal", {"step": torch.tensor(1), "keys": [1, 2]}, "step = .*column of keys"),
        ("normal", {"keys": torch.ones(2)}, "keys"),
        ("normal", {"window": np.s_[:2]}, "requires shape"),
        ("normal", {"shape": (3, 2)}, r"tensor.shape = \(2, 3\)"),
    ],
)
def test_invalid_argument_is_rejected_before_any_write(fill, distribution, arguments, message):
    out = torch.zeros(2, 3)
    with pytest.raises(variate.InvalidRequestError, match=message):
        fill(out, distribution, seed=1, **arguments)
    assert not out.any()
