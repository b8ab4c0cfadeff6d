"""A DLPack producer over a NumPy array, which can export the capsules of other libraries."""

import ctypes

CUDA = 2
# Byte offsets in DLManagedTensorVersioned, from dlpack.h.
FIELDS = {"major_version": (ctypes.c_uint32, 0), "flags": (ctypes.c_uint64, 24), "data": (ctypes.c_uint64, 32)}

get_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Tensor:
    """Implements only DLPack. `overrides` replace the `FIELDS` of each capsule."""

    def __init__(self, array, device=(1, 0), **overrides):
        self.array, self.device, self.overrides = array, device, overrides

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream=None, max_version=None, copy=None):
        self.stream, self.copy = stream, copy
        capsule = self.array.__dlpack__(max_version=max_version, copy=copy)
        for name, value in self.overrides.items():
            field_type, offset = FIELDS[name]
            field_type.from_address(get_capsule_pointer(capsule, b"dltensor_versioned") + offset).value = value
        return capsule


class UnversionedTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()
