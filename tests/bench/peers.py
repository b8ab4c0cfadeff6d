"""Variate through `variate.local` beside other libraries, case by case on one core.

A peer that `make bench-peers` has not installed is skipped.
"""

import argparse
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from libraries import CASES
from mkl_loader import MKL_LIBRARY
from timing import measure_interleaved, pin_to_one_core, print_header, print_row

BENCH_DIRECTORY = Path(__file__).parent
TOOLS_DIRECTORY = Path(os.environ["VARIATE_TOOLS"])
PYTHON_PEERS = ["NumPy", "PyTorch", "JAX", "TensorFlow"]
ALGORITHMS = ["v1", "aes"]
AVX2_ENVIRONMENT = {
    "VARIATE_CPU_TARGET": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


def start_workers():
    workers = {}

    def start_worker(name, python=sys.executable, **environment):
        if Path(python).exists():
            workers[name] = subprocess.Popen(
                [python, BENCH_DIRECTORY / "libraries.py", name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ | environment,
            )

    for algorithm in ALGORITHMS:
        start_worker(algorithm)
    if MKL_LIBRARY.exists():
        start_worker("MKL Philox")
        start_worker("MKL best")
    start_worker("NumPy")
    start_worker("PyTorch", TOOLS_DIRECTORY / "frameworks/bin/python")
    start_worker("JAX", TOOLS_DIRECTORY / "frameworks/bin/python")
    start_worker("TensorFlow", TOOLS_DIRECTORY / "tensorflow/bin/python", TF_CPP_MIN_LOG_LEVEL="3")
    return workers


def measure_rate(worker, case):
    print(case, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--avx2", action="store_true", help="limit every library to AVX2")
    parser.add_argument("cases", nargs="*", default=CASES)
    arguments = parser.parse_args()
    if arguments.avx2:
        os.environ.update(AVX2_ENVIRONMENT)
    pin_to_one_core()
    workers = start_workers()
    ratio_names = ["v1 to the fastest", "aes to the fastest", "v1 to the fastest in Python"]
    print_header("case", *workers, *ratio_names)
    ratio_rows = []
    for case in arguments.cases:
        measures = [partial(measure_rate, worker, case) for worker in workers.values()]
        rates = dict(zip(workers, measure_interleaved(measures), strict=True))
        python_rate = max(rates.get(name, 0) for name in PYTHON_PEERS)
        peer_rate = max(python_rate, rates.get("MKL best", 0))
        if python_rate:
            ratio_rows.append([rates["v1"] / peer_rate, rates["aes"] / peer_rate, rates["v1"] / python_rate])
            print_row(case, rates.values(), ratio_rows[-1])
    print_row("**geometric mean**", [0] * len(workers), map(geometric_mean, zip(*ratio_rows, strict=True)))
    for worker in workers.values():
        worker.communicate()


if __name__ == "__main__":
    main()
