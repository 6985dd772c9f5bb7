"""Arithmetic on every pair of edge values. Each kernel stores many ops, one to a row."""

import numpy as np
import pytest
import triton
import triton.language as tl
from floats import BF16, F16, FP8, assert_same, assert_within_ulps

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

PAIRS = tl.constexpr(256)


def all_pairs(values):
    assert len(values) ** 2 == PAIRS.value
    return np.repeat(values, len(values)), np.tile(values, len(values))


@triton.jit
def store_rows(out, i, rows):
    for row in tl.static_range(len(rows)):
        tl.store(out + row * PAIRS + i, rows[row])


@triton.jit
def lanes(SCALAR: tl.constexpr):
    return tl.program_id(0) if SCALAR else tl.arange(0, PAIRS)


@triton.jit
def integer_ops(xs, ys, out, SCALAR: tl.constexpr):
    i = lanes(SCALAR)
    x, y = tl.load(xs + i), tl.load(ys + i)
    fits = (y >= 0) & (y < x.dtype.primitive_bitwidth)
    store_rows(out, i, (x + y, x - y, x * y, x & y, x | y, x ^ y, tl.minimum(x, y), tl.maximum(x, y), tl.abs(x)))
    store_rows(out + 9 * PAIRS, i, (x < y, x <= y, x > y, x >= y, x == y, x != y))
    store_rows(out + 15 * PAIRS, i, (tl.where(y == 0, 7, x // y), tl.where(y == 0, 7, x % y), x // 7, x % 7))
    store_rows(out + 19 * PAIRS, i, (tl.where(fits, x << y, 7), tl.where(fits, x >> y, 7)))


def integer_reference(x, y, bits):
    """The rows of `integer_ops` for two Python integers, before they wrap."""

    def divide(a, b):
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return [quotient, a - quotient * b]

    return [
        *(x + y, x - y, x * y, x & y, x | y, x ^ y, min(x, y), max(x, y), abs(x)),
        *(x < y, x <= y, x > y, x >= y, x == y, x != y),
        *(divide(x, y) if y else [7, 7]),
        *divide(x, 7),
        *([x << y, x >> y] if 0 <= y < bits else [7, 7]),
    ]


@pytest.mark.parametrize(
    ("dtype", "scalar"),
    [(f"{sign}int{bits}", False) for sign in ("", "u") for bits in (8, 16, 32, 64)]
    + [("int32", True), ("uint64", True)],
)
def test_integer_ops_wrap_and_survive_dead_lanes(target, dtype, scalar):
    bits = np.iinfo(dtype).bits
    top = 1 << (bits - 1)
    edges = [0, 1, 2, 3, 7, bits - 1, bits, 100, top // 3, top - 1, top, top + 1, -100, -7, -2, -1]

    def wrap(values):
        return (np.array(values, object) % (2 * top)).astype(np.uint64).astype(dtype)

    x, y = all_pairs(wrap(edges))
    out = np.zeros((21, len(x)), dtype)
    integer_ops[(len(x) if scalar else 1,)](x, y, out, scalar, num_warps=1)
    np.testing.assert_array_equal(
        out.T, wrap([integer_reference(int(a), int(b), bits) for a, b in zip(x, y, strict=True)])
    )


@triton.jit
def high_products(xs, ys, out):
    i = tl.arange(0, PAIRS)
    tl.store(out + i, tl.umulhi(tl.load(xs + i), tl.load(ys + i)))


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
def test_umulhi(target, dtype):
    limits = np.iinfo(dtype)
    x, y = all_pairs(np.append(np.random.default_rng(0).integers(0, limits.max, 15, dtype), dtype(limits.max)))
    out = np.zeros_like(x)
    high_products[(1,)](x, y, out)
    assert out.tolist() == [int(a) * int(b) >> limits.bits for a, b in zip(x, y, strict=True)]


@triton.jit
def float_ops(xs, ys, out, DTYPE: tl.constexpr):
    i = tl.arange(0, PAIRS)
    x, y = tl.load(xs + i).to(DTYPE), tl.load(ys + i).to(DTYPE)
    low, high = tl.full((), -2, DTYPE), tl.full((), 3, DTYPE)
    store_rows(out, i, (x + y, x - y, x * y, tl.abs(x), x < y, x <= y, x > y, x >= y, x == y, x != y))
    store_rows(out + 10 * PAIRS, i, (tl.minimum(x, y), tl.maximum(x, y), tl.clamp(x, low, high)))
    nan: tl.constexpr = tl.PropagateNan.ALL
    store_rows(out + 13 * PAIRS, i, (tl.minimum(x, y, nan), tl.maximum(x, y, nan), tl.clamp(x, low, high, nan)))


EDGES = np.array([0, -0.0, 1, -1, 0.1, 1 / 3, -2.5, 3, 257, 1e-6, 1e-40, 6e4, -3e38, np.inf, -np.inf, np.nan])
ROUNDINGS = {tl.float16: F16.round, tl.bfloat16: BF16.round, tl.float32: np.float32, tl.float64: np.float64}


@pytest.mark.parametrize("dtype", ROUNDINGS, ids=str)
def test_float_ops_round_to_their_type_and_follow_the_nan_rules(target, dtype):
    rounded = ROUNDINGS[dtype]
    x, y = all_pairs(rounded(EDGES).astype(np.float64))
    out = np.zeros((16, len(x)))
    float_ops[(1,)](x, y, out, dtype)
    assert_same(out[:4], rounded(np.stack([x + y, x - y, x * y, np.abs(x)])))
    np.testing.assert_array_equal(out[4:10], [x < y, x <= y, x > y, x >= y, x == y, x != y])
    np.testing.assert_array_equal(out[10:13], [np.fmin(x, y), np.fmax(x, y), np.fmin(np.fmax(x, -2), 3)])
    np.testing.assert_array_equal(out[13:], [np.minimum(x, y), np.maximum(x, y), np.clip(x, -2, 3)])


@triton.jit
def division_ops(xs, ys, out):
    i = tl.arange(0, PAIRS)
    x, y = tl.load(xs + i), tl.load(ys + i)
    store_rows(out, i, (tl.div_rn(x, y), tl.sqrt_rn(x), x % y, tl.floor(x), tl.ceil(x), x / y))


def test_precise_division_and_roots_are_correctly_rounded(target):
    x, y = all_pairs(np.where(EDGES == 1e-40, 7, EDGES).astype(np.float32))
    out = np.zeros((6, len(x)), np.float32)
    division_ops[(1,)](x, y, out)
    assert_same(out[:5], np.stack([x / y, np.sqrt(x), np.fmod(x, y), np.floor(x), np.ceil(x)]))
    assert_within_ulps(out[5], x.astype(np.float64) / y, 2, "x / y")


@triton.jit
def multiply_add(xs, out):
    i = tl.arange(0, PAIRS)
    x = tl.load(xs + i)
    store_rows(out, i, (x * x - 1, tl.fma(x, x, -1.0)))


def test_without_fusion_a_product_is_rounded_but_an_fma_is_not(target):
    x = 1 + np.arange(PAIRS.value, dtype=np.float32) * np.float32(2**-20)
    out = np.zeros((2, len(x)), np.float32)
    multiply_add[(1,)](x, out, enable_fp_fusion=False)
    np.testing.assert_array_equal(out, [x * x - 1, (x.astype(np.float64) ** 2 - 1).astype(np.float32)])
    assert (out[0] != out[1]).any()


@triton.jit
def fp8_magnitudes(codes, out, DTYPE: tl.constexpr):
    i = tl.arange(0, 256)
    tl.store(out + i, tl.abs(tl.load(codes + i).to(DTYPE, bitcast=True)).to(tl.uint8, bitcast=True))


@pytest.mark.parametrize("fp8", FP8, ids=lambda fp8: fp8.dtype.name)
def test_abs_of_fp8_keeps_nan_and_infinity(target, fp8):
    out = np.zeros(256, np.uint8)
    fp8_magnitudes[(1,)](np.arange(256, dtype=np.uint8), out, fp8.dtype)
    assert_same(fp8.values[out], np.abs(fp8.values))


@triton.jit
def boolean_ops(xs, ys, out):
    i = tl.arange(0, PAIRS)
    x, y = tl.load(xs + i), tl.load(ys + i)
    store_rows(out, i, (x & y, x | y, x ^ y, ~x, x == y, tl.where(x, y, ~y)))


def test_booleans_are_bytes_in_memory(target):
    x, y = all_pairs(np.arange(16) % 3 == 0)
    out = np.zeros((6, len(x)), np.bool_)
    boolean_ops[(1,)](x, y, out)
    np.testing.assert_array_equal(out.view(np.uint8), [x & y, x | y, x ^ y, ~x, x == y, x == y])


@triton.jit
def larger_magnitude(a, b):
    if tl.abs(a) > tl.abs(b):
        return a
    return b


@triton.jit
def greatest_common_divisor(a, b):
    while b != 0:
        a, b = b, a % b
    return a


@triton.jit
def reduce_with_control_flow(xs, out):
    x = tl.load(xs + tl.arange(0, 64))
    tl.store(out, tl.reduce(x, 0, larger_magnitude))
    tl.store(out + 1, tl.reduce(tl.abs(x), 0, greatest_common_divisor))


def test_a_combine_function_may_branch_and_loop(target):
    x = (np.random.default_rng(0).permutation(64).astype(np.int32) - 40) * 21
    out = np.zeros(2, np.int32)
    reduce_with_control_flow[(1,)](x, out)
    assert out.tolist() == [-40 * 21, 21]


@triton.jit
def count_iterations(out, start, stop, step):
    count = 0
    for _ in range(start, stop, step):
        count += 1
    tl.store(out, count)


def test_a_loop_near_the_largest_integer_ends(target):
    for bounds in [(2**31 - 100, 2**31 - 1, 7), (-(2**31) + 1, 2**31 - 1, 2**30 + 1), (5, 5, 3), (9, 2, 3)]:
        out = np.zeros(1, np.int32)
        count_iterations[(1,)](out, *bounds)
        assert out[0] == len(range(*bounds))


def test_clamp_that_keeps_nan_by_its_own_test(target):
    @triton.jit
    def kernel(x, out):
        values = tl.load(x + tl.arange(0, 8))
        values = tl.where((values > -1) | (values != values), values, -1)
        tl.store(out + tl.arange(0, 8), tl.where((values < 2) | (values != values), values, 2))

    x, out = np.array([np.nan, -np.inf, -1, -0.5, 0, 2, 3, np.inf], np.float32), np.zeros(8, np.float32)
    kernel[(1,)](x, out)
    np.testing.assert_array_equal(out, x.clip(-1, 2))
