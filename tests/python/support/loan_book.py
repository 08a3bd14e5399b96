"""Loans that fall behind month by month. Each month, 30% of those that are two payments late are sold."""

import numpy as np
import pandas as pd

#: From 0, 1, 2 and 3 payments late to each of them. Three is default.
MOVES = np.array([[0.975, 0.025, 0, 0], [0.55, 0.15, 0.3, 0], [0.15, 0.1, 0.25, 0.5], [0, 0, 0, 1]])
MONTH_ENDS = pd.date_range("2023-01-31", "2025-12-31", freq="ME")


def loan_book(seed, size, sold=0.3):
    """The panel, and the true chance of default within 12 months."""
    rng = np.random.default_rng(seed)
    start, late, held = rng.integers(0, len(MONTH_ENDS), size), np.zeros(size, int), np.ones(size, bool)
    rows = []
    for index, month_end in enumerate(MONTH_ENDS):
        moved = (rng.random(size)[:, None] > MOVES.cumsum(axis=1)[late]).sum(axis=1)
        late = np.where(start < index, moved, 0)
        on = np.flatnonzero(held & (start <= index))
        rows.append(
            pd.DataFrame(
                {"loan": on, "month_end": month_end, "funded": MONTH_ENDS[start[on]], "late": late[on]}
            )
        )
        held &= (late < 3) & ~((late == 2) & (rng.random(size) < sold))
    return pd.concat(rows), np.linalg.matrix_power(MOVES, 12)[0, 3]
