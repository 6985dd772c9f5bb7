#!/usr/bin/env python3
"""Compiles the workloads for an AMD GPU with stock Triton and with Prong, and compares the times and the code.

It needs no GPU. Each cell of the table gives Triton's figure and then Prong's.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

RUN = Path(__file__).parent / "workloads/run.py"


@dataclass
class Code:
    ms: float
    registers: int
    spills: int
    loop: str
    """The assembly of the loop that has the matrix instructions, if there is one."""

    def count(self, mnemonic: str) -> int:
        return len(re.findall(rf"^\s+(?:{mnemonic})", self.loop, re.MULTILINE))


def main_loop(assembly: str) -> str:
    """The blocks that lie on a cycle with a matrix instruction."""
    blocks = re.split(r"^(?=\.LBB\w+:)", assembly, flags=re.MULTILINE)
    numbers = {block.partition(":")[0]: number for number, block in enumerate(blocks)}
    successors = []
    for number, block in enumerate(blocks):
        jumps = re.findall(r"^\s+s_c?branch\w* (\S+)", block, re.MULTILINE)
        goes_on = number + 1 < len(blocks) and not re.search(r"^\s+s_(branch|endpgm)\b", block, re.MULTILINE)
        successors.append([numbers[label] for label in jumps] + [number + 1] * goes_on)

    def reached_from(start: int) -> set[int]:
        reached, pending = set(), [start]
        while pending:
            new = set(successors[pending.pop()]) - reached
            reached |= new
            pending += new
        return reached

    reach = [reached_from(number) for number in range(len(blocks))]
    for matrix, block in enumerate(blocks):
        if matrix in reach[matrix] and re.search(r"v_(mfma|wmma)", block):
            return "".join(blocks[other] for other in sorted(reach[matrix]) if matrix in reach[other])
    return ""


def compile_all(*flags: str) -> dict[str, Code]:
    """A workload that does not compile is left out."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [sys.executable, RUN, "compile", *flags, "--dump", folder, "--json", folder / "times.json"]
        run = subprocess.run(command, capture_output=True, text=True)
        if not (folder / "times.json").exists():
            sys.exit(run.stdout + run.stderr)
        compiled = {}
        for workload, times in json.loads((folder / "times.json").read_text()).items():
            assembly = (folder / f"{workload}.amdgcn").read_text()
            counts = {key: int(value) for key, value in re.findall(r"^ +\.(\w+)_count: +(\d+)", assembly, re.MULTILINE)}
            scratch_words = int(re.findall(r"\.private_segment_fixed_size: +(\d+)", assembly)[0]) // 4
            spills = max(counts["vgpr_spill"], scratch_words) + counts["sgpr_spill"]
            compiled[workload] = Code(times["ms"], counts["vgpr"], spills, main_loop(assembly))
        return compiled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arch", nargs="?", default="gfx942")
    arch = parser.parse_args().arch
    stock = compile_all("--stock", f"hip:{arch}:{64 if arch.startswith('gfx9') else 32}")
    ours = compile_all("--prong", f"hip:{arch}")

    columns = {
        "Compile, ms": lambda code: round(code.ms),
        "Vector registers": lambda code: code.registers,
        "Spills": lambda code: code.spills,
        "Loop: matrix": lambda code: code.count("v_mfma|v_wmma"),
        "Buffer loads": lambda code: code.count("buffer_load"),
        "Global loads": lambda code: code.count("global_load|flat_load"),
    }
    print("| Workload |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for workload in ours | stock:
        pair = stock.get(workload), ours.get(workload)
        cells = [" / ".join(str(figure(code)) if code else "fails" for code in pair) for figure in columns.values()]
        has_loop = any(code and code.loop for code in pair)
        print(f"| {workload} |", " | ".join(cells if has_loop else [*cells[:3], "", "", ""]), "|")

    both = [(stock[workload], ours[workload]) for workload in stock if workload in ours]
    speedup = statistics.geometric_mean(theirs.ms / own.ms for theirs, own in both)
    print(f"\nOn the {len(both)} that both compile, Prong compiles {speedup:.2f}x as fast (geometric mean).")
    print(f"The worst is {min(theirs.ms / own.ms for theirs, own in both):.2f}x.")
    for label, mean in (("Arithmetic", statistics.fmean), ("Geometric", statistics.geometric_mean)):
        theirs, own = (mean(code.registers for code in side) for side in zip(*both, strict=True))
        print(f"{label} mean of the vector registers: {theirs:.1f} / {own:.1f}.")


if __name__ == "__main__":
    main()
