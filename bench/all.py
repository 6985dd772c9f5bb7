"""Runs the benchmarks, each under its aim. Those for a GPU need only this folder and an installed Prong.

all.py                   all that the machine can run, as `make bench` does
all.py gpu               those whose names start so
all.py gpu-launch cpu
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from prong import _native, installation

HERE = Path(__file__).resolve().parent
PREFIX = (Path(_native.__file__).parent / _native.PREFIX).resolve()
RUN = "workloads/run.py"
FROM_C = [PREFIX / "bin/prong_launch_from_c", HERE / "add.ttir"]
ON_GPU, OTHERS = [RUN, "time", "--device=cuda"], "--modules=variants,varied"


def list_parts(folder: Path, chart: Path) -> dict[str, dict[str, list]]:
    """The commands under each heading of each part. They keep results in `folder`."""
    stock, ours = folder / "stock.json", folder / "prong.json"
    return {
        "gpu-kernels": {
            "Kernels on the GPU, beside stock Triton": [
                [*ON_GPU, "--json", stock],
                [*ON_GPU, "--prong=cuda", "--json", ours],
                ["chart.py", stock, ours, chart],
            ],
        },
        "gpu-other-kernels": {
            "Other kernels on the GPU, beside stock Triton": [
                [*ON_GPU, OTHERS, "--json", stock],
                [*ON_GPU, OTHERS, "--prong=cuda", "--against", stock],
            ],
        },
        "gpu-launch": {
            "Launches from Python (aim: 3x, and 5x for the first)": [["launch.py", "--target=cuda"]],
            "A launch from C (aim: at most 0.3 us above the driver's)": [[*FROM_C, "cuda"]],
        },
        "gpu-autotune": {"Cold autotuning (aim: 4x)": [["autotune.py", "--target=cuda"]]},
        "cpu-kernels": {
            "Kernels on the CPU, beside PyTorch (aim: 2x, and none below 0.8x)": [[RUN, "time", "--prong=cpu"]],
            "Other kernels on the CPU": [[RUN, "time", "--prong=cpu", "--modules=varied"]],
        },
        "cpu-threads": {"Beside torch.compile, and beside one thread": [["cpu.py"]]},
        "cpu-launch": {
            "Launches of one program on the CPU (aim: under 3 us)": [["launch.py", "--target=cpu"], [*FROM_C, "cpu"]],
        },
        "compile": {
            "Compiling for sm_90a (aim: 3x, and none slower)": [
                [RUN, "compile", "--stock=cuda:90:32", "--json", stock],
                [RUN, "compile", "--prong=cuda:sm_90a", "--against", stock],
            ],
            "Compiling for gfx942 (aim: 3x, and none slower)": [["amd.py"]],
            "Compiling for cpu (aim: under 100 ms, and none above a second)": [[RUN, "compile", "--prong=cpu"]],
            "A tile of 4 x 65536 on 4 warps (aim: under 2 s)": [["huge_tile.py"]],
            "The compiles of an autotuner": [["autotune.py", "--target=cuda:sm_90a"]],
            "The command (aim: under 60 ms and 150 MB)": [["compile_command.py", PREFIX / "bin/prong"]],
        },
        "growth": {"Growth": [["scaling.py"]]},
    }


def run(command: list) -> bool:
    """Whether it did not fail."""
    if str(command[0]).endswith(".py"):
        command = [sys.executable, HERE / command[0], *command[1:]]
    elif not command[0].exists():
        print(f"Left out, as there is no {command[0]}: `make build` makes it.")
        return True
    tools = Path(installation.option_defaults()["ptxas"]).parent
    environment = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}", "PYTHONWARNINGS": "ignore"}
    return subprocess.run(command, env=environment).returncode == 0


def run_parts(parts: list[dict[str, list]]) -> list[str]:
    """Gives the headings under which a command failed."""
    failed = []
    for heading, commands in (section for part in parts for section in part.items()):
        print(f"\n## {heading}\n", flush=True)
        begin = time.perf_counter()
        if not all([run(command) for command in commands]):
            failed.append(heading)
        print(f"({time.perf_counter() - begin:.0f} s)", flush=True)
    return failed


def main() -> None:
    names = list(list_parts(Path(), Path()))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(names))
    parser.add_argument("--chart", type=Path, default="gpu.svg", help="where to draw the GPU's kernels")
    args = parser.parse_args()
    starts = tuple(args.parts or (name for name in names if shutil.which("nvidia-smi") or not name.startswith("gpu")))
    if unknown := [start for start in starts if not any(name.startswith(start) for name in names)]:
        parser.error(f"no part's name starts with '{unknown[0]}'; they are {', '.join(names)}")
    with tempfile.TemporaryDirectory() as folder:
        parts = list_parts(Path(folder), args.chart)
        if failed := run_parts([parts[name] for name in names if name.startswith(starts)]):
            sys.exit("\nThese failed:\n" + "\n".join(failed))


if __name__ == "__main__":
    main()
