"""One target, with the host, the adapter and the devices that serve it. Kernels keep their session for life."""

from __future__ import annotations

import functools
import pkgutil
from dataclasses import dataclass
from typing import Any

from . import _native, arrays, installation
from .adapters import Adapter
from .errors import BadInputError, UnavailableError, UnsupportedError

_SIMULATED_SECTION = "llvm-ir"
_CURRENT_DEVICE = -1


@dataclass(frozen=True)
class Description:
    """What a backend can do for one target; see `prong_description`."""

    target: str
    backend: str
    arch: str
    warp_size: int
    binary: str
    stages: list[str]
    types: list[str]
    dot_precisions: list[str]
    smallest_dot: tuple[int, int, int]
    options: dict[str, Any]
    fingerprint: str


class Session:
    def __init__(self, target: str, simulate: bool, host: _native.Host | None = None) -> None:
        if not isinstance(target, str):
            raise TypeError(f"a target is a string such as 'cpu' or 'cuda:sm_90a', not {target!r}")
        if not target.isprintable():
            raise BadInputError(f"the target {target!r} has a character that cannot be printed")
        self.host = host or installation.create_host()
        self.simulate = simulate
        self.description = self.describe(target)
        if simulate and _SIMULATED_SECTION not in self.description.stages:
            raise UnsupportedError(f"'{target}' cannot be simulated, because its backend gives no LLVM IR")
        self.runs = _SIMULATED_SECTION if simulate else self.description.binary
        self.adapter = self._make_adapter()
        # Where kernels run: a simulator is a device in host memory, whatever it simulates.
        self.placement = Adapter(self) if simulate else self.adapter
        memory = self.placement.torch_device
        locate = functools.partial(arrays.locate, memory, self.placement.copies_host_arrays)
        self.memory = _native.Memory(memory, self.placement.needs_extents, locate)
        self._devices: dict[int, _native.Device] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Kernels that are compiled in another process come back pickled."""
        from .activation import session_for

        return session_for, (self.description.target, self.simulate)

    def _make_adapter(self) -> Adapter:
        name = self.host.find_adapter(self.description.backend)
        try:
            adapter: type[Adapter] = pkgutil.resolve_name(name) if name else Adapter
        except (ImportError, AttributeError, ValueError) as error:
            message = f"the Python adapter '{name}' of '{self.description.backend}' cannot be loaded: {error}"
            raise UnavailableError(message) from error
        return adapter(self)

    def describe(self, target: str) -> Description:
        return Description(**self.host.describe(target))

    def device(self, index: int) -> _native.Device:
        if index not in self._devices:
            self._devices[index] = self.host.open_device(self.runs, index)
        return self._devices[index]

    def runtime_current_device(self) -> int:
        """The device that the vendor's driver has current on this thread."""
        return self.host.open_device(self.runs, _CURRENT_DEVICE).index

    def current_stream(self) -> int:
        return self.placement.current_stream(self.placement.current_device())
