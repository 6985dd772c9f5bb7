"""Whole grids of matrix products and attention: blocks that persist, edges that wrap, and blocks that share."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import offsets_2d, shows
from numpy.testing import assert_allclose, assert_array_equal
from samples import aligned, random, small_integers


def matrix(shape, seed=0, dtype=np.float16):
    return aligned(small_integers(shape, dtype, seed))


def product(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def persists(target, kernel):
    return shows(target, kernel, "setmaxnreg", "ptx")


def many(target):
    """Enough tiles, times twelve, for each block to run several."""
    return 61 if target.name == "cuda" else 3


@triton.jit
def batched(a, b, c, picks, m, n, k, a_row, BN: tl.constexpr, CENTRED: tl.constexpr = False):
    rows = (tl.program_id(0) * 128 + tl.arange(0, 128))[:, None]
    columns = (tl.program_id(1) * BN + tl.arange(0, BN))[None, :]
    inner = tl.arange(0, 16)
    b += tl.load(picks + tl.program_id(2)) * 64 * n
    total = tl.zeros((128, BN), tl.float32)
    for start in range(0, k, 16):
        left = tl.load(a + rows.to(tl.int64) * a_row + (start + inner)[None, :], rows < m)
        total = tl.dot(left, tl.load(b + (start + inner)[:, None] * n + columns, columns < n), total)
    if CENTRED:
        total -= tl.max(total, 0)[None, :]
    tl.store(c + (tl.program_id(2) * m + rows) * n + columns, total, (rows < m) & (columns < n))


def check_batched(target, k, width=128, centred=False, **options):
    m, n, picks = 128 * many(target) - 40, 2 * width - 16, np.array([2, 0, 1, 1, 0, 2], np.int32)
    a, b, c = matrix((m, 64)), matrix((3, 64, n), 1), aligned(np.full((6, m, n), np.nan, np.float16))
    kernel = batched[many(target), 2, 6](a, b, c, picks, m, n, k, 64, width, centred, **options)
    expected = product(np.pad(a, [(0, 40), (0, 0)])[:, :k], b[picks, :k])
    expected = expected.reshape(6, -1, 128, n)
    if centred:
        expected -= expected.max(2, keepdims=True)
    assert_array_equal(c, expected.reshape(6, -1, n)[:, :m])
    return kernel


@pytest.mark.parametrize(("k", "width", "warps"), [(0, 128, 4), (16, 128, 4), (64, 128, 4), (32, 128, 8), (48, 256, 8)])
def test_blocks_run_many_programs(target, k, width, warps):
    assert persists(target, check_batched(target, k, width, num_warps=warps))


def test_each_group_has_its_own_barriers_and_buffers(target):
    assert persists(target, check_batched(target, 32, centred=True))


@pytest.mark.parametrize(("width", "warps"), [(128, 4), (256, 8)])
def test_producer_copies_tiles_that_are_no_boxes(sim, width, warps):
    m, n, picks = 100, width, np.zeros(10, np.int32)
    a, b, c = matrix((m, 64)), matrix((64, n), 1), aligned(np.zeros((10, m, n), np.float16))
    assert persists(sim, batched[1, 1, 10](a[-1], b, c, picks, m, n, 32, -64, width, num_warps=warps))
    assert_array_equal(c, [product(a[::-1, :32], b[:32])] * 10)


@triton.jit
def strided(a, b, c, m, n, k, a_row, b_row, K: tl.constexpr, B_ALONG_K: tl.constexpr):
    rows = (tl.program_id(0) * 128 + tl.arange(0, 128))[:, None]
    columns = (tl.program_id(1) * 128 + tl.arange(0, 128))[None, :]
    total = tl.zeros((128, 128), c.dtype.element_ty)
    for start in range(0, k, K):
        inner = start + tl.arange(0, K)
        left = tl.load(a + rows * a_row + inner[None, :], (rows < m) & (inner < k)[None, :])
        offsets = columns * b_row + inner[:, None] if B_ALONG_K else inner[:, None] * b_row + columns
        right = tl.load(b + offsets, (columns < n) & (inner < k)[:, None])
        total = tl.dot(left, right, total, out_dtype=total.dtype)
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))


@pytest.mark.parametrize(
    ("dtype", "k", "block", "along_k", "offset", "warps"),
    [
        (np.float16, 80, 32, False, 0, 8),
        (np.float16, 69, 32, False, 3, 4),
        (np.float16, 3, 16, True, 7, 4),
        (np.int8, 139, 64, True, 5, 4),
        (np.float32, 35, 16, True, 1, 8),
    ],
)
def test_rows_that_start_anywhere(target, dtype, k, block, along_k, offset, warps):
    m, n = 128 * many(target) - 5, 5 * 128 + 3
    a, b = aligned(small_integers((m, k), dtype), offset), small_integers((k, n), dtype, 1)
    stored = aligned(b.T if along_k else b, offset)
    c = aligned(np.zeros((m, n), np.int32 if dtype == np.int8 else np.float32))
    kernel = strided[many(target), 6](a, stored, c, m, n, k, k, stored.shape[1], block, along_k, num_warps=warps)
    assert_array_equal(c, product(a, b))
    assert persists(target, kernel)


def test_an_authors_limit_on_registers_stands(sim):
    kernel = check_batched(sim, 16, maxnreg=200)
    assert ".maxnreg 200" in kernel.asm["ptx"]
    assert not persists(sim, kernel)


@triton.jit
def wrapping(a, b, c, first, m, n, limit, HOW: tl.constexpr):
    rows, columns = first + tl.program_id(0) * 128 + tl.arange(0, 128), tl.program_id(1) * 128 + tl.arange(0, 128)
    inner = tl.arange(0, 16)
    left = a + (tl.where(rows < m, rows, 0) if HOW == "where" else rows % m)[:, None] * 32 + inner[None, :]
    right = b + inner[:, None] * n + (columns % n)[None, :]
    total = tl.zeros((128, 128), tl.float32)
    for _ in range(2):
        total += tl.dot(tl.load(left), tl.load(right))
        left += 16
        right += 16 * n
    if HOW == "summed":
        total += tl.sum(total, 0)[None, :]
    inside = (rows < (limit if HOW == "other limit" else m))[:, None] & (columns < n)[None, :]
    if HOW == "crossed":
        total = total.T
    tl.store(c + (rows - first)[:, None] * n + columns[None, :], total, inside)


@pytest.mark.parametrize(
    ("how", "first"), [("%", 0), ("%", -128), ("where", 0), ("summed", 0), ("other limit", 0), ("crossed", 0)]
)
def test_wrapped_rows_are_skipped_only_if_nothing_sees_them(target, how, first):
    m, n, limit = 80, 144, 112
    a, b, c = matrix((2 * m, 32)), matrix((32, n), 1), aligned(np.zeros((256, n), np.float32))
    kernel = wrapping[2, 2](a[m:], b, c, first, m, n, limit, how)

    rows = first + np.arange(256)
    tiles = product(a[m + np.fmod(rows, m)], b[:, np.arange(256) % n]).reshape(2, 128, 2, 128)
    if how == "summed":
        tiles += tiles.sum(1, keepdims=True)
    expected = (tiles.swapaxes(1, 3) if how == "crossed" else tiles).reshape(256, 256)[:, :n]
    assert_array_equal(c, expected * (rows < (limit if how == "other limit" else m))[:, None])
    assert how not in ("%", "where") or persists(target, kernel)


def test_rows_that_wrap_in_one_iteration_are_stored_in_the_next(target):
    @triton.jit
    def kernel(a, b, c, m, steps):
        total = tl.zeros((64, 64), tl.float32)
        for step in range(steps):
            rows, columns = (steps - 1 - step) * 64 + tl.arange(0, 64), tl.arange(0, 64)[None, :]
            left = tl.load(a + (rows % m)[:, None] * 64 + columns)
            total = tl.dot(left, tl.load(b + step * 4096 + offsets_2d(64, 64)), total)
            tl.store(c + rows[:, None] * 64 + columns, total, (rows < m)[:, None])

    a, b, c = matrix((80, 64)), matrix((2, 64, 64), 1), aligned(np.zeros((80, 64), np.float32))
    kernel[(1,)](a, b, c, 80, 2)
    first = product(a[np.arange(64, 128) % 80], b[0])
    assert_array_equal(c, np.concatenate([first + product(a[:64], b[1]), first[:16]]))


@pytest.mark.parametrize("first", [0, -128])
def test_rows_that_wrap_and_start_anywhere(target, first):
    m, n = 80, 131
    a, b, c = matrix((2 * m, 32)), matrix((32, n), 1), aligned(np.zeros((256, n), np.float32))
    wrapping[2, 2](a[m:], b, c, first, m, n, 0, "%")
    rows = first + np.arange(256)
    assert_array_equal(c, product(a[m + np.fmod(rows, m)], b) * (rows < m)[:, None])


@triton.jit
def attend(q, k, v, out, length, scale, projection=None, D: tl.constexpr = 16, M: tl.constexpr = 64):
    queries = tl.load(q + offsets_2d(M, D))
    if projection is not None:
        queries = tl.dot(queries, tl.load(projection + offsets_2d(D, D))).to(tl.float16)
    peak, mass = tl.full((M,), float("-inf"), tl.float32), tl.zeros((M,), tl.float32)
    total = tl.zeros((M, D), tl.float32)
    for start in range(0, length, 64):
        at = start * D + offsets_2d(64, D)
        scores = tl.dot(queries, tl.load(k + at).T) * scale
        scores = tl.where((start + tl.arange(0, 64) < length)[None, :], scores, float("-inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        total = tl.dot(weights.to(tl.float16), tl.load(v + at), total * fade[:, None])
        peak, mass = higher, mass * fade + tl.sum(weights, 1)
    tl.store(out + offsets_2d(M, D), total / mass[:, None])


def check_attention(scale, d=16, m=64, projection=None, **options):
    q, k, v = matrix((m, d)), matrix((256, d), 1), aligned(random((256, d), np.float16))
    out = aligned(np.zeros((m, d), np.float32))
    kernel = attend[(1,)](q, k, v, out, 200, scale, projection, d, m, **options)
    scores = product(q if projection is None else product(q, projection), k[:200].T) * np.float32(scale)
    weights = np.exp2(scores - scores.max(1, keepdims=True))
    assert_allclose(out, product(weights, v[:200]) / weights.sum(1, keepdims=True), atol=3e-3)
    return kernel


@pytest.mark.parametrize("scale", [-0.1, 1.2345678e9])
def test_scores_of_any_sign_and_size(target, scale):
    check_attention(scale)


def test_queries_from_an_earlier_dot_last_through_the_loop(target):
    check_attention(0.003, d=64, projection=matrix((64, 64), 2))


def test_attention_makes_room_for_a_second_block(target):
    kernel = check_attention(0.03, d=128, m=128, num_warps=8, num_stages=3 if target.name in ("sim", "cuda") else 1)
    assert shows(target, kernel, ".maxnreg 128", "ptx")


@pytest.mark.parametrize(("row", "k"), [(128, 128), (131, 128), (131, 0)])
def test_a_program_overwrites_what_its_producer_has_read(target, row, k):
    @triton.jit
    def kernel(a, b, picks, k, row):
        pick = picks + tl.program_id(0)
        a += (tl.load(pick) * 128 + tl.arange(0, 128))[:, None] * row
        total = tl.zeros((128, 128), tl.float32)
        for start in range(0, k, 32):
            left = tl.load(a + (start + tl.arange(0, 32))[None, :])
            total = tl.dot(left, tl.load(b + start * 128 + offsets_2d(32, 128)), total)
        tl.store(a + tl.arange(0, 128)[None, :], total)
        tl.store(pick, -1 << 20)

    programs = 7 * many(target)
    a, b = matrix((128 * programs, row)), matrix((128, 128), 1)
    expected = np.hstack([product(a[:, :k], b[:k]), a[:, 128:]])
    assert persists(target, kernel[(programs,)](a, b, np.arange(programs, dtype=np.int32)[::-1].copy(), k, row))
    assert_array_equal(a, expected)
