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

from atrisk._models.distributions import Distribution
from atrisk._models.history import SPELLS_PER_DAY
from atrisk._models.model import Model, NewLevelWarning, describe_new_levels
from atrisk._models.predictions import require_features, usable_features
from atrisk._models.training_data import features_query, is_landmarks, overview_of, split_features
from atrisk._outputs import writable_table
from atrisk._scoring.drift import FeatureCheck, check_features
from atrisk._scoring.population import still_at_risk
from atrisk._scoring.store import Slot, last_runs, write_checks, write_scores
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError, CheckFailed

BATCH_ROWS = 100_000
_MAX_REPORTED_LEVELS = 1000


class BrokenFeatures(CheckFailed):
    """A feature on the scoring day is not what the model learnt from."""


@dataclass
class ScoreRun:
    """What one run wrote."""

    table: str
    scored_on: str
    model: str
    horizon: float
    #: The saved model's `card.id`, and the dbt model that its features were read from.
    model_id: str
    feature_model: str | None
    n_scored: int = 0
    #: Spells so old that the horizon would end beyond the model's curve. Their risk is NULL.
    n_beyond_curve: int = 0
    mean_risk: float | None = None
    feature_checks: list[FeatureCheck] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def score_study(
    study: StudyTables,
    model: Model,
    horizon: float | None = None,
    as_of: object = None,
    name: str | None = None,
    force: bool = False,
    on_step: Callable[[str], None] = lambda step: None,
) -> ScoreRun:
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise AtriskError(f"A challenger cannot be named {name!r}. Give some text, such as 'boosted_trial'.")
    warehouse = study.warehouse
    table = writable_table(warehouse, study.name, "scores")
    run = _planned(study, model, horizon, as_of, table.name, name)
    with _scored(study, model, run, force, on_step) as scored:
        if scored:
            on_step(f"Writing {run.table}")
            slot = Slot(run.scored_on, run.horizon, run.model, run.model_id, name)
            write_scores(study, table, slot, scored.risks)
            if run.feature_checks:
                write_checks(study, slot, run.feature_checks, scored.features)
    return run


def rehearse(study: StudyTables, model: Model) -> None:
    """Raises what scoring would raise, and writes nothing."""
    with _scored(study, model, _planned(study, model, None, None, "", None), False, lambda step: None):
        pass


def _planned(
    study: StudyTables, model: Model, horizon: float | None, as_of: object, table: str, name: str | None
) -> ScoreRun:
    card = model.card
    horizon = model.check_horizon(card.horizon if horizon is None else horizon)
    require_scorable(study, model)
    run = ScoreRun(
        table, _scoring_date(study, as_of), name or card.name, horizon, card.id, study.features_name
    )
    if card.study != study.name:
        run.notes.append(f"The model was trained on the study {card.study}, not on {study.name}.")
    elif card.feature_model != study.features_name:
        sources = (
            source or "the study's own columns" for source in (card.feature_model, study.features_name)
        )
        run.notes.append("The model was trained on {}, and is scored on {}.".format(*sources))
    if card.as_of and card.as_of > run.scored_on:
        run.notes.append(
            f"The model learnt from outcomes up to {card.as_of}, so monitoring will flatter these scores."
        )
    return run


@dataclass(frozen=True)
class _Scored:
    #: A select of spell_id, subject_id and risk.
    risks: str
    features: dict[str, Distribution]


@contextlib.contextmanager
def _scored(
    study: StudyTables, model: Model, run: ScoreRun, force: bool, on_step: Callable[[str], None]
) -> Iterator[_Scored | None]:
    warehouse = study.warehouse
    require_features(study, model)
    with still_at_risk(study, run.scored_on, model.card.features, run.notes) as current:
        if not (spells := warehouse.arrow(f"select count(*) from {current.relation}")[0][0].as_py()):
            run.notes.append(f"No spell was at risk on {run.scored_on}, so nothing was written or deleted.")
            yield None
            return
        on_step("Checking the features")
        _, frame = usable_features(current.sampled(min(1.0, 4 * SPELLS_PER_DAY / spells)), model)
        today = {name: Distribution.of(values) for name, values in frame.items()}
        model.check_features(frame)
        run.feature_checks = check_features(model, run.scored_on, today, last_runs(study, run.scored_on))
        _heed(run, force)
        with warehouse.staged(_risks(current, model, run, on_step)) as risks:
            yield _Scored(
                "select spell_id, subject_id, risk"
                f" from (select spell_id, subject_id from {current.relation})"
                f" as spells join {risks} as risks on {warehouse.sql('_as_text', 'spell_id')} = spell_key",
                today,
            )


def _heed(run: ScoreRun, force: bool) -> None:
    broken = [str(check.message) for check in run.feature_checks if check.status == "error"]
    if broken and not force:
        raise BrokenFeatures(
            f"The features of {run.scored_on} look broken, so nothing was scored. {' '.join(broken)} Repair "
            "the data. If the change is meant, fit the model again, or score all the same with --force."
        )
    run.notes += [check.message for check in run.feature_checks if check.message]


def require_scorable(study: StudyTables, model: Model) -> None:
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


def _scoring_date(study: StudyTables, as_of: object) -> str:
    last_day = str(overview_of(study).as_of)
    try:
        date = datetime.date.fromisoformat(str(as_of or last_day)).isoformat()
    except ValueError as error:
        raise AtriskError(f"{as_of!r} is not a date. Write it as YYYY-MM-DD.") from error
    if date > last_day:
        raise AtriskError(
            f"{study.name} is observed only up to {last_day}. To score on {date}, move its as_of and "
            "build it again."
        )
    return date


def _risks(
    current: StudyTables, model: Model, run: ScoreRun, on_step: Callable[[str], None]
) -> Iterator[pa.Table]:
    """Batches of risks, counted into `run`."""
    warehouse, features = current.warehouse, model.card.features
    columns = {"spell_key": warehouse.sql("_as_text", "spell_id"), "survived": "duration"}
    query = features_query(current, f"select spell_id, duration from {current.relation}", columns, features)
    new_levels: dict[str, set[str]] = defaultdict(set)
    total = oldest = 0.0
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
        yield pa.table(
            [pa.array(rows["spell_key"]), pa.array(risk, mask=beyond)], names=["spell_key", "risk"]
        )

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
