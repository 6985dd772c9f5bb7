"""Runs a kernel through Prong and compares all of its memory with the reference's, in a process that may die."""

import contextlib
import ctypes
import linecache
import mmap
import multiprocessing
import os
import shutil
import signal
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import NamedTuple

import numpy as np

from .generator import generate
from .program import Array
from .reference import evaluate

GUARD = 0xA5
CPU_SECONDS = 60
# These formats are the upper halves of wider ones.
HALVES = {"bfloat16": ("float32", "uint16"), "float8e5": ("float16", "uint8")}


class Outcome(NamedTuple):
    kind: str  # "right", "refused", "wrong", "crash", or the name of an exception.
    detail: str = ""

    @property
    def is_fault(self):
        return self.kind not in ("right", "refused")


def encode(values, element):
    wide, half = HALVES.get(element, (element, None))
    return values.astype(wide).view(half)[1::2] if half else values.astype(wide)


def decode(stored, element):
    if element not in HALVES:
        return stored
    return np.stack([np.zeros_like(stored), stored], -1).view(HALVES[element][0])[:, 0]


class GuardedBuffer:
    """The elements that a kernel touches, between guard bytes. A page that no one may read follows closely."""

    def __init__(self, expected):
        self.expected, self.at = expected, np.arange(expected.low, expected.high + 1)
        initial = encode(expected.initial(self.at), expected.element)
        size = (initial.nbytes // mmap.PAGESIZE + 2) * mmap.PAGESIZE
        self.pages = mmap.mmap(-1, size + mmap.PAGESIZE)
        self.bytes = np.frombuffer(self.pages, np.uint8, size)
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(self.bytes.ctypes.data + size), mmap.PAGESIZE, 0) == 0
        # Half of the buffers have no more after them than their alignment leaves.
        end = size - 256 * (expected.number % 2) - (-(expected.high + 1) * initial.itemsize) % 16
        self.span = slice(end - initial.nbytes, end)
        self.bytes[:] = GUARD
        self.elements = self.bytes[self.span].view(initial.dtype)
        self.elements[:] = initial
        # The simulator takes this array for a whole allocation, and so reports a read just outside it.
        self.alone = np.frombuffer(memoryview(self.pages)[self.span], initial.dtype)

    def difference(self):
        if (np.delete(self.bytes, self.span) != GUARD).any():
            return "a guard byte was overwritten"
        wanted, found = self.expected.read(self.at), decode(self.elements, self.expected.element)
        both_nan = np.isnan(found) & np.isnan(wanted.values)
        wrong = np.flatnonzero((found != wanted.values) & ~both_nan & wanted.known)[:1000]
        if len(wrong):
            return f"elements {self.at[wrong[:8]]} are {found[wrong[:8]]}, and should be {wanted.values[wrong[:8]]}"
        return None


def launch(kernel, buffers, is_mirrored):
    import triton.language as tl

    import prong

    source, file = kernel.source, "/random_kernel.py"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    names = {"__name__": "random_kernel"}
    exec(compile(source, file, "exec"), names)

    def bind(value):
        if not isinstance(value, Array):
            return value
        buffer = buffers[value.buffer]
        view = (buffer.elements if is_mirrored else buffer.alone)[value.offset - buffer.expected.low :]
        return prong.as_tensor(view, getattr(tl, value.element)) if value.element in HALVES else view

    names["kernel"][kernel.grid](*map(bind, kernel.arguments.values()), **kernel.options)


def _is_device(target):
    return target != "cpu" and ":" not in target


_for_life = contextlib.ExitStack()


def _start_worker(target, folder):
    os.environ.update(TRITON_CACHE_DIR=folder, PRONG_CACHE="off")
    from prong.testing import running_on

    _for_life.enter_context(running_on(target, simulate=":" in target))


def _check(target, kernel):
    import triton

    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    kernel, expected = generate(kernel) if isinstance(kernel, int) else (kernel, evaluate(kernel))
    buffers = {number: GuardedBuffer(buffer) for number, buffer in expected.items()}
    try:
        launch(kernel, buffers, _is_device(target))
    except triton.OutOfResources as error:
        return Outcome("refused", str(error))
    except Exception as error:
        return Outcome(type(error).__name__, f"{str(error)[-600:]} {error.__cause__ or ''}")
    finally:
        shutil.rmtree(os.environ["TRITON_CACHE_DIR"], ignore_errors=True)
    for number, buffer in buffers.items():
        if difference := buffer.difference():
            return Outcome("wrong", f"buffer {number}: {difference}")
    return Outcome("right")


class Runner:
    """`target` is `cpu`, a full GPU target for the simulator, or a bare name for the device present."""

    def __init__(self, target):
        self.target, self.worker = target, None
        self.folder = tempfile.TemporaryDirectory()

    def check(self, kernel):
        """Takes a Kernel or a seed."""
        self.worker = self.worker or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), _start_worker, (self.target, self.folder.name + "/cache")
        )
        try:
            outcome = self.worker.submit(_check, self.target, kernel).result()
        except BrokenProcessPool:
            outcome = Outcome("crash", f"the process died, or took more than {CPU_SECONDS} s")
        # An error on a device may leave it unusable.
        if outcome.kind == "crash" or (_is_device(self.target) and outcome.is_fault and outcome.kind != "wrong"):
            self.stop()
        return outcome

    def stop(self):
        if self.worker:
            self.worker.shutdown()
        self.worker = None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
        self.folder.cleanup()
