"""Findings as a page shows them."""

import pandas as pd

from atrisk._pages import Table

SEVERITY = ["error", "warning", "accepted", "passed", "skipped"]
_MOST_SHOWN = 200


def tally(rows: pd.DataFrame) -> str:
    counts = rows["status"].value_counts()
    verbs = ["failed", "gave a warning", "accepted", "passed", "did not run"]
    parts = [
        f"{counts[status]:,} {verb}" for status, verb in zip(SEVERITY, verbs, strict=True) if status in counts
    ]
    return f"Of {len(rows):,}: {', '.join(parts)}."


def findings_table(rows: pd.DataFrame) -> Table:
    """The gravest come first. Columns before `signature` are groups."""
    rows = rows.sort_values("status", key=lambda status: status.map(SEVERITY.index), kind="stable")[
        :_MOST_SHOWN
    ]
    groups = rows.columns[: rows.columns.get_loc("signature")]
    return Table(
        None,
        [
            (", ".join([row["signature"], *(f"{name} = {row[name]}" for name in groups)]), row["message"])
            for _, row in rows.iterrows()
        ],
        statuses=list(rows["status"]),
    )
