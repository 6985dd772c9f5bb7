"""`python -m prong --target T script.py` runs an unchanged script with Prong active."""

import argparse
import atexit
import runpy
import sys
from pathlib import Path

from . import Error, activate


def _compare(target: str) -> None:
    from .bridge import stock_launches
    from .comparison import Comparison
    from .patches import Patches
    from .session import Session

    comparison = Comparison(Session(target, simulate=False))
    stock_launches.watch(comparison.observe, Patches())
    atexit.register(lambda: print(comparison.report()))


def main() -> None:
    parser = argparse.ArgumentParser("python -m prong", description="Runs a script's Triton kernels through Prong.")
    parser.add_argument("--target", default="cpu", help="such as cuda or cuda:sm_90a (default: cpu)")
    parser.add_argument("--simulate", action="store_true", help="run a GPU target's code on the CPU")
    parser.add_argument(
        "--compare", action="store_true", help="run on stock Triton, and time each kernel there and under Prong"
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="the script is a module's name")
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed to the script")
    options = parser.parse_args()
    if not options.is_module and not Path(options.script).exists():
        parser.error(f"there is no file '{options.script}'")
    if options.compare and (options.simulate or options.target == "cpu"):
        parser.error("--compare needs a GPU that stock Triton runs on, such as --target cuda")
    try:
        if options.compare:
            _compare(options.target)
        else:
            activate(options.target, simulate=options.simulate)
    except Error as error:
        sys.exit(str(error))

    sys.argv = [options.script, *options.arguments]
    if options.is_module:
        runpy.run_module(options.script, run_name="__main__", alter_sys=True)
    else:
        if not sys.flags.safe_path:  # Python put the working directory where a script expects its own folder.
            sys.path[0] = str(Path(options.script).resolve().parent)
        runpy.run_path(options.script, run_name="__main__")


if __name__ == "__main__":
    main()
