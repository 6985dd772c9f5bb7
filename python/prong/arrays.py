"""The arrays that a kernel takes: PyTorch tensors, NumPy arrays, and objects with an array interface or DLPack."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

from . import _native

_DLPACK_DEVICES = {1: "cpu", 2: "cuda", 3: None, 10: "cuda", 11: None, 13: None}


class Location(NamedTuple):
    address: int
    device: str | None = None  # PyTorch's name for the memory; None if any device may reach it, or nothing is known.
    read_only: bool = False


class ArrayTensor:
    """A NumPy array with the methods of a PyTorch tensor that Triton's own tools call."""

    def __init__(self, base: Any, dtype: Any = None) -> None:
        self.base = base
        self.dtype = base.dtype if dtype is None else dtype
        self.shape = base.shape

    def data_ptr(self) -> int:
        return find(self.base).address

    def stride(self) -> tuple[int, ...]:
        return tuple(stride // self.base.itemsize for stride in self.base.strides)

    def zero_(self) -> None:
        self.base.fill(0)

    def clone(self) -> ArrayTensor:
        return ArrayTensor(self.base.copy(), self.dtype)

    def copy_(self, other: ArrayTensor) -> None:
        self.base[...] = other.base


def as_tensor(array: Any, dtype: Any = None) -> ArrayTensor:
    """Views a NumPy array as a tensor, as `TensorDescriptor` needs.

    With `dtype`, such as `tl.bfloat16`, a kernel takes the array's bytes for elements of that type.
    """
    if not hasattr(array, "itemsize") or not hasattr(array, "strides"):
        raise TypeError(f"as_tensor takes a NumPy array, not {type(array).__name__}")
    return ArrayTensor(array, dtype)


def is_array(value: Any) -> bool:
    protocols = ("data_ptr", "__array_interface__", "__cuda_array_interface__", "__dlpack__")
    return hasattr(value, "dtype") and not is_numpy_scalar(value) and any(hasattr(value, name) for name in protocols)


def is_numpy_scalar(value: Any) -> bool:
    return "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].generic)


def _unwrap(value: Any) -> Any:
    """The array behind `as_tensor` and `triton.reinterpret`."""
    while type(value).__name__ in ("ArrayTensor", "TensorWrapper"):
        value = value.base
    return value


def find(value: Any) -> Location:
    value = _unwrap(value)
    if hasattr(value, "data_ptr"):
        return Location(value.data_ptr(), getattr(getattr(value, "device", None), "type", None))
    for name, device in (("__cuda_array_interface__", "cuda"), ("__array_interface__", "cpu")):
        if interface := getattr(value, name, None):
            address, read_only = interface["data"]
            return Location(address, device, read_only)
    address, read_only, device_type = _native.import_dlpack(value)
    return Location(address, _DLPACK_DEVICES.get(device_type, f"DLPack device {device_type}"), read_only)


def _find_storage(value: Any) -> tuple[int, int]:
    """The address and size of the allocation that an array views, or zeros."""
    if hasattr(value, "untyped_storage"):
        storage = value.untyped_storage()
        return storage.data_ptr(), storage.nbytes()
    while hasattr(getattr(value, "base", None), "__array_interface__"):
        value = value.base
    if hasattr(value, "__array_interface__") and getattr(getattr(value, "flags", None), "forc", False):
        return find(value).address, value.nbytes
    return 0, 0


def locate(device: str, takes_host_arrays: bool, value: Any, label: str) -> tuple[int, bool, int, int, bool]:
    """A pointer argument of a kernel on `device`.

    Gives its address, whether it is read-only, its storage's extent, and whether a device with its own memory needs a
    copy of it.
    """
    if value is None or type(value) is int:
        return value or 0, False, 0, 0, False
    if not is_array(value):
        raise TypeError(f"{label} must be an array or a tensor, and is of type {type(value).__name__}")
    location, array = find(value), _unwrap(value)
    on_host = location.device == "cpu" and (takes_host_arrays or device == "cpu")
    if location.device not in (None, device) and not on_host:
        if not (location.device == "cpu" and hasattr(array, "is_pinned") and array.is_pinned()):
            raise ValueError(f"{label} is in the memory of '{location.device}', and the kernel runs on '{device}'")
    return location.address, location.read_only, *_find_storage(array), on_host
