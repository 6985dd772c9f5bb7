"""A repeated launch skips Triton's Python, and still notices all that Triton would."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import add, copy
from numpy.testing import assert_array_equal
from samples import aligned, random
from triton._C.libtriton import native_specialize_impl
from triton.backends.compiler import BaseBackend
from triton.runtime import jit

import prong
from prong.bridge.specialization import specialize

OFFSET = tl.constexpr(5)


def test_repeated_launch_stays_out_of_tritons_python(cpu):
    x, out = random(100), np.zeros(100, np.float32)
    first = add[(2,)](x, x, out, 98, num_warps=2)
    with mock.patch.object(jit, "compute_cache_key", side_effect=AssertionError):
        assert add[lambda given: (given["n"] // given["BLOCK"] + 1,)](x, x, out, 100, num_warps=2) is first
    assert_array_equal(out, 2 * x)


def test_each_specialisation_has_its_own_kernel(cpu):
    x, other = aligned(random(40)), aligned(random(40, np.int32))
    calls = [
        ((x, x, 5, 8), {}),
        ((x[1:], x, 5, 8), {}),
        ((other, x, 5, 8), {}),
        ((x, x, 1, 8), {}),
        ((x, x, 16, 8), {}),
        ((x, x, 2**31 + 1, 8), {}),
        ((x, x, 5.0, 8), {}),
        ((x, x, True, 8), {}),
        ((x, x, 5, 4), {}),
        ((x, x, 5, 8), {"num_warps": 2}),
        ((x, x, 5, 8), {"num_stages": 2}),
    ]
    first, second = ([copy[(1,)](*arguments, **options) for arguments, options in calls] for _ in range(2))
    assert first == second
    assert len({kernel.hash for kernel in first}) == len(calls)
    assert copy[(1,)](x[4:], x, 7, BLOCK=8) is first[0]


@pytest.mark.slow
def test_specialisation_is_tritons():
    x = aligned(random(8))
    integers = [0, 1, 2, 16, -16, 2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**63 - 1, 2**63, -(2**63)]
    tensors = [prong.as_tensor(x), prong.as_tensor(x[1:]), prong.as_tensor(x, tl.bfloat16), triton.MockTensor(tl.int1)]
    for value in [None, True, False, 1.0, 1e300, *integers, *tensors]:
        for flags in np.ndindex(2, 2, 2):
            arguments = BaseBackend, value, *map(bool, flags)
            assert specialize(*arguments) == native_specialize_impl(*arguments)


def test_constants_that_python_finds_equal_are_told_apart(cpu):
    @triton.jit
    def kernel(out, VALUE: tl.constexpr):
        tl.store(out, (tl.full((), 7, tl.int32) * VALUE).dtype.is_floating())

    out = np.zeros(1, np.int32)
    for value in [1, 1.0, 1, 1.0]:
        kernel[(1,)](out, value)
        assert out[0] == isinstance(value, float)


@triton.jit
def twice(x):
    return 2 * x


@triton.jit
def negated(x):
    return -x


def test_functions_types_and_strings_as_constants(cpu):
    @triton.jit
    def kernel(out, FUNCTION: tl.constexpr, TYPE: tl.constexpr, MODE: tl.constexpr):
        tl.store(out, FUNCTION(tl.full((), 100, TYPE)) + (1 if MODE == "more" else 0))

    out = np.zeros(1, np.int32)
    cases = [(twice, tl.int32, "", 200), (negated, tl.int32, "", -100), (twice, tl.int8, "", -56)]
    for *constants, expected in [*cases, (twice, tl.int32, "more", 201)] * 2:
        kernel[(1,)](out, *constants)
        assert out[0] == expected


def test_changed_global_is_refused(cpu, monkeypatch):
    @triton.jit
    def kernel(out):
        tl.store(out, OFFSET)

    out = np.zeros(1, np.int32)
    for _ in range(3):
        kernel[(1,)](out)
    monkeypatch.setitem(globals(), "OFFSET", tl.constexpr(5))
    kernel[(1,)](out)
    assert out[0] == 5
    monkeypatch.setitem(globals(), "OFFSET", tl.constexpr(6))
    with pytest.raises(RuntimeError, match="OFFSET has changed"):
        kernel[(1,)](out)


def test_hooks_added_later_are_called(cpu, monkeypatch):
    x, events, hooks = random(4), [], triton.knobs.runtime

    def launch():
        return copy[(1,)](x, x, 4, 4)

    launch(), launch()
    with monkeypatch.context() as patch:
        patch.setattr(hooks.launch_enter_hook, "calls", [lambda metadata: events.append(metadata.get()["name"])])
        launch()[(1,)](x, x, 4, 4)
    with monkeypatch.context() as patch:
        patch.setattr(hooks, "launch_exit_hook", lambda metadata: events.append("exit"))
        launch()
    with monkeypatch.context() as patch:
        patch.setattr(copy, "pre_run_hooks", [lambda *arguments, **options: events.append(arguments[2])])
        launch()
    launch()
    assert events == ["copy", "copy", "exit", 4]


def test_debug_switch_and_cleared_cache_are_noticed(cpu, monkeypatch):
    x = random(4)
    first = copy[(1,)](x, x, 4, 4)
    assert copy[(1,)](x, x, 4, 4) is first
    copy.device_caches[0][0].clear()
    second = copy[(1,)](x, x, 4, 4)
    copy.device_caches.clear()
    assert len({first, second, copy[(1,)](x, x, 4, 4)}) == 3
    monkeypatch.setattr(triton.knobs.runtime, "debug", True)
    assert copy[(1,)](x, x, 4, 4).metadata.debug


def test_changes_to_classes_and_moved_attributes_are_noticed(cpu, monkeypatch):
    x, events, knobs = random(4), [], triton.knobs.runtime
    kernel = triton.jit(copy.fn)
    for name in ("debug", "launch_exit_hook"):
        monkeypatch.delitem(vars(knobs), name, raising=False)
    kernel[(1,)](x, x, 4, 4), kernel[(1,)](x, x, 4, 4)
    with monkeypatch.context() as patch:
        patch.setattr(type(knobs), "debug", True)
        assert kernel[(1,)](x, x, 4, 4).metadata.debug
    with monkeypatch.context() as patch:
        patch.setattr(type(knobs), "launch_exit_hook", staticmethod(lambda metadata: events.append("exit")))
        kernel[(1,)](x, x, 4, 4)
    with monkeypatch.context() as patch:
        patch.setattr(triton.JITFunction, "run", lambda *arguments, **keywords: events.append("class"))
        kernel[(1,)](x, x, 4, 4)
    del kernel.pre_run_hooks
    kernel.pre_run_hooks = [lambda *arguments, **options: events.append("moved")]
    kernel[(1,)](x, x, 4, 4)
    kernel.run = lambda *arguments, **keywords: events.append("own")
    kernel[(1,)](x, x, 4, 4)
    assert events == ["exit", "class", "moved", "own"]


def test_grid_that_refers_to_its_launcher_is_collected(cpu):
    class Owner:
        def grid(self, arguments):
            return (1,)

    owner = Owner()
    owner.launch, seen = copy[owner.grid], weakref.ref(owner)
    del owner
    gc.collect()
    assert seen() is None


def test_overridden_run_is_called(cpu):
    class Counted(triton.JITFunction):
        count = 0

        def run(self, *arguments, **keywords):
            self.count += 1
            return super().run(*arguments, **keywords)

    kernel, x, out = Counted(copy.fn), random(4), np.zeros(4, np.float32)
    for _ in range(3):
        kernel[(1,)](x, out, 4, 4)
    assert kernel.count == 3
    assert_array_equal(out, x)


def test_launch_keeps_neither_arguments_nor_kernels_alive(cpu):
    function, x = triton.jit(copy.fn), random(4)
    function[(1,)](x, x, 4, 4)
    references = weakref.ref(function[(1,)](x, x, 4, 4)), weakref.ref(x)
    function.device_caches.clear()
    del x
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_threads_compile_and_launch_at_once(cpu):
    def work(seed):
        x, out = random(5000, seed=seed), np.zeros(5000, np.float32)
        for _ in range(50):
            add[(80,)](x, x, out, 5000, 64 << seed % 2)
        return np.array_equal(out, 2 * x)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_python_runs_while_a_kernel_does(cpu):
    @triton.jit
    def kernel(flags, patience):
        tl.atomic_xchg(flags, 1)
        while (tl.load(flags + 1, volatile=True) == 0) & (patience > 0):
            patience -= 1
        tl.store(flags, 2 + tl.load(flags + 1, volatile=True))

    flags = np.zeros(2, np.int32)
    with ThreadPoolExecutor(1) as pool:
        launch = pool.submit(kernel[(1,)], flags, 2**34)
        while flags[0] == 0 and not launch.done():
            pass
        flags[1] = 1
        launch.result()
    assert flags[0] == 3
