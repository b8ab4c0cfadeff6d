"""The client that runs the engine in this process."""

import operator
from collections.abc import Generator, Iterable
from typing import Any

import numpy as np

from ._client import Client
from ._destination import Destination, mark_modified
from ._dlpack import CudaTensor
from ._errors import InvalidRequestError, format_violation, make_error, prefix_batch_index
from ._inputs import (
    CALL_CHECKS,
    check_parameter_devices,
    convert_call,
    convert_chunk_options,
    convert_out,
    convert_shape,
)
from ._request import Request, get_inputs, replace_inputs
from ._seeds import generate_seed
from ._types import Array, Out
from ._window import resolve_window

_CHUNK_BYTES = 1 << 20
_MAX_THREADS = 4096


def local(threads: int | None = None) -> "LocalClient":
    """Returns a client that computes in this process on `threads` threads: by default, one per available CPU.

    It requires the `variate-engine` package.
    """
    return LocalClient(threads)


class LocalClient(Client):
    """The result of `variate.local`. It works after `fork`, and releases the GIL while it computes."""

    def __init__(self, threads: int | None = None) -> None:
        if threads is not None and not 1 <= operator.index(threads) <= _MAX_THREADS:
            raise ValueError(format_violation("threads", threads, f"must be from 1 to {_MAX_THREADS}"))
        try:
            import variate_engine
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                "variate.local() requires the variate-engine package: install its wheel or, in Variate's source "
                "directory, run `pip install ./client/python/engine`",
                name="variate_engine",
            ) from error
        self._threads = threads
        self._module = variate_engine
        self._engine = variate_engine.Engine(threads)

    # Building a Request takes several times as long as a small draw, so canonical arguments skip it.
    def _draw(  # type: ignore[override]
        self,
        distribution: str,
        parameters: dict[str, Any],
        shape: Any,
        seed: Any,
        path: Any,
        dtype: Any,
        window: Any,
        algorithm: Any,
        keys: Any,
        out: Out,
    ) -> Array:
        if distribution in CALL_CHECKS:
            CALL_CHECKS[distribution](parameters, shape)
        if seed is None:
            seed = generate_seed(algorithm)
        if window is None:
            result = self._engine.try_draw(distribution, parameters, shape, seed, path, dtype, algorithm, (), keys, out)
            if result is not None:
                return result
        elif out is None:
            shape = convert_shape(shape)
            slices, result_shape = resolve_window(window, shape)
            result = self._engine.try_draw(
                distribution, parameters, shape, seed, path, dtype, algorithm, slices, keys, None
            )
            if result is not None:
                return result.reshape(result_shape)
        arguments = distribution, parameters, shape, seed, path, dtype, window, algorithm, keys
        return self.sample(convert_call(*arguments, out=out, allow_cuda=True), out=out)

    def sample(self, request: Request, *, out: Out = None) -> Array:
        view = None if out is None else convert_out(out, request)
        check_parameter_devices(request, view)
        plan = self._create_plan(request)
        if isinstance(view, CudaTensor):
            self._fill_on_gpu(plan, request, out, view.layout)
            return out  # type: ignore[return-value]
        destination = Destination(request, out, view)
        self._engine.fill(plan, 0, destination.get_buffer(get_inputs(request).values()))
        return destination.finish()

    def chunks(self, request: Request, *, offset: int = 0, max_elements: int = 0) -> Generator[Array]:
        offset, max_elements = convert_chunk_options(offset, max_elements)
        plan, size = self._create_plan(request), request.size
        if offset > size:
            raise make_error("offset", offset, f"must be at most the result's element count, {size}")
        step = max_elements or _CHUNK_BYTES // request.dtype.itemsize
        for start in range(offset, size, step):
            chunk = np.empty(min(step, size - start), request.dtype)
            self._engine.fill(plan, start, chunk)
            yield chunk

    def batch(self, requests: Iterable[Request]) -> list[Array]:
        results = []
        for index, request in enumerate(requests):
            with prefix_batch_index(index):
                results.append(self.sample(request))
        return results

    def close(self) -> None:
        self._engine = self._module.Engine(self._threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalClient, (self._threads,)

    def __repr__(self) -> str:
        return f"variate.local(threads={self._threads})"

    def _fill_on_gpu(self, plan: Any, request: Request, out: Out, layout: Array) -> None:
        if layout.size == 0:
            return
        mark_modified(out)
        try:
            plan.fill_gpu_memory(layout.ctypes.data, _compute_window_strides(request, layout))
        except self._module.InvalidArgumentError as error:
            raise InvalidRequestError(str(error)) from None

    def _create_plan(self, request: Request) -> Any:
        tensors = {name: value for name, value in get_inputs(request).items() if isinstance(value, CudaTensor)}
        request = replace_inputs(request, {name: np.asarray(tensor.layout) for name, tensor in tensors.items()})
        try:
            return self._module.Plan(
                request.distribution,
                request.parameters,
                request.shape,
                request.seed,
                request.path,
                request.dtype,
                request.algorithm,
                request.window,
                request.keys,
                list(tensors),
            )
        except self._module.InvalidArgumentError as error:
            raise InvalidRequestError(str(error)) from None


def _compute_window_strides(request: Request, layout: Array) -> list[int]:
    """Returns element strides for the window's axes, which differ from the result's only by axes of size 1."""
    if layout.flags.c_contiguous:
        return []
    strides = (stride for size, stride in zip(layout.shape, layout.strides, strict=True) if size != 1)
    return [0 if entry.size == 1 else next(strides) // layout.itemsize for entry in request.full_window]
