"""Turns Prong on and off."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .errors import BadInputError
from .patches import Patches

if TYPE_CHECKING:
    from . import _native
    from .session import Session

_patches = Patches()
_session: Session | None = None


def activate(target: str = "cpu", simulate: bool = False) -> None:
    """Makes Prong compile and run every `kernel[grid](...)`, in place of the backend that was active.

    `target` is `cpu`, a bare name such as `cuda` for the device present, or a full one such as `cuda:sm_90a`, which
    needs no device until a launch. With `simulate`, a GPU target's code runs on the CPU and takes arrays in host
    memory. If this raises, nothing has changed.
    """
    global _session
    from . import bridge
    from .session import Session

    session = Session(target, simulate)
    for problem in session.host.problems:
        warnings.warn(f"Prong skipped part of its registry: {problem}", stacklevel=2)
    deactivate()
    _session = session
    try:
        bridge.install(session, _patches)
    except BaseException:
        deactivate()
        raise


def deactivate() -> None:
    """Gives Triton its own backend back, with the kernels that it had. Kernels that Prong compiled keep working."""
    global _session
    _patches.undo()
    _session = None


def current_session() -> Session:
    assert _session, "Prong is not active"
    return _session


@contextlib.contextmanager
def borrowed(target: str, simulate: bool) -> Iterator[None]:
    """Makes `triton.compile` compile for another target meanwhile. An activation keeps its caches."""
    global _session
    from . import bridge
    from .session import Session

    outer, patches = _session, Patches()
    _session = Session(target, simulate, current_host())
    try:
        (bridge.take_over_backend if outer else bridge.install)(_session, patches)
        yield
    finally:
        patches.undo()
        _session = outer


def open_device(target: str, index: int = 0) -> _native.Device:
    """A device of the runtime that runs `target`, with its memory and copies. It needs no activation."""
    from .session import Session

    if not isinstance(index, int) or not 0 <= index < 2**31:
        raise BadInputError(f"a device's index is a whole number from 0 up, not {index!r}")
    return Session(target, simulate=False, host=current_host()).device(index)


def current_host() -> _native.Host:
    """The active session's host, or else a new one."""
    from .installation import create_host

    return _session.host if _session else create_host()


def session_for(target: str, simulate: bool) -> Session:
    """The active session if it has this full target, or else a new one."""
    from .session import Session

    if _session and (_session.description.target, _session.simulate) == (target, simulate):
        return _session
    return Session(target, simulate)
