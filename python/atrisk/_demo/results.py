"""The demo's figures, read from its dbt models."""

import pandas as pd

from atrisk.warehouse import Warehouse

# The order of the models in every table.
_MODELS = [
    "truth",
    "observed",
    "snapshot",
    "snapshot_without_tenure",
    "fixed_horizon",
    "hazard",
    "ipcw",
    "recency",
]


def rows_of(warehouse: Warehouse, model: str) -> pd.DataFrame:
    return warehouse.query(f"select * from {warehouse.relation(model)}")


def cohorts(warehouse: Warehouse, study: str) -> pd.DataFrame:
    """A row for each cohort, and a column for each model's mean risk."""
    rows = rows_of(warehouse, f"{study}_cohorts")
    wide = rows.pivot(index="cohort", columns="model", values="risk").loc[rows["cohort"].unique()]
    return wide[[name for name in _MODELS if name in wide]].rename_axis(columns=None).reset_index()


def read(warehouse: Warehouse) -> dict[str, pd.DataFrame]:
    as_they_are = ("simulation_scorecard", "simulation_rates", "retail_scorecard", "lab_curves")
    return {f"{study}_cohorts": cohorts(warehouse, study) for study in ("simulation", "retail")} | {
        name: rows_of(warehouse, name) for name in as_they_are
    }


def lab_summary(curves: pd.DataFrame) -> pd.DataFrame:
    """The estimates at the last month, for the two strongest tilts and for none."""
    last = curves[curves["time"] == curves["time"].max()].set_index("tilt")
    who = {last.index.min(): "low risk", 0: "at random", last.index.max(): "high risk"}
    return (
        last.loc[list(who)]
        .drop(columns=["time", "weighted_note"])
        .rename(index=who)
        .rename_axis("dropouts")
        .reset_index()
    )
