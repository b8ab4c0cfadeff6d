"""Makes a CPU build of PyTorch appear to have two GPUs, which are the host doubles of host_runtime.cc.

A tensor is on a GPU if its memory is a double's. That memory faults on any host access, and a launch runs only when its
stream is synchronized.
"""

import contextlib
import ctypes
from ctypes import c_bool, c_int, c_int64, c_void_p

import torch
from torch import Tensor

import variate_engine
from variate.torch import _cuda

library = ctypes.CDLL(variate_engine.__file__)
for name, (result_type, *argument_types) in {
    "CreateHostStream": (c_void_p, c_int),
    "CountLaunches": (c_int, c_void_p),
    "RunLaunches": (c_bool, c_void_p, c_bool),
    "AllocateDeviceMemory": (c_void_p, c_int, c_int64),
    "FindGpuOrdinal": (c_int, c_void_p),
    "CopyMemory": (c_bool, c_void_p, c_void_p, c_int64),
    "ReleaseDeviceResources": (None,),
}.items():
    getattr(library, name).restype, getattr(library, name).argtypes = result_type, argument_types

TensorBase = torch._C.TensorBase


def find_ordinal(tensor):
    return library.FindGpuOrdinal(tensor.untyped_storage().data_ptr())


class HostGpus:
    def __init__(self, monkeypatch):
        self.current_streams = [library.CreateHostStream(ordinal) for ordinal in (0, 1)]
        self.streams = {stream: ordinal for ordinal, stream in enumerate(self.current_streams)}
        self.allocations = []  # Each is (ordinal, dtype).
        self.synchronized_ordinals = []
        self.pinned_tensors = []
        self._patch_pytorch(monkeypatch)

    def close(self):
        library.ReleaseDeviceResources()

    def allocate(self, ordinal, shape, dtype):
        self.allocations.append((ordinal, dtype))
        layout = torch.empty(shape, dtype=dtype, device="meta")
        byte_count = max(layout.nbytes, dtype.itemsize)
        memory = (ctypes.c_char * byte_count).from_address(library.AllocateDeviceMemory(ordinal, byte_count))
        return torch.frombuffer(memory, dtype=dtype).as_strided(layout.shape, layout.stride()).detach()

    def upload(self, tensor, ordinal=0):
        source, result = tensor.detach().contiguous(), self.allocate(ordinal, tensor.shape, tensor.dtype)
        assert library.CopyMemory(result.data_ptr(), source.data_ptr(), source.nbytes)
        return result

    def download(self, tensor):
        """Returns the same view of a copy of the storage, after the launches on the current stream."""
        self.run_launches(self.current_streams[find_ordinal(tensor)])
        storage = torch.UntypedStorage(tensor.untyped_storage().nbytes())
        assert library.CopyMemory(storage.data_ptr(), tensor.untyped_storage().data_ptr(), storage.nbytes())
        return torch.empty(0, dtype=tensor.dtype).set_(storage, tensor.storage_offset(), tensor.shape, tensor.stride())

    def write(self, tensor, values):
        storage = self.download(tensor).copy_(values).untyped_storage()
        assert library.CopyMemory(tensor.untyped_storage().data_ptr(), storage.data_ptr(), storage.nbytes())
        return tensor

    def count_launches(self, stream):
        return library.CountLaunches(stream)

    def run_launches(self, stream, *, keep=False):
        assert library.RunLaunches(stream, keep)

    def synchronize(self, ordinal):
        self.synchronized_ordinals.append(ordinal)
        for stream, stream_ordinal in self.streams.items():
            if stream_ordinal == ordinal:
                self.run_launches(stream)

    @contextlib.contextmanager
    def use_new_stream(self, ordinal=0):
        previous, stream = self.current_streams[ordinal], library.CreateHostStream(ordinal)
        self.current_streams[ordinal], self.streams[stream] = stream, ordinal
        yield stream
        self.current_streams[ordinal] = previous

    def _patch_pytorch(self, monkeypatch):
        def override(owner, name, run_on_gpu):
            run_on_cpu = getattr(owner, name)

            def run(tensor, *args, **kwargs):
                return (run_on_gpu if find_ordinal(tensor) >= 0 else run_on_cpu)(tensor, *args, **kwargs)

            monkeypatch.setattr(owner, name, run)

        def allocate_beside(tensor, shape, dtype=None):
            return self.allocate(find_ordinal(tensor), shape, dtype or tensor.dtype)

        def clone(tensor):
            return self.upload(self.download(tensor), find_ordinal(tensor))

        def get_device(tensor):
            return torch.device("cuda", find_ordinal(tensor)) if tensor.is_cuda else TensorBase.device.__get__(tensor)

        def create_zeros(*args, pin_memory=False, zeros=torch.zeros, **kwargs):
            tensor = zeros(*args, **kwargs)
            self.pinned_tensors += [tensor] * pin_memory
            return tensor

        monkeypatch.setattr(Tensor, "is_cuda", property(lambda tensor: find_ordinal(tensor) >= 0))
        monkeypatch.setattr(Tensor, "is_cpu", property(lambda tensor: find_ordinal(tensor) < 0))
        monkeypatch.setattr(Tensor, "device", property(get_device))
        override(Tensor, "get_device", find_ordinal)
        override(Tensor, "new_empty", allocate_beside)
        override(torch, "empty_like", lambda tensor, dtype, memory_format: allocate_beside(tensor, tensor.shape, dtype))
        override(Tensor, "clone", clone)
        override(Tensor, "contiguous", lambda tensor: tensor if tensor.is_contiguous() else clone(tensor))
        override(Tensor, "copy_", lambda tensor, source: self.write(tensor, self.download(source)))
        monkeypatch.setattr(torch, "zeros", create_zeros)
        monkeypatch.setattr(torch.cuda, "synchronize", self.synchronize)
        monkeypatch.setattr(torch._C, "_cuda_getCurrentRawStream", self.current_streams.__getitem__, raising=False)
        monkeypatch.setattr(_cuda, "_invalid_flags", {})
