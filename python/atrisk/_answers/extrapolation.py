"""A study's curve beyond its data, and the value that lies under it."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from atrisk._answers.tail import Tail
from atrisk._study_rows import TERM, Columns, as_list, checked_horizon
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError

MAX_TIMES = 10_000
MAX_GROUPS = 200
_MOST_UNITS = 100_000
_TAIL_STEPS = 400


def checked_times(times: Any) -> np.ndarray:
    listed = list(times) if pd.api.types.is_list_like(times) else [times]
    if not 0 < len(listed) <= MAX_TIMES or not all(
        isinstance(time, numbers.Real) and not isinstance(time, bool) and 0 <= float(time) < math.inf
        for time in listed
    ):
        raise AtriskError(
            f"`times` must be up to {MAX_TIMES:,} numbers that are 0 or more, in the study's unit."
        )
    return np.unique(np.array(listed, float))


@dataclass(frozen=True)
class _Group:
    key: dict[str, Any]
    tail: Tail
    #: The group's rows of term, n and worth; and its curve with the ends of terms as exits.
    terms: pd.DataFrame
    observed: Tail

    def at(self, times: np.ndarray) -> pd.DataFrame:
        rows, anchor = self.observed.at(times), self.observed.anchor
        if self.tail is not self.observed and (beyond := rows["extrapolated"].to_numpy()).any():
            wanted = np.r_[anchor, times[beyond]]
            running = np.array([self.terms["worth"][~(self.terms["term"] <= time)].sum() for time in wanted])
            later = self.tail.at(wanted)
            scale = running[1:] / running[0] * self.observed.curve["survival"].iloc[-1] / later["survival"][0]
            for name in ("survival", "lower", "upper"):
                rows.loc[beyond, name] = later[name][1:].to_numpy() * scale
            rows.loc[beyond, ["family", "note"]] = later[["family", "note"]][1:].to_numpy()
        return rows


def _groups(study: StudyTables, by: Columns, value: str | None) -> Iterator[_Group]:
    study, names = study.whole_spells(), as_list(by)
    keys = "".join(f"{name}, " for name in study.sql_names(names))
    worth = study.warehouse.sql("_double", study.sql_names(value)[0] if value else 1)
    usable = f"{study.relation_with([*names, *as_list(value)])} where {study.warehouse.sql('_is_observed')}"
    sizes = study.warehouse.query(
        f"select {keys}{TERM} as term, cast(sum(stands_for) as bigint) as n, "
        f"sum(stands_for * {worth}) as worth from {usable} group by {keys}{TERM}"
    )
    if sizes.empty:
        raise AtriskError(f"The study {study.name} has no usable spells. Its `excluded` column says why.")
    if names and len(sizes.iloc[:, : len(names)].drop_duplicates()) > MAX_GROUPS:
        raise AtriskError(f"There are over {MAX_GROUPS} groups, each too small for a tail. Use fewer.")
    repeats = study.warehouse.query(
        f"select count(*) as n, count(distinct subject_id) as subjects from {usable}"
    ).iloc[0]
    tables = [sizes, study.kaplan_meier(names, value=value)]
    tables += [study.without_terms().kaplan_meier(names, value=value)] if study.has_terms else []
    columns = list(sizes.columns[: len(names)])
    stacked = pd.concat([table[columns] for table in tables], ignore_index=True)
    number = (
        stacked.groupby(columns, dropna=False).ngroup().to_numpy() if columns else np.zeros(len(stacked), int)
    )
    numbers = np.split(number, np.cumsum([len(table) for table in tables])[:-1])
    for group in np.unique(numbers[1]):
        terms, *curves = (table[own == group] for table, own in zip(tables, numbers, strict=True))
        tails = [Tail(curve, repeats["n"] / repeats["subjects"]) for curve in curves]
        yield _Group(terms[columns].iloc[0].to_dict(), tails[-1], terms, tails[0])


def _by_group(
    study: StudyTables, by: Columns, value: str | None, rows_of: Callable[[_Group], pd.DataFrame]
) -> pd.DataFrame:
    tables = [(group.key, rows_of(group)) for group in _groups(study, by, value)]
    if taken := set(tables[0][0]) & set(tables[0][1]):
        raise AtriskError(
            f"The result has a column `{min(taken)}` of its own. Keep yours under another name."
        )
    return pd.concat([rows.assign(**key)[[*key, *rows]] for key, rows in tables], ignore_index=True)


def extrapolate(study: StudyTables, times: Sequence[float], by: Columns) -> pd.DataFrame:
    wanted = checked_times(times)
    return _by_group(study, by, None, lambda group: pd.DataFrame({"time": wanted}).join(group.at(wanted)))


def lifetime_value(study: StudyTables, value: str, to: float, discount: float, by: Columns) -> pd.DataFrame:
    if checked_horizon(to, "end, `to`,") > _MOST_UNITS:
        raise AtriskError(f"`to` is over {_MOST_UNITS:,} units. Use a larger unit, or an earlier end.")
    if isinstance(discount, bool) or not isinstance(discount, numbers.Real) or not 0 <= float(discount) < 1:
        raise AtriskError(
            "`discount` is a rate for one unit of the study, from 0 up to 1. For 1% a month, pass 0.01."
        )

    def worth_of(group: _Group) -> pd.DataFrame:
        curve = group.observed.curve
        # Where exits come only at whole units, so do those of the tail.
        is_whole = not (curve["time"][curve["n_event"] + curve["n_competing"] > 0] % 1).any()
        fine = [] if is_whole else np.linspace(group.observed.anchor, to, _TAIL_STEPS)
        edges = np.unique(np.r_[np.arange(to), curve["time"], fine, to].clip(max=to))
        starts, widths = edges[:-1], np.diff(edges)
        rows = group.at(starts if is_whole else starts + widths / 2)
        paid = widths * (1 + discount) ** -np.floor(starts)
        units = {name: paid @ rows[name].fillna(rows["survival"]) for name in ("survival", "lower", "upper")}
        n, beyond = group.terms["n"].sum(), rows["extrapolated"]
        mean = group.terms["worth"].sum() / n
        unknown = rows[rows["survival"].isna()]
        row = {
            "n": n,
            "mean_value": mean,
            "lifetime_value": mean * units["survival"],
            "lower": mean * units["lower"],
            "upper": mean * units["upper"],
            "extrapolated": beyond.any(),
            "extrapolated_share": (paid * beyond) @ rows["survival"] / (units["survival"] or np.nan),
        }
        return pd.DataFrame([row]).join(
            (unknown if len(unknown) else rows)[["family", "note"]].tail(1).reset_index(drop=True)
        )

    return _by_group(study, by, value, worth_of)
