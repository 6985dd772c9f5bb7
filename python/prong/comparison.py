"""Times each Triton kernel of a program under stock Triton and under Prong; see `python -m prong --compare`."""

import statistics
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.profiler import ProfilerActivity, profile
from triton import OutOfResources

from .bridge.stock_launches import Launch
from .errors import Error, UnavailableError
from .session import Session

_ROUNDS = 15
_Call = Callable[[], None]


@dataclass
class _Row:
    name: str
    stock: float = float("inf")
    prong: float = float("inf")
    problem: str = ""


def _leaves(values: Sequence[Any]) -> Iterator[Any]:
    """The tensors and scalars among arguments. Descriptors and reinterpreted tensors keep theirs in `base`."""
    for value in values:
        if isinstance(value, tuple):
            yield from _leaves(value)
        else:
            yield value if isinstance(value, torch.Tensor) else getattr(value, "base", value)


def _describe(value: Any) -> Hashable:
    """What tells one problem size from another. Floats are left out: a learning rate may change at each step."""
    if isinstance(value, torch.Tensor):
        return value.shape, value.stride()
    return value if isinstance(value, int) and abs(value) < 1 << 31 else None


def _save(values: Sequence[Any]) -> _Call:
    """Gives a function that puts back what the tensors among `values` hold now."""
    storages = (value.untyped_storage() for value in values if isinstance(value, torch.Tensor))
    copies = [(storage, storage.clone()) for storage in {each.data_ptr(): each for each in storages}.values()]

    def restore() -> None:
        for storage, copy in copies:
            storage.copy_(copy)

    return restore


def device_microseconds(name: str, calls: Sequence[_Call], prepare: _Call) -> list[float]:
    """The median time of the kernel `name` that each call launches. They take turns, and `prepare` precedes each."""
    with profile(activities=[ProfilerActivity.CUDA], acc_events=True) as profiler:
        for call in [*calls] * _ROUNDS:
            prepare()
            call()
        torch.cuda.synchronize()
    events = sorted((event for event in profiler.events() if event.name == name), key=lambda e: e.time_range.start)
    if len(events) != len(calls) * _ROUNDS:
        raise UnavailableError(f"PyTorch's profiler saw {len(events)} of {len(calls) * _ROUNDS} launches")
    return [statistics.median(e.device_time for e in events[side :: len(calls)]) for side in range(len(calls))]


class Comparison:
    """The program runs on stock Triton. The first launch of each kernel at each size is timed on both beforehand."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._seen: set[Hashable] = set()
        self._rows: dict[Hashable, _Row] = {}
        # The profiler would give a kernel the name of one that has been unloaded from the same place.
        self._loaded: list[object] = []

    def observe(self, launch: Launch) -> None:
        values = list(_leaves(launch.arguments))
        key = launch.kernel.hash, launch.grid, *map(_describe, values)
        is_recorded = torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()
        if key in self._seen or 0 in launch.grid or is_recorded:
            return
        self._seen.add(key)
        name = launch.kernel.name
        row = self._rows.setdefault((name, launch.call), _Row(name))
        restore, cache = _save(values), self._session.placement.benchmark_cache()

        def prepare() -> None:
            restore()
            if cache is not None:
                cache.zero_()

        try:
            launcher = launch.compile(self._session)
            self._loaded.append((launch.kernel, launcher))
            calls = launch.bind(launch.launcher), launch.bind(launcher)
            stock, prong = device_microseconds(name, calls, prepare)
            row.stock, row.prong = min(row.stock, stock), min(row.prong, prong)
        except (Error, OutOfResources) as error:
            row.problem = str(error).partition("\n")[0]
        finally:
            restore()

    def report(self) -> str:
        """The slowest come last, beside the summary."""
        timed = [row for row in self._rows.values() if row.prong < float("inf")]
        timed.sort(key=lambda row: row.prong / row.stock)
        ratios = [row.stock / row.prong for row in timed]
        lines = [f"{'Triton, us':>10} {'Prong, us':>10} {'speed':>7}  kernel"]
        lines += [f"{row.stock:10.1f} {row.prong:10.1f} {row.stock / row.prong:6.2f}x  {row.name}" for row in timed]
        lines += [f"not timed: {row.name}: {row.problem}" for row in self._rows.values() if row.prong == float("inf")]
        if not timed:
            return "\n".join([*lines[1:], "no Triton kernel was timed"])
        mean = statistics.geometric_mean(ratios)
        return "\n".join([*lines, f"{len(timed)} timed: geometric mean {mean:.2f}x, lowest {ratios[-1]:.2f}x"])
