"""The CUDA path's streams, devices, workspaces and deferred errors, on the host double."""

import pytest
import torch
from host_gpus import HostGpus
from references import assert_equal, create_input

import variate
import variate.torch as vt

LOGITS = create_input(3, 1100)
KEYS = torch.tensor([[7, 0], [8, 5], [-9, 2]])


@pytest.fixture
def gpus(monkeypatch):
    doubles = HostGpus(monkeypatch)
    yield doubles
    doubles.close()


# Each takes a function that moves a tensor to the device.
CALLS = {
    "fill": lambda move: vt.fill_(move(torch.zeros(5, 9)), "normal", seed=1, path=["w"], scale=0.5),
    "device parameters": lambda move: vt.fill_(
        move(torch.zeros(5, 9)), "normal", seed=1, loc=move(create_input(9, 5)).T, scale=move(torch.tensor(2.0))
    ),
    "host parameters": lambda move: vt.fill_(
        move(torch.zeros(2, 3)), "normal", seed=1, loc=torch.ones(3), scale=[[1], [2]]
    ),
    "strided": lambda move: vt.fill_(move(torch.zeros(6, 8)).T[::2], "uniform", seed=1),
    "overlapping parameter": lambda move: vt.fill_(out := move(create_input(40)), "normal", seed=1, loc=out),
    "text keys": lambda move: vt.fill_(move(torch.zeros(2, 4)), "uniform", seed=1, keys=["a", "b"]),
    "row sampler with a step": lambda move: vt.fill_(
        move(torch.zeros(2, 9, dtype=torch.int64)), "permutation", seed=1, step=move(torch.tensor(4))
    ),
    "dropout": lambda move: vt.dropout(move(create_input(5, 9).bfloat16()), 0.3, seed=1, step=move(torch.tensor(-4))),
    "dropout of a window": lambda move: vt.dropout(
        move(create_input(9, 2)).T, 0.3, seed=1, step=move(torch.tensor(4)), shape=(5, 9), window=slice(3, 5)
    ),
    "dropout without axes": lambda move: vt.dropout(move(torch.tensor(2.0)), 0.1, seed=1, step=move(torch.tensor(4))),
    "host step": lambda move: vt.dropout(move(create_input(50)), 0.3, seed=1, step=torch.tensor(4)),
    "rounding": lambda move: vt.stochastic_round(
        move(create_input(50)), torch.float16, seed=1, step=move(torch.tensor(4))
    ),
    "tokens": lambda move: vt.sample_tokens(
        move(LOGITS), seed=1, keys=move(KEYS), temperature=move(torch.tensor([0.0, 1, 2])), top_k=50, top_p=0.9
    ),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("ordinal", [0, 1])
def test_result_equals_cpu_result(gpus, name, ordinal):
    result = CALLS[name](lambda tensor: gpus.upload(tensor, ordinal))
    assert result.device == torch.device("cuda", ordinal)
    assert {allocation_ordinal for allocation_ordinal, _ in gpus.allocations} == {ordinal}
    assert not gpus.synchronized_ordinals
    assert_equal(gpus.download(result), CALLS[name](torch.clone))


def test_launches_only_on_the_current_stream(gpus):
    out = gpus.upload(torch.zeros(8), 1)
    with gpus.use_new_stream(1) as stream:
        vt.fill_(out, "uniform", seed=1, low=1, high=2)
    assert [each for each in gpus.streams if gpus.count_launches(each)] == [stream]
    assert not gpus.download(out).any()
    gpus.run_launches(stream)
    assert gpus.download(out).all()


def test_workspace_comes_from_pytorch_only_if_required(gpus):
    logits = gpus.upload(LOGITS, 1)
    gpus.allocations.clear()
    vt.dropout(logits, 0.5, seed=1)
    assert gpus.allocations == [(1, torch.float32)]
    vt.sample_tokens(logits, seed=1)
    assert gpus.allocations[1:] == [(1, torch.int64), (1, torch.uint8)]


def test_replayed_launches_read_the_current_step_and_keys(gpus):
    input, step, logits, keys = map(gpus.upload, (LOGITS[:, :50], torch.tensor(0), LOGITS, KEYS))
    with gpus.use_new_stream() as graph:
        output = vt.dropout(input, 0.5, seed=1, step=step)
        tokens = vt.sample_tokens(logits, seed=1, keys=keys)
    for value in 1, 2**40:
        gpus.write(step, torch.tensor(value))
        gpus.write(keys, KEYS + value)
        gpus.run_launches(graph, keep=True)
        assert_equal(gpus.download(output), vt.dropout(LOGITS[:, :50], 0.5, seed=1, step=value))
        assert_equal(gpus.download(tokens), vt.sample_tokens(LOGITS, seed=1, keys=KEYS + value))


def test_backward_uses_the_forward_step(gpus):
    input, step = gpus.upload(torch.ones(50)).requires_grad_(), gpus.upload(torch.tensor(3))
    output = vt.dropout(input, 0.5, seed=1, step=step)
    gpus.write(step, torch.tensor(4))
    (gradient,) = torch.autograd.grad(output, input, gpus.upload(torch.ones(50)))
    assert_equal(gpus.download(gradient), vt.dropout(torch.ones(50), 0.5, seed=1, step=3))


def test_synchronize_raises_once_for_an_invalid_device_value(gpus):
    out = vt.fill_(gpus.upload(torch.zeros(2), 1), "normal", seed=1, scale=gpus.upload(torch.tensor([1.0, -1]), 1))
    with pytest.raises(variate.InvalidRequestError, match="earlier call of normal"):
        vt.synchronize()
    vt.synchronize()
    assert gpus.synchronized_ordinals == [1, 1]
    assert len(gpus.pinned_tensors) == 1
    assert gpus.download(out).isnan().tolist() == [False, True]


def test_next_call_raises_for_an_invalid_device_value(gpus):
    logits = gpus.upload(torch.tensor([[0.0, -torch.inf], [0, torch.nan]]))
    assert gpus.download(vt.sample_tokens(logits, seed=1)).tolist() == [0, -1]
    with pytest.raises(variate.InvalidRequestError, match="earlier call of multinomial"):
        vt.dropout(logits, 0.5, seed=1)
    vt.dropout(logits, 0.5, seed=1)


def test_invalid_host_value_raises_at_once(gpus):
    with pytest.raises(variate.InvalidRequestError, match="top_p = 2"):
        vt.sample_tokens(gpus.upload(LOGITS), seed=1, top_p=2)
    assert not any(map(gpus.count_launches, gpus.streams))


@pytest.mark.parametrize(("name", "value"), [("loc", 1.0), ("keys", [1, 2]), ("step", 1)])
@pytest.mark.parametrize("out_device", ["cpu", "cuda:0"])
def test_input_on_another_gpu_is_rejected(gpus, name, value, out_device):
    out = torch.zeros(2, 3) if out_device == "cpu" else gpus.upload(torch.zeros(2, 3))
    with pytest.raises(variate.InvalidRequestError, match=f"{name}.device = 'cuda:1'.*{out_device}"):
        vt.fill_(out, "normal", seed=1, **{name: gpus.upload(torch.tensor(value), 1)})
