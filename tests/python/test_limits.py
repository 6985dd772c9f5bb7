"""Kernels at the limits work, and those past them are refused by name. `tests/lit/cli/limits.test` has the files'."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import offsets_2d
from numpy.testing import assert_array_equal
from samples import random

import prong


def test_tiles_that_outgrow_a_programs_memory(cpu):
    @triton.jit
    def kernel(x, n):
        i, tiles = tl.arange(0, 1 << 20), ()
        for tile in tl.static_range(129):
            tiles += (tl.load(x + tile + i, i < n),)
        for tile in tl.static_range(129):
            tl.store(x + i, tiles[tile], i < n)

    with pytest.raises(triton.OutOfResources, match=f"memory for one program's tiles, .* limit: {1 << 30}"):
        kernel[(1,)](np.zeros(200, np.int64), 2)


@triton.jit
def compose(a0, b0, a1, b1):
    return a0 * a1, b0 * a1 + b1


@pytest.mark.parametrize(
    ("shape", "axis", "reverse"), [((1, 1 << 20), 1, False), ((1 << 15, 4), 0, True), ((4, 1 << 15), 0, False)]
)
def test_scan_of_a_huge_tile(target, shape, axis, reverse):
    @triton.jit
    def kernel(x, M: tl.constexpr, N: tl.constexpr, AXIS: tl.constexpr, REVERSE: tl.constexpr):
        tile = tl.load(x + offsets_2d(M, N))
        tl.store(x + offsets_2d(M, N), tl.associative_scan((tile % 2 * 2 + 1, tile), AXIS, compose, REVERSE)[1])

    x = random(shape, np.int32) & 0xFFFE
    x.flat[[5, 70001, -7]] = 1
    steps = np.flip(x, axis) if reverse else x.copy()
    factors = np.cumprod(steps % 2 * 2 + 1, axis)
    want = (np.cumsum(steps * (27 // factors), axis) * factors // 27).astype(np.int32)
    kernel[(1,)](x, *shape, axis, reverse)
    assert_array_equal(x, np.flip(want, axis) if reverse else want)


def test_histogram_of_a_huge_tile(target):
    @triton.jit
    def kernel(x, out, n):
        i = tl.arange(0, 1 << 20)
        tl.store(out + tl.arange(0, 64), tl.histogram(tl.load(x + i, i < n), 64, i < n))

    x, out = random(999_999, np.int32) & 63, np.zeros(64, np.int32)
    kernel[(1,)](x, out, len(x))
    assert_array_equal(out, np.bincount(x))


@triton.jit
def whole(x, OP: tl.constexpr, M: tl.constexpr, N: tl.constexpr):
    tile = tl.load(x + offsets_2d(M, N))
    if OP == "sort":
        tile = tl.sort(tile)
    elif OP == "gather":
        tile = tl.gather(tile, tile.to(tl.int32), 1)
    elif OP == "reshape":
        tile = tile.reshape(N, M).T
    elif OP == "dot":
        tile = tl.dot(tl.load(x + offsets_2d(M, 16)), tl.load(x + offsets_2d(16, N)), tile)
    tl.store(x + offsets_2d(M, N), tile)


@pytest.mark.parametrize(
    ("op", "shape", "resource"),
    [
        ("gather", (1, 1 << 19), "needed all at once"),
        ("reshape", (512, 2048), "needed all at once"),
        ("dot", (512, 512), "needed all at once"),
        ("sort", (1, 1 << 18), "tiles that no registers hold"),
    ],
)
def test_huge_tile_that_cannot_be_rolled_is_refused(sim, op, shape, resource):
    with pytest.raises(triton.OutOfResources, match=resource):
        prong.compile(whole, {"x": "*fp32", "OP": op, "M": shape[0], "N": shape[1]}, "cuda:sm_90a")
