"""A model of who is censored, for weights that depend on the features.

Spells are put into bands of similar fitted risk of censoring, and the macros estimate G within each band. The
weights therefore still come from the one censoring curve in SQL, and still average 1.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Generic, Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from atrisk._models.blind_spots import hardly_followed
from atrisk._models.cloglog import fit_cloglog, relative_rate
from atrisk._models.encoding import FeatureEncoder
from atrisk._models.training_data import (
    SPAN_COLUMNS,
    StudyT,
    fetch_with_features,
    has_spell,
    one_row_each,
    require_memory,
    spans_of,
)
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError

# "auto" uses the features where they clearly predict censoring.
Censoring = Literal["auto", "features", "marginal"]

BAND = "_censoring_band"
# The band of spells that had almost no chance of being followed to the horizon.
UNOBSERVABLE = -1
MAX_BANDS = 20
_SPELLS_PER_BAND = 200
_FOLLOWED_IN_TOP_BAND = 10
_MIN_CHANCE_OF_FOLLOWING = 0.001
_FORESEEN = 0.05
_SIGNIFICANCE = 0.001
_PERIODS = 16


@dataclass(frozen=True)
class Banded(Generic[StudyT]):
    """A study and the `weights_by` to use with it, which is empty if one censoring curve serves all."""

    study: StudyT
    weights_by: list[str]
    unobservable: int = 0


def check_censoring(censoring: str) -> None:
    if censoring not in get_args(Censoring):
        raise AtriskError(f"censoring cannot be {censoring!r}. Use one of: {', '.join(get_args(Censoring))}.")


@contextlib.contextmanager
def censoring_bands(
    study: StudyT, features: list[str], horizon: float, censoring: Censoring, set_aside: bool = False
) -> Iterator[Banded[StudyT]]:
    """With `set_aside`, spells that no weight can stand in for get the band UNOBSERVABLE."""
    check_censoring(censoring)
    study = study.whole_spells()
    modelled = features and censoring != "marginal"
    bands = _fit_bands(study, features, horizon, censoring == "features", set_aside) if modelled else None
    if bands is None:
        yield Banded(study, [])
        return
    warehouse = study.warehouse
    with warehouse.staged(bands) as staged:
        joined = (
            f"select spells.*, bands.band as {BAND} from (select * from {study.relation}) as spells"
            f" left join {staged} as bands on {warehouse.sql('_as_text', 'spell_id')} = bands.spell_key"
        )
        unobservable = int((bands["band"] == UNOBSERVABLE).sum())
        yield Banded(replace(study, relation=warehouse.subquery(joined)), [BAND], unobservable)


def _fit_bands(
    study: StudyTables, features: list[str], horizon: float, always: bool, set_aside: bool
) -> pd.DataFrame | None:
    warehouse = study.warehouse
    spells = f"select * from {study.relation} where {warehouse.sql('_is_observed')} and entry = 0"
    censored = f"exit_type in ('dropout', 'administrative') and duration < {horizon!r}"
    if not has_spell(study, f"entry = 0 and {censored}"):
        return None

    # The same study with the roles swapped: censoring is its event.
    reverse = warehouse.sql(
        "spells_from_durations",
        warehouse.subquery(spells),
        id="spell_id",
        duration="duration",
        event=censored,
        count="stands_for",
        keep=[f"duration >= {horizon!r} as followed"],
    )
    rows, frame = fetch_with_features(
        study,
        warehouse.sql(
            "period_spans", warehouse.subquery(reverse), _PERIODS, horizon / _PERIODS, ["followed"]
        ),
        SPAN_COLUMNS
        | {
            "stands_for": "stands_for",
            "followed": "followed",
            "spell_key": warehouse.sql("_as_text", "spell_id"),
        },
        features,
    )
    rows, frame = one_row_each(rows, frame)
    encoder = FeatureEncoder.learn(frame)
    require_memory(len(frame), len(encoder.columns))
    matrix = encoder.transform(frame)
    fit = fit_cloglog(matrix, spans_of(rows), _PERIODS)
    relative = relative_rate(matrix, fit.coef)
    chance = np.exp(-fit.baseline.sum() * relative)
    blind = np.zeros(len(rows), bool)
    if set_aside:
        blind = hardly_followed(matrix, rows["followed"].to_numpy(bool), rows["event"].to_numpy(bool))
        # The bands allow for what the linear model foresaw.
        blind &= chance > _FORESEEN
    if not len(fit.coef) or not (
        always or blind.any() or special.chdtrc(len(fit.coef), fit.likelihood_ratio) < _SIGNIFICANCE
    ):
        return None

    followed = np.sort(relative[rows["followed"].to_numpy(bool)])
    if not len(followed):
        return None
    count = np.clip(len(rows) // _SPELLS_PER_BAND, 2, MAX_BANDS)
    edges = np.unique(np.quantile(relative, np.arange(1, count) / count, method="lower"))
    # G reaches 0 in a band where nobody is followed to the horizon, so the riskiest bands are merged.
    band = np.searchsorted(edges[edges < followed[-_FOLLOWED_IN_TOP_BAND:][0]], relative)
    if set_aside:
        band[(chance < _MIN_CHANCE_OF_FOLLOWING) & (relative > followed[-1]) | blind] = UNOBSERVABLE
    return pd.DataFrame({"spell_key": rows["spell_key"], "band": band}).drop_duplicates("spell_key")
