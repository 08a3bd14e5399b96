"""A study as users hold it. Imports are late, because scikit-learn and the checks take seconds to load."""

from __future__ import annotations

import datetime
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from atrisk._defaults import SMALLEST_CELL
from atrisk._sources import Source
from atrisk._study_rows import Columns, as_list
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError, AtriskWarning
from atrisk.warehouse._given_frames import Frame, as_sql

if TYPE_CHECKING:
    from atrisk._inference import CoxModel, LogRank
    from atrisk._models.backtest import Backtest
    from atrisk._models.censoring import Banded, Censoring
    from atrisk._models.classifiers import Estimator
    from atrisk._models.model import Model
    from atrisk._scoring.run import ScoreRun


class Study(StudyTables):
    """Spells, each from an origin to an exit, with their curves, labels, checks and models.

    `atrisk.spells` and its relatives make one from a frame, and `atrisk.connect(...).study(name)` opens one
    in a dbt project. A method that reshapes it returns another, and leaves this one as it is.
    """

    def declare(
        self,
        *,
        name: str | None = None,
        horizon: float | None = None,
        event_name: str | None = None,
        origin_name: str | None = None,
        subject_name: str | None = None,
        accept: Mapping[str, Any] | None = None,
    ) -> Self:
        """The study with what a dbt model would say in `meta`: a horizon, words and accepted findings."""
        given = {
            "horizon": horizon,
            "event_name": event_name,
            "origin_name": origin_name,
            "subject_name": subject_name,
            "accept": accept,
        }
        own = dict(self.own_declarations) | {key: value for key, value in given.items() if value is not None}
        return replace(
            self, name=name or self.name, declared_by=self.declared_by or self.name, own_declarations=own
        )

    def landmarks(
        self,
        every: str,
        start: str | datetime.date,
        end: str | datetime.date | None = None,
        align: str = "start",
    ) -> Self:
        """Restarts the clock of the open spells at the end of each reference day, such as each "1 month"."""
        sql = self.warehouse.sql("landmarks", self.relation, every, start, end, align)
        # The origin's name no longer says where the clock starts.
        named = self.with_features(None).declare(name=f"{self.name}_landmarks", origin_name="")
        return replace(
            named,
            relation=self.warehouse.kept(sql),
            features_given=True,
            on_day=lambda day: self.landmarks(every, day, day),
        )

    def episodes(
        self,
        every: str | None = None,
        changes: Frame | str | None = None,
        id: str | None = None,
        at: str | None = None,
    ) -> Self:
        """Cuts each spell into pieces, at each step of `every` or at each row of `changes`.

        `id` and `at` are the columns of `changes` that say whose a row is, and when it happened.
        `features_as_of` then gives each piece the features at its start.
        """
        relation, columns = (
            (None, {}) if changes is None else self.warehouse.given(changes, id=id or "", at=at)
        )
        sql = self.warehouse.sql(
            "episodes", self.relation, every, relation, columns.get("id") or None, columns.get("at")
        )
        named = self.with_features(None).declare(name=f"{self.name}_episodes")
        return replace(named, relation=self.warehouse.kept(sql), features_given=True, on_day=None)

    def features_as_of(self, sources: Sequence[Source] = (), keep: Sequence[str] = ()) -> Self:
        """The study with its `keep` columns, and features from `sources` as of each reference time."""
        warehouse, described = self.warehouse, []
        if isinstance(sources, Source) or not all(isinstance(source, Source) for source in sources):
            raise AtriskError(
                "`sources` must be a list of calls to atrisk.event_features or atrisk.snapshot_features."
            )
        for source in sources:
            relation, columns = warehouse.given(source.relation, **source.columns)
            arguments = columns | source.settings
            if "per" in columns:
                arguments["per"] = dict(zip(columns["per"], source.settings["per"], strict=True))
            described.append(warehouse.host.render(source.macro, relation, **arguments))
        return self._with_sources(described, as_sql(as_list(keep), self.spell_columns, self.warehouse))

    def _with_sources(self, described: list[Any], keep: list[str]) -> Self:
        on_day = self.on_day
        return replace(
            self,
            features_name=f"{self.name}_features",
            features_relation=self.warehouse.kept(
                self.warehouse.sql("features_as_of", self.relation, described, keep)
            ),
            features_given=True,
            features_problem=None,
            on_day=on_day and (lambda day: on_day(day)._with_sources(described, keep)),
        )

    def check(self, horizon: float | None = None) -> pd.DataFrame:
        """A row for each check of the spells and features, with its `status` and a `message`."""
        from atrisk.checks import check_study

        return check_study(self, horizon)

    def report(
        self,
        path: str | Path,
        horizon: float | None = None,
        by: Columns = None,
        *,
        backtest: Backtest | None = None,
        model: Model | None = None,
        value: str | None = None,
        smallest_cell: int = SMALLEST_CELL,
    ) -> Path:
        """Writes one HTML page that works offline.

        It covers the models of `backtest`, or of the last `atrisk fit`. With a `model`, by default the
        backtest's, it has a forecast, of the column `value` too, and what drives the risk. No group, cohort
        or bin of under `smallest_cell` subjects is shown.
        """
        from atrisk.report import write_report

        predictions, model = (backtest.predictions, model or backtest.model) if backtest else (None, model)
        return write_report(
            self,
            path,
            horizon,
            by,
            predictions=predictions,
            model=model,
            value=value,
            smallest_cell=smallest_cell,
        )

    def cox(
        self,
        covariates: Columns,
        ties: str = "efron",
        strata: Columns = None,
        *,
        horizon: float | None = None,
        missing: str = "error",
        categorical: Columns = None,
        reference: Mapping[str, Any] | None = None,
    ) -> CoxModel:
        """A cause-specific Cox model, with errors clustered by subject if subjects repeat.

        Args:
            covariates: Kept columns of the spells, or features.
            ties: "efron" or "breslow".
            strata: Columns whose groups each get a baseline hazard of their own.
            horizon: The time of the summary's risk and RMST; by default the study's declared horizon, or else
                one that a tenth of the spells reach.
            missing: For a missing number, "error", "drop" the spell, or add an "indicator" column.
            categorical: Covariates to treat as categories although they hold numbers or dates.
            reference: The level that a category's other levels are compared with, by covariate.
        """
        from atrisk._inference import cox

        return cox(
            self,
            covariates,
            ties,
            strata,
            horizon=horizon,
            missing=missing,
            categorical=categorical,
            reference=reference,
        )

    def logrank(self, by: Columns, strata: Columns = None) -> LogRank:
        """Tests that the groups of `by` share one cause-specific hazard within each group of `strata`."""
        from atrisk._inference import logrank

        return logrank(self, by, strata)

    def fit(
        self,
        construction: str = "hazard",
        horizon: float | None = None,
        estimator: Estimator | None = None,
        *,
        censoring: Censoring = "auto",
        curve_to: float | None = None,
        width: float | None = None,
        sample: float | None = None,
        name: str | None = None,
    ) -> Model:
        """Trains a "hazard", "fixed_horizon" or "ipcw" model on the whole study, unless the checks refuse.

        `estimator` is "auto" (the default), "linear", "boosted" or any scikit-learn classifier. `censoring`
        says whether label weights depend on the features. A hazard's curve reaches `curve_to`, in periods of
        `width`. `sample` is the share of subjects to train on, and `name` what its scores are called.
        """
        from atrisk._models.fitting import Recipe, fit_for_use
        from atrisk.checks import refuse_unsafe_training

        estimator = "auto" if estimator is None else estimator
        recipe = Recipe(
            construction, self.horizon_or_default(horizon), estimator, censoring, curve_to, width, name
        )
        doubts = refuse_unsafe_training(self, recipe.horizon)
        model = fit_for_use(self.sampled(sample), recipe)
        model.card.notes.extend(doubts)
        _warn(model.card.notes)
        return model

    def backtest(
        self,
        horizon: float | None = None,
        constructions: Sequence[str] | None = None,
        estimators: Sequence[Estimator] | Mapping[str, Estimator] | None = None,
        *,
        splits: int = 1,
        split_date: object = None,
        censoring: Censoring = "auto",
        curve_to: float | None = None,
        width: float | None = None,
        sample: float | None = None,
        on_step: Callable[[str], None] = lambda step: None,
    ) -> Backtest:
        """Trains candidates on the study as it stood earlier, tests them on later spells, refits the best.

        By default the candidates are the "auto" and the "linear" hazard. `estimators` may be a list, or a
        dict that names them. `split_date` is the last day of training, or a list of them.
        """
        from atrisk._models.backtest import candidates, run_backtest
        from atrisk.checks import refuse_unsafe_training

        recipes = candidates(
            self.horizon_or_default(horizon), constructions, estimators, censoring, curve_to, width
        )
        on_step("Checking the study")
        doubts = refuse_unsafe_training(self, recipes[0].horizon)
        result = run_backtest(self.sampled(sample), recipes, splits, on_step, split_date)
        result.notes.extend(doubts)
        result.model.card.notes.extend(doubts)
        _warn(result.notes)
        return result

    def predictions(
        self, model: Model, horizon: float | str | None = None, name: str | None = None
    ) -> pd.DataFrame:
        """spell_id, model, horizon and risk for every usable spell, as `evaluate` takes them."""
        from atrisk._models.predictions import predict_study

        return predict_study(self.with_features_of(model), model, horizon, name)

    def censoring_model(self, horizon: float | None = None) -> AbstractContextManager[Banded[Self]]:
        """In a `with` block, gives the `study` and `weights_by` for weights that depend on the features."""
        from atrisk._models.censoring import censoring_bands

        return censoring_bands(self, self.feature_columns, self.horizon_or_default(horizon), "features")

    def score(
        self,
        model: Model,
        horizon: float | str | None = None,
        as_of: object = None,
        on_step: Callable[[str], None] = lambda step: None,
        *,
        name: str | None = None,
        force: bool = False,
        reasons: int = 0,
        extrapolate: bool = False,
    ) -> ScoreRun:
        """Writes the risk of each spell still at risk on `as_of` to `<study>_scores`.

        It replaces only the rows of that date and horizon. With a `name` they are a challenger's, beside
        the main model's. `force` scores even if a feature looks broken. The horizon "lifetime" runs to the
        end of each term. `reasons` stores that many features that raise each risk most. With `extrapolate`,
        spells that are too old for the curve are scored from its tail.
        """
        from atrisk._scoring.run import score_study

        run = score_study(
            self.with_features_of(model), model, horizon, as_of, name, force, on_step, reasons, extrapolate
        )
        _warn(run.notes)
        return run

    def forecast(
        self,
        model: Model,
        times: Sequence[float],
        value: str | None = None,
        by: Columns = None,
        *,
        force: bool = False,
    ) -> pd.DataFrame:
        """The events to expect among the spells open on `as_of`, by each of `times` from that day.

        `value` is a column of what each event loses, such as monthly revenue or a balance. The 95% limits
        allow for chance and for the model's own error. `force` is as for `score`.
        """
        from atrisk._scoring.forecast import forecast

        rows, notes = forecast(self.with_features_of(model), model, times, value, by, force)
        _warn(notes)
        return rows

    def extrapolate(self, times: Sequence[float], by: Columns = None) -> pd.DataFrame:
        """Survival with 95% limits, also beyond the data.

        Those rows are `extrapolated` from a `family` of curves.
        """
        from atrisk._answers.extrapolation import extrapolate

        return extrapolate(self, times, by)

    def lifetime_value(self, value: str, to: float, discount: float = 0, by: Columns = None) -> pd.DataFrame:
        """What a new spell is expected to bring in up to time `to`, with 95% limits.

        `value` is a column of what a spell brings in per unit of time. `discount` is the rate for a unit.
        """
        from atrisk._answers.extrapolation import lifetime_value

        return lifetime_value(self, value, to, discount, by)

    def _repr_html_(self) -> str:
        from atrisk._display import study_html

        return study_html(self)


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, AtriskWarning, stacklevel=3)
