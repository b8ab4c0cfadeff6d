"""The types of the public methods' arguments and results."""

from collections.abc import Iterable, Sequence
from types import EllipsisType
from typing import Any, Protocol, SupportsFloat, SupportsIndex

import numpy.typing


class SupportsDLPack(Protocol):
    """A tensor of PyTorch, JAX or another library that follows the array API standard."""

    def __dlpack__(self) -> Any: ...
    def __dlpack_device__(self) -> tuple[Any, int]: ...


class TorchDType(Protocol):
    """A `torch.dtype`."""

    @property
    def is_floating_point(self) -> bool: ...


type Array = numpy.typing.NDArray[Any]
type Values = numpy.typing.ArrayLike | SupportsDLPack | SupportsFloat | Sequence[Values]
type Out = Array | SupportsDLPack | None
type Shape = SupportsIndex | Sequence[SupportsIndex]
type DTypeLike = numpy.typing.DTypeLike | TorchDType | None
type Seed = int | str | tuple[int, int]
type SeedLike = SupportsIndex | str | tuple[SupportsIndex, SupportsIndex] | None
type PathLike = Iterable[SupportsIndex | str] | SupportsIndex | str
type KeysLike = Iterable[PathLike] | numpy.typing.ArrayLike | SupportsDLPack | None
type WindowEntry = SupportsIndex | slice | EllipsisType | None
type Window = WindowEntry | tuple[WindowEntry, ...]
