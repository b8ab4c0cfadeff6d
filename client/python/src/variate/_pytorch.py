"""The state of a PyTorch tensor that DLPack does not describe. PyTorch itself is never imported."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def find_dtype_name(value: object) -> str | None:
    """Returns the name of a `torch.dtype`, or None for any other value."""
    torch = sys.modules.get("torch")
    return str(value).removeprefix("torch.") if torch is not None and isinstance(value, torch.dtype) else None


@contextlib.contextmanager
def prepare_export(tensor: Any, *, writable: bool) -> Iterator[Any]:
    """Yields a tensor whose DLPack export is exact, or raises `BufferError`."""
    torch = sys.modules["torch"]
    if tensor.layout != torch.strided:
        raise BufferError(f"must be a dense tensor, got layout {tensor.layout}")
    check_storage(tensor)
    if writable and tensor.is_neg():
        raise BufferError("must not be a view with the negative bit set")
    if writable and torch.is_grad_enabled() and (tensor if tensor._base is None else tensor._base).grad_fn is not None:
        raise BufferError("must not be a non-leaf tensor, whose gradient would be wrong; pass out.detach()")
    # PyTorch exports a CUDA tensor only from the current device.
    with torch.cuda.device(tensor.device) if tensor.is_cuda else contextlib.nullcontext():
        tensor = tensor.detach().resolve_neg()
        yield tensor.contiguous() if tensor.is_cuda and not writable else tensor


def check_storage(tensor: Any) -> None:
    """A view at an offset into freed storage has a pointer that is invalid but not null."""
    if tensor.numel() == 0:
        return
    storage = tensor.untyped_storage()
    last_index = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    with contextlib.suppress(RuntimeError):  # A wrapper subclass's storage has no pointer.
        if storage.data_ptr() and storage.nbytes() >= (tensor.storage_offset() + last_index + 1) * tensor.itemsize:
            return
    raise BufferError("has no memory for its elements, as with freed storage or a DTensor")


def increment_version(tensor: Any) -> None:
    """Makes `backward()` raise if autograd saved the tensor, as an in-place operator does."""
    sys.modules["torch"].autograd.graph.increment_version(tensor)
