"""Each transformation of the GPU kit: that it happens, and that the kernel still means what it did."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import offsets_2d, shows, store_flat
from numpy.testing import assert_allclose, assert_array_equal
from samples import aligned, random, small_integers
from triton.tools.tensor_descriptor import TensorDescriptor

import prong


def matrix(*shape, seed=0):
    return aligned(small_integers(shape, np.float16, seed))


@triton.jit
def normalise(x, out, kept, n, steps, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    row = tl.load(x + i, i < n, other=0)
    tl.store(kept + i, row * 2, i < n)
    other = tl.zeros_like(row)
    for _ in range(steps):
        row, other = other + 1, row
    if steps > 2:
        row = row + other
    tl.store(out + i, row - tl.max(row, 0) + tl.argmax(row, 0), i < n)


@pytest.mark.parametrize(("steps", "shift"), [(0, 0), (2, 5), (3, -5)])
def test_rolled_tiles_are_read_before_an_overlapping_store(target, steps, shift):
    n = 50001
    memory, kept = random(n + 10, np.int32), np.zeros(n, np.int32)
    x, out = memory[5 : 5 + n], memory[5 + shift : 5 + shift + n]
    first = x.copy()
    row, other = first, np.zeros_like(first)
    for _ in range(steps):
        row, other = other + 1, row
    row = row + other if steps > 2 else row
    kernel = normalise[(1,)](x, out, kept, n, steps, BLOCK=65536)
    assert_array_equal(out, row - row.max() + row.argmax())
    assert_array_equal(kept, first * 2)
    assert shows(target, kernel, "ttg.stash")


def test_a_rolled_axis_and_another_are_reduced(target):
    @triton.jit
    def both_ways(x, rows, columns):
        tile = tl.load(x + offsets_2d(4, 32768))
        store_flat(rows, tl.sum(tile, 1))
        store_flat(columns, tl.max(tile, 0))

    x, rows, columns = random((4, 32768), np.int32), np.zeros(4, np.int32), np.zeros(32768, np.int32)
    assert shows(target, both_ways[(1,)](x, rows, columns), "ttg.stash")
    assert_array_equal(rows, x.sum(1))
    assert_array_equal(columns, x.max(0))


@triton.jit
def flat_transpose(x, out, n, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    row, column, image = i % ROWS, i // ROWS % COLUMNS, i // (ROWS * COLUMNS)
    tl.store(out + i, tl.load(x + (image * ROWS + row) * COLUMNS + column, i < n) + column, i < n)


@pytest.mark.parametrize(("images", "rows", "columns"), [(9, 64, 24), (11, 37, 50), (1, 33, 9)])
def test_flat_indices(target, images, rows, columns):
    x, out = random((images, rows, columns), np.int32), np.zeros((images, columns, rows), np.int32)
    kernel = flat_transpose[(triton.cdiv(x.size, 256),)](x, out, x.size, rows, columns)
    assert_array_equal(out, (x + np.arange(columns)).transpose(0, 2, 1))
    assert shows(target, kernel, "tensor<8x32xi32")


def test_flat_indices_in_place(target):
    @triton.jit
    def kernel(x, out):
        i = tl.program_id(0) * 256 + tl.arange(0, 256)
        tl.store(out + i, tl.load(x + i // 256 * 256 + i % 64 // 4 * 16 + i % 2 * 8 + i // 64 % 4))

    x = random(64 * 256, np.int32)
    i = np.arange(x.size)
    want = x[i // 256 * 256 + i % 64 // 4 * 16 + i % 2 * 8 + i // 64 % 4]
    assert shows(target, kernel[(64,)](x, x), "tensor<8x32xi32")
    assert_array_equal(x, want)


@pytest.mark.parametrize("dtype", [tl.float16, tl.bfloat16])
def test_small_integers_convert_exactly(target, dtype):
    @triton.jit
    def convert(x, out, TYPE: tl.constexpr):
        i = tl.arange(0, 2048)
        n = tl.load(x + i)
        values = (n.to(tl.int8), n.to(tl.uint8), (n & 15) - 8, (n & 0x155) + 3, n % 5, n & 1023, n & 2047, n > 0)
        for at in tl.static_range(8):
            tl.store(out + at * 2048 + i, values[at].to(TYPE).to(tl.float32))
        odd = tl.split(tl.reshape((n % 7).to(TYPE), (1024, 2)))[1]
        tl.store(out + 8 * 2048 + tl.arange(0, 1024), odd.to(tl.float32))

    n, out = np.arange(-1024, 1024, dtype=np.int32), np.zeros(8 * 2048 + 1024, np.float32)
    convert[(1,)](n, out, dtype)
    kinds = [n.astype(np.int8), n.astype(np.uint8), (n & 15) - 8, (n & 0x155) + 3, np.fmod(n, 5), n & 1023, n & 2047]
    want = np.concatenate([*kinds, n > 0, np.fmod(n, 7)[1::2]]).astype(np.float32)
    if dtype == tl.bfloat16:
        bits = want.view(np.uint32)
        want = ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)
    assert_array_equal(out, want)


@pytest.mark.parametrize(("m", "n", "warps"), [(16, 64, 4), (64, 64, 4), (32, 16, 2), (128, 32, 8)])
def test_packed_weights(target, m, n, warps):
    @triton.jit
    def kernel(a, packed, scales, out, groups, M: tl.constexpr, N: tl.constexpr):
        k, columns = tl.arange(0, 64)[:, None], tl.arange(0, N)[None, :]
        total = tl.zeros((M, N), tl.float32)
        for group in range(groups):
            words = tl.load(packed + (group * 8 + k // 8) * N + columns)
            weights = ((words >> k % 8 * 4) & 15).to(tl.float16) * tl.load(scales + group * N + columns)
            total += tl.dot(tl.load(a + group * M * 64 + offsets_2d(M, 64)), weights)
        store_flat(out, total)

    a, scales, out = matrix(5, m, 64), matrix(5, 1, n, seed=1), np.zeros((m, n), np.float32)
    packed = aligned(np.random.default_rng(2).integers(-(2**31), 2**31, (5, 8, 1, n)).astype(np.int32))
    weights = (packed >> np.arange(0, 32, 4)[:, None] & 15).reshape(5, 64, n) * scales.astype(np.float64)
    compiled = kernel[(1,)](a, packed, scales, out, 5, m, n, num_warps=warps)
    assert_array_equal(out, (a @ weights).sum(0))
    assert shows(target, compiled, f"tensor<8x{n}x!tt.ptr<i32>")


def test_an_atomic_keeps_the_fences_that_order_something(target):
    @triton.jit
    def kernel(x, out, flag, PUBLISH: tl.constexpr):
        values = tl.load(x + tl.arange(0, 128))
        if PUBLISH:
            tl.store(out + tl.arange(0, 128), values)
        tl.atomic_add(flag, tl.sum(values))

    for publish in (False, True):
        x, out, flag = random(128, np.int32), np.zeros(128, np.int32), np.zeros(1, np.int32)
        compiled = kernel[(3,)](x, out, flag, publish)
        assert flag[0] == 3 * x.sum()
        assert "ptx" not in compiled.asm or (".acq_rel" in compiled.asm["ptx"]) == publish


@pytest.mark.parametrize("programs", [3, 4100, 9001])
def test_atomic_sums_count_every_program_once(target, programs):
    @triton.jit
    def count(x, out):
        bins = tl.arange(0, 8)
        counts = tl.histogram(tl.load(x + tl.program_id(0) * 32 + tl.arange(0, 32)), 8)
        tl.atomic_add(out + bins, counts * (tl.num_programs(0) - tl.program_id(0)), bins < 7)

    x, out = random((programs, 32), np.int32) % 8, np.zeros(8, np.int32)
    assert shows(target, count[(programs,)](x, out, num_warps=1), "scf.for")
    weights = np.repeat(programs - np.arange(programs), 32)
    assert_array_equal(out, [*np.bincount(x.ravel(), weights)[:7], 0])


@triton.jit
def causal(q, k, v, out, length):
    head = tl.program_id(1) * length * 128
    rows, inner, dim = tl.program_id(0) * 128 + tl.arange(0, 128), tl.arange(0, 64), tl.arange(0, 128)[None, :]
    queries = tl.load(q + head + rows[:, None] * 128 + dim, rows[:, None] < length, 0)
    total = tl.zeros((128, 128), tl.float32)
    for start in range(0, tl.minimum(length, (tl.program_id(0) + 1) * 128), 64):
        at, live = head + (start + inner)[:, None] * 128 + dim, (start + inner)[:, None] < length
        scores = tl.dot(queries, tl.load(k + at, live, 0).T)
        scores = tl.where(start + inner[None, :] <= rows[:, None], scores, 0)
        total = tl.dot(scores.to(tl.float16), tl.load(v + at, live, 0), total * 0.5)
    tl.store(out + head + rows[:, None] * 128 + dim, total, rows[:, None] < length)


@pytest.mark.parametrize(("heads", "length", "stages"), [(1, 300, 2), (9, 140, 3), (1, 400, 4)])
def test_causal_blocks_in_any_order_with_masks_skipped(target, heads, length, stages):
    q, k, v = (matrix(heads, length, 128, seed=seed) for seed in range(3))
    out, want = np.zeros(q.shape, np.float32), np.zeros(q.shape)
    kernel = causal[(triton.cdiv(length, 128), heads)](q, k, v, out, length, num_warps=8, num_stages=stages)
    scores = np.tril(q.astype(np.float64) @ k.transpose(0, 2, 1))
    for start in range(0, length, 64):
        rows, block = slice(start // 128 * 128, None), slice(start, start + 64)
        want[:, rows] = want[:, rows] / 2 + scores[:, rows, block] @ v[:, block]
    assert_allclose(out, want, rtol=1e-6)
    assert shows(target, kernel, "cp.async.bulk.tensor", "ptx")


@triton.jit
def strided(a, b, out, first, stride, rows, k, wrap):
    row, inner = first + tl.arange(0, 64), tl.arange(0, 32)
    row = row if wrap is None else row % wrap
    total = tl.zeros((64, 32), tl.float32)
    for start in range(0, k, 32):
        at = start + inner
        left = tl.load(a + row[:, None] * stride + at[None, :], (row[:, None] < rows) & (at[None, :] < k), 0)
        total = tl.dot(left, tl.load(b + at[:, None] * 32 + inner[None, :], at[:, None] < k, 0), total)
    store_flat(out, total)


@pytest.mark.parametrize(
    ("first", "step", "rows", "k", "wrap"),
    [
        (0, 1, 64, 176, None),
        (-32, 1, 9, 16, None),
        (0, -1, 50, 176, None),
        (0, 0, 64, 48, None),
        (0, 1, 0, 0, None),
        (3, 1, 60, 131, None),
        (16, 1, 99, 176, 48),
        (16, 1, 99, 176, 96),
    ],
)
def test_boxes_with_any_mask_stride_and_place(target, first, step, rows, k, wrap):
    memory, b, out = matrix(200, 176), matrix(176, 32, seed=1), np.ones((64, 32), np.float32)
    kernel = strided[(1,)](memory[100:], b, out, first, step * 176, rows, k, wrap, num_warps=8 if wrap else 4)
    row = (first + np.arange(64)) % wrap if wrap else first + np.arange(64)
    left = memory[100 + row * step, :k] * (row < rows)[:, None]
    assert_array_equal(out, left.astype(np.float64) @ b[:k])
    assert shows(target, kernel, "cp.async.bulk.tensor", "ptx")


@pytest.mark.parametrize(("row", "padding"), [(0, "zero"), (-8, "zero"), (16, "nan")])
def test_descriptors_as_boxes(target, row, padding):
    @triton.jit
    def kernel(a, b, out, row, k):
        total = tl.zeros((64, 32), tl.float32)
        for at in range(0, k, 32):
            total = tl.dot(a.load([row, at]), b.load([at, 0]), total)
        store_flat(out, total)

    a, b, out = matrix(70, 128), matrix(128, 32, seed=1), np.zeros((64, 32), np.float32)
    left = TensorDescriptor(prong.as_tensor(a), [70, 128], [128, 1], [64, 32])
    left.padding = padding
    compiled = kernel[(1,)](left, TensorDescriptor(prong.as_tensor(b), [123, 27], [32, 1], [32, 32]), out, row, 128)
    b[123:], b[:, 27:] = 0, 0
    padded = np.pad(a.astype(np.float64), [(8, 16), (0, 0)], constant_values=np.nan if padding == "nan" else 0)
    assert_array_equal(out, padded[8 + row :][:64] @ b)
    assert shows(target, compiled, "cp.async.bulk.tensor", "ptx")


def test_the_engine_sees_what_the_program_stored(target):
    @triton.jit
    def kernel(a, b, out, rounds, steps):
        for _ in range(rounds):
            total = tl.zeros((64, 64), tl.float32)
            for step in range(steps):
                at = step * 4096 + offsets_2d(64, 64)
                total = tl.dot(tl.load(a + at), tl.load(b + at), total)
            tl.store(out + offsets_2d(64, 64), (total.to(tl.int32) & 3).to(tl.float16))

    a, b = matrix(4, 64, 64), matrix(4, 64, 64, seed=1)
    want = a.astype(np.int64)
    for _ in range(3):
        want[0] = (want @ b.astype(np.int64)).sum(0) & 3
    assert shows(target, kernel[(1,)](a, b, a, 3, 4), "cp.async.bulk.tensor", "ptx")
    assert_array_equal(a, want)


def test_more_warps_make_way_where_a_conversion_would_not_fit(target):
    @triton.jit
    def kernel(x, out):
        tile = tl.load(x + offsets_2d(64, 1024))
        tl.store(out + offsets_2d(1024, 64), tile.T + tl.max(tile, 0)[:, None])

    x, out = random((64, 1024), np.int32), np.zeros((1024, 64), np.int32)
    kernel[(1,)](x, out)
    assert_array_equal(out, (x + x.max(0)).T)


def test_atomic_sums_make_way_where_their_loop_would_not_fit(target):
    @triton.jit
    def kernel(a, b, out):
        at = tl.program_id(0) * 128 * 512 + offsets_2d(128, 512)
        tl.atomic_add(out + offsets_2d(128, 128), tl.dot(tl.load(a + at), tl.load(b + at).T))

    a, b = (aligned(small_integers((2, 128, 512), np.int8, seed)) for seed in range(2))
    out = np.zeros((128, 128), np.int32)
    kernel[(2,)](a, b, out)
    assert_array_equal(out, (a.astype(np.float32) @ b.transpose(0, 2, 1)).sum(0))


def test_each_can_be_turned_off(sim):
    x, out = random(65536, np.int32), np.zeros(65536, np.int32)
    kernel = normalise.warmup(x, out, out, 9, 0, BLOCK=8192, num_warps=1, grid=(1,), fit_geometry=False)
    assert "ttg.stash" in kernel.asm["ttgir"] and '"ttg.num-warps" = 1' in kernel.asm["ttgir"]
    kernel = flat_transpose.warmup(x, out, 9, 64, 24, grid=(1,), tile_flat_indices=False)
    assert "tensor<8x32xi32" not in kernel.asm["ttgir"]
    a = matrix(64, 64)
    assert "bulk" not in strided.warmup(a, a, a, 0, 64, 64, 64, None, grid=(1,), copy_engine=False).asm["ptx"]
