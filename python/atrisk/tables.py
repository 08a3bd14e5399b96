"""A study's macros, as DataFrames."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import pandas as pd

from atrisk import contract
from atrisk.errors import AtriskError
from atrisk.outputs import output_table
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
    #: Whether the caller named the feature model, and if not, why the study's own cannot be used.
    features_given: bool = True
    features_problem: str | None = None

    @classmethod
    def of_models(cls, warehouse: Warehouse, name: str, features: str | None = None) -> Self:
        if missing := contract.missing_spell_columns(warehouse, warehouse.model_columns(name)):
            raise AtriskError(
                f"The model {name!r} is not a study: it lacks {', '.join(missing)}. "
                "Name a model that gives every column of an atrisk.spells* macro."
            )
        name = warehouse.graph[name].name
        study = cls(warehouse, name, warehouse.relation(name), features_given=features is not None)
        if features:
            return study.with_features(features)
        try:
            return study.with_features(contract.feature_model(warehouse, name))
        except AtriskError as error:
            # Curves need no features, so this waits until something does.
            return replace(study, features_problem=str(error))

    def with_features(self, name: str | None) -> Self:
        """The study's own name stands for its kept columns."""
        warehouse = self.warehouse
        if name is None or warehouse.graph[name].name == self.name:
            return replace(self, features_name=None, features_relation=None, features_problem=None)
        if "spell_id" not in warehouse.model_columns(name):
            raise AtriskError(f"The model {name!r} has no spell_id. Build it with atrisk.features_as_of.")
        relation = warehouse.relation(name)
        return replace(self, features_name=name, features_relation=relation, features_problem=None)

    def with_features_of(self, model: Any) -> Self:
        """A fitted model reads the features that it was trained on, unless the caller named others."""
        if self.features_given or model.card.study != self.name:
            return self
        return self.with_features(model.card.feature_model)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, features={self.features_name!r})"

    @property
    def declared(self) -> dict[str, Any]:
        """What the study's model says under `meta: {atrisk: ...}`."""
        return contract.declared(self.warehouse.graph, self.name)

    @property
    def declared_horizon(self) -> float | None:
        return self.declared.get("horizon")

    @cached_property
    def has_dates(self) -> bool:
        return bool(
            self.warehouse.arrow(f"select 1 as found from {self.relation} where as_of is not null limit 1")
        )

    @cached_property
    def spell_columns(self) -> list[str]:
        return self.warehouse.schema_of(self.relation).names

    @cached_property
    def feature_source_columns(self) -> list[str]:
        """The columns of the feature model, or without one those of the study."""
        if self.features_problem:
            raise AtriskError(self.features_problem)
        return self.warehouse.schema_of(self.features_relation or self.relation).names

    @cached_property
    def feature_columns(self) -> list[str]:
        """Those of them that a model learns from."""
        return contract.feature_columns(self.warehouse, self.feature_source_columns)

    def sql_names(self, columns: Columns) -> list[str]:
        """Columns as quoted SQL, spelt as the warehouse spells them."""
        return [self.warehouse.quote(self._spelling(column)) for column in as_list(columns)]

    def _spelling(self, column: str) -> str:
        def matching(names: list[str]) -> list[str]:
            return [name for name in names if name.lower() == str(column).lower()]

        matches = matching(self.spell_columns)
        if column not in matches and not (matches and self.features_problem):
            matches += matching(self.feature_source_columns)
        if not matches:
            known = contract.feature_columns(self.warehouse, self.spell_columns) + self.feature_columns
            choices = ", ".join(dict.fromkeys(known)) or "none"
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
            yield self._named_table(rows)
            return
        needed = ["spell_id", "model", "horizon", "risk"]
        if missing := [name for name in needed if name not in rows]:
            raise AtriskError(
                f"Predictions need the columns {', '.join(needed)}. These lack {', '.join(missing)}."
            )
        with self.warehouse.staged(rows) as relation:
            yield relation

    def _named_table(self, name: str) -> str:
        warehouse, tables = self.warehouse, []
        if name not in warehouse.graph:
            roles = [
                role for role in ("scores", "predictions") if name == contract.companion_name(self.name, role)
            ]
            tables = [output_table(warehouse, self.name, role).relation for role in roles] or [
                warehouse.table(name)
            ]
        return next(filter(warehouse.exists, tables), None) or warehouse.relation(name)

    def _metric(self, macro: str, predictions: Predictions, by: Columns, **options: Any) -> pd.DataFrame:
        with self._relation_of(predictions) as relation:
            return self._rows(macro, by, predictions=relation, **options)

    def where(self, condition: str) -> Self:
        """The spells that meet a SQL condition."""
        return replace(
            self, relation=self.warehouse.subquery(f"select * from {self.relation} where {condition}")
        )

    def among_subjects(self, share: float, purpose: str) -> str:
        """A condition that holds for a share of the subjects, the same ones on every engine and in
        every run.
        """
        subject = self.warehouse.sql("_as_text", "subject_id")
        return f"md5('{purpose}:' || {subject}) < '{int(share * 16**8):08x}'"

    def sampled(self, share: float | None) -> Self:
        if share is None or share == 1:
            return self
        if not isinstance(share, float) or not 0 < share < 1:
            raise AtriskError(f"The sample is {share!r}. Give the share of subjects to keep, such as 0.1.")
        return self.where(self.among_subjects(share, "sample"))

    def as_of(self, date: object) -> Self:
        """The study as it stood at the end of an earlier day."""
        return replace(self, relation=self.warehouse.subquery(self.sql("rewind", as_of=str(date))))

    def spells(self) -> pd.DataFrame:
        return self.warehouse.query(f"select * from {self.relation}")

    def features(self) -> pd.DataFrame:
        if self.features_relation:
            return self.warehouse.query(f"select * from {self.features_relation}")
        columns = ", ".join(["spell_id", *map(self.warehouse.quote, self.feature_columns)])
        return self.warehouse.query(f"select {columns} from {self.relation} where excluded is null")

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

    def survival_summary(self, tau: float, by: Columns = None, **options: Any) -> pd.DataFrame:
        return self._rows("survival_summary", by, tau=tau, **options)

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
        with self._relation_of(
            contract.companion_name(self.name, "scores") if scores is None else scores
        ) as relation:
            return self._rows("monitor", by, scores=relation, **options)
