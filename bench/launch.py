"""The host time of `kernel[grid](...)`, and of the first launch of a process, on Prong and on stock Triton.

launch.py --target cuda    on a GPU; stock Triton launches there too
launch.py --target cpu     stock Triton has no CPU backend, so its figure is its Python alone, with no launcher
"""

import time
import timeit

import sides
import torch
import triton
import triton.language as tl


@triton.jit
def five(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def twenty(x, y, out, p, q, r, a, b, c, d, e, f, g, h, j, k, u, v, n, BLOCK: tl.constexpr):
    five(x, y, out, n, BLOCK)


tuned = triton.autotune([triton.Config({"BLOCK": block}) for block in (32, 64)], key=["n"])(triton.jit(five.fn))


def measure(target: str, stock: bool) -> dict[str, float]:
    """Microseconds, the best of many short runs; a run is too short to fill a GPU's queue."""
    x = torch.ones(32, device=target.partition(":")[0])
    out = torch.empty_like(x)
    wait = torch.get_device_module(x.device).synchronize
    begin = time.perf_counter()
    sides.choose(target, stock, has_device=not x.is_cpu)
    five[(1,)](x, x, out, 32, BLOCK=32)
    wait()
    results = {"first launch": (time.perf_counter() - begin) * 1e6}
    launches = {
        "5 arguments": lambda: five[(1,)](x, x, out, 32, BLOCK=32),
        "20 arguments": lambda: twenty[(1,)](x, x, out, x, x, x, 2, 3, 4, 5, 16, 32, 48, 64, 1, 1, 0.5, 2.5, 32, 32),
        "autotuned": lambda: tuned[(1,)](x, x, out, 32),
    }
    for launch in launches.values():
        launch()
    # They take turns, as a machine's speed drifts by more than they differ.
    timers = [timeit.Timer(launch, setup=wait) for launch in launches.values()]
    rounds = [[timer.timeit(200) / 200 * 1e6 for timer in timers] for _ in range(200)]
    results.update(zip(launches, map(min, zip(*rounds, strict=True)), strict=True))
    return results


if __name__ == "__main__":
    sides.compare(measure, "us", "cpu", __doc__)
