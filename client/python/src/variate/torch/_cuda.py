"""What a fill on a GPU takes from PyTorch: the stream, the workspace, and memory in which to report invalid values."""

import torch

from .._distributions import CATALOGUE
from .._errors import InvalidRequestError

_FLAG_INDICES = {name: index for index, name in enumerate([*CATALOGUE, "dropout", "stochastic_round"])}


class _InvalidFlags:
    """One word for each operation. The memory is pinned, so the GPU writes it and the host reads it without waiting."""

    def __init__(self) -> None:
        self._words = torch.zeros(len(_FLAG_INDICES), dtype=torch.int32, device="cpu", pin_memory=True).numpy()
        self._address: int = self._words.ctypes.data
        self._cleared_bytes = self._words.tobytes()

    def get_address(self, operation: str) -> int:
        return self._address + _FLAG_INDICES[operation] * self._words.itemsize

    def raise_if_set(self) -> None:
        if self._words.tobytes() == self._cleared_bytes:
            return
        indices = self._words.nonzero()[0]
        self._words[indices] = 0
        operations = " and ".join(name for name, index in _FLAG_INDICES.items() if index in indices)
        raise InvalidRequestError(
            f"an earlier call of {operations} read an invalid parameter from GPU memory, and wrote NaN or -1 to the "
            "elements that depend on it; the same call with CPU tensors names the parameter and its value"
        )


# By GPU index. Entries are never removed, since a CUDA graph keeps their addresses.
_invalid_flags: dict[int, _InvalidFlags] = {}


def prepare_launch(out: torch.Tensor, operation: str, workspace_bytes: int) -> tuple[int, int, torch.Tensor | None]:
    """Returns the stream, the invalid flag's address and the workspace. The engine calls it before each launch."""
    device_index = out.get_device()
    if device_index not in _invalid_flags:
        _invalid_flags.setdefault(device_index, _InvalidFlags())
    flags = _invalid_flags[device_index]
    flags.raise_if_set()
    # The caching allocator reuses a freed block only on the stream that was current here, so after the kernels.
    workspace = out.new_empty(workspace_bytes, dtype=torch.uint8) if workspace_bytes else None
    return torch._C._cuda_getCurrentRawStream(device_index), flags.get_address(operation), workspace


def synchronize() -> None:
    """Waits for each GPU that `variate.torch` has used.

    Raises:
        InvalidRequestError: An earlier call read an invalid value from GPU memory.
    """
    for device_index, flags in list(_invalid_flags.items()):
        torch.cuda.synchronize(device_index)
        flags.raise_if_set()
