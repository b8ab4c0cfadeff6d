"""Imports other libraries' tensors. `numpy.from_dlpack` supports neither bfloat16 nor device memory."""

import contextlib
import ctypes
import dataclasses
from typing import Any

import numpy as np

from . import _pytorch
from ._dtypes import DTYPE_NUMBERS, get_dtype
from ._errors import make_error
from ._types import Array

_VERSION = (1, 0)
_READ_ONLY_FLAG, _IS_COPIED_FLAG = 1, 2
_HOST_DEVICE_TYPES = (1, 3, 11)  # kDLCPU, and the pinned host memory of CUDA and ROCm.
_CUDA_DEVICE_TYPES = (2, 13)  # kDLCUDA and kDLCUDAManaged.
_LEGACY_DEFAULT_STREAM = 1
_DTYPE_NAME_FORMATS = {0: "int{}", 1: "uint{}", 2: "float{}", 4: "bfloat{}", 6: "bool"}  # By DLDataTypeCode.


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _DLManagedTensorVersioned(ctypes.Structure):
    _fields_ = (
        ("major_version", ctypes.c_uint32),
        ("minor_version", ctypes.c_uint32),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("dl_tensor", _DLTensor),
    )


_get_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_get_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _DeviceLayout(np.ndarray[Any, Any]):
    """A debugger or a traceback formatter that printed the elements would crash the process."""

    def __repr__(self) -> str:
        return f"<{self.dtype} array of shape {self.shape} in GPU memory>"

    __str__ = __repr__


@dataclasses.dataclass(frozen=True)
class CudaTensor:
    """A tensor in a GPU's memory."""

    device_id: int
    layout: Array
    """Has the tensor's address, shape, strides and dtype, and keeps it alive. The CPU must not access its elements."""


class _Memory:
    """The base of a NumPy view. The capsule is never consumed, so its destructor releases the tensor."""

    def __init__(self, capsule: object, tensor: _DLTensor, itemsize: int) -> None:
        self._capsule = capsule
        self.__array_interface__ = {
            "version": 3,
            "data": (tensor.data + tensor.byte_offset, False),
            "typestr": f"|V{itemsize}",
            "shape": tuple(tensor.shape[: tensor.ndim]),
            "strides": tuple(itemsize * stride for stride in tensor.strides[: tensor.ndim]) if tensor.strides else None,
        }


def import_tensor(name: str, tensor: Any, *, writable: bool) -> Array | CudaTensor:
    """Returns a view of `tensor`, which is the argument `name`.

    For a CUDA tensor, its library makes the legacy default stream wait for its own pending work.
    """
    is_pytorch = _pytorch.is_tensor(tensor)
    exporting = _pytorch.prepare_export(tensor, writable=writable) if is_pytorch else contextlib.nullcontext(tensor)
    try:
        with exporting as source:
            device_type, device_id = source.__dlpack_device__()
            if device_type in _HOST_DEVICE_TYPES:
                return _create_view(_export_capsule(source, writable), writable)
            if device_type in _CUDA_DEVICE_TYPES:
                capsule = _export_capsule(source, writable, stream=_LEGACY_DEFAULT_STREAM)
                return CudaTensor(device_id, _create_view(capsule, writable).view(_DeviceLayout))
            raise BufferError(f"must be in host or CUDA memory, got DLPack device type {device_type}")
    except (BufferError, RuntimeError, TypeError, ValueError) as error:  # Libraries differ in which they raise.
        raise make_error(name, tensor, str(error)) from error


def _export_capsule(tensor: Any, writable: bool, **options: int) -> object:
    try:
        return tensor.__dlpack__(max_version=_VERSION, copy=False if writable else None, **options)
    except TypeError as error:
        if type(error) is not TypeError:  # The library's own exception, and not one about the keywords.
            raise
    return tensor.__dlpack__(**options)  # The library predates versioned DLPack.


def _read_header(capsule: object, writable: bool) -> _DLTensor:
    if _get_capsule_name(capsule) == b"dltensor":
        if writable:
            raise BufferError("must be writable, but its library uses unversioned DLPack, which cannot declare that")
        return _DLTensor.from_address(_get_capsule_pointer(capsule, b"dltensor"))
    managed = _DLManagedTensorVersioned.from_address(_get_capsule_pointer(capsule, b"dltensor_versioned"))
    if managed.major_version != _VERSION[0]:
        raise BufferError(f"must use DLPack version {_VERSION[0]}, got {managed.major_version}")
    if writable and managed.flags & _READ_ONLY_FLAG:
        raise BufferError("must be writable, but is read-only")
    if writable and managed.flags & _IS_COPIED_FLAG:
        raise BufferError("must be writable in place, but its library exported a copy")
    header: _DLTensor = managed.dl_tensor
    return header


def _create_view(capsule: object, writable: bool) -> Array:
    header = _read_header(capsule, writable)
    dtype_name = _DTYPE_NAME_FORMATS.get(header.code, "").format(header.bits)
    if dtype_name not in DTYPE_NUMBERS or header.lanes != 1 or header.bits != 8 * get_dtype(dtype_name).itemsize:
        raise BufferError("its dtype must be bool, an integer, or a float of 16 to 64 bits")
    dtype, shape = get_dtype(dtype_name), header.shape[: header.ndim]
    if 0 in shape:  # The pointer may be null.
        return np.empty(shape, dtype)
    if not header.data:
        raise BufferError("has no memory for its elements: its data pointer is null")
    return np.asarray(_Memory(capsule, header, dtype.itemsize)).view(dtype)
