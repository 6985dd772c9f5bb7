"""The parts of the language that have no larger family of tests."""

import inspect

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import offsets_2d, shows
from numpy.testing import assert_array_equal
from samples import aligned, small_integers

import prong
from prong.testing import running_on


def test_every_ordering_and_scope_of_an_atomic(target):
    @triton.jit
    def kernel(x, swapped, SEMS: tl.constexpr, SCOPES: tl.constexpr):
        at = tl.program_id(0) * 24 + tl.arange(0, 2)
        for k in tl.static_range(12):
            old = tl.atomic_add(x + 2 * k + at, k, sem=SEMS[k % 4], scope=SCOPES[k // 4])
            tl.atomic_cas(swapped + 2 * k + at, tl.zeros_like(old), old, sem=SEMS[k % 4], scope=SCOPES[k // 4])

    x, swapped = np.arange(48, dtype=np.int32), np.zeros(48, np.int32)
    kernel[(2,)](x, swapped, ("relaxed", "acquire", "release", "acq_rel"), ("cta", "gpu", "sys"))
    assert_array_equal([swapped, x], [np.arange(48), np.arange(48) + np.arange(48) % 24 // 2])


def test_options_of_a_range_and_a_launch_change_no_value(target):
    @triton.jit
    def kernel(x, out, n):
        total = tl.zeros((16, 16), tl.float32)
        for _ in tl.range(n, flatten=True, warp_specialize=True):
            for j in tl.range(n, disallow_acc_multi_buffer=True, disable_licm=True):
                tile = tl.load(x + j * 256 + offsets_2d(16, 16))
                total = tl.dot(tile, tile, total)
        tl.store(out + offsets_2d(16, 16), total)

    x, out = small_integers((3, 16, 16), np.float16), np.zeros((16, 16), np.float32)
    kernel[(1,)](x, out, 3, launch_pdl=True, num_ctas=2)
    assert_array_equal(out, 3 * (x.astype(np.float32) @ x).sum(0))


def test_interleave_cumprod_and_a_promise_of_constancy(target):
    @triton.jit
    def kernel(x, groups, out):
        i = tl.arange(0, 512)
        scales = tl.load(x + tl.max_constancy(tl.load(groups + i), 4))
        tl.store(out + tl.arange(0, 1024), tl.interleave(tl.cumprod(tl.load(x + i) | 1, 0), scales))

    x, groups = aligned(small_integers(512, np.int32)), aligned(np.arange(512, dtype=np.int32) // 4)
    out = np.zeros((512, 2), np.int32)
    kernel[(1,)](x, groups, out)
    assert_array_equal(out.T, [np.cumprod(x | 1, dtype=np.int32), x[groups]])


@triton.jit
def with_assembly(out, TEXT: tl.constexpr, CONSTRAINTS: tl.constexpr):
    i = tl.arange(0, 64)
    tl.store(out + i, tl.inline_asm_elementwise(TEXT, CONSTRAINTS, [i], tl.int32, is_pure=True, pack=1))


PTX = "{\n// v_copy\n.reg .b32 t,\n v_0;\nstart_0: mov.b32 t, $1;\nmov.b32 $0, t;\n}", "=r,r"
AMDGCN = "; mov.b32\nv_mov_b32 $0, $1", "=v,v"


@pytest.mark.parametrize(
    ("name", "own", "foreign", "word"),
    [("cuda:sm_90a", PTX, AMDGCN, "v_mov_b32"), ("hip:gfx942", AMDGCN, PTX, "mov.b32")],
)
def test_inline_assembly_compiles_only_for_its_own_vendor(name, own, foreign, word):
    out = np.zeros(64, np.int32)
    with running_on(name):
        assert with_assembly.warmup(out, *own, grid=(1,)).kernel
        with pytest.raises(prong.UnsupportedError, match=f"another kind of GPU.*no instruction '{word}'") as caught:
            with_assembly.warmup(out, *foreign, grid=(1,))
    assert (caught.value.file, caught.value.line) == (__file__, inspect.getsourcelines(with_assembly.fn)[1] + 3)


@pytest.mark.parametrize("dtype", [np.int32, np.uint64, np.float32])
def test_single_atomic_carries_its_own_ordering(target, dtype):
    @triton.jit
    def kernel(x, old, NAMES: tl.constexpr):
        for k in tl.static_range(len(NAMES)):
            tl.store(old + k, getattr(tl, NAMES[k])(x + k, tl.load(old + k), sem="acq_rel"))

    start, other = np.array([-6, 5]).astype(dtype)
    expected = {"add": start + other, "max": max(start, other), "min": min(start, other), "xchg": other}
    if dtype != np.float32:
        expected |= {"and": start & other, "or": start | other, "xor": start ^ other}
    x, old = np.full(len(expected), start), np.full(len(expected), other)
    compiled = kernel[(1,)](x, old, tuple(f"atomic_{name}" for name in expected))
    assert_array_equal([x, old], [list(expected.values()), [start] * len(x)])
    assert shows(target, compiled, "atom.global.gpu.acq_rel", "ptx")
