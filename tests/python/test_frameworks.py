"""CPU tensors of PyTorch, JAX and PyArrow. Run with `make test-python-frameworks`."""

import importlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import variate

pytestmark = pytest.mark.frameworks

FLOAT_DTYPES = ["float16", "bfloat16", "float32"]


@pytest.fixture
def torch():
    return importlib.import_module("torch")


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_pytorch_tensors_are_parameters_and_out(client, torch, dtype):
    layer = torch.nn.Linear(6, 4, dtype=getattr(torch, dtype))
    assert client.normal(layer.weight.shape, seed=1, out=layer.weight) is layer.weight
    weights = client.normal((4, 6), seed=1, dtype=dtype).astype(np.float32)
    assert layer.weight.tolist() == weights.tolist()

    tokens = torch.empty((2, 6), dtype=torch.int64).T
    client.multinomial((6, 2), logits=layer.weight.T, temperature=torch.tensor(0.5), seed=torch.tensor(2), out=tokens)
    assert tokens.tolist() == client.multinomial((6, 2), logits=weights.T, temperature=0.5, seed=2).tolist()

    assert client.normal(0, out=torch.empty(0)).shape == (0,)
    assert client.bernoulli(2, p=torch.tensor([0, 1]), out=torch.ones(2, dtype=torch.bool)).tolist() == [False, True]


def test_pytorch_dtypes(client, torch):
    for name in *FLOAT_DTYPES, "float64":
        assert client.normal(2, dtype=getattr(torch, name)).dtype.name == name
    assert client.bernoulli(2, p=0.5, dtype=torch.bool).dtype == bool
    with pytest.raises(variate.InvalidRequestError, match="dtype = 'complex64'"):
        client.normal(2, dtype=torch.complex64)


@pytest.mark.parametrize("index", [np.s_[:], np.s_[0], np.s_[:, 0]], ids=["full", "row", "column"])
def test_refilling_a_saved_tensor_makes_backward_raise(client, torch, index):
    weight = torch.ones((2, 2), requires_grad=True)
    loss = (weight * weight).sum()
    client.normal(weight[index].shape, out=weight[index])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_rejected_request_keeps_the_version_counter(client, torch):
    out = torch.zeros(2)
    with pytest.raises(variate.InvalidRequestError, match="scale"):
        client.normal(2, scale=-1, out=out)
    assert out._version == 0


def test_inference_tensor_is_filled(client, torch):
    with torch.inference_mode():
        assert client.normal(2, loc=3, scale=0, out=torch.zeros(2)).tolist() == [3, 3]


def test_copy_on_write_source_is_unmodified(client, torch):
    source = torch.zeros(2)
    assert client.normal(2, loc=3, scale=0, out=source._lazy_clone()).tolist() == [3, 3]
    assert source.tolist() == [0, 0]


def test_negative_bit_is_resolved(client, torch):
    loc = torch.tensor([1 + 2j, 3 + 4j]).conj().imag
    assert loc.is_neg()
    assert client.normal(2, loc=loc, scale=0).tolist() == [-2, -4]
    assert client.normal(2, loc=list(loc), scale=0).tolist() == [-2, -4]
    with pytest.raises(variate.InvalidRequestError, match=r"out = .*negative bit"):
        client.normal(2, out=loc)


def create_resized_view(torch, offset, storage_bytes):
    tensor = torch.ones(8)[offset : offset + 2]
    tensor.untyped_storage().resize_(storage_bytes)
    return tensor


def create_wrapper_subclass(torch):
    """DTensor is such a subclass."""

    class Wrapper(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, function, types, args, kwargs=None):
            return args[0]

    return torch.Tensor._make_wrapper_subclass(Wrapper, (2,))


TENSORS_WITHOUT_DENSE_MEMORY = {
    "freed": lambda torch: create_resized_view(torch, 0, 0),
    "freed, at an offset": lambda torch: create_resized_view(torch, 4, 0),
    "truncated": lambda torch: create_resized_view(torch, 4, 20),
    "wrapper subclass": create_wrapper_subclass,
    "meta": lambda torch: torch.ones(2, device="meta"),
    "sparse": lambda torch: torch.ones(2).to_sparse(),
}


@pytest.mark.parametrize("name", ["loc", "out"])
@pytest.mark.parametrize("kind", TENSORS_WITHOUT_DENSE_MEMORY)
def test_tensor_without_dense_memory_is_rejected(client, torch, name, kind):
    with pytest.raises(variate.InvalidRequestError, match=f"{name} = .*(no memory|dense)"):
        client.normal(2, **{name: TENSORS_WITHOUT_DENSE_MEMORY[kind](torch)})


def test_expanded_or_non_leaf_out_is_rejected(client, torch):
    with pytest.raises(variate.InvalidRequestError, match=r"out = .*overlap"):
        client.normal(2, out=torch.zeros(1).expand(2))
    with pytest.raises(variate.InvalidRequestError, match=r"out = .*non-leaf"):
        client.normal(2, out=2 * torch.zeros(2, requires_grad=True))


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_jax_array_is_a_parameter_but_not_out(client, dtype):
    import jax.numpy as jnp

    values = client.normal((4, 6), seed=1, dtype=getattr(jnp, dtype))
    array = jnp.asarray(values)
    assert_array_equal(client.normal((6, 4), loc=array.T, scale=0), values.T.astype(np.float32))
    with pytest.raises(variate.InvalidRequestError, match=r"out = .*must be writable"):
        client.normal((4, 6), out=array)


def test_pyarrow_array_is_a_parameter_but_not_out(client):
    import pyarrow as pa

    memory = np.array([1.0, 2.0]).tobytes()
    array = pa.Array.from_buffers(pa.float64(), 2, [None, pa.py_buffer(memory)])
    with pytest.raises(variate.InvalidRequestError, match=r"out = .*must be writable"):
        client.normal(2, out=array)
    assert client.normal(2, loc=array, scale=0).tolist() == [1, 2]
    with pytest.raises(variate.InvalidRequestError, match=r"loc = .*null"):
        client.normal(2, loc=pa.array([1.0, None]))
