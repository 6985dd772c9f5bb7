"""Watches the launches of a program that runs on stock Triton, and makes Prong's kernel for any of them."""

import contextvars
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from triton.compiler.compiler import CompiledKernel
from triton.runtime.autotuner import Autotuner

from .. import _native
from ..patches import Patches
from ..session import Session
from .inductor import disable_static_launcher
from .kernel import load
from .options import Options

_tuner_call: contextvars.ContextVar[object] = contextvars.ContextVar("tuner_call")


@dataclass(frozen=True)
class Launch:
    kernel: Any
    """Triton's CompiledKernel."""
    launcher: Callable[..., None]
    grid: tuple[int, int, int]
    stream: int
    arguments: tuple[Any, ...]
    call: object
    """Equal among the configurations that an autotuner tries for one call, and only among those."""

    def bind(self, launcher: Callable[..., None]) -> Callable[[], None]:
        """This launch, through `launcher` and with no hooks."""
        handles = self.kernel.function, self.kernel.packed_metadata
        return functools.partial(launcher, *self.grid, self.stream, *handles, None, None, None, *self.arguments)

    def compile(self, session: Session) -> _native.Launcher:
        """Prong's kernel for the same output of Triton's front end and the same options."""
        options = Options(session.description, session.adapter, self.kernel.metadata._asdict())
        return load(session, self.kernel, vars(options), self.kernel.asm["source"])


def watch(observe: Callable[[Launch], None], patches: Patches) -> None:
    """Calls `observe` before each launch."""
    launcher_of = CompiledKernel.run.fget

    def watched(kernel: Any) -> Callable[..., None]:
        launcher = launcher_of(kernel)

        def run(x: int, y: int, z: int, stream: int, *rest: Any) -> None:
            observe(Launch(kernel, launcher, (x, y, z), stream, rest[5:], _tuner_call.get(object())))
            launcher(x, y, z, stream, *rest)

        return run

    def group_calls(tuner: Any) -> None:
        stock_run = tuner.run

        def run(*args: Any, **keywords: Any) -> Any:
            token = _tuner_call.set(object())
            try:
                return stock_run(*args, **keywords)
            finally:
                _tuner_call.reset(token)

        patches.set(tuner, "run", run)

    patches.set(CompiledKernel, "run", property(watched))
    group_calls(Autotuner)
    patches.when_imported("torch._inductor.runtime.triton_heuristics", lambda m: group_calls(m.CachingAutotuner))
    disable_static_launcher(patches)
