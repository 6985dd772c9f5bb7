from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

Value: TypeAlias = bool | int | float | str
IrType: TypeAlias = tuple[str, list[int]]
Parameter: TypeAlias = tuple[str, list[Parameter] | bool | None, Callable[[Any], tuple[Any, ...]] | None]

VERSION: str
PREFIX: str
"""The installation's root, which holds bin and lib, relative to this package."""

class Host:
    problems: list[str]
    """The mistakes in registry files that belong to no one entry."""
    ops: list[str]
    """The custom ops that the registry lists."""
    def __init__(self, registries: Sequence[str], option_defaults: Mapping[str, Value]) -> None: ...
    def find_adapter(self, backend: str) -> str: ...
    def describe(self, target: str) -> dict[str, Any]: ...
    def compile(self, source: str, target: str, options: Mapping[str, Value], outputs: Sequence[str]) -> Artifact: ...
    def describe_op(self, name: str) -> dict[str, Any]: ...
    def infer_op(self, name: str, inputs: Sequence[IrType], attributes: Mapping[str, Value]) -> list[IrType]: ...
    def open_device(self, kind: str, index: int) -> Device: ...

class Artifact:
    name: str
    shared_bytes: int
    sections: dict[str, bytes]
    warnings: bytes
    def __init__(self, file: bytes) -> None: ...
    def to_bytes(self) -> bytes: ...

class Device:
    index: int
    properties: dict[str, Value]
    def allocate(self, nbytes: int, /) -> Allocation: ...
    def write(self, device_address: int, host_address: int, nbytes: int, /) -> None: ...
    def read(self, host_address: int, device_address: int, nbytes: int, /) -> None: ...
    def synchronize(self, stream: int) -> None: ...
    def record(self, stream: int) -> Event: ...

class Allocation:
    """Device memory, which is freed with this object."""

    address: int

class Event:
    def seconds_until(self, end: Event) -> float: ...

class Memory:
    def __init__(
        self, device: str, needs_extents: bool, locate: Callable[[Any, str], tuple[int, bool, int, int, bool]]
    ) -> None: ...

class Launcher:
    properties: dict[str, Value]
    def __init__(
        self,
        device: Device,
        artifact: Artifact,
        memory: Memory,
        parameters: list[Parameter],
        allocate_scratch: Callable[[int, int, int], Any] | None,
        unbounded: Callable[[], Launcher] | None = None,
    ) -> None: ...
    def __call__(self, x: int, y: int, z: int, stream: int | None, *metadata_hooks_and_arguments: Any) -> None: ...

class QuickPath:
    """Stands for the method `run` of one kernel. A kernel that has another is given to `getitem(kernel, grid)`."""

    def bind(self, kernel: Any, grid: Any) -> Callable[..., Any]:
        """What `kernel[grid]` gives."""

def make_getitem(owner: type) -> Any:
    """A `__getitem__` for a class whose instances have a QuickPath in `_prong_quick_path`."""

class Dispatcher(QuickPath):
    """The quick path of one @triton.jit function.

    `run_in_triton(function, grid)` gives the callable that takes every other path. `placement` is the adapter that
    gives the current device and stream, or None where both are always 0. `knobs` is `triton.knobs.runtime`. Each
    parameter is (name, whether it is a constexpr), followed by its default if it has one; with None for the list, every
    call is left to Triton.
    """

    def __init__(
        self,
        run: object,
        getitem: object,
        run_in_triton: Callable[[Any, Any], Callable[..., Any]],
        memory: Memory,
        placement: object,
        knobs: object,
        parameters: list[tuple[Any, ...]] | None,
    ) -> None: ...

class TunedDispatcher(QuickPath):
    """The quick path of one autotuner. What `run_in_triton` gives returns the kernel and the key that it looked up."""

    def __init__(
        self,
        run: object,
        getitem: object,
        run_in_triton: Callable[[Any, Any], Callable[..., tuple[Any, Any]]],
        parameters: list[str],
        keys: frozenset[str],
    ) -> None: ...

def import_dlpack(value: Any) -> tuple[int, bool, int]:
    """The address, whether it is read-only, and DLPack's device type."""

def is_hook_set(hook: Any) -> bool: ...
def check_grid(grid: Any) -> Sequence[int]: ...
