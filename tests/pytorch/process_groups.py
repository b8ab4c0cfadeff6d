"""Worker processes that form a gloo group on the loopback interface."""

import datetime
import multiprocessing
import os
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait

import torch
import torch.distributed as dist

context = multiprocessing.get_context("forkserver")
# Importing these takes longer than the tests, so the workers share one import.
context.set_forkserver_preload(
    ["variate.torch", "torch._dynamo", "torch.distributed.fsdp", "transformers.models.gpt2.modeling_gpt2"]
)


def join_group(store_path, rank, world_size):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    timeout = datetime.timedelta(seconds=120)
    dist.init_process_group("gloo", f"file://{store_path}", timeout, world_size, rank)


class ProcessGroup:
    def __init__(self, size, store_path):
        self.size = size
        self._executors = [
            ProcessPoolExecutor(1, context, join_group, (store_path, rank, size)) for rank in range(size)
        ]

    def run(self, function, *args):
        """Calls `function` on every rank, and returns the results."""
        futures = [executor.submit(function, *args) for executor in self._executors]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            future.result()
        return [future.result() for future in futures]

    def close(self):
        for executor in self._executors:
            executor.shutdown()
