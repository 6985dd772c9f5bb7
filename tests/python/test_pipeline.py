"""Kernels whose meaning rests on the pipeline: its folds, its structuring of branches, and its expansions."""

import time

import numpy as np
import pytest
import triton
import triton.language as tl
from numpy.testing import assert_allclose, assert_array_equal
from samples import aligned
from triton.tools.tensor_descriptor import TensorDescriptor

import prong

E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


def needs(owner, name):
    return pytest.mark.skipif(not hasattr(owner, name), reason=f"this Triton has no {name}")


def test_constants_fold_to_what_the_target_computes(cpu):
    @triton.jit
    def compute(out, nan, one, big):
        tl.store(out + 0, tl.maximum(nan, one))
        tl.store(out + 1, tl.minimum(one, nan))
        tl.store(out + 2, tl.maximum(nan, one, propagate_nan=tl.PropagateNan.ALL))
        tl.store(out + 3, (-7 * one) % (2 * one))
        tl.store(out + 4, ((big + big) // 3).to(tl.float32))
        tl.store(out + 5, ((-big) % 7).to(tl.float32))
        tl.store(out + 6, 1 / (-0.0 * one + 0.0))
        tl.store(out + 7, (one * 0.1).to(tl.float16).to(tl.float32))

    @triton.jit
    def folded(out):
        compute(out, tl.full((), float("nan"), tl.float32), tl.full((), 1, tl.float32), tl.full((), 2**30, tl.int32))

    got, want = np.zeros((2, 8), np.float32)
    folded[(1,)](got)
    compute[(1,)](want, float("nan"), 1.0, 2**30)
    assert_array_equal(got, want)


def test_maximum_with_an_infinity_still_drops_nan(cpu):
    @triton.jit
    def kernel(x):
        tl.store(x, tl.maximum(tl.load(x), float("-inf")))
        tl.store(x + 1, tl.minimum(tl.load(x + 1), float("inf")))

    x = np.full(2, np.nan, np.float32)
    kernel[(1,)](x)
    assert_array_equal(x, [-np.inf, np.inf])


def test_offsets_whose_sum_wraps_are_not_merged(cpu):
    @triton.jit
    def kernel(x, out, far):
        tl.store(out, tl.load(x + far + far + (-2 * far.to(tl.int64))))
        tl.store(out + 1, tl.load(x + 2**30 + 2**30 + -(2**31)))

    out = np.zeros(2, np.int32)
    kernel[(1,)](np.array([7], np.int32), out, 2**30)
    assert_array_equal(out, [7, 7])


def test_hints_on_arguments_calls_and_several_results(cpu):
    @triton.jit
    def both(n):
        return n * 16, n * 32

    @triton.jit
    def kernel(out, n):
        first, second = both(tl.multiple_of(n, 2))
        tl.store(out + tl.multiple_of(first, 16), tl.multiple_of(second, 32))

    out = np.zeros(64, np.int32)
    kernel[(1,)](out, 2)
    assert out[32] == 64


@triton.jit
def classify(x, table):
    if x < 0:
        return -1, 0
    if x < 8:
        if x % 2 == 0:
            return tl.load(table + x), 1
        x += 100
    return x, 2


@triton.jit
def iterate(x):
    total = 0
    for i in range(1, x, 2):
        total += i
    while x > 1:
        x = x // 2 if x % 2 == 0 else 3 * x + 1
        total += 1000
    return total


@triton.jit
def divide_pairs(a0, a1, b0, b1):
    return a0 // b0, a1 // b1, a0 % b0, a1 % b1


def test_mapped_function_branches_and_loads_only_where_it_runs(target):
    @triton.jit
    def kernel(x, table, values, kinds):
        at = tl.arange(0, 4)[:, None] * 8 + tl.arange(0, 8)
        value, kind = tl.map_elementwise(classify, tl.load(x + at), table)
        tl.store(values + at, value)
        tl.store(kinds + at, kind)

    x = np.array([-(2**30), 2**30, *range(-10, 20)], np.int32)
    table, values, kinds = np.arange(50, 58, dtype=np.int32), np.zeros_like(x), np.zeros_like(x)
    kernel[(1,)](x, table, values, kinds)
    cases = [x < 0, (x < 8) & (x % 2 == 0), x < 8]
    assert_array_equal(values, np.select(cases, [-1, x + 50, x + 100], x))
    assert_array_equal(kinds, np.select(cases, [0, 1, 2], 2))


def test_mapped_function_loops_for_each_element(target):
    @triton.jit
    def kernel(out):
        tl.store(out + tl.arange(0, 16), tl.map_elementwise(iterate, tl.arange(0, 16)))

    out = np.zeros(16, np.int32)
    kernel[(1,)](out)
    assert_array_equal(out, [iterate.fn(x) for x in range(16)])


def test_mapped_function_takes_elements_in_packs(target):
    @triton.jit
    def kernel(quotients, remainders):
        at = tl.arange(0, 16)
        quotient, remainder = tl.map_elementwise(divide_pairs, at * 7, at % 3 + 2, pack=2)
        tl.store(quotients + at, quotient)
        tl.store(remainders + at, remainder)

    out, at = np.zeros((2, 16), np.int32), np.arange(16)
    kernel[(1,)](*out)
    assert_array_equal(out, np.divmod(at * 7, at % 3 + 2))


@triton.jit
def load_matrix(x, M: tl.constexpr, N: tl.constexpr):
    return tl.load(x + tl.arange(0, M)[:, None] * N + tl.arange(0, N))


@pytest.mark.parametrize("along_k", [True, False])
def test_scaled_product_of_e2m1_and_e5m2(target, along_k):
    @triton.jit
    def kernel(a, a_scale, b, b_scale, out, ALONG_K: tl.constexpr):
        lhs = load_matrix(a, 32 if ALONG_K else 16, 32 if ALONG_K else 64)
        rhs, lhs_scale, rhs_scale = load_matrix(b, 64, 16), load_matrix(a_scale, 32, 2), load_matrix(b_scale, 16, 2)
        product = tl.dot_scaled(lhs, lhs_scale, "e2m1", rhs, rhs_scale, "e5m2", lhs_k_pack=ALONG_K)
        tl.store(out + tl.arange(0, 32)[:, None] * 16 + tl.arange(0, 16), product)

    rng = np.random.default_rng(1)
    codes, b = rng.integers(0, 16, (32, 64), np.uint8), rng.integers(0x30, 0x48, (64, 16), np.uint8)
    a_scale, b_scale = rng.integers(124, 130, (32, 2), np.uint8), rng.integers(124, 130, (16, 2), np.uint8)
    a_scale[3, 1] = 255
    a = codes[:, ::2] | codes[:, 1::2] << 4 if along_k else codes[::2] | codes[1::2] << 4
    out = np.zeros((32, 16), np.float32)
    kernel[(1,)](a, a_scale, b, b_scale, out, along_k)

    def scales(exponents):
        return np.where(exponents == 255, np.nan, 2.0 ** (exponents - 127.0)).repeat(32, axis=1)

    b_values = (b.astype(np.uint16) << 8).view(np.float16)
    assert_allclose(out, (E2M1[codes] * scales(a_scale)) @ (b_values * scales(b_scale).T), rtol=1e-5, atol=1e-3)


def test_descriptors_pass_through_branches_and_loops(target):
    @triton.jit
    def kernel(first, y, out, swaps):
        second = tl.make_tensor_descriptor(y, [4, 8], [8, 1], [8, 8])
        i = 0
        while i < swaps:
            first, second = second, first
            i += 1
        if tl.program_id(0) == 1:
            first = second
        tl.store(out + tl.program_id(0) * 64 + tl.arange(0, 64), first.load([0, 0]).reshape(64))

    x, y = aligned(np.full((8, 8), 3, np.float32)), aligned(np.full((4, 8), 5, np.float32))
    out = np.ones((2, 8, 8), np.float32)
    kernel[(2,)](TensorDescriptor.from_tensor(prong.as_tensor(x), [8, 8]), y, out, 3)
    assert_array_equal(out, [np.pad(y, [(0, 4), (0, 0)]), x])


def test_descriptor_gathers_and_scatters_rows(target):
    @triton.jit
    def kernel(x, out):
        source = tl.make_tensor_descriptor(x, [10, 16], [16, 1], [1, 16])
        destination = tl.make_tensor_descriptor(out, [8, 16], [16, 1], [1, 16])
        destination.scatter(source.gather(tl.arange(0, 8) * 2 - 2, 4), 7 - tl.arange(0, 8), 0)

    x, out = aligned(np.arange(160, dtype=np.float32).reshape(10, 16)), aligned(np.ones((8, 16), np.float32))
    kernel[(1,)](x, out)
    assert_array_equal(out[::-1], np.pad(x[::2, 4:], [(1, 2), (0, 4)]))


@needs(TensorDescriptor, "round_f32_to_tf32")
def test_descriptor_rounds_to_tf32_with_ties_to_even(cpu):
    @triton.jit
    def kernel(source, out):
        tl.store(out + tl.arange(0, 4), source.load([0]))

    x, out = aligned(np.array([1 + 2**-11, 1 + 3 * 2**-11, -np.inf, np.nan], np.float32)), np.zeros(4, np.float32)
    kernel[(1,)](TensorDescriptor.from_tensor(prong.as_tensor(x), [4], round_f32_to_tf32=True), out)
    assert_array_equal(out, [1, 1 + 2**-9, -np.inf, np.nan])


@needs(tl, "atomic_poll")
def test_atomic_store_poll_and_load(target):
    @triton.jit
    def kernel(flags, data, out):
        at = tl.arange(0, 4)
        if tl.program_id(0) == 0:
            tl.atomic_store(data + at, at + 0.5)
            tl.atomic_store(flags + at, at + 1)
        else:
            seen = tl.atomic_poll(flags + at, at + 1)
            tl.store(out + at, tl.atomic_load(data + at), seen & tl.atomic_poll(flags + at, 2 * at, timeout_ns=0))

    out = np.zeros(4, np.float32)
    kernel[(2,)](np.zeros(4, np.int32), np.zeros(4, np.float32), out)
    assert_array_equal(out, [0, 1.5, 0, 0])


@needs(tl, "atomic_poll")
def test_poll_gives_up_when_its_time_is_over(target):
    @triton.jit
    def kernel(flags, out, nanoseconds):
        at = tl.arange(0, 4)
        tl.store(out + at, tl.atomic_poll(flags + at, at, timeout_ns=nanoseconds))
        tl.store(out + 4, tl.atomic_poll(flags, 0, timeout_ns=2**62))

    flags, out = np.array([0, 0, 2, 0], np.int32), np.zeros(5, np.int32)
    kernel[(1,)](flags, out, 1000)
    start = time.monotonic()
    kernel[(1,)](flags, out, 20_000_001)
    assert time.monotonic() - start >= 0.02
    assert_array_equal(out, [1, 0, 1, 0, 1])


def test_descriptor_keeps_the_extreme_of_floats(sim):
    @triton.jit
    def kernel(low, high, x):
        values = tl.load(x + tl.program_id(0) * 64 + tl.arange(0, 64))
        tl.make_tensor_descriptor(low, [61], [1], [64]).atomic_min([0], values)
        tl.make_tensor_descriptor(high, [61], [1], [64]).atomic_max([0], values)

    x = np.random.default_rng(0).normal(size=(3, 64)).astype(np.float16)
    x[1, ::7] = np.nan
    low, high = aligned(x[0, :61].copy()), aligned(x[0, :61].copy())
    kernel[(2,)](low, high, x[1:])
    assert_array_equal([low, high], [np.nanmin(x, 0)[:61], np.nanmax(x, 0)[:61]])


def test_spellings_that_differ_between_releases(cpu):
    @triton.jit
    def kernel(x: tl.const, out, n):
        tl.assume(n > 0)
        at = tl.arange(0, 8)
        total = tl.load(x + at, cache_modifier=".cg", eviction_policy="evict_last", volatile=True)
        for _ in tl.range(0, n, num_stages=2, loop_unroll_factor=2, flatten=True, disable_licm=True):
            total += tl.load(x + at, eviction_policy="evict_first")
        while tl.condition(n > 0, disable_licm=True):
            n -= 1
            total += 1
        tl.store(out + at, total, cache_modifier=".cs")
        tl.debug_barrier()
        tl.store(out + 8 + tl.arange(0, 16), tl.cat(at, at, can_reorder=True).to(tl.float32))

    x, out = np.arange(8, dtype=np.float32), np.zeros(24, np.float32)
    kernel[(1,)](x, out, 3)
    assert_array_equal(out[:8], 4 * x + 3)
    assert_array_equal(np.sort(out[8:]), x.repeat(2))
