"""Tables of findings, for a person to read."""

import shutil
import textwrap

import click
import pandas as pd

_MARKS = {
    "error": ("FAIL", "red"),
    "warning": ("WARN", "yellow"),
    "accepted": ("ACPT", "cyan"),
    "passed": ("ok", "green"),
    "skipped": ("--", None),
}


def print_findings(title: str, rows: pd.DataFrame) -> None:
    """Each check, with its message under it."""
    groups = list(rows.columns[: rows.columns.get_loc("signature")])
    width = min(shutil.get_terminal_size((100, 24)).columns, 110)
    heading = None
    for row in rows.to_dict("records"):
        if heading != (own := ", ".join([title, *(f"{name} = {row[name]}" for name in groups)])):
            click.secho(f"\n{(heading := own)}", bold=True)
        mark, colour = _MARKS[row["status"]]
        click.echo(f"  {click.style(mark.ljust(4), fg=colour)}  {row['signature']}")
        click.echo(textwrap.fill(row["message"], width, initial_indent=" " * 8, subsequent_indent=" " * 8))


def summary(rows: pd.DataFrame) -> str:
    counts = rows["status"].value_counts()
    names = {"error": "failed", "warning": "warned", "passed": "passed", "skipped": "skipped"}
    names |= {"accepted": "accepted"} if "accepted" in counts else {}
    return ", ".join(f"{counts.get(status, 0)} {name}" for status, name in names.items()) + "."
