"""The registered operators, under `torch.library.opcheck` and `torch.compile`."""

import numpy as np
import pytest
import torch
from references import assert_equal, create_input
from torch._dynamo.testing import CompileCounterWithBackend
from torch._inductor import config
from torch.utils._python_dispatch import TorchDispatchMode

import variate.torch as vt


class OperatorRecorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "variate":
            self.calls.append((operator, args))
        return operator(*args, **kwargs or {})


@pytest.fixture(autouse=True)
def reset_compiler():
    torch.compiler.reset()


@pytest.mark.filterwarnings("ignore:The .grad attribute")  # From opcheck itself.
@pytest.mark.parametrize(
    "call",
    [
        lambda x: vt.fill_(x.detach().T, "normal", seed="a", path=["w", 2], loc=torch.ones(4), scale=0.5),
        lambda x: vt.dropout(x, 0.3, seed=1, step=torch.tensor(2), shape=(9, 6), window=np.s_[2:6]),
        lambda x: vt.dropout(x.detach().T, 0.3, seed=(1, 2), step=3),
        lambda x: vt.stochastic_round(x, torch.bfloat16, seed=2**64 - 1),
        lambda x: vt.sample_tokens(x, seed=1, keys=torch.arange(4), top_p=0.9),
    ],
    ids=["fill", "dropout", "transposed dropout", "rounding", "tokens"],
)
def test_operator_passes_opcheck(call):
    with OperatorRecorder() as recorder:
        call(create_input(4, 6).requires_grad_())
    ((operator, args),) = recorder.calls
    assert set(torch.library.opcheck(operator, args).values()) == {"SUCCESS"}


def run_step(input, weight, step):
    vt.fill_(weight, "uniform", seed=1, path=["weight"], step=step, high=2)
    noise = vt.fill_(torch.empty_like(input), "normal", seed="text", path=["noise", 2**63], loc=weight, scale=0.5)
    hidden = vt.dropout(input + noise, 0.25, seed=(1, 2), path=["block", 3], step=step)
    shard = vt.dropout(hidden[1:], 0.5, seed=1, shape=hidden.shape, window=(slice(1, None), ...))
    keys = torch.arange(len(input)) + step
    tokens = vt.sample_tokens(hidden, seed=1, keys=keys, temperature=0.5, top_k=4)
    return shard, vt.stochastic_round(hidden, torch.bfloat16, seed=1, step=step), tokens


def assert_equal_steps(compiled, step, row_count=5):
    results = []
    for function in compiled, run_step:
        input, weight = create_input(row_count, 8).requires_grad_(), torch.nn.Parameter(torch.zeros(8))
        shard, rounded, tokens = function(input, weight, step)
        (shard.sum() + rounded.sum()).backward()
        results.append([shard, rounded, tokens, weight, input.grad])
    assert_equal(*results)


# Probing for vector instructions would compile and load several programs.
@config.patch({"cpp.vec_isa_ok": False, "compile_threads": 1})
def test_inductor_compiles_once_for_a_step_tensor():
    counter = CompileCounterWithBackend("inductor")
    compiled = torch.compile(run_step, backend=counter, fullgraph=True)
    for step in range(3):
        assert_equal_steps(compiled, torch.tensor(step))
    assert counter.frame_count == 1


@pytest.mark.parametrize(("dynamic", "expected_frame_count"), [(None, 2), (True, 1)])
def test_integer_step_and_shape_become_symbolic(dynamic, expected_frame_count):
    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(run_step, backend=counter, fullgraph=True, dynamic=dynamic)
    for index, step in enumerate([0, 1, 2, 1000, 2**40]):
        assert_equal_steps(compiled, step, row_count=9 + index)
    assert counter.frame_count == expected_frame_count


def test_compiled_backward_uses_the_step_before_its_increment():
    @torch.compile(backend="aot_eager", fullgraph=True)
    def run(input, step):
        output = vt.dropout(input, 0.5, seed=1, step=step)
        step += 1
        return output

    input, step = torch.ones(100, requires_grad=True), torch.tensor(3)
    output = run(input, step)
    output.sum().backward()
    assert step == 4
    assert_equal(input.grad, vt.dropout(torch.ones(100), 0.5, seed=1, step=3))


@pytest.mark.parametrize("p", [0, 1])
def test_integer_probability_compiles(p):
    compiled = torch.compile(lambda input: vt.dropout(input, p, seed=1), backend="aot_eager", fullgraph=True)
    assert compiled(torch.ones(2)).tolist() == [1 - p] * 2


def test_exported_program_takes_the_step_as_an_input():
    class Block(torch.nn.Module):
        def forward(self, input, step):
            return vt.dropout(input, 0.5, seed=1, path=["block"], step=step)

    input = create_input(100)
    exported = torch.export.export(Block(), (input, torch.tensor(0))).module()
    assert_equal(exported(input, torch.tensor(5)), Block()(input, 5))
