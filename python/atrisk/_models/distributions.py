"""A feature's values on one day, in brief, and how two such summaries differ."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from atrisk._models.encoding import kind_of

_POINTS = (np.arange(50) + 0.5) / 50
_MOST_LEVELS = 100
#: A change of scale by this factor, or the loss of all but this part of the values, is a fault.
_FAULTY_SCALE = 7.0
_FAULTY_SHARE = 0.1
#: How rarely sampling alone may give a finding.
_CHANCE = 1e-5


@dataclass(frozen=True)
class Distribution:
    rows: int
    known: int
    #: The share of the known values that each of the commonest has. Numbers are keyed by their text.
    shares: dict[str, float]
    #: Of a number: evenly spaced quantiles; and a low, the middle and a high size of those that are not 0.
    quantiles: list[float]
    sizes: list[float]

    @classmethod
    def of(cls, values: pd.Series) -> Distribution:
        if kind_of(values) != "number":
            counts = values.dropna().astype("string").value_counts()
            shares = counts[:_MOST_LEVELS] / counts.sum()
            return cls(len(values), int(counts.sum()), shares.to_dict(), [], [])
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        numbers = np.sort(numbers[np.isfinite(numbers)])
        levels, counts = np.unique(numbers, return_counts=True)
        commonest = {repr(float(levels[at])): counts[at] / len(numbers) for at in np.argsort(-counts)[:3]}
        sizes = _quantiles(np.sort(np.abs(numbers[numbers != 0])), [0.25, 0.5, 0.9])
        return cls(len(values), len(numbers), commonest, _quantiles(numbers, _POINTS), sizes)

    @property
    def null_share(self) -> float:
        return 1 - self.known / self.rows if self.rows else math.nan

    @property
    def varies(self) -> bool:
        return len(self.shares) > 1

    def share_of(self, value: str) -> float:
        if value in self.shares or not self.quantiles:
            return self.shares.get(value, 0.0)
        return float(np.mean([repr(point) == value for point in self.quantiles]))

    def scale_against(self, reference: Distribution) -> float:
        """The factor that small, middling and large values all changed by at least, or 1."""
        nonzero = min(side.known * (1 - side.share_of("0.0")) for side in (self, reference))
        if not (self.sizes and reference.sizes) or nonzero < 10:
            return 1.0
        with np.errstate(over="ignore"):
            ratios = np.divide(self.sizes, reference.sizes)
        return float(np.clip(1, ratios.min(), ratios.max()))

    def stability_against(self, reference: Distribution) -> float:
        """The population stability index, less what sampling alone could give."""
        if not (self.known and reference.known) or bool(self.quantiles) != bool(reference.quantiles):
            return 0.0
        own, other = (np.maximum(side._binned(reference), 0.01) for side in (self, reference))
        noise = special.chdtri(len(own), _CHANCE) * (1 / self.known + 1 / reference.known)
        return max(0.0, float((own - other) @ np.log(own / other) - noise))

    def _binned(self, reference: Distribution) -> np.ndarray:
        if reference.quantiles:
            edges = np.unique(reference.quantiles[4:-1:5])
            return np.bincount(np.searchsorted(edges, self.quantiles), minlength=len(edges) + 1) / len(
                _POINTS
            )
        shares = [self.share_of(level) for level in list(reference.shares)[:10]]
        return np.array([*shares, 1 - sum(shares)])

    def more_nulls_than(self, reference: Distribution) -> float:
        """The rise in the share of NULLs, or 0 if chance explains it."""
        rise = self.null_share - reference.null_share
        return rise if rise > 0 and _too_few(self.known, self.rows, reference.known, reference.rows) else 0.0

    def fault_against(self, reference: Distribution, growth: float = 1.0) -> str | None:
        """What no change of customers would do, in words. `growth` is the factor that ageing may explain."""
        emptied = self.known * reference.rows < _FAULTY_SHARE * reference.known * self.rows
        rise = self.more_nulls_than(reference)
        if rise and (emptied or (rise > 0.5 and reference.null_share < 0.01)):
            return f"is NULL for {self.null_share:.0%} of the spells, against {reference.null_share:.0%}"
        if not (self.known and reference.known):
            return None
        value, share = next(iter(self.shares.items()))
        if self._lost(1 - share, 1 - reference.share_of(value), reference):
            shown = f"{float(value):g}" if self.quantiles else repr(value)
            return f"is {shown} for {share:.0%} of the spells, against {reference.share_of(value):.0%}"
        familiar = sum(map(self.share_of, reference.shares))
        if not self.quantiles and self._lost(familiar, sum(reference.shares.values()), reference):
            return f"has new levels, such as {value!r}, in place of those"
        scale = self.scale_against(reference)
        if scale > _FAULTY_SCALE * growth or scale < 1 / _FAULTY_SCALE:
            ratio = self.sizes[1] / reference.sizes[1]
            return f"is {ratio:.3g} times as large as" if scale > 1 else f"is 1/{1 / ratio:.3g} of its size"
        return None

    def _lost(self, share: float, before: float, reference: Distribution) -> bool:
        counts = share * self.known, self.known, before * reference.known, reference.known
        return share < _FAULTY_SHARE * before and _too_few(*counts)


def _quantiles(ordered: np.ndarray, points: list[float] | np.ndarray) -> list[float]:
    """The first value at which each share is reached. `np.quantile` would order them again, and slowly."""
    places = np.ceil(len(ordered) * np.asarray(points)).astype(int) - 1
    return ordered[places].tolist() if len(ordered) else []


def _too_few(found: float, among: int, before: float, among_before: int) -> bool:
    """Whether so few are beyond chance, even at a low estimate of the earlier share."""
    if not (among and before > 0) or found >= among:
        return False
    earlier = special.betaincinv(before, among_before - before + 1, 0.01)
    return bool(special.betainc(among - found, found + 1, 1 - earlier) < _CHANCE)
