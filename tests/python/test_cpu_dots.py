"""The CPU's micro-kernels: each way of packing a factor, and the instructions for narrow ones."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import offsets_2d
from numpy.testing import assert_array_equal
from processors import AVX2, AVX2_WITH_VNNI
from samples import small_integers

import prong


@triton.jit
def factor(x, ROWS: tl.constexpr, COLUMNS: tl.constexpr, TYPE: tl.constexpr, TRANSPOSED: tl.constexpr):
    if TRANSPOSED:
        tile = tl.load(x + offsets_2d(COLUMNS, ROWS)).to(TYPE).T
    else:
        tile = tl.load(x + offsets_2d(ROWS, COLUMNS)).to(TYPE)
    return tile


@triton.jit
def product(a, b, c, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, TYPE: tl.constexpr, TRANSPOSED: tl.constexpr):
    left, right = factor(a, M, K, TYPE, TRANSPOSED), factor(b, K, N, TYPE, TRANSPOSED)
    tl.store(c + offsets_2d(M, N), tl.dot(left, right, tl.load(c + offsets_2d(M, N)), out_dtype=c.dtype.element_ty))


def check_products(dtype):
    rng = np.random.default_rng(0)
    for m, n, k, transposed in [(16, 128, 64, False), (32, 128, 128, True), (2, 4, 32, False), (8, 2, 8, True)]:
        if dtype == tl.int8:
            a, b, c = (rng.integers(-128, 128, shape, np.int32) for shape in ((m, k), (k, n), (m, n)))
            a[0], b[:, 0] = -128, -128
        else:
            a, b, c = (small_integers(shape, seed=seed) for seed, shape in enumerate(((m, k), (k, n), (m, n))))
        expected = a @ b + c
        product[(1,)](*(x.T.copy() if transposed else x for x in (a, b)), c, m, n, k, dtype, transposed)
        assert_array_equal(c, expected)


@pytest.mark.parametrize("name", ["cpu", AVX2])
@pytest.mark.parametrize("dtype", [tl.float32, tl.bfloat16, tl.float8e4nv, tl.int8], ids=str)
def test_products_are_exact(cpu, name, dtype):
    prong.activate(name)
    check_products(dtype)


@pytest.mark.parametrize("transposed", [False, True])
def test_bfloat_products_keep_denormals(cpu, transposed):
    m, n, k = 16, 128, 64
    a, b, c = (small_integers(shape, seed=seed) for seed, shape in enumerate(((m, k), (k, n), (m, n))))
    lone = np.zeros_like(a)
    lone[-1, -1] = -(2.0**-133)
    cases = {
        "left": (a * 2.0**-130, b * 2.0**100, c * 2.0**-30),
        "right": (a * 2.0**100, b * 2.0**-130, c * 2.0**-30),
        "one element": (lone, b * 2.0**100, c * 0),
        "products": (a * 2.0**-70, b * 2.0**-70, c * 0),
        "addend": (a * 0, b, c * 2.0**-140),
    }
    for name, (left, right, total) in cases.items():
        expected = left.astype(np.float64) @ right + total
        product[(1,)](
            *(x.T.copy() if transposed else x for x in (left, right)), total, m, n, k, tl.bfloat16, transposed
        )
        assert expected.any()
        assert_array_equal(total, expected, err_msg=name)


@pytest.mark.parametrize("name", [AVX2_WITH_VNNI])
def test_byte_products_in_narrow_registers(cpu, name):
    prong.activate(name)
    check_products(tl.int8)


@pytest.mark.parametrize(
    ("name", "dtype", "instruction"),
    [
        ("cpu:znver4", tl.bfloat16, "vdpbf16ps"),
        ("cpu:znver4", tl.int8, "vpdpbusd"),
        ("cpu:neoverse-n1", tl.int8, "sdot"),
    ],
    ids=str,
)
def test_narrow_factors_get_their_instruction(cpu, name, dtype, instruction):
    prong.activate(name)
    x = triton.MockTensor(tl.int32 if dtype == tl.int8 else tl.float32)
    assert instruction in product.warmup(x, x, x, 16, 32, 32, dtype, False, grid=(1,)).asm["asm"]
