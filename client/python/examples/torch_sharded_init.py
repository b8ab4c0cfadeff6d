"""Initializes an unmodified Hugging Face model shard by shard. Its digest is the same for any number of processes.

Usage: torchrun --standalone --nproc-per-node 3 torch_sharded_init.py
"""

import hashlib
from collections.abc import Callable

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Shard, distribute_tensor
from transformers import AutoConfig, AutoModelForCausalLM

import variate.torch as vt


def create_model(shard: Callable[[nn.Module], object]) -> nn.Module:
    """No process ever holds more than its own shards."""
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained("distilbert/distilgpt2"))
    shard(model)
    model.to_empty(device="cpu").tie_weights()
    return vt.initialize_(model, seed=42, init_fn=model._init_weights)


def shard_columns(model: nn.Module, mesh: DeviceMesh) -> None:
    for module in model.modules():
        for name, value in module.named_parameters(recurse=False):
            setattr(module, name, nn.Parameter(distribute_tensor(value, mesh, [Shard(value.ndim - 1)])))


def compute_digest(model: nn.Module) -> str:
    digest = hashlib.sha256()
    for value in model.parameters():
        digest.update((value.full_tensor() if isinstance(value, DTensor) else value).detach().contiguous().numpy())
    return digest.hexdigest()


def print_digests() -> None:
    mesh = init_device_mesh("cpu", (dist.get_world_size(),))
    strategies = {
        "FSDP2": lambda model: fully_shard(model, mesh=mesh),
        "columns": lambda model: shard_columns(model, mesh),
    }
    for name, shard in strategies.items():
        digest = compute_digest(create_model(shard))
        if dist.get_rank() == 0:
            print(f"{name} over {mesh.size()} processes: {digest}")


if __name__ == "__main__":
    dist.init_process_group("gloo")
    print_digests()
    dist.destroy_process_group()
