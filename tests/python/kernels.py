"""Device functions and small kernels that several test files share."""

import triton
import triton.language as tl


@triton.jit
def offsets_2d(M: tl.constexpr, N: tl.constexpr):
    return tl.arange(0, M)[:, None] * N + tl.arange(0, N)[None, :]


@triton.jit
def offsets_3d(A: tl.constexpr, B: tl.constexpr, C: tl.constexpr):
    return (tl.arange(0, A)[:, None, None] * B + tl.arange(0, B)[None, :, None]) * C + tl.arange(0, C)[None, None, :]


@triton.jit
def store_flat(out, tile):
    """Stores a tile of any rank in row-major order."""
    tl.store(out + tl.arange(0, tile.numel).reshape(tile.shape), tile)


@triton.jit
def copy(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n), mask=i < n)


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr = 64):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n), mask=i < n)


def shows(target, kernel, text, stage="ttgir"):
    """Whether a stage of the code has `text`. Only NVIDIA's is looked at."""
    return not target.target.startswith("cuda") or text in kernel.asm[stage]
