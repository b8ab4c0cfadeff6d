"""DLPack tensors as parameters and as `out`. test_frameworks.py and test_gpu.py use real libraries."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from dlpack_tensor import CUDA, Tensor, UnversionedTensor
from numpy.testing import assert_array_equal

import variate


@pytest.mark.parametrize("tensor_type", [Tensor, UnversionedTensor])
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "float16", "float64"])
def test_tensor_is_a_parameter(client, tensor_type, dtype):
    loc = np.arange(24).astype(dtype).reshape(4, 6)[1:, ::2].T
    assert_array_equal(client.normal((3, 3), loc=tensor_type(loc), scale=0), loc)
    assert_array_equal(client.normal((3, 3), loc=[tensor_type(row) for row in loc], scale=0), loc)


def test_read_only_tensor_is_a_parameter(client):
    loc = np.frombuffer(bytes([1, 2]), np.uint8)
    assert client.normal(2, loc=Tensor(loc), scale=0).tolist() == [1, 2]


@pytest.mark.parametrize("index", [np.s_[:], np.s_[1:, ::2], np.s_[:0], np.s_[1, 1, ...]])
def test_tensor_is_filled_in_place(client, index):
    memory, expected = np.zeros((2, 4, 6))
    out = Tensor(memory[index])
    assert client.normal(memory[index].shape, seed=1, out=out) is out
    assert out.copy is False
    expected[index] = client.normal(memory[index].shape, seed=1, dtype="float64")
    assert_array_equal(memory, expected)


def test_tensor_is_released(client):
    memory = np.zeros(4)
    reference_count = sys.getrefcount(memory)
    client.normal(4, loc=Tensor(memory), out=Tensor(memory))
    assert sys.getrefcount(memory) == reference_count


@pytest.mark.parametrize(
    ("name", "tensor", "cause"),
    [
        ("loc", Tensor(np.zeros(2, complex)), "dtype"),
        ("loc", Tensor(np.zeros(2), data=0), "null"),
        ("loc", Tensor(np.zeros(2), major_version=2), "version"),
        ("loc", Tensor(np.zeros(2), (CUDA, 0)), "GPU memory"),
        ("loc", Tensor(np.zeros(2), (10, 0)), "device type 10"),
        ("out", Tensor(np.zeros(2), data=0), "null"),
        ("out", Tensor(np.frombuffer(bytes(16))), "read-only"),
        ("out", Tensor(np.zeros(2), flags=2), "copy"),
        ("out", UnversionedTensor(np.zeros(2)), "unversioned"),
        ("out", Tensor(np.lib.stride_tricks.as_strided(np.zeros(1), (2,), (0,))), "overlap"),
    ],
)
def test_unusable_tensor_is_rejected(client, name, tensor, cause):
    with pytest.raises(variate.InvalidRequestError, match=f"{name} = <.*Tensor>: .*{cause}"):
        client.normal(2, **{name: tensor})
    assert not tensor.array.any()


def test_remote_client_rejects_cuda_out(remote):
    with pytest.raises(variate.InvalidRequestError, match=r"out = .*variate.local\(\)"):
        remote.normal(2, out=Tensor(np.zeros(2), (CUDA, 0)))


@pytest.mark.parametrize(
    ("memory", "cause"),
    [
        (np.zeros((3, 2), np.float32), "shape"),
        (np.zeros((2, 3)), "got float64"),
        (np.zeros((2, 3), np.float32), "CUDA|driver|GPU"),
    ],
)
def test_cpu_never_writes_to_cuda_out(local, memory, cause):
    with pytest.raises(variate.InvalidRequestError, match=f"out.*({cause})"):
        local.normal((2, 3), dtype="float32", out=Tensor(memory, (CUDA, 0)))
    assert not memory.any()


SHARED_MEMORY = np.zeros(3)


@pytest.mark.parametrize(
    ("loc", "out", "cause"),
    [
        (Tensor(np.zeros(2), (CUDA, 0)), np.zeros(2), "same GPU as out"),
        (Tensor(np.zeros(2), (CUDA, 0)), Tensor(np.zeros(2), (CUDA, 1)), "GPU of out, 1, got GPU 0"),
        (Tensor(np.zeros(4)[::2], (CUDA, 0)), Tensor(np.zeros(2), (CUDA, 0)), "row-major"),
        (Tensor(SHARED_MEMORY[:2], (CUDA, 0)), Tensor(SHARED_MEMORY[1:], (CUDA, 0)), "overlap"),
        ([Tensor(np.zeros(()), (CUDA, 0))] * 2, Tensor(np.zeros(2), (CUDA, 0)), "host memory"),
    ],
)
def test_unusable_cuda_parameter_is_rejected(local, loc, out, cause):
    with pytest.raises(variate.InvalidRequestError, match=f"loc = .*{cause}"):
        local.normal(2, loc=loc, out=out)


def test_cpu_never_reads_a_cuda_parameter(run_python):
    """The address is unmapped, so a read would crash the process."""
    script = """
        import sys, numpy as np, variate
        sys.path.append(sys.argv[1])
        from dlpack_tensor import CUDA, Tensor
        for name, parameter, shape in ("normal", "loc", ()), ("integers", "high", 3), ("multinomial", "logits", 5):
            arguments = {parameter: Tensor(np.zeros(shape), (CUDA, 0), data=4096)}
            out = Tensor(np.zeros(3, "float32" if name == "normal" else "int64"), (CUDA, 0), data=8192)
            try:
                getattr(variate.local(), name)(3, **arguments, out=out)
            except variate.InvalidRequestError:
                print("rejected")
    """
    assert run_python(script, Path(__file__).parent).split() == ["rejected"] * 3


@pytest.mark.parametrize("window", [None, np.s_[:, 1], np.s_[None, 1:, :, None, ::2], np.s_[1, :1]])
def test_gpu_fill_receives_the_strides_of_the_window_axes(local, monkeypatch, window):
    """The plan's fill is replaced by one that scatters the CPU's result by the strides that it receives."""
    request = variate.request.normal((3, 2, 4), window=window)
    expected = local.sample(request)
    memory = np.zeros((*expected.shape[::-1], 2), np.float32)
    out = Tensor(memory[..., 1].T, (CUDA, 0))

    def fill_gpu_memory(address, strides):
        window_shape = [entry.size for entry in request.full_window]
        start = memory.reshape(-1)[(address - memory.ctypes.data) // 4 :]
        np.lib.stride_tricks.as_strided(start, window_shape, np.multiply(strides, 4)).flat = expected.ravel()

    monkeypatch.setattr(local, "_create_plan", lambda request: SimpleNamespace(fill_gpu_memory=fill_gpu_memory))
    assert local.sample(request, out=out) is out
    assert out.stream == 1
    assert_array_equal(out.array, expected)
    assert not memory[..., 0].any()
