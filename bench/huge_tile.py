"""Compiling a softmax whose tile is 4 x 65536 on 4 warps, on Prong and on stock Triton, which gets 20 seconds."""

import time

import sides
import triton
import triton.language as tl


@triton.jit
def softmax(x, out, width, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    columns = tl.arange(0, COLUMNS)[None, :]
    at = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None] * width + columns
    tile = tl.load(x + at, columns < width, other=-float("inf"))
    weights = tl.exp(tile - tl.max(tile, 1, keep_dims=True))
    tl.store(out + at, weights / tl.sum(weights, 1, keep_dims=True), columns < width)


def measure(target: str, stock: bool) -> dict[str, float]:
    sides.choose(target, stock, has_device=False)
    x = triton.MockTensor(tl.float32)
    softmax.warmup(x, x, 50257, 1, 32, grid=(1,))  # A process's first compile has other costs too.
    begin = time.perf_counter()
    softmax.warmup(x, x, 50257, 4, 65536, grid=(1,), num_warps=4)
    return {"compiling": time.perf_counter() - begin}


if __name__ == "__main__":
    sides.compare(measure, "s", "cuda:sm_90a", __doc__, patience=20)
