"""What commands print. Results go to standard output, and progress to standard error."""

import contextlib
import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from atrisk._wording import number


def print_json(document: Any) -> None:
    """Print one JSON document. A DataFrame in it becomes a list of rows, and NaN becomes null."""
    click.echo(
        json.dumps(json.loads(json.dumps(document, default=_plain), parse_constant=lambda _: None), indent=2)
    )


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return value.to_dict("records")
    if value is pd.NaT or value is pd.NA:
        return None
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def print_table(rows: pd.DataFrame, title: str | None = None, digits: int = 3) -> None:
    table = Table(title=title and Text(title), title_justify="left", box=box.SIMPLE_HEAD)
    for name, column in rows.items():
        numeric = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
        table.add_column(Text(str(name)), justify="right" if numeric else "left", overflow="fold")
    cells = [_cells(column, digits) for _, column in rows.items()]
    for row in zip(*cells, strict=True):
        table.add_row(*map(Text, row))
    console = Console()
    if not console.is_terminal:
        console.width = max(console.width, 120)
    console.print(table)


def _cells(column: pd.Series, digits: int) -> list[str]:
    shown: Callable[[Any], str] = str
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        shown = partial(number, digits=0 if (column.dropna() % 1 == 0).all() else digits)
    elif pd.api.types.is_datetime64_any_dtype(column):
        column = column.astype(str).where(column.notna())
    return ["" if pd.isna(value) else shown(value) for value in column]


@contextlib.contextmanager
def progress(first_step: str) -> Iterator[Callable[[str], None]]:
    """Yields a function that announces the next step: a spinner on a terminal, and a line in a log."""
    console = Console(stderr=True)
    if console.is_terminal:
        with console.status(Text(first_step)) as status:
            yield lambda step: status.update(Text(step))
    else:
        click.echo(first_step, err=True)
        yield lambda step: click.echo(step, err=True)
