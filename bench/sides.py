"""Runs one measurement on Prong and on stock Triton, each in a new process with empty caches."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable

import triton
from triton.backends.compiler import GPUTarget

import prong


class NoDevice:
    """A driver on which stock Triton compiles for an H100, and launches nothing."""

    def __init__(self):
        self.utils = self
        self.get_current_target = lambda: GPUTarget("cuda", 90, 32)
        self.get_current_device = self.get_current_stream = self.unload_module = lambda *_: 0
        self.get_device_properties = lambda device: {"max_shared_mem": 1 << 16}
        self.get_benchmarker = lambda: lambda call, quantiles: [1.0] * 3
        self.load_binary = lambda *_: (0, 0, 0, 0, 1024)
        self.launcher_cls = lambda *_: lambda *_: None


def choose(target: str, stock: bool, has_device: bool) -> None:
    """Makes one side serve launches. `has_device` says whether stock Triton has a GPU to launch on."""
    if not stock:
        prong.activate(target)
    elif not has_device:
        triton.runtime.driver.set_active(NoDevice())


def measure_in_new_process(target: str, side: str, patience: float | None) -> dict[str, float]:
    """Gives nothing if it takes longer than `patience` seconds."""
    with tempfile.TemporaryDirectory() as caches:
        environment = os.environ | {"TRITON_CACHE_DIR": f"{caches}/triton", "PRONG_CACHE": f"{caches}/prong"}
        command = [sys.executable, sys.argv[0], "--target", target, "--only", side]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, process_group=0) as child:
            try:
                output = child.communicate(timeout=patience)[0]
            except subprocess.TimeoutExpired:
                return {}
            finally:
                if child.returncode is None:
                    os.killpg(child.pid, signal.SIGKILL)  # With its ptxas.
        if child.returncode:
            sys.exit(f"the {side} side failed")
        return json.loads(output)


def compare(
    measure: Callable[[str, bool], dict[str, float]], unit: str, target: str, usage: str, patience: float | None = None
) -> None:
    """The main function of a script whose `measure(target, stock)` gives times by name."""
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--target", default=target)
    parser.add_argument("--only", choices=["prong", "stock"], help="measure one side in this process, and print JSON")
    args = parser.parse_args()
    if args.only:
        print(json.dumps(measure(args.target, args.only == "stock")))
        return
    ours, stock = (
        measure_in_new_process(args.target, "prong", None),
        measure_in_new_process(args.target, "stock", patience),
    )
    print(f"{'':14}{'Prong ' + unit:>12}{'stock ' + unit:>12}{'ratio':>8}")
    for name in ours:
        theirs = f"{stock[name]:12.2f}{stock[name] / ours[name]:7.1f}x" if stock else f"   not done in {patience} s"
        print(f"{name:14}{ours[name]:12.2f}{theirs}")
