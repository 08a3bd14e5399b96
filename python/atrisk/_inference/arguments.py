"""Checks on the arguments of `cox`, `logrank` and their results."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from atrisk.errors import AtriskError

OUTCOME_COLUMNS = {"duration", "exit_at", "exit_type", "cause"}


def require_columns(caller: str, argument: str, columns: list[str], strata: list[str]) -> None:
    if not columns:
        raise AtriskError(f"{caller}: `{argument}` must name at least one column.")
    for name, count in Counter(str(name).lower() for name in columns + strata).items():
        if count > 1:
            raise AtriskError(f"{caller}: `{name}` is named twice. Give each column once, in one role.")
        if name in OUTCOME_COLUMNS:
            raise AtriskError(f"{caller}: `{name}` is part of the outcome. Use columns known at the origin.")


def require_choice(caller: str, argument: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise AtriskError(
            f"{caller}: `{argument}` must be one of {', '.join(map(repr, choices))}, not {value!r}."
        )


def as_times(argument: str, value: float | Iterable[float]) -> np.ndarray:
    times = np.array(list(value) if isinstance(value, Iterable) else [value])
    if (
        times.dtype.kind not in "iuf"
        or times.ndim != 1
        or not len(times)
        or not (np.isfinite(times) & (times >= 0)).all()
    ):
        raise AtriskError(
            f"cox: `{argument}` must be 0 or more, as a number in the study's unit, not {value!r}."
        )
    return times.astype(float)


def as_time(argument: str, value: float) -> float:
    if isinstance(value, Iterable):
        raise AtriskError(f"cox: `{argument}` must be one number in the study's unit, not {value!r}.")
    return float(as_times(argument, value)[0])
