"""Makes the tutorial's dbt project, with simulated bills and usage: `python make_project.py FOLDER`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from atrisk.warehouse import create_project

MONTHS = pd.date_range("2023-01-01", "2026-04-01", freq="MS")
LAST_DAY = pd.Timestamp("2025-12-31")
FEES = {"basic": 20, "pro": 50}


def simulate(customers: int = 6000, seed: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Bills and sessions, to four months after LAST_DAY. Those whose interest fades use less, and leave."""
    random = np.random.default_rng(seed)
    first, plan = random.integers(0, 36, customers), random.choice(list(FEES), customers, p=[0.65, 0.35])
    interest, gone, bills, sessions = random.normal(size=customers), np.zeros(customers, bool), [], []
    for number, month in enumerate(MONTHS):
        paying = np.flatnonzero((first <= number) & ~gone)
        period = {"starts_on": month, "ends_on": month + pd.offsets.MonthEnd()}
        bills.append(pd.DataFrame({"customer_id": paying, **period, "plan": plan[paying]}))
        users = paying.repeat(random.poisson(4 * np.exp(0.6 * interest[paying])))
        seconds = random.integers(0, month.days_in_month * 86400, len(users))
        sessions.append(
            pd.DataFrame({"customer_id": users, "used_at": month + pd.to_timedelta(seconds, "s")})
        )
        risk = np.where(plan == "pro", 0.012, 0.025) * np.exp(-0.9 * interest)
        gone[paying] = random.random(len(paying)) < risk[paying]
        interest = 0.95 * interest + 0.3 * random.normal(size=customers)
    return pd.concat(bills).assign(fee=lambda rows: rows["plan"].map(FEES)), pd.concat(sessions)


def make_project(folder: Path) -> None:
    folder.mkdir()
    create_project(folder)
    bills, sessions = simulate()
    tables = {
        "bills": bills[bills["starts_on"] <= LAST_DAY].astype(
            dict.fromkeys(["starts_on", "ends_on"], "date32[pyarrow]")
        ),
        "sessions": sessions[sessions["used_at"] < LAST_DAY + pd.Timedelta(days=1)],
    }
    for name, rows in tables.items():
        rows.to_parquet(folder / f"{name}.parquet", index=False)
        model = f"{{{{ config(materialized='table') }}}}\n\nselect * from '{name}.parquet'\n"
        (folder / "models" / f"{name}.sql").write_text(model)


if __name__ == "__main__":
    make_project(Path(sys.argv[1]))
