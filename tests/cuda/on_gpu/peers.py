"""Times bench.cc's cases in one peer, or `variate.torch` beside PyTorch: `peers.py PyTorch|cuRAND|JAX|operators`."""

import ctypes
import itertools
import statistics
import sys
import time
from functools import partial

ELEMENT_COUNT = 1 << 27
SOBOL_DIMENSIONS = 64
VOCABULARY_SIZE = 128_256
LOGIT_POOL_ROWS = 1024
TEMPERATURE = 0.8


def measure_seconds(run, synchronize, call_count):
    samples = []
    for _ in range(10):
        start = time.perf_counter()
        results = [run() for _ in range(call_count)]
        synchronize(results)
        samples.append(time.perf_counter() - start)
    return statistics.median(samples[1:]) / call_count


def print_result(name, value, unit, library=None):
    print(f"{name}\t{library or sys.argv[1]}\t{value:.4g}\t{unit}", flush=True)


def time_large_fills(cases, synchronize):
    for name, run in cases.items():
        print_result(name, ELEMENT_COUNT / measure_seconds(run, synchronize, 8) / 1e9, "G/s")


def time_pytorch_tokens(torch):
    # torch.multinomial's own algorithm, without the checks that synchronize.
    def sample(probabilities):
        return (probabilities / torch.empty_like(probabilities).exponential_()).argmax(-1, keepdim=True)

    def softmax(logits):
        return torch.softmax(logits / TEMPERATURE, -1, dtype=torch.float32)

    def sample_sorted(values, indices, top_p=None):
        probabilities = softmax(values)
        if top_p is not None:
            probabilities = probabilities.masked_fill(probabilities.cumsum(-1) - probabilities >= top_p, 0)
        return indices.gather(-1, sample(probabilities))

    def sample_min_p(logits):
        probabilities = softmax(logits)
        return sample(probabilities.masked_fill(probabilities < 0.05 * probabilities.amax(-1, keepdim=True), 0))

    pool = 3 * torch.randn(LOGIT_POOL_ROWS, VOCABULARY_SIZE, device="cuda")
    cases = {
        "top_k=50, top_p=0.9": (pool, lambda logits: sample_sorted(*logits.topk(50), 0.9)),
        "top_k=50, top_p=0.9, bfloat16": (pool.bfloat16(), lambda logits: sample_sorted(*logits.topk(50), 0.9)),
        "no filter": (pool, lambda logits: sample(softmax(logits))),
        "top_p=0.9": (pool, lambda logits: sample_sorted(*logits.sort(descending=True), 0.9)),
        "min_p=0.05": (pool, sample_min_p),
        "top_k=1000": (pool, lambda logits: sample_sorted(*logits.topk(1000, sorted=False))),
    }
    call_count = 32
    for (name, (all_logits, run)), row_count in itertools.product(cases.items(), (1, 32, 128)):
        run(all_logits[:row_count])
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for logits in itertools.islice(itertools.cycle(all_logits.split(row_count)), call_count):
                run(logits)
        seconds = measure_seconds(graph.replay, lambda _: torch.cuda.synchronize(), 1) / call_count
        print_result(f"token, {name}, batch {row_count}", seconds * 1e6, "us")


def time_pytorch():
    import torch

    def synchronize(_):
        torch.cuda.synchronize()

    def broadcast(value, dtype=torch.float32):
        return torch.tensor(value, dtype=dtype, device="cuda").expand(ELEMENT_COUNT)

    dtypes = (torch.float32, torch.float64, torch.bfloat16, torch.int32, torch.bool)
    f32, f64, bf16, i32, mask = (torch.empty(ELEMENT_COUNT, dtype=dtype, device="cuda") for dtype in dtypes)
    scales = broadcast(2.5).contiguous()
    matrix, row_scales = f32.view(1 << 13, -1), scales[: 1 << 13, None]
    cases = {
        "uniform float32": f32.uniform_,
        "uniform float64": f64.uniform_,
        "integers int32": partial(i32.random_, 0, 1000),
        "bernoulli": partial(mask.bernoulli_, 0.3),
        "normal float32": f32.normal_,
        "normal bfloat16": bf16.normal_,
        "normal float64": f64.normal_,
        "exponential float32": f32.exponential_,
        "exponential bfloat16": bf16.exponential_,
        "truncated normal": partial(torch.nn.init.trunc_normal_, f32),
        "gamma(2.5)": partial(torch._standard_gamma, broadcast(2.5)),
        "gamma(0.3)": partial(torch._standard_gamma, broadcast(0.3)),
        "gamma(2.5) float64": partial(torch._standard_gamma, broadcast(2.5, torch.float64)),
        "poisson(4)": partial(torch.poisson, broadcast(4)),
        "poisson(100)": partial(torch.poisson, broadcast(100)),
        "permutation": partial(torch.randperm, ELEMENT_COUNT, device="cuda"),
        "1000 categories": partial(torch.multinomial, torch.arange(1.0, 1001).cuda(), ELEMENT_COUNT, replacement=True),
        "normal, scale per row": lambda: matrix.normal_().mul_(row_scales),
        "normal, scale per element": lambda: f32.normal_().mul_(scales),
        "gamma, alpha per element": partial(torch._standard_gamma, scales),
    }
    time_large_fills(cases, synchronize)
    print_result("1024 normals", measure_seconds(f32[:1024].normal_, synchronize, 1000) * 1e6, "us")
    time_pytorch_tokens(torch)


def time_operators():
    import torch
    from torch.nn.functional import dropout

    import variate.torch as vt

    def time_pair(name, call_count, *runs):
        for library, run in zip(("Variate", "PyTorch"), runs, strict=True):
            seconds = measure_seconds(run, lambda _: torch.cuda.synchronize(), call_count)
            print_result(name, seconds * 1e6, "us", library)

    def time_size(size, call_count):
        f32, step = torch.randn(size, device="cuda"), torch.tensor(1, device="cuda")
        bf16, leaf = f32.bfloat16(), f32.bfloat16().requires_grad_()
        cases = {
            "fill_ normal float32": (partial(vt.fill_, f32, "normal", seed=1), f32.normal_),
            "dropout bfloat16": (partial(vt.dropout, bf16, 0.1, seed=1, step=1), partial(dropout, bf16, 0.1)),
            "dropout bfloat16, step tensor": (
                partial(vt.dropout, bf16, 0.1, seed=1, step=step),
                partial(dropout, bf16, 0.1),
            ),
            "dropout float32": (partial(vt.dropout, f32, 0.1, seed=1, step=1), partial(dropout, f32, 0.1)),
            "dropout bfloat16 and backward": (
                lambda: torch.autograd.grad(vt.dropout(leaf, 0.1, seed=1, step=1), leaf, bf16),
                lambda: torch.autograd.grad(dropout(leaf, 0.1), leaf, bf16),
            ),
            # PyTorch has no such operator. This is the usual substitute, which is right only for finite values.
            "stochastic_round": (
                partial(vt.stochastic_round, f32, torch.bfloat16, seed=1),
                lambda: (
                    torch.randint(1 << 16, (size,), dtype=torch.int32, device="cuda")
                    .add_(f32.view(torch.int32))
                    .bitwise_and_(-1 << 16)
                    .view(torch.float32)
                    .bfloat16()
                ),
            ),
        }
        for name, runs in cases.items():
            time_pair(f"{name}, {size}", call_count, *runs)

    time_size(ELEMENT_COUNT, 8)
    time_size(1024, 1000)
    model = torch.nn.Sequential(*(torch.nn.Linear(4096, 4096, device="cuda") for _ in range(8)))
    time_pair(
        "initialize_, 8 linear layers of 4096",
        4,
        partial(vt.initialize_, model, seed=1),
        lambda: [layer.reset_parameters() for layer in model],
    )


def time_curand():
    import torch  # Loads the library, and provides the memory.

    out = torch.empty(ELEMENT_COUNT, dtype=torch.float64, device="cuda")
    library = ctypes.CDLL("libcurand.so.10")
    philox, sobol32, sobol64 = (ctypes.c_void_p() for _ in range(3))
    # CURAND_RNG_PSEUDO_PHILOX4_32_10, and CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 and 64.
    for generator, rng_type in (philox, 161), (sobol32, 202), (sobol64, 204):
        assert library.curandCreateGenerator(ctypes.byref(generator), rng_type) == 0
    for generator in sobol32, sobol64:
        assert library.curandSetQuasiRandomGeneratorDimensions(generator, SOBOL_DIMENSIONS) == 0

    def generate(generator, name, *parameters):
        function = getattr(library, f"curandGenerate{name}")
        assert function(generator, ctypes.c_void_p(out.data_ptr()), ctypes.c_size_t(ELEMENT_COUNT), *parameters) == 0

    standard_float, standard_double = ((real(0), real(1)) for real in (ctypes.c_float, ctypes.c_double))
    cases = {
        "uniform float32": partial(generate, philox, "Uniform"),
        "uniform float64": partial(generate, philox, "UniformDouble"),
        "normal float32": partial(generate, philox, "Normal", *standard_float),
        "normal float64": partial(generate, philox, "NormalDouble", *standard_double),
        "poisson(4)": partial(generate, philox, "Poisson", ctypes.c_double(4)),
        "poisson(100)": partial(generate, philox, "Poisson", ctypes.c_double(100)),
        # cuRAND writes one dimension after another, and Variate one point after another.
        "sobol uniform float32": partial(generate, sobol32, "Uniform"),
        "sobol uniform float64": partial(generate, sobol64, "UniformDouble"),
        "sobol normal float32": partial(generate, sobol32, "Normal", *standard_float),
        "sobol normal float64": partial(generate, sobol64, "NormalDouble", *standard_double),
    }
    time_large_fills(cases, lambda _: torch.cuda.synchronize())


def time_jax():
    import jax

    key = jax.device_put(jax.random.key(1), jax.devices("gpu")[0])
    shape = (ELEMENT_COUNT,)
    cases = {
        "uniform float32": partial(jax.random.uniform, shape=shape),
        "integers int32": partial(jax.random.randint, shape=shape, minval=0, maxval=1000),
        "bernoulli": partial(jax.random.bernoulli, p=0.3, shape=shape),
        "normal float32": partial(jax.random.normal, shape=shape),
        "normal bfloat16": partial(jax.random.normal, shape=shape, dtype="bfloat16"),
        "exponential float32": partial(jax.random.exponential, shape=shape),
        "truncated normal": partial(jax.random.truncated_normal, lower=-2, upper=2, shape=shape),
        "1000 categories": partial(jax.random.choice, a=1000, shape=shape, p=jax.numpy.arange(1.0, 1001) / 500_500),
    }
    time_large_fills({name: partial(jax.jit(draw), key) for name, draw in cases.items()}, jax.block_until_ready)


if __name__ == "__main__":
    {"PyTorch": time_pytorch, "cuRAND": time_curand, "JAX": time_jax, "operators": time_operators}[sys.argv[1]]()
