"""Risks past the end of a model's curve: the study's own tail, scaled to each spell."""

from __future__ import annotations

import numpy as np
import pandas as pd

from atrisk._answers.tail import Tail
from atrisk._models.hazard import Chances
from atrisk._models.model import Model
from atrisk._tables import StudyTables

# A spell's place among the others is judged on this last share of the curve.
_LATE = 0.25
_GRID = 2000


class PastTheCurve:
    """`frame` and `survived` describe the open spells that need it, or a sample.

    On average they get the tail's hazard.
    """

    def __init__(self, study: StudyTables, model: Model, frame: pd.DataFrame, survived: np.ndarray) -> None:
        self._model, self._reach = model, model.card.curve_to
        curve = study.without_terms().kaplan_meier()
        self.tail = Tail(curve)
        late = curve[curve["time"] >= (1 - _LATE) * min(self._reach, self.tail.anchor)]
        self._event_share = late["n_event"].sum() / max((late["n_event"] + late["n_competing"]).sum(), 1)
        arriving = self._until_the_end(frame, np.minimum(survived, self._reach)).event_free[:, 0] + 1e-12
        self._mean_hazard = float(np.average(self._late(frame)[0], weights=arriving)) if len(frame) else 0.0

    def added_risk(
        self, frame: pd.DataFrame, start: np.ndarray, ends: np.ndarray, within: Chances
    ) -> np.ndarray:
        """What comes after the curve's end, given the chances up to it."""
        opens = np.maximum(start, self._reach)[:, None]
        spent = self._spent(np.c_[opens, np.maximum(ends, opens)])
        hazard, share = self._late(frame)
        relative = hazard / self._mean_hazard if self._mean_hazard else np.ones(len(frame))
        added = np.where(ends > opens, spent[:, 1:] - spent[:, :1], 0)
        return within.event_free * share[:, None] * -np.expm1(-relative[:, None] * added)

    def _until_the_end(self, frame: pd.DataFrame, start: np.ndarray) -> Chances:
        return self._model.chances(frame, start, np.full((len(frame), 1), self._reach))

    def _late(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each row's hazard of any exit late in the curve, and the event's share of it."""
        risk, free = (
            each[:, 0] for each in self._until_the_end(frame, np.full(len(frame), (1 - _LATE) * self._reach))
        )
        share = np.where(free < 1, risk / np.maximum(1 - free, 1e-300), self._event_share)
        return -np.log(np.maximum(free, 1e-17)), share.clip(max=1)

    def _spent(self, times: np.ndarray) -> np.ndarray:
        """The study's cumulative hazard. Its smooth tail is read off a grid that depends on no row."""
        anchor = max(self.tail.anchor, 1e-9)
        grid = anchor * 1000 ** np.linspace(0, 1, _GRID)
        steps = (
            self.tail.at(np.minimum(times, anchor).ravel())["survival"].to_numpy(float).reshape(times.shape)
        )
        tail = -np.log(np.maximum(self.tail.survival(grid), 1e-300))
        return np.where(times <= anchor, -np.log(np.maximum(steps, 1e-300)), np.interp(times, grid, tail))
