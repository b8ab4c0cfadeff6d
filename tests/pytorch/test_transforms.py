"""`dropout` and `stochastic_round`."""

import numpy as np
import pytest
import torch
from references import assert_equal, compute_dropout, create_input
from torch.autograd import forward_ad
from torch.utils.checkpoint import CheckpointPolicy, checkpoint, create_selective_checkpoint_contexts

import variate
import variate.torch as vt

# PyTorch warns of its own use of TorchScript for forward-mode differentiation.
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script`")


def apply_dropout(input):
    return vt.dropout(input, 0.3, seed=1, path=["block"], step=7)


def round_to_bfloat16(input):
    return vt.stochastic_round(input, torch.bfloat16, seed=1)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
@pytest.mark.parametrize("shape", [(), (0, 3), (37, 101)], ids=str)
def test_dropout_and_its_gradient_equal_the_definition(dtype, shape):
    input, gradient = create_input(*shape, dtype=dtype).requires_grad_(), create_input(*shape, dtype=dtype, seed=1)
    output = apply_dropout(input)
    output.backward(gradient)
    assert_equal(output.detach(), compute_dropout(input.detach(), 0.3, seed=1, path=["block", 7]))
    assert_equal(input.grad, compute_dropout(gradient, 0.3, seed=1, path=["block", 7]))


def test_dropout_at_the_bounds_of_p():
    input = create_input(100)
    assert_equal(vt.dropout(input, 0, seed=1), input)
    assert not vt.dropout(input, 1, seed=1).any()
    assert vt.dropout(input, 0.5, training=False, seed=1) is input


@pytest.mark.parametrize("transform", [apply_dropout, round_to_bfloat16])
def test_result_is_independent_of_layout(transform):
    base = create_input(2, 3, 4, 5)
    for view in (
        base.to(memory_format=torch.channels_last),
        base[:, ::2],
        base[:1].expand(3, -1, -1, -1),
        base._neg_view(),
    ):
        assert_equal(transform(view), transform(view.resolve_neg().contiguous()))


@pytest.mark.parametrize(("transform", "argument"), [(vt.dropout, 0.3), (vt.stochastic_round, torch.float16)])
@pytest.mark.parametrize("window", [np.s_[2:5], np.s_[:, 1::2], np.s_[3]], ids=str)
def test_window_is_a_slice_of_the_whole(transform, argument, window):
    input = create_input(7, 66)
    shard = transform(input[window], argument, seed=1, step=torch.tensor(2), shape=input.shape, window=window)
    assert_equal(shard, transform(input, argument, seed=1, path=[2])[window])


def test_dropout_passes_gradient_checks():
    input = create_input(3, 4, dtype=torch.float64).requires_grad_()
    assert torch.autograd.gradcheck(apply_dropout, input, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(apply_dropout, input)


def test_dropout_accepts_a_gradient_without_memory():
    input = create_input(5).requires_grad_()
    apply_dropout(input).sgn().sum().backward()
    assert not input.grad.any()


@pytest.mark.parametrize("transform", [apply_dropout, round_to_bfloat16])
def test_every_differentiation_mode_gives_the_same_derivative(transform):
    input, ones = create_input(40), torch.ones(40)
    expected = apply_dropout(ones) if transform is apply_dropout else ones
    leaf = input.clone().requires_grad_()
    transform(leaf).sum().backward()
    assert_equal(leaf.grad, expected)
    assert_equal(torch.func.grad(lambda x: transform(x).sum())(input), expected)
    assert_equal(torch.func.jvp(transform, (input,), (ones,))[1].float(), expected)
    with forward_ad.dual_level():
        assert_equal(forward_ad.unpack_dual(transform(forward_ad.make_dual(input, ones))).tangent.float(), expected)


def test_dropout_saves_no_mask():
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(saved.append, lambda _: None):
        apply_dropout(torch.ones(100, requires_grad=True))
    assert saved == []


def test_backward_ignores_later_changes_to_the_arguments():
    input, seed, path, step = torch.ones(100, requires_grad=True), [1, 2], ["a"], torch.tensor(1)
    output = vt.dropout(input, 0.5, seed=seed, path=path, step=step) + vt.dropout(input, seed=1, path=iter("ab"))
    seed[0], path[0] = 5, "b"
    step += 1
    output.sum().backward()
    assert_equal(input.grad, output.detach())


def create_recomputing_contexts():
    return create_selective_checkpoint_contexts(lambda *_, **__: CheckpointPolicy.PREFER_RECOMPUTE)


@pytest.mark.parametrize(
    "options",
    [
        {"use_reentrant": True},
        {"use_reentrant": False},
        {"use_reentrant": False, "context_fn": create_recomputing_contexts},
    ],
    ids=["reentrant", "non-reentrant", "selective"],
)
def test_checkpointing_requires_no_generator_state(options):
    def run_block(input):
        return apply_dropout(input.sin()).square()

    input = create_input(100).requires_grad_()
    output = checkpoint(run_block, input, preserve_rng_state=False, **options)
    output.sum().backward()
    assert_equal(input.grad, torch.autograd.grad(run_block(input).sum(), input)[0])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("fraction", [0, 1 / 64, 0.5, 0.875])
@pytest.mark.parametrize("magnitude", ["normal", "negative", "subnormal"])
def test_rounding_is_unbiased(dtype, fraction, magnitude):
    info, count = torch.finfo(dtype), 200_000
    start, spacing = {"normal": (1, info.eps), "negative": (-1, -info.eps), "subnormal": (0, info.tiny * info.eps)}[
        magnitude
    ]
    rounded = vt.stochastic_round(torch.full((count,), start + fraction * spacing), dtype, seed=1).double()
    steps = (rounded - start) / spacing
    assert ((steps == 0) | (steps == 1)).all()
    assert abs(steps.mean() - fraction) <= 5 * (fraction * (1 - fraction) / count) ** 0.5


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_rounding_passes_special_values_through(dtype):
    input = torch.tensor([torch.inf, -torch.inf, torch.nan, 0, torch.finfo(dtype).max])
    assert_equal(vt.stochastic_round(input, dtype, seed=1), input.to(dtype))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: vt.dropout(x, 1.5, seed=1), "p = 1.5"),
        (lambda x: vt.dropout(x, torch.nan, seed=1), "p = nan"),
        (lambda x: vt.dropout(x, "0.1", seed=1), "p = '0.1'"),
        (lambda x: vt.dropout(x, 0.1, seed=None), "seed = None"),
        (lambda x: vt.dropout(x.long(), 0.1, seed=1), "input.dtype = 'torch.int64'"),
        (lambda x: vt.dropout(x.to_sparse(), 0.1, seed=1), "dense"),
        (lambda x: vt.dropout(x, 0.1, seed=1, shape=9, window=np.s_[:3]), r"shape = \(4,\)"),
        (lambda x: vt.stochastic_round(x.double(), torch.float16, seed=1), "input.dtype = 'torch.float64'"),
        (lambda x: vt.stochastic_round(x, torch.float32, seed=1), "dtype = 'torch.float32'"),
    ],
)
def test_invalid_argument_is_rejected(call, message):
    with pytest.raises(variate.InvalidRequestError, match=message):
        call(torch.ones(4))
