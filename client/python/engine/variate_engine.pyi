"""Variate's C++ engine. `variate.local()` is its interface; nothing here is public.

An invalid request raises `InvalidArgumentError`, and a failed allocation `MemoryError`.
"""

from collections.abc import Callable
from typing import Any, Literal, TypedDict, type_check_only

from numpy.typing import NDArray

class InvalidArgumentError(ValueError): ...

@type_check_only
class ParameterInfo(TypedDict):
    name: str
    kind: Literal["real", "integer", "flag"]
    help: str
    required: bool
    default: float | None
    row_axes: int

@type_check_only
class DistributionInfo(TypedDict):
    name: str
    summary: str
    default_dtype: str
    by_rows: bool
    parameters: list[ParameterInfo]
    example: str

def get_catalogue() -> list[DistributionInfo]:
    """Returns the entries of variate/catalogue.h. A default is None where the parameter's help describes it."""

class Plan:
    """A validated request. Takes the fields of a `variate.Request`."""

    def __init__(
        self,
        distribution: str,
        parameters: dict[str, Any],
        shape: Any,
        seed: Any,
        path: Any,
        dtype: Any,
        algorithm: str,
        window: tuple[tuple[int, int, int], ...],
        keys: Any,
        device_parameter_names: list[str],
        /,
    ) -> None:
        """The arrays that `device_parameter_names` lists, which may include "keys", are in GPU memory."""

    def fill_gpu_memory(self, address: int, strides: list[int], /) -> None:
        """Fills on the GPU's legacy default stream, and waits. `strides` are in elements, or empty for row-major."""

class Engine:
    def __init__(self, threads: int | None, /) -> None: ...
    def fill(self, plan: Plan, offset: int, out: NDArray[Any], /) -> None:
        """Fills a row-major array with the plan's elements from `offset` on."""

    def try_draw(
        self,
        distribution: str,
        parameters: dict[str, Any],
        shape: Any,
        seed: Any,
        path: Any,
        dtype: Any,
        algorithm: Any,
        window: tuple[tuple[int, int, int], ...],
        keys: Any,
        out: Any,
        /,
    ) -> NDArray[Any] | None:
        """Plans and fills in one call. Returns None, having written nothing, unless all is canonical and valid."""

class TensorEngine:
    """Fills PyTorch's tensors, for `variate.torch`."""

    def __init__(
        self,
        tensor_type: type,
        dtype_numbers: dict[Any, int],
        get_engine: Callable[[], Engine],
        prepare_launch: Callable[[Any, str, int], tuple[int, int, Any]],
        /,
    ) -> None:
        """`get_engine` returns the thread pool for a long fill, which the caller must keep alive.

        `prepare_launch(out, operation, workspace_bytes)` precedes each fill on a GPU. It returns the stream, the
        address of the invalid flag, and a tensor for the workspace unless that is empty.
        """

    def try_fill(
        self,
        out: Any,
        operation: str,
        parameters: dict[str, Any],
        keys: Any,
        seed: Any,
        path: Any,
        step: Any,
        algorithm: Any,
        shape: tuple[int, ...] | None,
        window: tuple[tuple[int, int, int], ...],
        is_converted: bool,
        /,
    ) -> bool:
        """Fills a CPU tensor, or enqueues the fill of a CUDA tensor. `shape` is by default that of `out`.

        `operation` is a distribution, "dropout" with the parameters `input` and `p`, or "stochastic_round" with
        `input`. Returns False, having written nothing, if a value is not canonical, a tensor is not row-major, or an
        input overlaps `out`. Unless `is_converted`, an invalid request also returns False instead of raising.
        """

class GeneratorFastPath:
    def __init__(self, client: Any, bit_generator: Any, fallback: Callable[..., Any], /) -> None: ...
    def draw(self, method: Any, size: Any, out: Any, /, *arguments: Any) -> Any:
        """Returns the result of `fallback`, which it calls only if an argument is not canonical and valid."""

    def shuffle(self, items: Any, row_count: int, row_length: int, /) -> None:
        """Shuffles a list, or each row of a writable, row-major buffer."""
