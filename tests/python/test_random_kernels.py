"""A short run of the generated kernels that `soak.py` runs by the thousand, and tests of its checks."""

import pytest
import triton
from random_kernels.generator import generate
from random_kernels.program import Array, Kernel, node
from random_kernels.reference import evaluate
from random_kernels.running import GuardedBuffer, Runner
from random_kernels.shrinking import shrink
from random_kernels.tiles import Undefined
from soak import shrunk

# Each release of Triton gets seeds of its own.
FIRST = 1000 * int(triton.__version__.split(".")[1])


def check_generated_kernels(name):
    with Runner(name) as runner:
        outcomes = {seed: runner.check(seed) for seed in range(FIRST, FIRST + 100)}
        for seed, outcome in outcomes.items():
            assert not outcome.is_fault, shrunk(runner, seed, outcome)
    assert sum(outcome.kind == "right" for outcome in outcomes.values()) > 90


@pytest.mark.slow
def test_generated_kernels(target):
    check_generated_kernels(target.target)


@pytest.mark.slow
def test_generated_kernels_on_amd(sim):
    check_generated_kernels("hip:gfx942")


def by_hand(*lines, programs=1):
    body = [node(None, line) for line in ("i = tl.arange(0, 4)", *lines)]
    return Kernel(0, (programs,), {}, body, {"x": Array(0, "int32", 0)})


def test_a_wrong_element_and_a_stray_store_are_noticed():
    buffer = GuardedBuffer(evaluate(by_hand("tl.store(x + i, -7 + i * 2, mask=i != 2)"))[0])
    buffer.elements[:2] = -7, -5
    assert "elements [3]" in buffer.difference()
    buffer.elements[3] = -1
    assert buffer.difference() is None
    buffer.bytes[buffer.span.start - 1] = 0
    assert "guard" in buffer.difference()


def test_only_kernels_with_one_result_are_kept():
    for racing in (by_hand("tl.store(x + i, i)", programs=2), by_hand("tl.store(x + i // 2, i)")):
        with pytest.raises(Undefined, match="race"):
            evaluate(racing)
    assert evaluate(by_hand("tl.store(x + i + 1, tl.load(x + i))"))[0].high == 4


def test_shrinking_keeps_only_what_fails():
    kernel = next(kernel for kernel, _ in map(generate, range(100)) if "tl.cumsum" in kernel.source)
    small = shrink(kernel, lambda candidate: "tl.cumsum" in candidate.source)
    assert "tl.cumsum(tl.full" in small.source and len(small.body) < len(kernel.body) / 2
