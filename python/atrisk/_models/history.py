"""What a model's features looked like on the days of its study, for scoring days to be compared with."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from atrisk._models.distributions import Distribution
from atrisk._models.encoding import kind_of
from atrisk._models.training_data import fetch_with_features, is_landmarks, overview_of
from atrisk._tables import StudyTables

#: A day is summarised from about this many spells.
SPELLS_PER_DAY = 5000
_MOST_DAYS = 37


@dataclass(frozen=True)
class FeatureHistory:
    overall: Distribution
    #: Among the spells at risk on each day, in order.
    days: dict[str, Distribution]
    #: Whether it mostly moves one way for each subject, as tenure, a lifetime total or a balance does.
    ages: bool


def feature_histories(study: StudyTables, features: list[str]) -> str | None:
    """As JSON, which a model holds.

    Episodes and studies without dates are never scored, so they have none.
    """
    overview = overview_of(study)
    if overview.as_of is None or not features or study.has_episodes:
        return None
    as_of, landmarks = pd.Timestamp(overview.as_of), is_landmarks(study)
    days, rows, frame = _landmark_rows(study, features) if landmarks else _spell_rows(study, features, as_of)
    at_risk = {
        str(day.date()): np.flatnonzero(
            rows["first_on"] == day if landmarks else (rows["first_on"] <= day) & (rows["last_on"] >= day)
        )
        for day in days
    }
    # The landmark on as_of has no outcome to learn from, and it is the one to be judged.
    learnt = rows["first_on"] < as_of
    same_subject = rows["subject_id"].eq(rows["subject_id"].shift()).to_numpy()[1:] & landmarks
    histories = {
        name: FeatureHistory(
            Distribution.of(values[learnt]),
            {day: Distribution.of(values.iloc[at]) for day, at in at_risk.items() if len(at)},
            _moves_one_way(values, same_subject),
        )
        for name, values in frame.items()
    }
    return json.dumps({name: dataclasses.asdict(history) for name, history in histories.items()})


def read_histories(text: str | None) -> dict[str, FeatureHistory]:
    return {
        name: FeatureHistory(
            Distribution(**history["overall"]),
            {day: Distribution(**values) for day, values in history["days"].items()},
            history["ages"],
        )
        for name, history in json.loads(text or "{}").items()
    }


def _landmark_rows(study: StudyTables, features: list[str]) -> tuple[pd.Index, pd.DataFrame, pd.DataFrame]:
    day = "cast(origin_at as date)"
    sizes = study.warehouse.query(
        f"select {day} as day, count(*) as n from {study.relation} where excluded is null and {day} < as_of"
        " group by 1 order by 1 desc"
    )
    # About a month apart, so that each season is there whatever the step of the grid.
    spacing = sizes["day"].diff().abs().median() / pd.Timedelta(days=1)
    sizes = sizes[:: max(1, min(len(sizes) // 12, round(28 / spacing))) if spacing > 0 else 1][:_MOST_DAYS]
    listed = ", ".join(f"date '{each.date()}'" for each in sizes["day"]) or "null"
    share = min(1.0, SPELLS_PER_DAY / sizes["n"].median()) if len(sizes) else 1.0
    return pd.Index(sizes["day"][::-1]), *_fetch(study.sampled(share), features, f"{day} in ({listed})")


def _spell_rows(
    study: StudyTables, features: list[str], as_of: pd.Timestamp
) -> tuple[pd.Index, pd.DataFrame, pd.DataFrame]:
    days = pd.Index([as_of - pd.DateOffset(months=back) for back in reversed(range(_MOST_DAYS))])
    share = min(1.0, 10 * SPELLS_PER_DAY / overview_of(study).spells)
    return days, *_fetch(study.sampled(share), features, "true")


def _fetch(study: StudyTables, features: list[str], condition: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    columns = {
        "subject_id": "subject_id",
        "first_on": "cast(origin_at as date)",
        "last_on": "coalesce(exit_known_on - 1, as_of)",
    }
    rows = (
        f"select spell_id, subject_id, origin_at, exit_known_on, as_of from {study.relation}"
        f" where excluded is null and {condition}"
    )
    rows, frame = fetch_with_features(study, rows, columns, features, ordered=False)
    order = np.lexsort((rows["first_on"], pd.factorize(rows["subject_id"])[0]))
    return rows.iloc[order], frame.iloc[order]


def _moves_one_way(values: pd.Series, same_subject: np.ndarray) -> bool:
    if kind_of(values) != "number":
        return False
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    rises, falls = (
        ((numbers[1:] > numbers[:-1]) & same_subject).sum(),
        ((numbers[1:] < numbers[:-1]) & same_subject).sum(),
    )
    return bool(max(rises, falls) > 4 * min(rises, falls))
