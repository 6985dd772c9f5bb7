"""Makes the Triton kernels that torch.compile generates compile and run through Prong. Nothing here imports PyTorch."""

import functools
from typing import Any

from .. import activation
from ..errors import UnsupportedError
from ..patches import Patches
from ..session import Session


def install(session: Session, patches: Patches) -> None:
    def forget_backend(module: Any) -> None:
        for function in (module.has_triton, module.triton_backend, module.triton_hash_with_backend):
            function.cache_clear()
            patches.on_undo(function.cache_clear)

    def separate_cached_graphs(config: Any) -> None:
        """A cached graph holds compiled kernels, and its key does not say whose."""
        patches.set(config, "cache_key_tag", f"{config.cache_key_tag}prong-{session.description.fingerprint}")

    def activate_in_workers(module: Any) -> None:
        job = functools.partial(_compile_in_worker, session.description.target, session.simulate)
        patches.set(module, "_worker_compile_triton", job)

    def keep_binaries(module: Any) -> None:
        patches.set(module.CachingAutotuner, "save_gpu_kernel", _refuse_export)

    patches.when_imported("torch.utils._triton", forget_backend)
    patches.when_imported("torch.compiler.config", separate_cached_graphs)
    disable_static_launcher(patches)
    patches.when_imported("torch._inductor.async_compile", activate_in_workers)
    patches.when_imported("torch._inductor.runtime.triton_heuristics", keep_binaries)


def disable_static_launcher(patches: Patches) -> None:
    """It launches a cubin itself, past Triton's CompiledKernel."""
    patches.when_imported(
        "torch._inductor.config", lambda config: patches.set(config, "use_static_cuda_launcher", False)
    )


def _compile_in_worker(target: str, simulate: bool, *args: Any) -> Any:
    """A worker outlives an activation and serves others, so each job has its own."""
    from torch._inductor.runtime.compile_tasks import _worker_compile_triton

    activation.activate(target, simulate)
    try:
        return _worker_compile_triton(*args)
    finally:
        activation.deactivate()


def _refuse_export(*args: Any, **keywords: Any) -> None:
    raise UnsupportedError(
        "Inductor's C++ wrapper launches a kernel's binary itself, and only Prong knows how to launch those that it "
        "compiles; turn off cpp_wrapper and triton.store_cubin, or call prong.deactivate()"
    )
