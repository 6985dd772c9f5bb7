"""tl.reduce and tl.associative_scan, on any axis and with several operands."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import offsets_2d, offsets_3d, store_flat
from numpy.testing import assert_allclose, assert_array_equal
from samples import random, small_integers

SHAPES = [(1, 1, 4), (2, 4, 4), (4, 32, 1), (64, 8, 8), (16, 256, 2), (1, 4096, 4)]


@pytest.mark.parametrize(("m", "n", "warps"), SHAPES)
def test_sum_along_each_axis(target, m, n, warps):
    @triton.jit
    def kernel(x, columns, rows, total, M: tl.constexpr, N: tl.constexpr):
        tile = tl.load(x + offsets_2d(M, N))
        store_flat(columns, tl.sum(tile, 0))
        store_flat(rows, tl.sum(tile, 1))
        tl.store(total, tl.sum(tile))

    x = small_integers((m, n))
    columns, rows, total = (np.zeros(size, np.float32) for size in (n, m, 1))
    kernel[(1,)](x, columns, rows, total, m, n, num_warps=warps)
    assert_array_equal(columns, x.sum(0))
    assert_array_equal(rows, x.sum(1))
    assert_array_equal(total, x.sum())


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.uint32, np.int64, np.float16, np.float64])
def test_min_max_and_sum_of_each_type(target, dtype):
    @triton.jit
    def kernel(x, out):
        tile = tl.load(x + tl.arange(0, 512))
        tl.store(out, tl.min(tile, 0))
        tl.store(out + 1, tl.max(tile, 0))
        tl.store(out + 2, tl.sum(tile, 0))

    x, out = small_integers(512, dtype), np.zeros(3, dtype)
    kernel[(1,)](x, out)
    assert_array_equal(out, [x.min(), x.max(), x.sum(dtype=dtype)])


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_reduced_tile_is_broadcast_back(target, axis):
    @triton.jit
    def kernel(x, out, AXIS: tl.constexpr):
        tile = tl.load(x + offsets_3d(4, 16, 32))
        store_flat(out, tile - tl.max(tile, AXIS, keep_dims=True))

    x, out = random((4, 16, 32)), np.zeros((4, 16, 32), np.float32)
    kernel[(1,)](x, out, axis)
    assert_array_equal(out, x - x.max(axis, keepdims=True))


@pytest.mark.parametrize("axis", [0, 1])
def test_argmax_and_argmin_take_the_first_of_a_tie(target, axis):
    @triton.jit
    def kernel(x, largest, smallest, AXIS: tl.constexpr):
        tile = tl.load(x + offsets_2d(64, 64))
        store_flat(largest, tl.argmax(tile, AXIS))
        store_flat(smallest, tl.argmin(tile, AXIS))

    x, largest, smallest = small_integers((64, 64)), np.zeros(64, np.int32), np.zeros(64, np.int32)
    kernel[(1,)](x, largest, smallest, axis)
    assert_array_equal([largest, smallest], [x.argmax(axis), x.argmin(axis)])


@triton.jit
def merge_moments(count_a, mean_a, squares_a, count_b, mean_b, squares_b):
    count = count_a + count_b
    step = mean_b - mean_a
    return count, mean_a + step * count_b / count, squares_a + squares_b + step * step * count_a * count_b / count


def test_reduction_of_three_operands_of_two_types(target):
    @triton.jit
    def kernel(x, means, variances):
        tile = tl.load(x + offsets_2d(8, 128))
        count, mean, squares = tl.reduce((tl.full((8, 128), 1, tl.int32), tile, tl.zeros_like(tile)), 1, merge_moments)
        store_flat(means, mean)
        store_flat(variances, squares / count)

    x, means, variances = random((8, 128)), np.zeros(8, np.float32), np.zeros(8, np.float32)
    kernel[(1,)](x, means, variances)
    assert_allclose([means, variances], [x.mean(1), x.var(1)], rtol=1e-4, atol=1e-6)


@triton.jit
def either(a, b):
    return a | b


@triton.jit
def larger_by_branch(a, b):
    if a > b:
        return a
    return b


def test_combiners_over_booleans_and_with_branches(target):
    @triton.jit
    def kernel(x, found, largest):
        tile = tl.load(x + offsets_2d(16, 64))
        store_flat(found, tl.reduce(tile > 2.3, 1, either))
        store_flat(largest, tl.reduce(tile, 1, larger_by_branch))

    x, found, largest = random((16, 64)), np.zeros(16, np.bool_), np.zeros(16, np.float32)
    kernel[(1,)](x, found, largest)
    assert_array_equal(found, (x > 2.3).any(1))
    assert_array_equal(largest, x.max(1))


def test_reductions_in_a_loop(target):
    @triton.jit
    def kernel(x, out, rows):
        carried = 0.0
        for row in range(rows):
            tile = tl.load(x + row * 256 + tl.arange(0, 256))
            carried += tl.sum(tile - tl.max(tile, 0), 0)
            tl.store(out + row, carried)

    x, out = small_integers((5, 256)), np.zeros(5, np.float32)
    kernel[(1,)](x, out, 5)
    assert_array_equal(out, (x - x.max(1, keepdims=True)).sum(1).cumsum())


@pytest.mark.parametrize(("m", "n", "warps"), SHAPES)
@pytest.mark.parametrize("axis", [0, 1])
def test_cumulative_sum_in_both_directions(target, m, n, warps, axis):
    @triton.jit
    def kernel(x, forward, backward, M: tl.constexpr, N: tl.constexpr, AXIS: tl.constexpr):
        tile = tl.load(x + offsets_2d(M, N))
        tl.store(forward + offsets_2d(M, N), tl.cumsum(tile, AXIS))
        tl.store(backward + offsets_2d(M, N), tl.cumsum(tile, AXIS, reverse=True))

    x = random((m, n), np.int32)
    forward, backward = np.zeros_like(x), np.zeros_like(x)
    kernel[(1,)](x, forward, backward, m, n, axis, num_warps=warps)
    assert_array_equal(forward, x.cumsum(axis))
    assert_array_equal(np.flip(backward, axis), np.flip(x, axis).cumsum(axis))


@triton.jit
def compose(scale_a, shift_a, scale_b, shift_b):
    return scale_a * scale_b, shift_a * scale_b + shift_b


@pytest.mark.parametrize(
    ("shape", "axis", "warps"), [*(((4, 8, 64), axis, 4) for axis in range(3)), ((2, 1, 2048), 2, 16)]
)
@pytest.mark.parametrize("reverse", [False, True])
def test_scan_keeps_the_order_of_a_combiner_that_does_not_commute(target, shape, axis, warps, reverse):
    @triton.jit
    def kernel(scales, shifts, out, SHAPE: tl.constexpr, AXIS: tl.constexpr, REVERSE: tl.constexpr):
        i = offsets_3d(SHAPE[0], SHAPE[1], SHAPE[2])
        _, states = tl.associative_scan((tl.load(scales + i), tl.load(shifts + i)), AXIS, compose, reverse=REVERSE)
        tl.store(out + i, states)

    scales, shifts = random(shape, np.uint64) | 1, random(shape, np.uint64, seed=1)
    out = np.zeros_like(shifts)
    kernel[(1,)](scales, shifts, out, shape, axis, reverse, num_warps=warps)
    state = 0
    for scale, shift, got in zip(
        *(np.moveaxis(a, axis, 0)[:: -1 if reverse else 1] for a in (scales, shifts, out)), strict=True
    ):
        state = state * scale + shift
        assert_array_equal(got, state)
