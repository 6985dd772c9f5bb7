"""A kernel counts on `program_id * BLOCK` not wrapping, and is compiled again for a grid in which it does."""

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import shows
from numpy.testing import assert_array_equal
from samples import aligned

import prong
from prong.bridge.parameters import describe_parameters

WRAPPING = 2**15 + 1


@triton.jit
def divide(x, out, last):
    i = tl.program_id(0) * 65536 + tl.arange(0, 128)
    if tl.program_id(0) == last:
        tl.store(out + tl.arange(0, 128), tl.load(x + 64 + i % 48) + (i.to(tl.int64) // 1000).to(tl.int32))


def launch(programs):
    x, out = aligned(np.arange(128, dtype=np.int32)), np.zeros(128, np.int32)
    kernel = divide[(programs,)](x, out, programs - 1, num_warps=1)
    i = (np.arange(128) + (programs - 1) * 65536).astype(np.int32)
    assert_array_equal(out, 64 + np.fmod(i, 48) + np.trunc(i / 1000))
    return kernel, x, out


def test_division_rounds_towards_zero_in_a_grid_that_wraps(target):
    kernel, *_ = launch(17)
    assert shows(target, kernel, "arith.remui") and shows(target, kernel, "ld.global.v4", "ptx")
    assert launch(WRAPPING)[0] is kernel


def test_artifact_alone_refuses_that_grid(sim):
    kernel, x, out = launch(17)
    session, parameters = prong.activation.current_session(), describe_parameters(kernel.name, kernel.src)
    alone = prong._native.Launcher(
        session.device(0), prong._native.Artifact(kernel.kernel), session.memory, parameters, None
    )
    with pytest.raises(prong.BadInputError, match=f"has {WRAPPING} programs on one axis, and the limit is 32703"):
        alone(WRAPPING, 1, 1, *[None] * 6, x, out, 0)
