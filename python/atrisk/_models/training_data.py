"""A study's features beside the rows of a training macro, fetched only if they fit in memory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import duckdb
import numpy as np
import pandas as pd

from atrisk._models.spans import Spans
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError

StudyT = TypeVar("StudyT", bound=StudyTables)

# A value is held as Arrow, as pandas and encoded, and a classifier copies it once more.
_BYTES_PER_VALUE = 32
_WORKING_COLUMNS = 8


@dataclass(frozen=True)
class Overview:
    spells: int
    #: What a fit holds: each episode, and each subject of a row with a count.
    n_rows: int
    late_entrants: int
    unit: str
    as_of: str | None


def overview_of(study: StudyTables) -> Overview:
    first = study.warehouse.sql("_is_first_piece")
    found = study.warehouse.arrow(
        f"select cast(sum(case when {first} then stands_for end) as bigint) as spells, "
        f"cast(sum(stands_for) as bigint) as n_rows,"
        f" cast(sum(case when {first} and entry > 0 then stands_for else 0 end) as bigint) as late_entrants,"
        f" max(unit) as unit, max(as_of) as as_of from {study.relation} where excluded is null"
    ).to_pylist()[0]
    if not found["spells"]:
        raise AtriskError(f"The study {study.name} has no usable spells. Its `excluded` column says why.")
    return Overview(**found | {"as_of": found["as_of"] and str(found["as_of"])})


def is_landmarks(study: StudyTables) -> bool:
    return has_spell(study, study.warehouse.sql("_is_landmark"))


def starting_on(date: str) -> str:
    return f"cast(origin_at as date) = date '{date}'"


def has_spell(study: StudyTables, condition: str) -> bool:
    query = f"select 1 as found from {study.relation} where excluded is null and {condition} limit 1"
    return study.warehouse.arrow(query).num_rows > 0


@cache
def _allowed_memory() -> int:
    # DuckDB's default limit is 80% of what the machine, a container or a Slurm job may use.
    with duckdb.connect() as scratch:
        [(allowed,)] = scratch.sql("select parse_formatted_bytes(current_setting('memory_limit'))").fetchall()
    return int(allowed)


def require_memory(rows: int, columns: int) -> None:
    needed = rows * (columns + _WORKING_COLUMNS) * _BYTES_PER_VALUE
    available = _allowed_memory()
    if needed > available:
        share = available / needed / 2
        digits = -math.floor(math.log10(share))
        raise AtriskError(
            f"Training on {rows:,} rows of {columns:,} columns needs about {needed / 1e9:,.1f} GB, and "
            f"{available / 1e9:,.1f} GB may be used. Train on a share of the subjects, drawn in the "
            f"warehouse: sample={share:.{digits}f}, or --sample {share:.{digits}f}."
        )


def require_one_row_per_spell(study: StudyTables) -> None:
    query = f"select count(spell_id) - count(distinct spell_id) from {study.features_relation}"
    if study.features_relation and (repeated := study.warehouse.arrow(query)[0][0].as_py()):
        raise AtriskError(
            f"{study.features_name} has {repeated:,} rows that repeat a spell_id. "
            "It needs one row per spell: look for a join that multiplies rows."
        )


def features_query(study: StudyTables, rows: str, columns: dict[str, str], features: Sequence[str]) -> str:
    """A select of `columns` (name: SQL over the select `rows`), then of each row's features."""
    selected = [f"{sql} as {name}" for name, sql in columns.items()]
    if not features:
        return f"select {', '.join(selected)} from ({rows}) as chosen"
    # Numbered, so that a feature may have the name of a macro's column.
    aliases = [f"_feature_{index}" for index in range(len(features))]
    read = (
        f"{study.warehouse.quote(name)} as {alias}" for name, alias in zip(features, aliases, strict=True)
    )
    source = study.features_relation or f"{study.relation} where excluded is null"
    return (
        f"select {', '.join(selected)}, _id is null as _unmatched, {', '.join(aliases)}"
        f" from ({rows}) as chosen left join"
        f" (select spell_id as _id, {', '.join(read)} from {source}) as features on spell_id = _id"
    )


def split_features(
    study: StudyTables, fetched: pd.DataFrame, features: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of a `features_query`, as its own columns and the features under their names."""
    own = fetched.shape[1] - len(features)
    if features and fetched["_unmatched"].any():
        raise AtriskError(
            f"{study.features_name} has no row for some usable spells of {study.name}. Run "
            f"`dbt build --select +{study.features_name}`, and filter the study rather than its features."
        )
    return fetched.iloc[:, :own], fetched.iloc[:, own:].set_axis(list(features), axis="columns")


def fetch_with_features(
    study: StudyTables, rows: str, columns: dict[str, str], features: Sequence[str], ordered: bool = True
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`ordered` makes a fit repeatable where row order matters, as it does to trees and to random draws."""
    query = features_query(study, rows, columns, features) + (" order by chosen.spell_id" if ordered else "")
    return split_features(study, study.warehouse.query(query), features)


def one_row_each(rows: pd.DataFrame, frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row as many times as it `stands_for`, with each copy as a subject of its own."""
    counts = rows["stands_for"].to_numpy(np.int64)
    if counts.max(initial=1) == 1:
        return rows, frame
    require_memory(int(counts.sum()), frame.shape[1])
    source = np.repeat(np.arange(len(rows)), counts)
    copies = rows.iloc[source].reset_index(drop=True)
    if "subject_id" in rows:
        copy = np.arange(len(source)) - (np.cumsum(counts) - counts)[source]
        copies["subject_id"] = pd.factorize(rows["subject_id"])[0][source] + copy * len(rows)
    return copies, frame.iloc[source].reset_index(drop=True)


SPAN_COLUMNS = {
    name: name for name in ("first_period", "last_period", "last_weight", "event", "first_weight")
}


def spans_of(rows: pd.DataFrame) -> Spans:
    """The event's spans, from rows of `period_spans`."""
    return Spans(
        rows["first_period"].to_numpy(np.int64),
        rows["last_period"].to_numpy(np.int64),
        rows["last_weight"].to_numpy(float),
        rows["event"].to_numpy(bool),
        rows["first_weight"].to_numpy(float),
    )
