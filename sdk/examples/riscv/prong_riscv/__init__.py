"""The Python adapter of the `riscv` target. It works without PyTorch; `import prong_riscv.pytorch` adds the device."""

import importlib
import sys
from typing import Any

from prong.adapters import Adapter, ScratchAllocator

_PYTORCH = "prong_riscv.pytorch"


class RiscvAdapter(Adapter):
    torch_device = "riscv"

    def current_stream(self, device: int) -> int:
        return sys.modules[_PYTORCH].current_stream().stream_id if _PYTORCH in sys.modules else 0

    def active_torch_device(self) -> Any:
        return importlib.import_module(_PYTORCH).DEVICE

    def scratch_allocator(self) -> ScratchAllocator | None:
        return sys.modules[_PYTORCH].allocate_scratch if _PYTORCH in sys.modules else None
