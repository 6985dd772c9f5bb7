"""Atomic updates, on tiles and on scalars."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import offsets_2d, shows
from numpy.testing import assert_array_equal
from samples import random, small_integers

UPDATES = {
    "add": (np.add, [np.int32, np.int64, np.float16, np.float32, np.float64]),
    "max": (np.maximum, [np.int32, np.uint32, np.int64, np.float32]),
    "min": (np.minimum, [np.int32, np.uint64, np.float64]),
    "and": (np.bitwise_and, [np.int32]),
    "or": (np.bitwise_or, [np.int64]),
    "xor": (np.bitwise_xor, [np.int32]),
}


@pytest.mark.parametrize(
    ("name", "dtype"), [(name, dtype) for name, (_, dtypes) in UPDATES.items() for dtype in dtypes]
)
def test_programs_update_the_same_elements(target, name, dtype):
    @triton.jit
    def kernel(x, out, n, NAME: tl.constexpr):
        i = tl.arange(0, 256)
        getattr(tl, NAME)(out + i, tl.load(x + tl.program_id(0) * 256 + i), mask=i < n, sem="relaxed")

    x, out = small_integers((9, 256), dtype), small_integers(256, dtype, seed=1)
    expected = out.copy()
    expected[:201] = UPDATES[name][0].reduce([out, *x])[:201]
    kernel[(9,)](x, out, 201, f"atomic_{name}")
    assert_array_equal(out, expected)


def test_lanes_of_one_tile_collide(target):
    @triton.jit
    def kernel(bins, counts):
        tl.atomic_add(counts + tl.load(bins + tl.program_id(0) * 512 + tl.arange(0, 512)), 1)

    bins, counts = random(2048, np.int32), np.zeros(100, np.int32)
    kernel[(4,)](bins, counts)
    assert_array_equal(counts, np.bincount(bins, minlength=100))


@pytest.mark.parametrize(("m", "n", "warps"), [(1, 1, 4), (2, 4, 8), (16, 64, 1)])
def test_tile_is_updated_once_and_gives_the_old_values(target, m, n, warps):
    @triton.jit
    def kernel(x, old, M: tl.constexpr, N: tl.constexpr):
        tl.store(old + offsets_2d(M, N), tl.atomic_add(x + offsets_2d(M, N), 5))

    x, old = random((m, n), np.int32), np.zeros((m, n), np.int32)
    kernel[(1,)](x, old, m, n, num_warps=warps)
    assert_array_equal([old, x - 5], [random((m, n), np.int32)] * 2)


def test_scalar_result_reaches_the_whole_program(target):
    @triton.jit
    def kernel(counter, out):
        ticket = tl.atomic_add(counter, 1)
        tl.store(out + ticket * 256 + tl.arange(0, 256), ticket)

    counter, out = np.zeros(1, np.int32), np.full((50, 256), -1, np.int32)
    kernel[(50,)](counter, out)
    assert counter[0] == 50
    assert_array_equal(out, np.arange(50)[:, None].repeat(256, 1))


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float32])
def test_exchange_and_compare_and_swap(target, dtype):
    @triton.jit
    def kernel(x, y, old):
        i = tl.arange(0, 64)
        new = (i + 10).to(x.dtype.element_ty)
        tl.store(old + i, tl.atomic_cas(x + i, tl.zeros_like(new), new))
        tl.store(old + 64 + i, tl.atomic_xchg(y + i, new))

    before, new = small_integers(64, dtype), np.arange(64) + 10
    x, y, old = before.copy(), before.copy(), np.zeros((2, 64), dtype)
    kernel[(1,)](x, y, old)
    assert_array_equal([x, y, *old], [np.where(before == 0, new, before), new, before, before])


@pytest.mark.parametrize("taking", ["acq_rel", "relaxed"])
def test_spin_lock_guards_a_tile(target, taking):
    @triton.jit
    def kernel(lock, total, TAKING: tl.constexpr):
        i = tl.arange(0, 256)
        while tl.atomic_cas(lock, 0, 1, TAKING) == 1:
            pass
        tl.store(total + i, tl.load(total + i) + i)
        tl.atomic_xchg(lock, 0)

    lock, total = np.zeros(1, np.int32), np.zeros(256, np.int32)
    programs = 2000 if target.name == "cuda" else 24  # On a card, programs must follow each other in one cache.
    compiled = kernel[(programs,)](lock, total, taking)
    assert_array_equal(total, programs * np.arange(256))
    assert shows(target, compiled, "acq_rel.exch", "ptx")


def test_last_program_sees_what_the_others_stored(target):
    @triton.jit
    def kernel(finished, partial, out):
        tl.store(partial + tl.program_id(0) * 128 + tl.arange(0, 128), tl.program_id(0) + tl.arange(0, 128))
        if tl.atomic_add(finished, 1, sem="acq_rel") == 15:
            tl.store(out + tl.arange(0, 128), tl.sum(tl.load(partial + offsets_2d(16, 128)), 0))

    out = np.zeros(128, np.int32)
    kernel[(16,)](np.zeros(1, np.int32), np.zeros((16, 128), np.int32), out)
    assert_array_equal(out, 120 + 16 * np.arange(128))


def test_a_program_that_sees_the_last_update_of_another_sees_the_one_before(target):
    @triton.jit
    def kernel(total, done, missed):
        own = tl.program_id(0)
        is_done = tl.atomic_add(done + own, 0)
        tl.store(missed + own, is_done > tl.atomic_add(total, 0))
        tl.atomic_add(total, 1)
        tl.atomic_add(done + own + 2, 1)

    total, done, missed = np.zeros(1, np.int32), np.zeros(66, np.int32), np.ones(64, np.int32)
    kernel[(64,)](total, done, missed)
    assert total == 64
    assert not missed.any()
