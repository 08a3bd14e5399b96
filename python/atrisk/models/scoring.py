"""Scores the spells that are still at risk, into a warehouse table that keeps every scoring date."""

from __future__ import annotations

import contextlib
import datetime
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from atrisk.errors import AtriskError
from atrisk.models.current_spells import still_at_risk
from atrisk.models.model import Model, NewLevelWarning, describe_new_levels
from atrisk.models.predictions import require_features
from atrisk.models.training_data import features_query, is_landmarks, overview_of, split_features
from atrisk.tables import StudyTables

BATCH_ROWS = 100_000
_MAX_REPORTED_LEVELS = 1000
_RISKS = pa.schema({"spell_key": pa.string(), "risk": pa.float64()})


@dataclass
class ScoreRun:
    """What one run wrote."""

    table: str
    scored_on: str
    model: str
    horizon: float
    n_scored: int = 0
    # Spells so old that the horizon would end beyond the model's curve. Their risk is NULL.
    n_beyond_curve: int = 0
    mean_risk: float | None = None
    notes: list[str] = field(default_factory=list)


def score_study(
    study: StudyTables,
    model: Model,
    horizon: float | None = None,
    as_of: object = None,
    on_step: Callable[[str], None] = lambda step: None,
) -> ScoreRun:
    card, warehouse = model.card, study.warehouse
    horizon = model.check_horizon(card.horizon if horizon is None else horizon)
    run = ScoreRun(f"{study.name}_scores", _scoring_date(study, model, as_of), card.name, horizon)
    if card.study != study.name:
        run.notes.append(f"The model was trained on the study {card.study}, not on {study.name}.")
    if card.as_of and card.as_of > run.scored_on:
        run.notes.append(
            f"The model learnt from outcomes up to {card.as_of}, so monitoring will flatter these scores."
        )

    with contextlib.ExitStack() as stack:
        current = stack.enter_context(still_at_risk(study, run.scored_on))
        require_features(current, model)
        risks = stack.enter_context(warehouse.staged(_risks(current, model, run, on_step)))
        on_step(f"Writing {run.table}")
        warehouse.write(
            run.table,
            f"select spell_id, subject_id, date '{run.scored_on}' as scored_on,"
            f" {warehouse.sql('_as_text', warehouse.text(card.name))} as model,"
            f" {warehouse.sql('_double', horizon)} as horizon, risk"
            f" from (select spell_id, subject_id from {current.relation}) as spells"
            f" join {risks} as risks on {warehouse.sql('_as_text', 'spell_id')} = spell_key",
            replacing=f"scored_on = date '{run.scored_on}'",
        )
    return run


def _scoring_date(study: StudyTables, model: Model, as_of: object) -> str:
    overview, card = overview_of(study), model.card
    if overview.as_of is None:
        raise AtriskError(
            f"{study.name} was built from durations, so it has no date to score on. "
            "Use model.predict, or build the study with atrisk.spells."
        )
    if overview.unit != card.unit:
        raise AtriskError(
            f"The model counts {card.unit}s and {study.name} now counts {overview.unit}s. Fit it again."
        )
    if not model.has_curve and not is_landmarks(study):
        raise AtriskError(
            f"A {card.construction} model gives the risk from the origin only, and the spells at risk "
            "have been running since then. Fit a hazard model, or train on atrisk.landmarks of the study."
        )
    try:
        date = datetime.date.fromisoformat(str(as_of or overview.as_of)).isoformat()
    except ValueError as error:
        raise AtriskError(f"{as_of!r} is not a date. Write it as YYYY-MM-DD.") from error
    if date > overview.as_of:
        raise AtriskError(
            f"{study.name} is observed only up to {overview.as_of}. To score on {date}, move its as_of and "
            "build it again."
        )
    return date


def _risks(
    current: StudyTables, model: Model, run: ScoreRun, on_step: Callable[[str], None]
) -> Iterator[pa.Table]:
    """Batches of risks, counted into `run`. The first is empty, since nobody need be at risk."""
    warehouse, features = current.warehouse, model.card.features
    columns = {"spell_key": warehouse.sql("_as_text", "spell_id"), "survived": "duration"}
    query = features_query(current, f"select spell_id, duration from {current.relation}", columns, features)
    new_levels: dict[str, set[str]] = defaultdict(set)
    total = oldest = 0.0
    yield _RISKS.empty_table()
    for batch in warehouse.batches(query, BATCH_ROWS):
        rows, frame = split_features(current, batch, features)
        survived = rows["survived"].to_numpy(float)
        with warnings.catch_warnings(action="ignore", category=NewLevelWarning):
            risk = model.predict(frame, run.horizon, given_survival_to=survived)
        for name, levels in model.encoder.new_levels(frame).items():
            new_levels[name].update(levels[: _MAX_REPORTED_LEVELS - len(new_levels[name])])
        beyond = np.isnan(risk)
        run.n_scored += int((~beyond).sum())
        run.n_beyond_curve += int(beyond.sum())
        total, oldest = total + np.nansum(risk), survived.max(initial=oldest)
        on_step(f"Scored {run.n_scored:,} spells")
        yield pa.table([pa.array(rows["spell_key"]), pa.array(risk, mask=beyond)], names=_RISKS.names)

    run.mean_risk = float(total / run.n_scored) if run.n_scored else None
    run.notes += [describe_new_levels(name, sorted(levels)) for name, levels in new_levels.items()]
    if run.n_beyond_curve:
        card = model.card
        too_short = (
            f"The model's curve is too short for {run.n_beyond_curve:,} of the "
            f"{run.n_scored + run.n_beyond_curve:,} spells at risk: it ends at {card.curve_to:g} "
            f"{card.unit}s, and the oldest spell needs {oldest + run.horizon:,.1f}. Score a shorter horizon, "
            "fit a longer curve (--curve-to), or train on atrisk.landmarks of the study."
        )
        if not run.n_scored:
            raise AtriskError(too_short)
        run.notes.append(f"{too_short} Their risk is NULL.")
