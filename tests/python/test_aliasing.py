"""Arguments may alias, and dead lanes may hold anything: what is deterministic in Triton stays so."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import add, offsets_2d
from numpy.testing import assert_array_equal
from samples import random


def test_in_place_update(target):
    x = random(1000)
    expected = x + x
    add[(4,)](x, x, x, 1000, 256)
    assert_array_equal(x, expected)


@pytest.mark.parametrize("shift", [-17, -1, 1, 4, 100])
def test_overlapping_views_are_read_before_they_are_written(target, shift):
    @triton.jit
    def kernel(x, out):
        i = tl.arange(0, 1024)
        values = tl.load(x + i)
        tl.debug_barrier()
        tl.store(out + i, values + 1)

    memory = random(1300, np.int32)
    expected = memory.copy()
    expected[128 + shift :][:1024] = memory[128:][:1024] + 1
    kernel[(1,)](memory[128:], memory[128 + shift :])
    assert_array_equal(memory, expected)


def test_overlap_within_one_warp_needs_no_barrier(target):
    @triton.jit
    def kernel(x):
        i = tl.arange(0, 32)
        tl.store(x + 31 - i, tl.load(x + i))

    x = np.arange(32, dtype=np.int32)
    kernel[(1,)](x, num_warps=1)
    assert_array_equal(x, np.arange(32)[::-1])


def test_load_sees_the_store_before_it(target):
    @triton.jit
    def kernel(first, second, out):
        i = tl.arange(0, 1024)
        before = tl.load(second + i)
        tl.store(first + i, i)
        tl.store(out + i, tl.load(second + i) - before)

    x, out = random(1024, np.int32), np.zeros(1024, np.int32)
    expected = np.arange(1024) - x
    kernel[(1,)](x, x, out)
    assert_array_equal(out, expected)


def test_swap_through_two_stores(target):
    @triton.jit
    def kernel(x, y):
        i = tl.arange(0, 512)
        a, b = tl.load(x + i), tl.load(y + i)
        tl.store(x + i, b)
        tl.store(y + i, a)

    x, y = random(512), random(512, seed=1)
    kernel[(1,)](x, y)
    assert_array_equal([x, y], [random(512, seed=1), random(512)])


def test_later_store_wins(target):
    @triton.jit
    def kernel(first, second):
        i = tl.arange(0, 512)
        tl.store(first + i, 1)
        tl.store(second + i, 2, mask=i % 2 == 0)

    x = np.zeros(512, np.int32)
    kernel[(1,)](x, x)
    assert_array_equal(x, [2, 1] * 256)


@pytest.mark.parametrize("stride", [3, 6, 32, 257])
def test_later_store_wins_where_strided_rows_overlap(target, stride):
    @triton.jit
    def kernel(x, stride):
        evens = x + tl.arange(0, 2)[:, None] * stride + 2 * tl.arange(0, 128)[None, :]
        tl.store(evens, 1)
        tl.store(evens + 1, 2)

    x, expected = np.zeros((2, 520), np.int32)
    evens = np.arange(2)[:, None] * stride + 2 * np.arange(128)
    expected[evens] = 1
    expected[evens + 1] = 2
    kernel[(1,)](x, stride)
    assert_array_equal(x, expected)


def test_barrier_orders_a_transpose_through_memory(target):
    @triton.jit
    def kernel(x, scratch, out):
        tl.store(scratch + offsets_2d(32, 32), tl.load(x + offsets_2d(32, 32)))
        tl.debug_barrier()
        tl.store(out + offsets_2d(32, 32), tl.load(scratch + tl.trans(offsets_2d(32, 32))))

    x, out = random((32, 32)), np.zeros((32, 32), np.float32)
    kernel[(1,)](x, np.zeros_like(x), out)
    assert_array_equal(out, x.T)


def test_loop_reads_what_its_last_iteration_wrote(target):
    @triton.jit
    def kernel(x, rows):
        i = tl.arange(0, 512)
        for row in range(1, rows):
            tl.store(x + row * 512 + i, tl.load(x + row * 512 + i) + tl.load(x + (row - 1) * 512 + i))

    x = random((6, 512), np.int32)
    expected = x.cumsum(0)
    kernel[(1,)](x, 6)
    assert_array_equal(x, expected)


def test_loaded_tile_outlives_the_memory_it_came_from(target):
    @triton.jit
    def kernel(x, out, steps):
        i = tl.arange(0, 512)
        first = tl.load(x + i)
        for step in range(steps):
            tl.store(x + i, first + step)
        tl.store(out + i, first)

    x, out = random(512, np.int32), np.zeros(512, np.int32)
    kernel[(1,)](x, out, 3)
    assert_array_equal([out, x - 2], [random(512, np.int32)] * 2)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.uint32, np.int64])
def test_dead_lanes_may_divide_by_zero(target, dtype):
    @triton.jit
    def kernel(x, y, out, n):
        i = tl.arange(0, 128)
        a, b = tl.load(x + i, mask=i < n), tl.load(y + i, mask=i < n)
        tl.store(out + i, a // b + a % b, mask=i < n)

    x, y, out = random(37, dtype), random(37, dtype, seed=1) + 1, np.zeros(37, dtype)
    kernel[(1,)](x, y, out, 37)
    assert_array_equal(out, x // y + x % y)


def test_unused_overflowing_results_do_not_spread(target):
    @triton.jit
    def kernel(x, y, out, zero):
        i = tl.arange(0, 4)
        a, b = tl.load(x + i), tl.load(y + i)
        tl.store(out + i, tl.where((b > 0) & (b < 32), a // b + (a << b), 5))
        tl.store(out + 4, tl.where(zero == 0, 6, 7 // zero))

    x, y, out = np.array([-(2**31), 9, 9, 9], np.int32), np.array([-1, 0, 40, 2], np.int32), np.zeros(5, np.int32)
    kernel[(1,)](x, y, out, 0)
    assert_array_equal(out, [5, 5, 5, 40, 6])
