"""How studies, models and backtests show in a notebook."""

from __future__ import annotations

import html
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from atrisk._study_rows import StudyRows

_MOST_NAMED = 20


def card_html(
    title: str, lines: Iterable[str], table: pd.DataFrame | None = None, notes: Iterable[str] = ()
) -> str:
    def paragraphs(texts: Iterable[str]) -> str:
        return "".join(f"<p>{html.escape(text)}</p>" for text in texts)

    rows = (
        ""
        if table is None
        else table.to_html(index=False, border=0, na_rep="", float_format="{:,.4g}".format)
    )
    return f"<div><strong>{html.escape(title)}</strong>{paragraphs(lines)}{rows}{paragraphs(notes)}</div>"


def features_line(names: list[str]) -> str:
    more = f", and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return f"Features: {', '.join(names[:_MOST_NAMED]) or 'none'}{more}."


def study_html(study: StudyRows) -> str:
    outcomes = study.warehouse.query(
        "select coalesce('excluded: ' || excluded, cause, replace(exit_type, 'administrative', 'still open'))"
        " as outcome, cast(sum(stands_for) as bigint) as spells, count(distinct subject_id) as subjects,"
        f" max(unit) as unit, max(as_of) as as_of from {study.relation} group by 1 order by 2 desc, 1"
    )
    last_day = outcomes["as_of"].max()
    clock = f"In {outcomes['unit'].max()}s" + (
        "." if pd.isna(last_day) else f", observed through {last_day:%Y-%m-%d}."
    )
    lines = (
        [clock, study.features_problem or features_line(study.feature_columns)]
        if len(outcomes)
        else ["No rows."]
    )
    return card_html(f"Study {study.name}", lines, outcomes.drop(columns=["unit", "as_of"]))
