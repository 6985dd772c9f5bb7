"""What the GPU kit does to loops that have no dot: that it happens, and that the values stay."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import offsets_2d, shows
from numpy.testing import assert_array_equal
from samples import aligned, small_integers


def reductions_after_the_loop(kernel):
    return kernel.asm["ttgir"].rpartition("scf.yield")[2].count('"tt.reduce"')


@pytest.mark.parametrize(
    ("m", "n", "axis", "dtype"), [(32, 128, 1, np.float32), (64, 32, 0, np.int32), (2, 2048, 1, np.float32)]
)
def test_running_totals_are_finished_after_the_loop(target, m, n, axis, dtype):
    @triton.jit
    def kernel(x, out, steps, M: tl.constexpr, N: tl.constexpr, AXIS: tl.constexpr):
        kept = tl.arange(0, M if AXIS else N)
        total = tl.load(out + kept)
        most, least, seen, everything = total, tl.expand_dims(total, AXIS), total, tl.sum(total)
        for step in range(steps):
            tile = tl.load(x + step * M * N + offsets_2d(M, N))
            total += tl.sum(tile, AXIS)
            most = tl.maximum(tl.max(tile, AXIS), most)
            least = tl.minimum(least, tl.min(tile, AXIS, keep_dims=True))
            seen += tl.sum(tile * 2, AXIS) - tl.maximum(seen, 0)  # Read in the loop, so it stays there.
            everything += tl.sum(tile)
        results = total + everything, most, tl.reshape(least, kept.shape), seen
        for row in tl.static_range(4):
            tl.store(out + row * kept.shape[0] + kept, results[row])

    for steps in (0, 3):
        x, out = (
            aligned(small_integers((3, m, n), dtype)),
            aligned(small_integers((4, m if axis else n), dtype, seed=1)),
        )
        first, tiles = out[0].copy(), x[:steps]
        rows = np.concatenate([first[None], *np.moveaxis(tiles, axis + 1, 1)])
        seen = first
        for tile in tiles:
            seen = seen + 2 * tile.sum(axis) - np.maximum(seen, 0)
        compiled = kernel[(1,)](x, out, steps, m, n, axis)
        assert_array_equal(out, [rows.sum(0) + rows.sum(), rows.max(0), rows.min(0), seen])
    assert target.name == "cpu" or reductions_after_the_loop(compiled) == 4


@pytest.mark.parametrize("steps", [0, 2, 9])
def test_cache_is_warmed_for_a_loop_that_reads_what_it_wrote(target, steps):
    @triton.jit
    def kernel(x, scales, order, steps, n):
        i = tl.arange(0, 256)
        row = x + i
        for step in range(steps):
            scale = tl.load(scales + tl.load(order + step))  # The address of this one cannot be foreseen.
            tl.store(row + n, tl.load(row, i < n) * scale + 1, i < n)
            row += n

    x, scales, order = (
        small_integers((10, 200), np.int32),
        np.array([1, -1, 2], np.int32),
        np.arange(9, dtype=np.int32) % 3,
    )
    expected = x.copy()
    for step in range(steps):
        expected[step + 1] = expected[step] * scales[order[step]] + 1
    compiled = kernel[(1,)](x, scales, order, steps, 200)
    assert_array_equal(x, expected)
    assert shows(target, compiled, "prefetch.global", "ptx")


def test_short_loop_is_written_out(target):
    @triton.jit
    def kernel(x, out):
        low, high = tl.zeros((256,), tl.int32), tl.zeros((256,), tl.int32)
        for start in range(5, 700, 256):
            i = start + tl.arange(0, 256)
            low, high = high, low * 2 + tl.load(x + i, i < 700)
        tl.store(out + tl.arange(0, 256), high - low)

    x, out = small_integers(700, np.int32), np.zeros(256, np.int32)
    compiled = kernel[(1,)](x, out)
    first, second, third = np.pad(x[5:], (0, 73)).reshape(3, 256)
    assert_array_equal(out, 2 * first + third - second)
    assert target.name == "cpu" or "scf.for" not in compiled.asm["ttgir"]
