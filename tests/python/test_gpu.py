"""`variate.local()` with PyTorch's CUDA tensors. Skipped without a GPU.

Standalone, for a GPU host with Python 3.12: it requires no conftest.py, server or pytest.ini.
"""

import numpy as np
import pytest

import variate

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="requires a CUDA GPU")

DEVICE = "cuda"
SHAPE = (37, 64)
rng = np.random.default_rng(1)
GRID = rng.uniform(0.5, 3, SHAPE).astype(np.float32)
ROW_INDICES = np.arange(SHAPE[0])

# Each array is passed in GPU memory, and compared with the same call in host memory.
PARAMETER_CASES = {
    "full": ("normal", SHAPE, {"loc": GRID, "scale": GRID[::-1].copy()}),
    "broadcast": ("normal", SHAPE, {"loc": GRID[0].astype(np.float64), "scale": GRID[:, :1].copy()}),
    "no axes": ("normal", SHAPE, {"loc": np.array(2.5), "scale": np.array(3, np.int32)}),
    "with a scalar": ("gamma", SHAPE, {"alpha": GRID.astype(np.float16), "scale": 2}),
    "with a list": ("uniform", SHAPE, {"low": GRID, "high": [4.0] * SHAPE[1]}),
    "window": ("normal", SHAPE, {"loc": GRID, "window": np.s_[3::2, 5:]}),
    "integers": ("integers", SHAPE, {"low": -ROW_INDICES[:, None], "high": np.array(2**40)}),
    "counts": ("binomial", SHAPE, {"n": ROW_INDICES[:, None] * 10, "p": GRID / 4}),
    "bool": ("bernoulli", SHAPE, {"p": GRID / 4}),
    "weights": ("multinomial", (SHAPE[0], 5), {"weights": GRID, "replacement": True}),
    "filters": (
        "multinomial",
        (SHAPE[0], 1),
        {"logits": GRID, "temperature": GRID[:, 0].copy(), "top_k": ROW_INDICES + 1, "top_p": np.array(0.9)},
    ),
    "row_ids": ("permutation", SHAPE, {"row_ids": ROW_INDICES * 7}),
    "keys": ("normal", SHAPE, {"loc": GRID, "keys": ROW_INDICES * 7 - 20}),
    "key pairs": ("multinomial", (SHAPE[0], 1), {"logits": GRID, "keys": np.stack([ROW_INDICES, -ROW_INDICES], 1)}),
    "text keys": ("permutation", SHAPE, {"keys": [f"user-{index}" for index in ROW_INDICES], "window": np.s_[3::2]}),
    "dirichlet": ("dirichlet", SHAPE, {"alpha": GRID}),
    "factor": ("multivariate_normal", (5, 4), {"loc": GRID[0, :4].copy(), "factor": np.tril(GRID[:4, :4])}),
}


@pytest.fixture(scope="module")
def client():
    return variate.local()


def to_device(value):
    return torch.tensor(value, device=DEVICE) if isinstance(value, np.ndarray) else value


def allocate_like(array, device=None):
    return torch.zeros(array.shape, dtype=getattr(torch, array.dtype.name), device=device or DEVICE)


def assert_equal_bytes(tensor, expected):
    assert tuple(tensor.shape) == expected.shape
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.detach().reshape(-1))
    np.testing.assert_array_equal(flat.view(torch.uint8).numpy(), np.frombuffer(expected.tobytes(), np.uint8))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(400, 601), ()])
def test_out_has_the_bytes_of_the_cpu(client, shape, dtype):
    expected = client.normal(shape, seed=1, dtype=dtype)
    out = allocate_like(expected)
    assert client.normal(shape, seed=1, out=out) is out
    assert_equal_bytes(out, expected)


def test_empty_out(client):
    out = torch.empty((0, 3), device=DEVICE)
    assert client.normal((0, 3), out=out) is out


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("index", [np.s_[:], np.s_[1::2, 3:40], np.s_[:, 5], np.s_[2:, None, ::3]])
@pytest.mark.parametrize(("name", "dtype"), [("normal", "float32"), ("permutation", "int64")])
def test_strided_out_writes_only_its_elements(client, name, dtype, index, transpose):
    expected = np.zeros(SHAPE, dtype)
    memory = allocate_like(expected.T).T if transpose else allocate_like(expected)
    shape = expected[index].shape
    expected[index] = getattr(client, name)(shape, seed=1)
    getattr(client, name)(shape, seed=1, out=memory[index])
    assert_equal_bytes(memory, expected)


def test_strided_out_for_a_window_that_drops_and_adds_axes(client):
    arguments = {"shape": (9, 5, 40), "seed": 1, "window": np.s_[1::2, 3, None, 8:]}
    expected = client.normal(**arguments)
    out = allocate_like(expected.T).permute(2, 1, 0)
    assert_equal_bytes(client.normal(**arguments, out=out), expected)


@pytest.mark.parametrize("case", PARAMETER_CASES)
def test_device_parameters_equal_host_parameters(client, case):
    name, shape, arguments = PARAMETER_CASES[case]
    draw = getattr(client, name)
    expected = draw(shape, **arguments, seed=1)
    on_device = {key: to_device(value) for key, value in arguments.items()}
    assert_equal_bytes(draw(shape, **on_device, seed=1, out=allocate_like(expected)), expected)
    assert_equal_bytes(draw(shape, **arguments, seed=1, out=allocate_like(expected)), expected)


@pytest.mark.parametrize("form", ["transposed", "expanded", "bfloat16", "requires_grad", "negative bit"])
def test_pytorch_forms_of_a_device_parameter(client, form):
    grid = to_device(GRID)
    loc = {
        "transposed": lambda: grid.T,
        "expanded": lambda: grid[:1].expand(SHAPE),
        "bfloat16": grid.bfloat16,
        "requires_grad": lambda: 2 * grid.requires_grad_(),
        "negative bit": lambda: torch._neg_view(grid),
    }[form]()
    out = torch.empty(loc.shape, device=DEVICE)
    client.normal(loc.shape, loc=loc, scale=0, out=out)
    assert torch.equal(out, loc.detach().float())


@pytest.mark.parametrize(
    ("name", "shape", "parameter", "value"),
    [("normal", SHAPE, "scale", -1), ("gamma", SHAPE, "alpha", np.nan), ("multinomial", (SHAPE[0], 1), "weights", -1)],
)
def test_invalid_device_value_raises_the_error_of_the_cpu(client, name, shape, parameter, value):
    draw, invalid = getattr(client, name), GRID.copy()
    invalid[20, 33] = value
    expected = draw(shape, **{parameter: GRID}, seed=1)
    with pytest.raises(variate.InvalidRequestError, match=parameter) as on_host:
        draw(shape, **{parameter: invalid}, seed=1)
    out = allocate_like(expected)
    with pytest.raises(variate.InvalidRequestError) as on_device:
        draw(shape, **{parameter: to_device(invalid)}, seed=1, out=out)
    assert str(on_device.value) == str(on_host.value)
    assert_equal_bytes(draw(shape, **{parameter: to_device(GRID)}, seed=1, out=out), expected)


def test_device_parameter_requires_a_separate_device_out(client):
    loc = to_device(GRID)
    for methods, out in (client, None), (client, torch.empty(SHAPE)), (variate.request, None):
        with pytest.raises(variate.InvalidRequestError, match=r"loc = .*GPU memory"):
            methods.normal(SHAPE, loc=loc, out=out)
    with pytest.raises(variate.InvalidRequestError, match=r"loc = .*overlap"):
        client.normal(SHAPE, loc=loc, out=loc)


def test_out_without_distinct_elements_is_rejected(client):
    with pytest.raises(variate.InvalidRequestError, match=r"out = .*overlap"):
        client.normal(4, out=torch.zeros(1, device=DEVICE).expand(4))
    freed = torch.zeros(4, device=DEVICE)
    freed.untyped_storage().resize_(0)
    with pytest.raises(variate.InvalidRequestError, match=r"out = .*no memory"):
        client.normal(4, out=freed)


def test_refilling_a_saved_tensor_makes_backward_raise(client):
    weight = torch.ones(4, device=DEVICE, requires_grad=True)
    loss = (weight * weight).sum()
    client.normal(4, out=weight)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_fill_waits_for_pending_work_on_the_current_stream(client):
    loc, out = torch.zeros((2, 1000), device=DEVICE)
    client.normal(1000, loc=loc, out=out)  # The first call loads the kernel, which synchronizes.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)  # Clock cycles.
        loc.fill_(7)
        out.fill_(-1)
        client.normal(1000, loc=loc, scale=0, out=out)
        assert out.tolist() == [7] * 1000


def test_fill_is_complete_when_the_call_returns(client):
    out = torch.empty(2**28, device=DEVICE)
    client.gamma(out.shape, alpha=0.3, out=out)
    assert torch.cuda.default_stream().query()


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="requires two GPUs")
def test_out_on_a_gpu_that_is_not_current(client):
    expected = client.normal(SHAPE, loc=GRID, seed=1)
    out = allocate_like(expected, "cuda:1")
    with torch.cuda.device(0):
        client.normal(SHAPE, loc=torch.tensor(GRID, device="cuda:1"), seed=1, out=out)
        assert torch.cuda.current_device() == 0
        with pytest.raises(variate.InvalidRequestError, match=r"loc = .*GPU of out"):
            client.normal(SHAPE, loc=torch.tensor(GRID, device="cuda:0"), out=out)
    assert_equal_bytes(out, expected)
