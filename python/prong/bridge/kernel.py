"""Triton's CompiledKernel for a Prong artifact. It loads and launches through its own session, whatever is active."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from triton import knobs
from triton.compiler.compiler import AsmDict, CompiledKernel

from .. import _native
from ..patches import Patches
from ..session import Session
from . import hints
from .backend import ARTIFACT, stage_name
from .options import backend_options
from .parameters import describe_parameters


class Asm(Mapping[str, Any]):
    """`kernel.asm`: the output of each stage. The compile kept only the code; asking for a text compiles once more."""

    def __init__(self, session: Session, metadata: Any, files: Mapping[str, Any]) -> None:
        description = session.describe(metadata.prong_target)
        self._session = session
        self._description = description
        self._options = backend_options(description, metadata._asdict())
        self._outputs = dict(files)
        self._sections = {stage_name(kind): kind for kind in description.stages}

    def __iter__(self) -> Iterator[str]:
        return iter(self._outputs | self._sections)

    def __len__(self) -> int:
        return len(self._outputs | self._sections)

    def __contains__(self, stage: object) -> bool:
        return stage in self._outputs or stage in self._sections

    def __getitem__(self, stage: str) -> Any:
        if stage not in self._outputs:
            self._outputs[stage] = self._make(self._sections[stage]) if stage in self else self._derive(stage)
        return self._outputs[stage]

    def _derive(self, stage: str) -> Any:
        """Triton's own table makes a disassembly from the binary."""
        kind = self._description.binary
        try:
            return AsmDict({kind: self[kind]})[stage]
        except KeyError:
            raise KeyError(f"this kernel has no stage '{stage}'; its stages are {', '.join(self)}") from None

    def _make(self, kind: str) -> str | bytes:
        content = _native.Artifact(self._outputs[ARTIFACT]).sections.get(kind)
        if content is None:
            source, target = self._outputs["ttir"], self._description.target
            content = self._session.host.compile(source, target, self._options, [kind]).sections[kind]
        is_code = kind == self._description.binary and kind != "llvm-ir"
        return content if is_code or b"\0" in content else content.decode()


def load(
    session: Session, kernel: Any, metadata: Mapping[str, Any], source: str, artifact: _native.Artifact | None = None
) -> _native.Launcher:
    """Loads `source` on the current device, to take the arguments of the CompiledKernel `kernel`.

    It is compiled with the options in `metadata`, unless `artifact` is that already.
    """
    device = session.device(session.placement.current_device())
    parameters = describe_parameters(kernel.name, kernel.src)

    def make(unbounded: Any, artifact: _native.Artifact | None = None, **changes: Any) -> _native.Launcher:
        if artifact is None:
            description = session.describe(metadata["prong_target"])
            options = backend_options(description, {**metadata, **changes})
            artifact = session.host.compile(source, description.target, options, [session.runs])
        allocator = session.placement.scratch_allocator()
        return _native.Launcher(device, artifact, session.memory, parameters, allocator, unbounded)

    return make(functools.cache(lambda: make(None, bound_grid=False)), artifact)


class Kernel(CompiledKernel):
    _session: Session
    _run: _native.Launcher | None
    module: Any
    function: Any

    def __del__(self) -> None:
        """The launcher unloads the kernel, so only the hook is left to call."""
        if self._run is not None and (hook := getattr(getattr(knobs, "runtime", None), "kernel_unload_hook", None)):
            self._call_load_hook(hook)

    def _call_load_hook(self, hook: Callable[..., None] | None) -> None:
        if hook:
            hook(self.module, self.function, self.name, self.metadata_group, self.hash)

    def _init_handles(self) -> None:
        if self._run is not None:
            return
        self._call_load_hook(knobs.runtime.kernel_load_start_hook)
        launcher = load(self._session, self, self.metadata._asdict(), self.asm["ttir"], _native.Artifact(self.kernel))
        self.module, self.function, self._run = launcher, id(launcher), launcher
        self.n_regs, self.n_spills, self.n_max_threads = (
            launcher.properties.get(name, 0) for name in ("registers", "spills", "max_threads")
        )
        self._call_load_hook(knobs.runtime.kernel_load_end_hook)

    def launch_metadata(self, grid: Any, stream: int, *args: Any) -> Any:
        self._init_handles()
        if _native.is_hook_set(knobs.runtime.launch_enter_hook) or _native.is_hook_set(knobs.runtime.launch_exit_hook):
            return super().launch_metadata(grid, stream, *args)
        return None

    def __getitem__(self, grid: Any) -> Callable[..., None]:
        self._init_handles()
        sizes = (*_native.check_grid(grid), 1, 1)[:3]

        def launch(*args: Any, stream: int | None = None) -> None:
            stream = self._session.current_stream() if stream is None else stream
            hooks = knobs.runtime.launch_enter_hook, knobs.runtime.launch_exit_hook
            self.run(*sizes, stream, self.function, (), self.launch_metadata(grid, stream, *args), *hooks, *args)

        return launch


def install(session: Session, patches: Patches) -> None:
    """Triton constructs CompiledKernel by name, and Inductor rebuilds one from its attributes; both become a Kernel."""
    stock_init, stock_init_handles = CompiledKernel.__init__, CompiledKernel._init_handles

    def init(self: Any, *args: Any, **keywords: Any) -> None:
        stock_init(self, *args, **keywords)
        if hasattr(self.metadata, "prong_version"):
            self.__class__, self._session, self.asm = Kernel, session, Asm(session, self.metadata, self.asm)
            hints.warn(self.metadata.prong_warnings)

    def init_handles(self: Any) -> None:
        if hasattr(self, "_session"):
            self.__class__ = Kernel
            self._init_handles()
        else:
            stock_init_handles(self)

    patches.set(CompiledKernel, "__init__", init)
    patches.set(CompiledKernel, "_init_handles", init_handles)
