"""Loops, branches, early returns and calls."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import offsets_2d
from numpy.testing import assert_array_equal
from samples import random


@pytest.mark.parametrize("bounds", [(0, 10, 3), (5, 5, 2), (7, 2, 2), (-9, 4, 5), (2**33, 2**33 + 7, 2)])
def test_loop_bounds(target, bounds):
    @triton.jit
    def kernel(out, start, stop, step):
        total, count = tl.zeros((), tl.int64), 0
        for i in range(start, stop, step):
            total += i
            count += 1
        tl.store(out, total)
        tl.store(out + 1, count)

    out = np.zeros(2, np.int64)
    kernel[(1,)](out, *bounds)
    assert_array_equal(out, [sum(range(*bounds)), len(range(*bounds))])


@pytest.mark.parametrize("bounds", [(-(2**31), 2**31 - 1, 2**30), (-(2**62) - 1, 2**62 + 1, 2**62), (9, -5, -4)])
def test_constant_bounds_that_lie_far_apart(target, bounds):
    @triton.jit
    def kernel(out, START: tl.constexpr, END: tl.constexpr, STEP: tl.constexpr):
        for index in range(START, END, STEP):
            tl.store(out, index)
            out += 1

    out = np.zeros(5, np.int64)
    kernel[(1,)](out, *bounds)
    assert out.tolist() == [*range(*bounds), 0, 0][:5]


def test_kinds_of_range(target):
    @triton.jit
    def kernel(out, n):
        digits = tl.arange(0, 64).to(tl.int64)
        for i in range(n, 0, -2):
            digits = digits * 10 + i
        for j in tl.static_range(2):
            digits = digits * 10 + j
        for k in tl.range(0, n, num_stages=2, loop_unroll_factor=2):
            digits = digits * 10 + k
        tl.store(out + tl.arange(0, 64), digits)

    out = np.zeros(64, np.int64)
    kernel[(1,)](out, 5)
    assert_array_equal(out, np.arange(64) * 10**10 + 5310101234)


@pytest.mark.parametrize("steps", [0, 2, 7])
def test_carried_tiles_trade_places(target, steps):
    @triton.jit
    def kernel(x, y, steps):
        i = offsets_2d(16, 16)
        a, b = tl.load(x + i), tl.load(y + i)
        for _ in range(steps):
            a, b = b.T, a + b
        tl.store(x + i, a)
        tl.store(y + i, b)

    x, y = random((16, 16), np.int32), random((16, 16), np.int32, seed=1)
    a, b = x.copy(), y.copy()
    for _ in range(steps):
        a, b = b.T, a + b
    kernel[(1,)](x, y, steps)
    assert_array_equal([x, y], [a, b])


def test_while_with_a_reduced_condition(target):
    @triton.jit
    def kernel(x, steps):
        i = tl.arange(0, 256)
        values, taken = tl.load(x + i), tl.zeros((256,), tl.int32)
        while tl.max(values, 0) > 0:
            taken += values > 0
            values //= 2
        tl.store(steps + i, taken)

    x, steps = random(256, np.int32), np.zeros(256, np.int32)
    kernel[(1,)](x, steps)
    assert_array_equal(steps, [int(value).bit_length() for value in x])


def test_pointers_carried_through_loops_and_branches(target):
    @triton.jit
    def kernel(x, y, out, n):
        i = tl.arange(0, 128)
        source, total = x + i, tl.zeros((128,), tl.int32)
        for outer in range(n):
            for _ in range(outer):
                total += tl.load(source)
                source += 3
            if outer == 2:
                source = y + 2 * i
        tl.store(out + i, total)

    x, y, out = random(300, np.int32), random(300, np.int32, seed=1), np.zeros(128, np.int32)
    kernel[(1,)](x, y, out, 4)
    assert_array_equal(out, sum(x[start:][:128] + y[start::2][:128] for start in (0, 3, 6)))


def test_branches_give_tiles_and_scalars(target):
    @triton.jit
    def kernel(x, out):
        program, i = tl.program_id(0), tl.arange(0, 128)
        tile, scale = tl.load(x + i), 1
        if program == 0:
            tile = tile + 1
        elif program % 2 == 1 and program < 3:
            tile, scale = tile - tl.sum(tile, 0), 2
        else:
            scale = 3 if program == 2 else 4
        tl.store(out + program * 128 + i, tile * scale)

    x, out = random(128, np.int32), np.zeros((4, 128), np.int32)
    kernel[(4,)](x, out)
    assert_array_equal(out, [x + 1, 2 * (x - x.sum()), 3 * x, 4 * x])


def test_early_returns(target):
    @triton.jit
    def kernel(out):
        program = tl.program_id(0)
        row = out + program * 32 + tl.arange(0, 32)
        if program == 0:
            return
        tl.store(row, 1)
        if program < 3:
            if program == 1:
                return
            tl.store(row, 2)
        elif program == 3:
            tl.store(row, 3)
            return
        tl.store(row, tl.load(row) + 10)

    out = np.zeros((5, 32), np.int32)
    kernel[(5,)](out)
    assert_array_equal(out.T, [[0, 1, 12, 3, 11]] * 32)


@triton.jit
def clamp_and_tell(tile, limit):
    if limit < 0:
        return tile, -1
    if limit == 0:
        return tl.zeros_like(tile), 0
    return tl.minimum(tile, limit), 1


@triton.jit(noinline=True)
def store_doubled(pointer, value):
    tl.store(pointer, 2 * value)


def test_calls_with_several_returns_inside_a_loop(target):
    @triton.jit
    def kernel(x, out, signs, n):
        i = tl.arange(0, 64)
        for row in range(n):
            tile, sign = clamp_and_tell(tl.load(x + i), 50 * (row - 1))
            tl.store(out + row * 64 + i, tile)
            store_doubled(signs + row, sign)

    x, out, signs = random(64, np.int32), np.ones((3, 64), np.int32), np.ones(3, np.int32)
    kernel[(1,)](x, out, signs, 3)
    assert_array_equal(out, [x, 0 * x, np.minimum(x, 50)])
    assert_array_equal(signs, [-2, 0, 2])


def test_persistent_programs_share_the_work(target):
    @triton.jit
    def kernel(x, out, rows):
        tl.assume(rows > 0)
        for row in range(tl.program_id(0), rows, tl.num_programs(0)):
            tl.store(out + row, tl.sum(tl.load(x + row * 256 + tl.arange(0, 256)), 0))

    x, out = random((11, 256), np.int32), np.zeros(11, np.int32)
    kernel[(3,)](x, out, 11)
    assert_array_equal(out, x.sum(1))
