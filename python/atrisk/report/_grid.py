"""The times that a report shows. A fixed grid keeps the page small, however many exit times there are."""

import math
from dataclasses import dataclass

import numpy as np

MAX_POINTS = 120
MAX_TICKS = 7
HORIZONS_SHOWN = 4


@dataclass(frozen=True)
class Grid:
    #: The times of a curve. They include the ticks.
    times: list[float]
    #: The few times on an axis and in a table. They include the horizon.
    ticks: list[float]


def time_grid(horizon: float, longest: float) -> Grid:
    """From 0 to the longest duration, but at least to the horizon and at most to a few times that."""
    end = max(horizon, min(longest, HORIZONS_SHOWN * horizon))
    parts = max(
        count
        for count in range(1, 7)
        if end / horizon * count < MAX_TICKS
        and (horizon % count == 0 or count == 1 or (count in (2, 4) and horizon <= 2))
    )
    ticks = [horizon * (index / parts) for index in range(math.floor(end / horizon * parts) + 1)]
    step = _round_step(end / MAX_POINTS)
    points = [float(f"{index * step:.12g}") for index in range(math.floor(end / step) + 1)]
    between = [time for time in points if not np.isclose(time, ticks, rtol=1e-9, atol=0).any()]
    return Grid(sorted(ticks + between), ticks)


def _round_step(at_least: float) -> float:
    power = 10.0 ** math.floor(math.log10(at_least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= at_least)
