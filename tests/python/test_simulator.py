"""The simulator reports faults planted in real kernels, at their lines."""

import linecache

import numpy as np
import pytest
import triton
import triton.language as tl

from prong.errors import KernelFaultError, UnsupportedError


def expect_fault(words, kind=KernelFaultError):
    """The error must be at the line that ends with `# planted`."""

    def is_at_planted_line(error):
        return linecache.getline(error.file, error.line).rstrip().endswith("# planted")

    return pytest.raises(kind, match=words, check=is_at_planted_line)


@triton.jit
def copy_without_mask(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i, i < n)
    tl.store(out + i, values)  # planted


def test_store_past_the_end_is_stopped(sim):
    out = np.zeros(1001, np.float32)
    with expect_fault(r"out-of-bounds store .* of argument 'out'"):
        copy_without_mask[(4,)](np.ones(1001, np.float32), out, 1001, BLOCK=256)


@triton.jit
def gather(table, indices, out, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    values = tl.load(table + tl.load(indices + i))  # planted
    tl.store(out + i, values)


def test_one_bad_index_is_found(sim):
    table, indices, out = np.arange(10, dtype=np.float32), np.full(128, 9, np.int32), np.zeros(128, np.float32)
    gather[(1,)](table, indices, out, BLOCK=128)
    assert (out == 9).all()
    indices[77] = -1
    with expect_fault(r"load of 4 bytes at byte -4 of argument 'table', whose storage spans bytes \[0, 40\)"):
        gather[(1,)](table, indices, out, BLOCK=128)


@triton.jit
def with_assembly(out, TEXT: tl.constexpr):
    i = tl.arange(0, 128)
    tl.store(out + i, tl.inline_asm_elementwise(TEXT, "=r,r", [i], tl.int32, is_pure=False, pack=1))  # planted


def test_barrier_that_some_threads_skip(sim):
    @triton.jit
    def kernel(out):
        i = tl.arange(0, 128)
        thread = tl.inline_asm_elementwise("mov.u32 $0, %tid.x;", "=r", [], tl.int32, is_pure=False, pack=1)
        if thread < 64:
            tl.debug_barrier()  # planted
        tl.store(out + i, i)

    with expect_fault("divergent barrier: 64 of 128 threads wait here"):
        kernel[(1,)](np.zeros(128, np.int32))


def test_inline_assembly_runs_or_is_named(sim):
    out = np.zeros(128, np.int32)
    with_assembly[(1,)](out, "{ .reg .b32 t; shl.b32 t, $1, 2; sub.s32 $0, t, $1; }")
    np.testing.assert_array_equal(out, 3 * np.arange(128))
    with expect_fault("does not model the PTX instruction 'vadd.s32.s32.s32'", UnsupportedError):
        with_assembly[(1,)](out, "vadd.s32.s32.s32 $0, $1, $1;")


@pytest.mark.parametrize("axis", [1, 2])
def test_grid_that_the_card_would_refuse(sim, axis):
    x = np.zeros(1, np.float32)
    with pytest.raises(triton.OutOfResources, match=f"blocks on axis {axis}, Required: 65536, Hardware limit: 65535"):
        copy_without_mask[(1,) * axis + (65536,)](x, x, 1, BLOCK=1)
