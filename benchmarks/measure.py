"""Time and peak memory of one piece of work."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil


@dataclass(frozen=True)
class Measured:
    seconds: float
    #: How far the resident memory of this process and its children rose.
    megabytes: float
    result: Any


def _resident_bytes() -> int:
    own, total = psutil.Process(), 0
    for process in [own, *own.children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def measure(work: Callable[[], Any], budget: float = 0) -> Measured:
    """The best of up to five runs: it repeats while the runs so far took under `budget` seconds."""
    finished, resident = threading.Event(), [_resident_bytes()]

    def watch() -> None:
        while not finished.wait(0.1):
            resident.append(_resident_bytes())

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    times: list[float] = []
    try:
        while not times or (len(times) < 5 and sum(times) < budget):
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
            # Memory is that of the first run alone.
            if not finished.is_set():
                resident.append(_resident_bytes())
                finished.set()
    finally:
        finished.set()
        watcher.join()
    return Measured(min(times), (max(resident) - resident[0]) / 1e6, result)


def print_table(title: str, rows: list[dict[str, Any]]) -> None:
    """Markdown, ready for docs/benchmarks.md."""

    def cell(value: Any) -> str:
        if not isinstance(value, float):
            return "" if value is None else str(value)
        return (
            f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.2g}"
        )

    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [columns, ["---"] * len(columns), *([cell(row.get(name)) for name in columns] for row in rows)]
    print(f"\n### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)
