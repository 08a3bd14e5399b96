"""The aggregates behind a report. Each is asked of the warehouse once, and no row of a subject leaves it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from atrisk import _contract as contract
from atrisk._outputs import output_table
from atrisk._study_rows import Columns, as_list
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError
from atrisk.report._grid import time_grid

MAX_GROUPS = 100
MAX_COHORTS = 40
MISSING_GROUP = "(missing)"
#: The top shares of the lift chart.
TOP_SHARES = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1]

# The longest span of origins, in days, that each kind of cohort shows in about 20 rows.
_COHORT_SPANS = {"day": 20, "week": 140, "month": 610, "quarter": 1830, "year": float("inf")}
_SPELLS_PER_BIN = 100


@dataclass(frozen=True)
class ModelFigures:
    """Stored predictions at one horizon. The models are in order of Brier score."""

    horizon: float
    evaluation: pd.DataFrame
    against_null: pd.DataFrame
    calibration: pd.DataFrame
    lift: pd.DataFrame


class Figures:
    def __init__(
        self,
        study: StudyTables,
        horizon: float | None = None,
        by: Columns = None,
        predictions: pd.DataFrame | None = None,
    ) -> None:
        self.study, self._predictions = study, predictions
        self.horizon = study.horizon_or_default(horizon)
        self.by = as_list(by)
        self._grouped = self._with_group() if self.by else study
        self.counts = self._count()
        self.unit: str = self.counts["unit"]
        self.grid = time_grid(self.horizon, float(self.counts["longest"]))

    def _with_group(self) -> StudyTables:
        """The study with the `by` columns as one text, so that a user's names never meet a macro's."""
        warehouse = self.study.warehouse
        texts = ", ".join(
            f"coalesce({warehouse.sql('_as_text', name)}, '{MISSING_GROUP}')"
            for name in self.study.sql_names(self.by)
        )
        standard = ", ".join(contract.spell_columns(warehouse))
        relation = warehouse.subquery(
            f"select {standard}, concat_ws(', ', {texts}) as segment from {self.study.relation_with(self.by)}"
        )
        grouped = replace(self.study, relation=relation, features_name=None, features_relation=None)
        groups = warehouse.query(
            f"select count(distinct segment) as n from {relation} where excluded is null"
        )["n"].item()
        if groups > MAX_GROUPS:
            raise AtriskError(
                f"{', '.join(self.by)} makes {groups:,} groups, and a report shows at most {MAX_GROUPS}. "
                "Choose a coarser column, or add one with bands to the study's `keep`."
            )
        return grouped

    def _count(self) -> pd.Series:
        counted = {
            "usable": "excluded is null",
            "excluded": "excluded <> 'origin_after_as_of'",
            "event": "exit_type = 'event'",
            "competing": "exit_type = 'competing'",
            "dropout": "exit_type = 'dropout'",
            "immature": f"followup < {self.horizon!r}",
            "repeating": "repeats and excluded is null",
        }
        columns = ", ".join(
            f"count(case when {test} then 1 end) as n_{name}" for name, test in counted.items()
        )
        counts = self.study.warehouse.query(
            f"select {columns}, max(unit) as unit, max(as_of) as as_of, max(duration) as longest,"
            " max(followup) as longest_followup, min(entry) as first_entry,"
            " min(case when excluded is null then origin_at end) as first_origin,"
            " max(case when excluded is null then origin_at end) as last_origin"
            f" from {self.study.relation}"
        ).iloc[0]
        if not counts["n_usable"]:
            raise AtriskError(
                f"{self.study.name} has no usable spell, so there is nothing to report. "
                "If it has rows, its column `excluded` says why each is unusable."
            )
        return counts

    @cached_property
    def intake(self) -> pd.DataFrame:
        return self.study.intake(self.horizon)

    @cached_property
    def causes(self) -> pd.DataFrame:
        return self.study.cumulative_incidence(times=self.grid.times)

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The event's incidence with its limits, beside the risk set and the naive estimates."""
        limits = self.causes.loc[self.causes["cause"] == "event", ["time", "lower", "upper"]]
        curve = self.study.kaplan_meier(times=self.grid.times)
        return curve.drop(columns=["lower", "upper"]).merge(limits, on="time")

    def at_horizon(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[(rows["time"] - self.horizon).abs() <= 1e-12 * self.horizon]

    @cached_property
    def group_curves(self) -> pd.DataFrame:
        curves = self._grouped.cumulative_incidence("segment", times=self.grid.times)
        return curves[curves["cause"] == "event"]

    @cached_property
    def groups(self) -> pd.DataFrame:
        """One row for each group, with its rate at the horizon. The highest rate comes first."""
        summary = self._grouped.survival_summary(self.horizon, "segment").drop(columns="note")
        rows = summary.merge(self.at_horizon(self.group_curves), on="segment")
        return rows.sort_values(["incidence", "segment"], ascending=[False, True])

    @cached_property
    def vintage(self) -> pd.DataFrame | None:
        """The latest cohorts, each with its `name`. None for a study with no dates."""
        if pd.isna(self.counts["first_origin"]):
            return None
        days = (self.counts["last_origin"] - self.counts["first_origin"]).days
        kind = next(kind for kind, span in _COHORT_SPANS.items() if days <= span)
        rows = self.study.vintage(self.grid.ticks[1:], cohort=kind)
        rows = rows[rows["cohort"].isin(rows["cohort"].drop_duplicates().nlargest(MAX_COHORTS))]
        frequency, pattern = {
            "month": ("M", "%b %Y"),
            "quarter": ("Q", "%Y Q%q"),
            "year": ("Y", "%Y"),
        }.get(kind, ("D", "%Y-%m-%d"))
        return rows.assign(kind=kind, name=rows["cohort"].dt.to_period(frequency).dt.strftime(pattern))

    @cached_property
    def label_rates(self) -> pd.DataFrame | None:
        """The snapshot and correct labels' rates by observation time. None where that is not known.

        The horizon is an edge of the bins, so that no bin mixes mature and immature spells.
        """
        if pd.isna(self.counts["longest_followup"]):
            return None
        horizon, beyond = self.horizon, float(self.counts["longest_followup"]) - self.horizon
        young, mature = self.counts["n_immature"], self.counts["n_usable"] - self.counts["n_immature"]
        young_bins, mature_bins = (min(max(n // _SPELLS_PER_BIN, 1), 8) for n in (young, mature))
        labels = self.study.sql("labels", horizon=horizon, keep=["followup", "exit_type"])
        rows = self.study.warehouse.query(
            f"""
            select
                avg(followup) as time,
                count(*) as n,
                sum(case when exit_type = 'event' then 1 else 0 end) as n_so_far,
                sum(label * label_weight) / nullif(sum(label_weight), 0) as correct
            from ({labels}) as labels
            where label_status <> 'late_entry'
            group by case
                when followup < {horizon!r} then floor({young_bins} * followup / {horizon!r}) - {young_bins}
                else least(
                    floor({mature_bins} * (followup - {horizon!r}) / {beyond or 1!r}), {mature_bins - 1}
                )
            end
            order by 1
            """
        )
        return rows.assign(snapshot=rows["n_so_far"] / rows["n"]) if len(rows) else None

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The incidence over time, with a column for each scenario."""
        rows = self.study.dropout_sensitivity(multipliers=[0.5, 1, 2], times=self.grid.times)
        return rows.pivot(index="time", columns="scenario", values="incidence").reset_index()

    @cached_property
    def models(self) -> ModelFigures | None:
        """From `<study>_predictions`, at the horizon nearest to the report's. None if there are none."""
        study, warehouse = self.study, self.study.warehouse
        given = self._predictions
        stored = (
            output_table(warehouse, study.name, "predictions").relation
            if given is None
            else warehouse.kept(given)
        )
        if not warehouse.exists(stored):
            return None
        horizons = warehouse.query(f"select distinct horizon from {stored} where horizon > 0")["horizon"]
        if horizons.empty:
            return None
        horizon = float(min(sorted(horizons), key=lambda stored: abs(stored - self.horizon)))
        chosen = warehouse.subquery(
            f"select * from {stored} where horizon = {warehouse.sql('_double', repr(repr(horizon)))}"
        )

        def metric(macro: str, **options: Any) -> pd.DataFrame:
            return warehouse.query(study.sql(macro, predictions=chosen, **options))

        comparison = metric("compare_models")
        return ModelFigures(
            horizon,
            metric("evaluate").sort_values(["brier", "model"]),
            comparison[comparison["reference"] == "null model"],
            metric("calibration"),
            metric("lift", top=TOP_SHARES),
        )
