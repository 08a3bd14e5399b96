"""Small tables and studies in the test warehouse."""

import contextlib
import re

import numpy as np
import pandas as pd

from atrisk._study import Study
from support import reference

STATUS = {"c": 0, "e": 1, "k": 2}


def exits(text, **columns):
    """Rows for "1e 2k (1,3]c": an event at 1, a competing event at 2, and entry at 1 with censoring at 3."""
    found = re.findall(r"(?:\(([\d.]+),)?([\d.]+)\]?([cek])", text)
    rows = [
        (index, float(entry or 0), float(time), STATUS[kind])
        for index, (entry, time, kind) in enumerate(found)
    ]
    return pd.DataFrame(rows, columns=["subject_id", "entry", "duration", "status"]).assign(**columns)


def assert_close(actual, expected, tolerance=1e-8):
    """NULL equals NULL, and nothing else."""
    actual, expected = (
        np.asarray(pd.Series(np.ravel(side)).astype("float64")) for side in (actual, expected)
    )
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=True)


class Lab:
    def __init__(self, warehouse, stack: contextlib.ExitStack):
        self.warehouse = warehouse
        self._stack = stack

    def table(self, rows):
        """The relation of a scratch table that holds a frame, a dict of columns or a select's rows."""
        return self._stack.enter_context(
            self.warehouse.staged(pd.DataFrame(rows) if isinstance(rows, dict) else rows)
        )

    def build(self, macro, *arguments, **named):
        """The relation of a scratch table that holds a macro's rows."""
        return self.table(self.warehouse.sql(macro, *arguments, **named))

    def study(self, macro, *arguments, **named):
        return Study(self.warehouse, "study", self.build(macro, *arguments, **named))

    def durations(self, rows, **named):
        """A study of rows in the reference layout, or of text for `exits`. Other columns are kept."""
        rows = exits(rows) if isinstance(rows, str) else rows
        arguments = {
            "id": "subject_id",
            "duration": "duration",
            "event": "status = 1",
            "competing": {"other": "status = 2"},
            "entry": "entry" if "entry" in rows else None,
            "followup": "followup" if "followup" in rows else None,
            "keep": [name for name in rows if name not in ("subject_id", "entry", "duration", "followup")],
        }
        return self.study("spells_from_durations", self.table(rows), **arguments | named)

    def reference(self, name):
        return self.durations(reference.data(name))
