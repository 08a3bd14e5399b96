"""The audit of any training table."""

import contextlib
from collections.abc import Iterator
from typing import Any, TypeAlias

import pandas as pd

from atrisk.warehouse import Warehouse

#: The name of a model, SQL that can follow `from`, or the rows themselves.
TrainingTable: TypeAlias = str | pd.DataFrame


def audit(warehouse: Warehouse, table: TrainingTable, **arguments: Any) -> pd.DataFrame:
    """One row for each signature of a wrong label. `arguments` are those of the macro `label_audit`."""
    with _relation(warehouse, table) as relation:
        return warehouse.macro("label_audit", relation, **arguments)


def label_rates(warehouse: Warehouse, table: TrainingTable, **arguments: Any) -> pd.DataFrame:
    """The positive rate by observation time. `arguments` are those of the macro `label_rates`."""
    with _relation(warehouse, table) as relation:
        return warehouse.macro("label_rates", relation, **arguments)


@contextlib.contextmanager
def _relation(warehouse: Warehouse, table: TrainingTable) -> Iterator[str]:
    if isinstance(table, str):
        yield warehouse.relation(table) if table in warehouse.graph else table
    else:
        with warehouse.staged(table) as relation:
            yield relation
