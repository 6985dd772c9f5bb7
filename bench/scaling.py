"""How Prong's costs grow with the registry, a kernel's length and its tiles, and whether its memory stays flat.

Compiles are timed as the processor time of one `prong compile`, less that of an empty kernel, up to the last stage
that Prong makes itself. Each figure has its aim beside it.
"""

import argparse
import functools
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import triton
import triton.language as tl

import prong
from prong import _native, installation

COMMAND = Path(_native.__file__).parent / _native.PREFIX / "bin" / "prong"
LAST_STAGES = {"cpu": "asm", "cuda:sm_90a": "ptx", "hip:gfx942": "hsaco"}
X = np.zeros(1, np.float32)


class Cost(NamedTuple):
    seconds: float
    mib: float
    is_refused: bool


@triton.jit
def empty(x, n, STEPS: tl.constexpr, BLOCK: tl.constexpr):
    pass


@triton.jit
def arithmetic(x, n, STEPS: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    a, b = tl.load(x + i, i < n), tl.load(x + n + i, i < n)
    for step in tl.static_range(STEPS * 8):
        a, b = tl.maximum(a * b, step + 1.0), a - b
    tl.store(x + i, a + b, i < n)


@triton.jit
def accesses(x, n, STEPS: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    for step in tl.static_range(STEPS):
        tl.store(x + step * n + i, tl.load(x + (step + 1) * n + i, i < n) * 2, i < n)


@triton.jit
def reductions(x, n, STEPS: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    a = tl.load(x + i, i < n)
    for _ in tl.static_range(STEPS):
        a = a - tl.max(a) + tl.cumsum(a)
    tl.store(x + i, a, i < n)


@triton.jit
def loops(x, n, STEPS: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK // 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    j = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    total = tl.zeros(i.shape, tl.float32)
    for step in tl.static_range(STEPS):
        for k in range(step, n):
            total += tl.dot(tl.load(x + k * 64 + i).to(tl.float16), tl.load(x + k * 32 + j).to(tl.float16))
    tl.store(x + i, total)


@triton.jit
def huge(x, n, OP: tl.constexpr, BLOCK: tl.constexpr):
    rows, columns = tl.arange(0, 64)[:, None], tl.arange(0, BLOCK // 64)[None, :]
    i = tl.arange(0, BLOCK) if OP == "scan" or OP == "sort" or OP == "histogram" else rows * (BLOCK // 64) + columns
    a = tl.load(x + i, i < n)
    if OP == "scan":
        a = tl.cumsum(a)
    elif OP == "sort":
        a = tl.sort(a)
    elif OP == "histogram":
        a += tl.max(tl.histogram(a.to(tl.int32), 64))
    elif OP == "gather":
        a = tl.gather(tl.load(x + rows * 16 + tl.arange(0, 16)[None, :]), a.to(tl.int32), 1)
    elif OP == "transpose":
        a += tl.load(x + columns.T * 64 + rows.T).T
    elif OP == "reshape and join":
        even, odd = a.reshape(BLOCK // 2, 2).split()
        a = tl.join(odd, even).reshape(a.shape)
    elif OP == "dot":
        depth = tl.arange(0, 16)
        left, right = tl.load(x + rows * 16 + depth[None, :]), tl.load(x + depth[:, None] * n + columns)
        a = tl.dot(left.to(tl.float16), right.to(tl.float16), a)
    tl.store(x + i, a, i < n)


def report(name, value, bound, unit, detail=""):
    print(f"{name:<56}{value:8.1f} {unit:<3} (aim {bound:g})  {detail}", flush=True)


def run_command(*words, **environment):
    """Seconds on the clock, seconds of processor time, the peak of memory in MiB, and whether a resource ran out.

    Each is the least of three runs.
    """
    defaults = [f"--option-default={name}={value}" for name, value in installation.option_defaults().items()]
    # A child's peak starts at its parent's size, so a small program is the parent.
    words = ["/usr/bin/time", "--format=%M", COMMAND, *defaults, *words]

    def once():
        start = time.perf_counter()
        child = subprocess.Popen(words, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        errors, (_, status, usage) = child.stderr.read(), os.wait4(child.pid, 0)
        child.returncode = status
        assert status == 0 or b"error: out of " in errors, errors.decode()
        return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, int(errors.split()[-1]) / 1024, status != 0

    return np.min([once() for _ in range(3)], axis=0)


def ir_of(kernel, steps=1, block=512):
    return kernel.warmup(X, 1000, steps, block, grid=(1,)).asm["ttir"]


def measure_registry(folder):
    entry = (
        '[plugins.p{0}]\nlibrary = "{1}"\ntargets = ["t{0}"]\nruns = ["r{0}"]\nops = ["a{0}", "b{0}"]\noptions.x = 1\n'
    )
    registry = folder / "many.toml"
    registry.write_text("".join(entry.format(number, COMMAND) for number in range(1000)))
    for flags in ([], ["--json"]):
        seconds = run_command("plugins", *flags, PRONG_REGISTRY=str(registry))[0]
        report(" ".join(["prong plugins", *flags]) + ", 1,000 entries", 1000 * seconds, 50, "ms")


def cost_of(text, target, folder):
    (folder / "kernel.ttir").write_text(text)
    return Cost(*run_command("compile", folder / "kernel.ttir", "-t", target, "--emit", LAST_STAGES[target])[1:])


def report_growth(name, floor, before, after, factor):
    """Tiles are powers of two, so one of 16 times the size stands for one of 10 times, at the same rate of growth."""
    assert not before.is_refused and not after.is_refused
    growth = max((after.seconds - floor.seconds) / (before.seconds - floor.seconds), after.mib / before.mib)
    detail = f"{1000 * before.seconds:.0f} to {1000 * after.seconds:.0f} ms, {before.mib:.0f} to {after.mib:.0f} MiB"
    report(name, growth ** (1 / math.log10(factor)), 12, "x", detail)


def measure_growth(folder):
    floors = {target: cost_of(ir_of(empty), target, folder) for target in LAST_STAGES}
    for kernel in (arithmetic, accesses, reductions, loops):
        cases = {
            "ops": (ir_of(kernel, 4), ir_of(kernel, 40), 10),
            "tile": (ir_of(kernel, 1, 1024), ir_of(kernel, 1, 16384), 16),
        }
        for target, floor in floors.items():
            for name, (*texts, factor) in cases.items():
                costs = (cost_of(text, target, folder) for text in texts)
                report_growth(f"10x the {name}, {kernel.__name__}, {target}", floor, *costs, factor)


def measure_huge(folder):
    """Each op, on the largest tile that a target takes, and the slowest refusal of a larger one."""
    floors = {target: cost_of(ir_of(empty), target, folder) for target in LAST_STAGES}
    for op in ("scan", "sort", "histogram", "gather", "transpose", "reshape and join", "dot"):
        text_for = functools.cache(lambda bits, op=op: ir_of(huge, op, 1 << bits))
        for target, floor in floors.items():
            bits, refusals = 20, []
            while (largest := cost_of(text_for(bits), target, folder)).is_refused:
                refusals.append(largest.seconds)
                bits -= 1
            smaller = cost_of(text_for(bits - 4), target, folder)
            report_growth(f"10x the tile, to 2^{bits}, {op}, {target}", floor, smaller, largest, 16)
            if refusals:
                report("  a refusal of more", 1000 * max(refusals), 1000, "ms")


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def growth_over(count, step):
    """In MiB, after a tenth as many steps to warm up."""
    for number in range(count // 10):
        step(count + number)
    before = resident_mib()
    for number in range(count):
        step(number)
    return resident_mib() - before


def measure_memory(folder):
    text, host = ir_of(accesses), installation.create_host()
    memory = _native.Memory("cpu", False, lambda *_: None)
    for target in LAST_STAGES:
        binary = host.describe(target)["binary"]

        def compile_another(number, target=target, binary=binary):
            stage = binary if target == "cpu" else LAST_STAGES[target]
            artifact = host.compile(text.replace("2.000000e+00", f"{number}.5"), target, {}, [stage])
            if target == "cpu":
                _native.Launcher(
                    host.open_device(binary, 0), artifact, memory, [("x", True, None), ("n", True, None)], None
                )

        report(f"memory after 2,000 compiles, {target}", growth_over(2000, compile_another), 4, "MiB")
    x = np.zeros(128, np.float32)
    report("memory after a million launches, cpu", growth_over(10**6, lambda _: accesses[(1,)](x, 64, 1, 64)), 1, "MiB")


def measure_isolation(folder):
    text, hosts = ir_of(reductions), []
    for isolate in ("false", "true"):
        (folder / "isolate.toml").write_text(f"plugins.cpu.isolate = {isolate}")
        hosts.append(_native.Host([str(folder / "isolate.toml")], {}))
    stages, seconds = [hosts[0].describe("cpu")["binary"]], [[], []]
    for _ in range(40):
        for host, times in zip(hosts, seconds, strict=True):
            start = time.perf_counter()
            host.compile(text, "cpu", {}, stages)
            times.append(1000 * (time.perf_counter() - start))
    plain, isolated = np.median(seconds, axis=1)
    report("what isolation adds to a warm compile", isolated - plain, 5, "ms", f"{plain:.1f} to {isolated:.1f} ms")


def main():
    parts = {
        part.__name__.removeprefix("measure_"): part
        for part in (measure_registry, measure_isolation, measure_growth, measure_huge, measure_memory)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    chosen = parser.parse_args().only or parts
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(PRONG_CACHE="off", TRITON_CACHE_DIR=folder)
        prong.activate("cpu")
        for name in chosen:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
