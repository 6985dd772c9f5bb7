"""Loads and stores: types, masks, strides, alignment and grids."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import copy, offsets_2d
from numpy.testing import assert_array_equal
from samples import aligned, random


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.uint16, np.int32, np.int64, np.float16, np.float64])
def test_copy_of_each_width(target, dtype):
    x, out = random(1008, dtype), np.ones(1100, dtype)
    copy[(2,)](x, out, 1008, 512)
    assert_array_equal(out, np.concatenate([x, np.ones(92, dtype)]))


@pytest.mark.parametrize(
    ("block", "warps"), [(1, 1), (2, 4), (16, 8), (32, 1), (128, 2), (256, 8), (4096, 1), (8192, 4)]
)
def test_tiles_smaller_and_larger_than_the_block(target, block, warps):
    n = 2 * block + block // 3 + 1
    x, out = random(n), np.zeros(n + 5, np.float32)
    copy[(triton.cdiv(n, block),)](x, out, n, block, num_warps=warps)
    assert_array_equal(out, np.pad(x, (0, 5)))


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_every_alignment_and_length(target, dtype):
    for source, destination in [(0, 0), (1, 0), (0, 3), (2, 2)]:
        for n in (0, 2, 15, 16, 511, 512, 1023, 1024, 1025):
            x, out = aligned(random(n + 1, dtype), source), aligned(np.full(1600, 7, dtype), destination)
            copy[(3,)](x, out, n, 512)
            assert_array_equal(out[:n], x[:n])
            assert_array_equal(out[n:], 7)


@pytest.mark.parametrize("other", [None, -np.inf, "tile"])
def test_masked_off_lanes_read_other(target, other):
    @triton.jit
    def kernel(x, keep, out, OTHER: tl.constexpr):
        i = tl.arange(0, 256)
        mask = tl.load(keep + i)
        if OTHER == "tile":
            tl.store(out + i, tl.load(x + i, mask=mask, other=i.to(tl.float32)))
        else:
            tl.store(out + i, tl.load(x + i, mask=mask, other=OTHER))

    x, keep, out = random(256), random(256, np.bool_), np.ones(256, np.float32)
    kernel[(1,)](x, keep, out, other)
    assert_array_equal(out, np.where(keep, x, np.arange(256) if other == "tile" else other or 0))


VIEWS = {
    "plain": lambda a: a[:37, :45],
    "transposed": lambda a: a.T[:37, :45],
    "stepped": lambda a: a[::2, ::3][:37, :45],
    "reversed": lambda a: a[::-1, ::-1][:37, :45],
    "repeated_row": lambda a: np.broadcast_to(a[0, :45], (37, 45)),
}


@pytest.mark.parametrize("view", VIEWS)
def test_strided_tiles(target, view):
    @triton.jit
    def kernel(x, out, m, n, row_stride, column_stride, M: tl.constexpr, N: tl.constexpr):
        rows = tl.program_id(0) * M + tl.arange(0, M)[:, None]
        columns = tl.program_id(1) * N + tl.arange(0, N)[None, :]
        mask = (rows < m) & (columns < n)
        tl.store(out + rows * n + columns, tl.load(x + rows * row_stride + columns * column_stride, mask), mask)

    x, out = VIEWS[view](random((144, 144))), np.zeros((37, 45), np.float32)
    kernel[(3, 2)](x, out, 37, 45, x.strides[0] // 4, x.strides[1] // 4, 16, 32)
    assert_array_equal(out, x)


def test_indirect_loads_and_stores(target):
    @triton.jit
    def kernel(x, sources, destinations, out):
        i = tl.arange(0, 256)
        tl.store(out + tl.load(destinations + i), tl.load(x + tl.load(sources + i)))

    x, sources, out = random(100), random(256, np.int64), np.zeros(256, np.float32)
    destinations = np.random.default_rng(0).permutation(256).astype(np.int16)
    kernel[(1,)](x, sources, destinations, out)
    assert_array_equal(out[destinations], x[sources])


def test_rows_chosen_by_a_table(target):
    @triton.jit
    def kernel(table, rows, out):
        chosen = tl.load(rows + tl.arange(0, 8))
        tl.store(out + offsets_2d(8, 64), tl.load(table + chosen[:, None] * 64 + tl.arange(0, 64)[None, :]))

    table, rows, out = random((100, 64), np.float16), random(8, np.int32), np.zeros((8, 64), np.float16)
    kernel[(1,)](table, rows, out)
    assert_array_equal(out, table[rows])


@pytest.mark.parametrize("shift", [-21, 0, 5, 48])
def test_indices_from_division_and_remainder(target, shift):
    @triton.jit
    def kernel(x, out, shift, width):
        i = tl.arange(0, 256) + shift
        tl.store(out + tl.arange(0, 256), tl.load(x + 100 + i // width * 64 + i % width))

    x, out, i = random(1000), np.zeros(256, np.float32), np.arange(256) + shift
    kernel[(1,)](x, out, shift, 48)
    assert_array_equal(out, x[100 + np.trunc(i / 48).astype(int) * 64 + np.fmod(i, 48)])


def test_index_arithmetic_wraps_at_32_bits(target):
    @triton.jit
    def kernel(x, out, near_limit):
        i = near_limit + tl.arange(0, 128)
        tl.store(out + tl.arange(0, 128), tl.load(x + (i - near_limit), mask=i > 0, other=-1.0))

    x, out = random(128), np.zeros(128, np.float32)
    kernel[(1,)](x, out, 2**31 - 48)
    assert_array_equal(out, np.where(np.arange(128) < 48, x, -1))


@pytest.mark.parametrize("flag", [0, 2])
def test_scalar_accesses_and_uniform_masks(target, flag):
    @triton.jit
    def kernel(x, out, flag):
        value = tl.load(x + 3, mask=flag != 0, other=9.0)
        tl.store(out, value)
        tl.store(out + 1, value, mask=flag == 0)
        tl.store(out + 2 + tl.arange(0, 8), value, mask=flag != 0)

    x, out = random(4), np.zeros(10, np.float32)
    kernel[(1,)](x, out, flag)
    assert_array_equal(out, [x[3], 0] + [x[3]] * 8 if flag else [9, 9] + [0] * 8)


def test_pointers_selected_per_element(target):
    @triton.jit
    def kernel(x, y, out):
        i = tl.arange(0, 128)
        tl.store(out + i, tl.load(tl.where(i % 3 == 0, x + i, y + 127 - i)))

    x, y, out = random(128), random(128, seed=1), np.zeros(128, np.float32)
    kernel[(1,)](x, y, out)
    assert_array_equal(out, np.where(np.arange(128) % 3 == 0, x, y[::-1]))


def test_pointers_cast_through_integers(target):
    @triton.jit
    def kernel(x, out):
        i = tl.arange(0, 64)
        halves = (x.to(tl.int64) + 4).to(tl.pointer_type(tl.int16))
        tl.store(out + i, tl.load(halves + i) + tl.load((x + i).to(tl.pointer_type(tl.int16))))

    x, out = random(64, np.int32), np.zeros(64, np.int16)
    kernel[(1,)](x, out)
    assert_array_equal(out, x.view(np.int16)[2:66] + x.view(np.int16)[::2])


def test_cache_modifiers_keep_the_values(target):
    @triton.jit
    def kernel(x, out):
        i = tl.arange(0, 512)
        total = tl.load(x + i, cache_modifier=".cg") + tl.load(x + i, eviction_policy="evict_last")
        tl.store(out + i, total + tl.load(x + i, volatile=True), cache_modifier=".cs")

    x, out = random(512, np.int32), np.zeros(512, np.int32)
    kernel[(1,)](x, out)
    assert_array_equal(out, 3 * x)


@pytest.mark.parametrize("grid", [(0,), (1,), (1000,), (3, 5), (4, 0, 2), (2, 3, 7)])
def test_each_program_of_a_grid_runs_once(target, grid):
    @triton.jit
    def kernel(out):
        flat = (tl.program_id(0) * tl.num_programs(1) + tl.program_id(1)) * tl.num_programs(2) + tl.program_id(2)
        tl.store(out + flat, tl.load(out + flat) + flat + tl.num_programs(0))

    count = int(np.prod(grid))
    out = np.zeros(count + 1, np.int32)
    kernel[grid](out)
    assert_array_equal(out, [*(np.arange(count) + grid[0]), 0])


@pytest.mark.parametrize("stride", [1, 2])
def test_a_mask_holds_where_a_hint_on_its_index_does_not(target, stride):
    @triton.jit
    def kernel(y, n, limit, STRIDE: tl.constexpr):
        i = tl.arange(0, 2048)
        kept = tl.max_contiguous(tl.multiple_of(i % n, 2048), 2048) < limit
        for gap in tl.static_range(STRIDE):
            tl.store(y + i * STRIDE + gap, 1, kept)

    y = aligned(np.zeros((2048, stride), np.int8))
    kernel[(1,)](y, 1029, 1028, stride)
    assert_array_equal(y.T, [np.arange(2048) % 1029 < 1028] * stride)
