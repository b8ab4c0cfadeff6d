"""`variate.torch` on a GPU, against its own results on the CPU. Skipped without a GPU.

Standalone, for a GPU host with Python 3.12 and PyTorch 2.11: it requires no conftest.py or pytest.ini.
"""

import importlib

import pytest

import variate

torch = pytest.importorskip("torch")
vt = importlib.import_module("variate.torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="requires a CUDA GPU")

DEVICES = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
INPUT = vt.fill_(torch.empty(37, 4099), "normal", seed=0, scale=3)
KEYS = torch.arange(74).view(37, 2)


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True, check_device=False)


def run_operators(input, step, keys):
    return [
        vt.fill_(torch.empty_like(input), "normal", seed=1, path=["w"], step=step, loc=input),
        vt.fill_(torch.empty_like(input).T, "gamma", seed=1, alpha=0.5),
        vt.fill_(torch.empty_like(input), "uniform", seed=1, keys=keys),
        vt.dropout(input, 0.1, seed=1, step=step),
        vt.dropout(input[3:, 1::2], 0.1, seed=1, step=7, shape=input.shape, window=(slice(3, None), slice(1, None, 2))),
        vt.stochastic_round(input.float(), torch.bfloat16, seed=1, step=step),
        vt.stochastic_round(input.float(), torch.float16, seed=1),
        vt.sample_tokens(input, seed=1, keys=keys, temperature=keys[:, 0].float(), top_k=50, top_p=0.9),
    ]


def create_arguments(device, value=0, dtype=torch.float32):
    return INPUT.to(device, dtype), torch.tensor(value, device=device), (KEYS + value).to(device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64], ids=str)
def test_operators_equal_the_cpu(device, dtype):
    assert_equal(run_operators(*create_arguments(device, 5, dtype)), run_operators(*create_arguments("cpu", 5, dtype)))
    vt.synchronize()


def test_gradient_equals_the_cpu():
    gradients = []
    for input, step, _ in create_arguments("cuda"), create_arguments("cpu"):
        leaf = input.clone().requires_grad_()
        gradients += torch.autograd.grad(vt.dropout(leaf, 0.1, seed=1, step=step), leaf, input)
    assert_equal(*gradients)


def test_operators_follow_the_current_stream_without_waiting():
    input, step, keys = create_arguments("cuda")
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        run_operators(input, step, keys)  # Loading a kernel, and growing the allocator's pool, may wait.
        torch.cuda._sleep(2 * 10**9)
        step += 3
        keys += 3
        results = run_operators(input, step, keys)
    assert not stream.query()
    stream.synchronize()
    assert_equal(results, run_operators(*create_arguments("cpu", 3)))


def test_graph_replays_read_the_current_step_and_keys():
    input, step, keys = create_arguments("cuda")
    run_operators(input, step, keys)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = run_operators(input, step, keys)
    for value in range(1, 4):
        step += 1
        keys += 1
        graph.replay()
        assert_equal(results, run_operators(*create_arguments("cpu", value)))


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_compiled_operators_equal_the_cpu(mode):
    torch.compiler.reset()
    compiled = torch.compile(run_operators, fullgraph=True, mode=mode)
    for value in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        assert_equal(compiled(*create_arguments("cuda", value)), run_operators(*create_arguments("cpu", value)))


def test_initialization_equals_the_cpu():
    def create_model(device):
        layers = (
            torch.nn.Embedding(100, 64, padding_idx=3),
            torch.nn.TransformerEncoderLayer(64, 4),
            torch.nn.LSTM(8, 8),
        )
        return vt.initialize_(torch.nn.ModuleList(layers).to(device), seed=1)

    assert_equal(create_model("cuda").state_dict(), create_model("cpu").state_dict())


def test_invalid_device_value_raises_later():
    logits = torch.tensor([[0, -torch.inf], [0, torch.nan]], device="cuda")
    assert vt.sample_tokens(logits, seed=1).tolist() == [0, -1]
    with pytest.raises(variate.InvalidRequestError, match="multinomial"):
        vt.dropout(logits, 0.5, seed=1)
    vt.sample_tokens(logits, seed=1)
    with pytest.raises(variate.InvalidRequestError, match="multinomial"):
        vt.synchronize()
    vt.synchronize()
