"""Judges the features of a scoring day by those of training and of the last run."""

from __future__ import annotations

import datetime
import math
from dataclasses import dataclass
from typing import Literal

from atrisk._models.distributions import Distribution
from atrisk._models.encoding import Number
from atrisk._models.history import FeatureHistory, read_histories
from atrisk._models.model import Model

#: The usual bound on the population stability index, and one on a rise in the share of NULLs.
_UNSTABLE = 0.25
_MORE_NULLS = 0.2
#: A change is a shift only if it is this many times what the feature has done in as long a time.
_UNUSUAL = 2.0
#: What a feature is taken to do, if training has too few days to show it.
_UNKNOWN_CHANGE = 0.5
_SEASON_DAYS = 31

Status = Literal["passed", "warning", "error"]


@dataclass(frozen=True)
class FeatureCheck:
    """How one feature looked on a scoring day."""

    feature: str
    status: Status
    null_share: float
    #: Against training: the factor by which its values changed, and its population stability index.
    scale: float | None
    stability: float | None
    message: str | None


@dataclass(frozen=True)
class LastRun:
    """A feature on the latest day on which it passed."""

    scored_on: str
    model_id: str
    values: Distribution


def check_features(
    model: Model, date: str, today: dict[str, Distribution], last_runs: dict[str, LastRun]
) -> list[FeatureCheck]:
    histories = read_histories(model.history)
    checks = []
    for name, values in today.items():
        history, last = histories.get(name), last_runs.get(name)
        if history:
            status, finding = _Judge(history, date, values).verdict(last, model.card.id)
            figures = values.scale_against(history.overall), values.stability_against(history.overall)
        else:
            status, finding = _verdict_without_history(model, name, values, last)
        message = finding and f"`{name}` {finding}."
        scale, stability = figures if history else (None, None)
        checks.append(FeatureCheck(name, status, values.null_share, scale, stability, message))
    return checks


def _day_number(date: str) -> int:
    return datetime.date.fromisoformat(date).toordinal()


class _Judge:
    """A day is sound if it is like training as a whole, or like the nearest sound day, or like its season."""

    def __init__(self, history: FeatureHistory, date: str, today: Distribution) -> None:
        self.history, self.date, self.today = history, _day_number(date), today
        days = [(_day_number(day), values) for day, values in history.days.items()]
        # A value that everybody shares on each day describes the calendar, and not the subjects.
        self.is_calendar = len(days) > 1 and not any(values.varies for _, values in days)
        self.first = days[0][0] if days else self.date
        # A lag, or a feed that began late, is empty at first. That must not excuse it now.
        start = next((index for index, (_, values) in enumerate(days) if values.varies), 0)
        self.days = [(day, values) for day, values in days[start:] if day != self.date]

    def verdict(self, last: LastRun | None, model_id: str) -> tuple[Status, str | None]:
        overall = self.history.overall
        recent = self._unbroken()
        # A run of another model may have been on another scale, rightly.
        if last and last.model_id == model_id:
            recent.append((_day_number(last.scored_on), last.values))
        nearest = sorted(recent, key=lambda reference: abs(reference[0] - self.date))[:1]
        season = [(day, values) for day, values in self.days if self._is_same_season(day)]
        references = [(self.first, overall), *nearest, *season]

        faults = [self._fault(self.today, self.date, values, day) for day, values in references]
        if all(faults):
            return "error", f"{faults[0]} in training"
        if last and not any(
            self._fault(self.today, self.date, values, day) is None for day, values in season
        ):
            fault = self._fault(self.today, self.date, last.values, _day_number(last.scored_on))
            if fault and last.model_id != model_id:
                return "warning", f"{fault} on {last.scored_on}, under the previous model"
        gap = abs(nearest[0][0] - self.date) if nearest else 0
        shifts = [self._shift(values, day, gap) for day, values in references]
        return ("warning", f"{shifts[0]} in training") if all(shifts) else ("passed", None)

    def _is_same_season(self, day: int) -> bool:
        years = round((self.date - day) / 365.25)
        return years != 0 and abs(self.date - day - years * 365.25) <= _SEASON_DAYS

    def _unbroken(self) -> list[tuple[int, Distribution]]:
        """The days that follow on from the first with no fault: a feed may have broken before the fit."""
        kept = self.days[:1]
        for day, values in self.days[1:]:
            if not self._fault(values, day, kept[-1][1], kept[-1][0]):
                kept.append((day, values))
        return kept

    def _growth(self, day: int, since: int) -> float:
        """By how much a running total may have grown between two days."""
        middle = (self.first + self.days[-1][0]) / 2 if since == self.first and self.days else since
        return max(1.0, (day - self.first + 30) / (middle - self.first + 30)) if self.history.ages else 1.0

    def _fault(self, values: Distribution, day: int, reference: Distribution, since: int) -> str | None:
        if self.is_calendar and values.known:
            return None
        return values.fault_against(reference, self._growth(day, since))

    def _shift(self, reference: Distribution, since: int, gap: int) -> str | None:
        today, pairs = self.today, self._pairs(gap)
        usual = max((abs(later.null_share - earlier.null_share) for earlier, later in pairs), default=0)
        if today.more_nulls_than(reference) > _MORE_NULLS + _UNUSUAL * usual:
            return f"is NULL for {today.null_share:.0%} of the spells, against {reference.null_share:.0%}"
        if self.is_calendar:
            return None
        if self.history.ages:
            scale = today.scale_against(reference)
            return (
                f"is {scale:.3g} times as large as"
                if scale > _UNUSUAL * self._growth(self.date, since)
                else None
            )
        changes = [later.stability_against(earlier) for earlier, later in pairs]
        usual = max(changes if len(changes) > 1 else [*changes, _UNKNOWN_CHANGE])
        if (stability := today.stability_against(reference)) > _UNSTABLE + _UNUSUAL * usual:
            return f"has shifted, with a stability index of {stability:.2f}, from its values"
        return None

    def _pairs(self, gap: int) -> list[tuple[Distribution, Distribution]]:
        """Each day of training's last year, after the one that lies `gap` before it, or else the first."""
        days = self._unbroken()
        return [
            (
                next((values for since, values in reversed(days[:index]) if day - since >= gap), days[0][1]),
                later,
            )
            for index, (day, later) in enumerate(days)
            if index and day >= days[-1][0] - 366
        ]


def _verdict_without_history(
    model: Model, name: str, today: Distribution, last: LastRun | None
) -> tuple[Status, str | None]:
    """A model of format 1 knows only each number's mean and spread."""
    if today.rows and not today.known:
        return "error", "is NULL for every spell"
    for feature in model.encoder.features:
        if feature.name == name and isinstance(feature, Number) and today.quantiles:
            size = sum(map(abs, today.quantiles)) / len(today.quantiles)
            too_small = max(map(abs, today.quantiles)) < abs(feature.mean) / 10 < feature.scale * 1e6
            if size > 10 * math.hypot(feature.mean, feature.scale) or (
                too_small and feature.scale < 2 * abs(feature.mean)
            ):
                return "error", f"is about {size:.3g}, against a mean of {feature.mean:.3g} in training"
    fault = last and today.fault_against(last.values)
    return ("warning", f"{fault} on {last.scored_on}") if last and fault else ("passed", None)
