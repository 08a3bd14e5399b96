"""A study's macros, as DataFrames."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import pandas as pd

from atrisk.errors import AtriskError
from atrisk.warehouse import Warehouse

Columns = str | Sequence[str] | None
#: Rows of spell_id, model, horizon and risk, or the name of a model or table that holds them.
Predictions: TypeAlias = pd.DataFrame | str


def as_list(columns: Columns) -> list[str]:
    if columns is None:
        return []
    return list(columns) if pd.api.types.is_list_like(columns) else [str(columns)]


@dataclass(frozen=True, repr=False)
class StudyTables:
    """`by`, `weights_by` and `keep` name columns of the spells or of the feature model.

    Any other option goes to the macro of the method's name.
    """

    warehouse: Warehouse
    name: str
    relation: str
    features_name: str | None = None
    features_relation: str | None = None

    @classmethod
    def of_models(cls, warehouse: Warehouse, name: str, features: str | None = None) -> Self:
        missing = set(warehouse.project.render("_spell_column_names")) - set(warehouse.model_columns(name))
        if missing:
            raise AtriskError(
                f"The model {name!r} is not a study: it lacks {', '.join(sorted(missing))}. "
                "Name a model that gives every column of an atrisk.spells* macro."
            )
        if features and "spell_id" not in warehouse.model_columns(features):
            raise AtriskError(f"The model {features!r} has no spell_id. Build it with atrisk.features_as_of.")
        return cls(
            warehouse, name, warehouse.relation(name), features, features and warehouse.relation(features)
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, features={self.features_name!r})"

    @property
    def declared(self) -> dict[str, Any]:
        """What the study's model says under `meta: {atrisk: ...}`."""
        project = self.warehouse.project
        return dict(project.node(self.name).config.meta.get("atrisk") or {}) if project.has(self.name) else {}

    @property
    def declared_horizon(self) -> float | None:
        return self.declared.get("horizon")

    @cached_property
    def spell_columns(self) -> list[str]:
        return self.warehouse.schema_of(self.relation).names

    @cached_property
    def feature_columns(self) -> list[str]:
        """The feature model's columns, other than a study's standard ones and those that start with `_`."""
        if not self.features_relation:
            return []
        standard = self.warehouse.project.render("_spell_column_names")
        names = self.warehouse.schema_of(self.features_relation).names
        return [name for name in names if name not in standard and not name.startswith("_")]

    def sql_names(self, columns: Columns) -> list[str]:
        """Columns as quoted SQL, spelt as the warehouse spells them."""
        return [self.warehouse.quote(self._spelling(column)) for column in as_list(columns)]

    def _spelling(self, column: str) -> str:
        known = self.spell_columns + self.feature_columns
        matches = [name for name in known if name.lower() == str(column).lower()]
        if not matches:
            standard = self.warehouse.project.render("_spell_column_names")
            choices = ", ".join(dict.fromkeys(name for name in known if name not in standard)) or "none"
            raise AtriskError(
                f"The study {self.name!r} has no column {column!r}. "
                f"Add it to `keep`, or use one that it has: {choices}."
            )
        return column if column in matches else matches[0]

    def relation_with(self, columns: Columns) -> str:
        """The spells, joined to those of `columns` that only the feature model has."""
        wanted = dict.fromkeys(map(self._spelling, as_list(columns)))
        joined = [self.warehouse.quote(name) for name in wanted if name not in self.spell_columns]
        if not joined:
            return self.relation
        return self.warehouse.subquery(
            f"select spells.*, features.{', features.'.join(joined)}"
            f" from (select * from {self.relation}) as spells"
            f" left join (select * from {self.features_relation}) as features"
            " on spells.spell_id = features.spell_id"
        )

    def sql(self, macro: str, by: Columns = None, **options: Any) -> str:
        """The SQL of a macro that takes the spells first."""
        named = {"group_by": by} | {
            name: options.pop(name, None) for name in ("weights_by", "keep", "between")
        }
        used = {name: as_list(columns) for name, columns in named.items() if as_list(columns)}
        relation = self.relation_with([column for columns in used.values() for column in columns])
        quoted: dict[str, Any] = {name: self.sql_names(columns) for name, columns in used.items()}
        return self.warehouse.sql(macro, relation, **quoted, **options)

    def _rows(self, macro: str, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self.warehouse.query(self.sql(macro, by, **options))

    @contextlib.contextmanager
    def _relation_of(self, rows: Predictions) -> Iterator[str]:
        if isinstance(rows, str):
            project = self.warehouse.project
            written = not project.has(rows) and self.warehouse.exists(self.warehouse.table(rows))
            yield self.warehouse.table(rows) if written else self.warehouse.relation(rows)
            return
        needed = ["spell_id", "model", "horizon", "risk"]
        if missing := [name for name in needed if name not in rows]:
            raise AtriskError(
                f"Predictions need the columns {', '.join(needed)}. These lack {', '.join(missing)}."
            )
        with self.warehouse.staged(rows) as relation:
            yield relation

    def _metric(self, macro: str, predictions: Predictions, by: Columns, **options: Any) -> pd.DataFrame:
        with self._relation_of(predictions) as relation:
            return self._rows(macro, by, predictions=relation, **options)

    def as_of(self, date: object) -> Self:
        """The study as it stood at the end of an earlier day."""
        return replace(self, relation=self.warehouse.subquery(self.sql("rewind", as_of=str(date))))

    def spells(self) -> pd.DataFrame:
        return self.warehouse.query(f"select * from {self.relation}")

    def features(self) -> pd.DataFrame:
        if not self.features_relation:
            raise AtriskError(f"No feature model was named. Use study({self.name!r}, features='...').")
        return self.warehouse.query(f"select * from {self.features_relation}")

    def labels(self, horizon: float | Sequence[float], **options: Any) -> pd.DataFrame:
        return self._rows("labels", horizon=horizon, **options)

    def person_periods(self, periods: int | None = None, **options: Any) -> pd.DataFrame:
        return self._rows("person_periods", periods=periods, **options)

    def period_spans(self, periods: int | None = None, **options: Any) -> pd.DataFrame:
        return self._rows("period_spans", periods=periods, **options)

    def kaplan_meier(self, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._rows("kaplan_meier", by, **options)

    def weighted_kaplan_meier(self, weights_by: Columns, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._rows("weighted_kaplan_meier", by, weights_by=weights_by, **options)

    def cumulative_incidence(self, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._rows("cumulative_incidence", by, **options)

    def survival_summary(self, tau: float, by: Columns = None) -> pd.DataFrame:
        return self._rows("survival_summary", by, tau=tau)

    def compare_groups(
        self, between: Columns, tau: float, by: Columns = None, **options: Any
    ) -> pd.DataFrame:
        return self._rows("compare_groups", by, between=between, tau=tau, **options)

    def vintage(self, times: Sequence[float], by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._rows("vintage", by, times=times, **options)

    def dropout_sensitivity(self, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._rows("dropout_sensitivity", by, **options)

    def intake(self, horizon: float, by: Columns = None, **options: Any) -> pd.DataFrame:
        """Answers declared under the model's `meta: {atrisk: ...}` fill the options that are not given."""
        answers = {
            name: self.declared[name]
            for name in self.warehouse.project.render("_intake_answers")
            if name in self.declared
        }
        return self._rows("intake", by, horizon=horizon, **answers | options)

    def evaluate(self, predictions: Predictions, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._metric("evaluate", predictions, by, **options)

    def calibration(self, predictions: Predictions, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._metric("calibration", predictions, by, **options)

    def lift(self, predictions: Predictions, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._metric("lift", predictions, by, **options)

    def concordance(self, predictions: Predictions, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._metric("concordance", predictions, by, **options)

    def integrated_brier(self, predictions: Predictions, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._metric("integrated_brier", predictions, by, **options)

    def compare_models(self, predictions: Predictions, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._metric("compare_models", predictions, by, **options)

    def monitor(self, scores: Predictions | None = None, by: Columns = None, **options: Any) -> pd.DataFrame:
        """Evaluate stored scores, by default those that `score` wrote for this study."""
        with self._relation_of(f"{self.name}_scores" if scores is None else scores) as relation:
            return self._rows("monitor", by, scores=relation, **options)
