"""Times `variate.torch` beside PyTorch's own CPU operators, on the same threads."""

import argparse
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial

import torch
from timing import print_header
from torch import Tensor, nn

import variate.torch as vt

type Case = tuple[str, Callable[[], object], Callable[[], object]]


def sample_top_p(logits: Tensor) -> Tensor:
    """The usual PyTorch implementation, which sorts each row."""
    probabilities, indices = torch.softmax(logits / 0.8, -1).sort(descending=True)
    probabilities.masked_fill_(probabilities.cumsum(-1) - probabilities >= 0.9, 0)
    return indices.gather(-1, torch.multinomial(probabilities, 1))[:, 0]


def round_by_bit_manipulation(input: Tensor) -> Tensor:
    """PyTorch has no such operator. This is the usual substitute, which is right only for finite values."""
    noise = torch.randint(1 << 16, input.shape, dtype=torch.int32)
    return noise.add_(input.view(torch.int32)).bitwise_and_(-1 << 16).view(torch.float32).bfloat16()


def create_initialization_case(name: str, initialize: Callable[[nn.Linear], object], dtype: torch.dtype) -> Case:
    model = nn.Sequential(*(nn.Linear(1024, 1024, dtype=dtype) for _ in range(4)))

    def init_fn(module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            initialize(module)

    label = f"`initialize_`, 4 linear layers of 1024, {name}"
    return label, partial(vt.initialize_, model, seed=1, init_fn=init_fn), partial(model.apply, init_fn)


def create_fill_case(size: int) -> Case:
    out = torch.empty(size)
    return (
        f"`fill_`, {size:,} normals",
        lambda: vt.fill_(out, "normal", seed=1, scale=0.02),
        lambda: out.normal_(0, 0.02),
    )


def create_dropout_cases(size: int, dtype: torch.dtype) -> Iterator[Case]:
    input, leaf = torch.randn(size, dtype=dtype), torch.randn(size, dtype=dtype, requires_grad=True)
    label = f"{size:,} {str(dtype).removeprefix('torch.')}"
    yield (
        f"`dropout`, {label}",
        lambda: vt.dropout(input, 0.1, seed=1, path=["block"], step=7),
        lambda: nn.functional.dropout(input, 0.1),
    )
    yield (
        f"`dropout` and its backward pass, {label}",
        lambda: torch.autograd.grad(vt.dropout(leaf, 0.1, seed=1, path=["block"], step=7), leaf, input),
        lambda: torch.autograd.grad(nn.functional.dropout(leaf, 0.1), leaf, input),
    )


def create_token_case(row_count: int, vocabulary_size: int) -> Case:
    logits, keys = 3 * torch.randn(row_count, vocabulary_size), torch.arange(row_count)
    return (
        f"`sample_tokens`, `top_p=0.9`, {row_count} x {vocabulary_size:,}",
        lambda: vt.sample_tokens(logits, seed=1, keys=keys, temperature=0.8, top_p=0.9),
        lambda: sample_top_p(logits),
    )


def create_cases() -> Iterator[Case]:
    yield create_initialization_case("default", nn.Linear.reset_parameters, torch.float32)
    yield create_initialization_case("`normal_`", lambda layer: nn.init.normal_(layer.weight), torch.float32)
    yield create_initialization_case("`normal_`, bfloat16", lambda layer: nn.init.normal_(layer.weight), torch.bfloat16)
    yield create_initialization_case(
        "`trunc_normal_`", lambda layer: nn.init.trunc_normal_(layer.weight), torch.float32
    )
    yield from create_dropout_cases(1 << 23, torch.float32)
    yield from create_dropout_cases(1 << 21, torch.bfloat16)
    large = torch.randn(1 << 21)
    yield (
        f"`stochastic_round`, {len(large):,}",
        lambda: vt.stochastic_round(large, torch.bfloat16, seed=1),
        lambda: round_by_bit_manipulation(large),
    )
    yield create_token_case(1, 128_256)
    yield create_token_case(16, 128_256)
    yield create_fill_case(64)
    yield create_fill_case(1024)
    yield from create_dropout_cases(64, torch.float32)
    yield create_token_case(1, 64)


def measure_microseconds(calls: list[Callable[[], object]], clock: Callable[[], float]) -> list[float]:
    """Returns each call's shortest time over interleaved rounds of about 50 ms."""
    timers = [timeit.Timer(call, timer=clock) for call in calls]
    counts = [max(1, int(0.05 / min(timer.repeat(3, 1)))) for timer in timers]
    rounds = [[timer.timeit(count) / count for timer, count in zip(timers, counts, strict=True)] for _ in range(7)]
    return [1e6 * seconds for seconds in map(min, *rounds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--cpu-time", action="store_true", help="measure CPU time, for a machine that is not idle")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    print(f"\nPyTorch {torch.__version__}, threads: {options.threads}")
    print_header("Case", "Variate, µs", "PyTorch, µs", "Speedup")
    for name, *calls in create_cases():
        variate, pytorch = measure_microseconds(calls, time.process_time if options.cpu_time else time.perf_counter)
        digits = 1 if variate < 100 else 0
        print(f"| {name} | {variate:,.{digits}f} | {pytorch:,.{digits}f} | {pytorch / variate:.1f} |", flush=True)


if __name__ == "__main__":
    main()
