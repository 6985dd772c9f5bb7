"""`python -m prong --compare`. Stock Triton needs a GPU, so without one Prong's `cpu` target takes its place."""

import re

import pytest
import triton
import triton.language as tl
from processes import python

import prong
from prong.patches import Patches

pytestmark = pytest.mark.slow


@triton.jit
def increment(x, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(x + i) + 1)


def test_each_size_is_timed_once_and_the_program_keeps_its_values(cpu, monkeypatch):
    torch = pytest.importorskip("torch")
    from prong import comparison
    from prong.bridge import stock_launches

    x, times = torch.zeros(256), [[3.0, 2.0], [4.0, 1.0], [2.0, 4.0]]

    def measure(name, calls, prepare):
        before = x.sum()
        for call in calls:
            prepare()
            call()
            assert x.sum() > before
        return times.pop(0)

    def try_both(*args, config, **keywords):
        increment.warmup(x, **config.kwargs, grid=(1,))[256 // config.kwargs["BLOCK"], 1, 1](x, 0)
        return [0]

    monkeypatch.setattr(comparison, "device_microseconds", measure)
    tuned = triton.autotune([triton.Config({"BLOCK": size}) for size in (32, 64)], key=[])(increment)
    tuned._bench = try_both
    timer, patches = comparison.Comparison(prong.activation.current_session()), Patches()
    assert timer.report() == "no Triton kernel was timed"
    stock_launches.watch(timer.observe, patches)
    try:
        tuned.run(x, grid=(0,), warmup=True)
        for _ in range(2):
            increment.warmup(x, 32, grid=(1,))[2, 1, 1](x, 32)
    finally:
        patches.undo()
    assert x.tolist() == [4] * 64 + [2] * 192
    assert [line.split() for line in timer.report().splitlines()[1:3]] == [
        ["3.0", "1.0", "3.00x", "increment"],
        ["2.0", "4.0", "0.50x", "increment"],
    ]
    assert timer.report().endswith("2 timed: geometric mean 1.22x, lowest 0.50x")


def test_target_that_stock_triton_lacks_is_a_usage_error():
    result = python("-m", "prong", "--compare", __file__, check=False)
    assert result.returncode == 2 and "--compare needs a GPU" in result.stderr


@pytest.mark.gpu
def test_inductors_kernel_is_timed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import torch\nassert torch.compile(torch.exp)(torch.zeros(1000, device='cuda')).sum() == 1000")
    printed = python("-m", "prong", "--target", "cuda", "--compare", script).stdout
    assert re.search(r"\dx  triton_poi_fused_exp", printed) and "1 timed" in printed
