"""`DTensor`, FSDP2 and tensor parallelism over gloo. Each `check_` function runs on every rank."""

import contextlib
import functools
import itertools

import pytest
import torch
import torch.distributed as dist
from references import assert_equal, create_input, draw
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.distributed.tensor.placement_types import _StridedShard
from torch.testing._internal.distributed.fake_pg import FakeStore

import variate
import variate.torch as vt


@functools.cache
def get_mesh():
    """Returns a 2 x 2 mesh for 4 ranks, and otherwise one with a single dimension."""
    if dist.get_world_size() == 4:
        return init_device_mesh("cpu", (2, 2), mesh_dim_names=("dp", "tp"))
    return init_device_mesh("cpu", (dist.get_world_size(),))


def list_placements():
    choices = [Replicate(), Shard(0), Shard(1), _StridedShard(0, split_factor=2)]
    return list(itertools.product(choices, repeat=get_mesh().ndim))


def shard(tensor, placements):
    """Uses PyTorch's own splitting, and no communication."""
    local_tensor = tensor
    for placement, size, index in zip(placements, get_mesh().shape, get_mesh().get_coordinate(), strict=True):
        if not placement.is_replicate():
            local_tensor = placement._split_tensor(local_tensor, size, with_padding=False)[0][index]
    return DTensor.from_local(local_tensor.clone(), get_mesh(), placements, shape=tensor.shape, stride=tensor.stride())


def assert_is_shard(actual, expected):
    assert actual.shape == expected.shape
    assert_equal(actual.to_local(), shard(expected, actual.placements).to_local())


@contextlib.contextmanager
def assert_no_communication():
    groups = [dist.group.WORLD, *get_mesh().get_all_groups()]
    counts = [group._get_sequence_number_for_group() for group in groups]
    yield
    assert [group._get_sequence_number_for_group() for group in groups] == counts


def check_communication_is_detected():
    with pytest.raises(AssertionError), assert_no_communication():
        dist.all_reduce(torch.ones(1), group=get_mesh().get_group(0))


def check_operators():
    # Even, uneven and empty shards.
    for shape, placements in itertools.product([(12, 12), (7, 5), (1, 2)], list_placements()):
        whole, keys = create_input(*shape), [f"row {index}" for index in range(shape[0])]
        input, gradient = shard(whole, placements).requires_grad_(), shard(whole + 1, placements)
        with assert_no_communication():
            filled = vt.fill_(shard(whole, placements), "normal", seed=1, loc=input, scale=whole[0].abs(), keys=keys)
            permuted = vt.fill_(shard(whole.long(), placements), "permutation", seed=1)
            rounded = vt.stochastic_round(input, torch.bfloat16, seed=1, step=3)
            dropped = vt.dropout(input, 0.5, seed=1, step=torch.tensor(3))
            dropped.backward(gradient)
        assert dropped.placements == rounded.placements == placements
        assert_is_shard(filled, draw("normal", shape, seed=1, loc=whole, scale=whole[0].abs(), keys=keys))
        assert_is_shard(permuted, draw("permutation", shape, seed=1))
        assert_is_shard(rounded, vt.stochastic_round(whole, torch.bfloat16, seed=1, step=3))
        assert_is_shard(dropped, vt.dropout(whole, 0.5, seed=1, step=3))
        assert_is_shard(input.grad, vt.dropout(whole + 1, 0.5, seed=1, step=3))


def check_pending_reductions():
    mesh, whole = get_mesh(), torch.arange(60.0).view(6, 10) * 257
    for reduction in "sum", "avg", "max":
        placements = [Partial(reduction)] + [Replicate()] * (mesh.ndim - 1)
        input = DTensor.from_local(whole * (1 + mesh.get_local_rank(0)), mesh, placements)
        reduced = input.full_tensor().clone()
        assert_equal(vt.dropout(input, 0.5, seed=1).full_tensor(), vt.dropout(reduced, 0.5, seed=1))
        rounded = vt.stochastic_round(input, torch.bfloat16, seed=1)
        assert_equal(rounded.full_tensor(), vt.stochastic_round(reduced, torch.bfloat16, seed=1))
        assert_equal(vt.fill_(input, "uniform", low=5, high=5, seed=1).full_tensor(), torch.full((6, 10), 5.0))


def check_tokens():
    logits, keys, temperature = create_input(5, 50), torch.arange(10).view(5, 2), torch.linspace(0.5, 2, 5)
    expected = vt.sample_tokens(logits, seed=1, keys=keys, temperature=temperature, top_p=0.9)
    by_rows = [Shard(0)] * get_mesh().ndim
    with assert_no_communication():
        sharded = {"keys": shard(keys, by_rows), "temperature": shard(temperature, by_rows)}
        assert_is_shard(vt.sample_tokens(shard(logits, by_rows), seed=1, top_p=0.9, **sharded), expected)
    by_vocabulary = shard(logits, [Shard(1)] * get_mesh().ndim)
    assert_is_shard(vt.sample_tokens(by_vocabulary, seed=1, top_p=0.9, **sharded), expected)
    with pytest.raises(variate.InvalidRequestError, match="DTensor"):
        vt.sample_tokens(logits, seed=1, **sharded)


def check_arguments():
    weight = nn.Parameter(shard(torch.ones(4, 4), [Shard(0)] * get_mesh().ndim))
    with pytest.raises(variate.InvalidRequestError, match=r"shape = .*DTensor"):
        vt.fill_(weight, "normal", seed=1, shape=(4, 4))
    loss = (weight * weight).sum()
    vt.fill_(weight, "normal", seed=1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def check_compilation():
    def run(input, step):
        noise = vt.fill_(torch.empty_like(input), "normal", seed=1, step=step)
        return vt.stochastic_round(vt.dropout(input + noise, 0.5, seed=1, step=step), torch.bfloat16, seed=1)

    whole = create_input(7, 5).requires_grad_()
    input = shard(whole.detach(), [Shard(0)] * get_mesh().ndim).requires_grad_()
    output = torch.compile(run, backend="aot_eager", fullgraph=True)(input, torch.tensor(2))
    output.backward(output.detach())
    (expected := run(whole, 2)).backward(expected.detach())
    assert_is_shard(output, expected)
    assert_is_shard(input.grad, whole.grad)


class Model(nn.Module):
    """Its sizes are uneven, and `gate` has empty shards."""

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(13, 12, padding_idx=11)
        self.attention = nn.MultiheadAttention(12, 2)
        self.up, self.down = nn.Linear(12, 4), nn.Linear(4, 12)
        self.gate = nn.Linear(12, 1)
        self.head = nn.Linear(12, 13, bias=False)

    def forward(self, tokens, step):
        hidden = vt.dropout(self.up(self.embedding(tokens)), 0.5, seed=1, path=["hidden"], step=step)
        return self.down(hidden)


def initialize_with_views(module):
    if hasattr(module, "reset_parameters"):
        module.reset_parameters()
    if isinstance(module, nn.Linear):
        weight = module.weight
        nn.init.trunc_normal_(weight.data, std=0.02)
        weight.T[1:3].uniform_(1, 2).mul_(3)
        weight.view(-1)[5::7].bernoulli_(0.5)
        weight.data[0] = torch.arange(weight.shape[1])
        weight.diagonal().add_(1)
        for chunk in weight.chunk(2, dim=1):
            nn.init.xavier_normal_(chunk[-1:])
        nn.init.trunc_normal_(weight[:, -1])
    if isinstance(module, nn.MultiheadAttention):
        module.in_proj_weight.copy_(torch.arange(12.0))
        vt.fill_(module.in_proj_weight[3:20], "laplace", seed=2)
        bias = module.in_proj_bias
        (bias.to_local() if isinstance(bias, DTensor) else bias).normal_()


def initialize_with_reads(module):
    initialize_with_views(module)
    if isinstance(module, nn.Linear):
        module.weight[0].copy_(module.weight[-1] * 2)
        module.weight.cumsum_(0)
    if isinstance(module, nn.MultiheadAttention):
        nn.init.eye_(module.in_proj_weight)


def create_sharded_models():
    mesh = get_mesh()
    strategies = [(mesh["dp"], mesh["tp"]), (mesh, None)] if mesh.ndim == 2 else [(mesh, None), (None, mesh)]
    for fsdp_mesh, parallel_mesh in strategies:
        with torch.device("meta"):
            model = Model()
        if parallel_mesh is not None:
            plan = {"up": ColwiseParallel(use_local_output=False), "down": RowwiseParallel()}
            parallelize_module(model, parallel_mesh, plan | {"gate": RowwiseParallel()})
        if fsdp_mesh is not None:
            model.head.weight = model.embedding.weight
            fully_shard(model, mesh=fsdp_mesh)
        model.to_empty(device="cpu")
        model.head.weight = model.embedding.weight
        yield model


def create_whole_model(init_fn=None):
    model = Model()
    model.head.weight = model.embedding.weight
    return vt.initialize_(model, seed=1, init_fn=init_fn)


def gather(tensor):
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def check_initialization():
    for model, init_fn in itertools.product(
        create_sharded_models(), [None, initialize_with_views, initialize_with_reads]
    ):
        with contextlib.nullcontext() if init_fn is initialize_with_reads else assert_no_communication():
            vt.initialize_(model, seed=1, init_fn=init_fn)
        actual = {name: gather(value) for name, value in model.state_dict().items()}
        assert_equal(actual, dict(create_whole_model(init_fn).state_dict()))


def check_sharded_padding_row():
    for placements in list_placements():
        embedding = nn.Embedding(7, 5, padding_idx=3)
        expected = vt.initialize_(embedding, seed=1).weight.data
        embedding.weight = nn.Parameter(shard(torch.ones(7, 5), placements))
        with assert_no_communication():
            vt.initialize_(embedding, seed=1)
        assert_is_shard(embedding.weight.data, expected)


def check_data_parallel_wrapper_adds_no_name():
    wrapped = vt.initialize_(nn.parallel.DistributedDataParallel(nn.Linear(3, 3)), seed=1)
    assert_equal(wrapped.module.state_dict(), vt.initialize_(nn.Linear(3, 3), seed=1).state_dict())


def check_training_step():
    tokens, expected = torch.arange(13), create_whole_model()
    expected(tokens, step=4).square().sum().backward()
    for model in create_sharded_models():
        vt.initialize_(model, seed=1)(tokens, step=4).square().sum().backward()
        torch.testing.assert_close(gather(model.up.weight.grad), expected.up.weight.grad)


@pytest.mark.parametrize("check", [value for name, value in globals().items() if name.startswith("check_")])
def test_on_every_rank(process_group, check):
    process_group.run(check)


@pytest.mark.parametrize("rank", range(8))
def test_uneven_fsdp_shard_is_a_chunk_of_the_tensor_parallel_shard(rank, request):
    dist.init_process_group("fake", store=FakeStore(), rank=rank, world_size=8)
    request.addfinalizer(dist.destroy_process_group)
    mesh, (fsdp_rank, parallel_rank) = init_device_mesh("cpu", (4, 2)), divmod(rank, 2)
    chunks = draw("normal", (17, 3), seed=1).chunk(2)[parallel_rank].chunk(4)
    expected = chunks[fsdp_rank] if fsdp_rank < len(chunks) else torch.empty(0, 3)
    placements = [_StridedShard(0, split_factor=2), Shard(0)]
    tensor = DTensor.from_local(torch.zeros_like(expected), mesh, placements, shape=torch.Size([17, 3]), stride=(3, 1))
    assert_equal(vt.fill_(tensor, "normal", seed=1).to_local(), expected)
