"""A study as users hold it. Imports are late, because scikit-learn and the checks take seconds to load."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from atrisk.errors import AtriskWarning
from atrisk.tables import Columns, StudyTables

if TYPE_CHECKING:
    from atrisk.inference import CoxModel, LogRank
    from atrisk.models.backtest import Backtest
    from atrisk.models.censoring import Banded, Censoring
    from atrisk.models.classifiers import Estimator
    from atrisk.models.model import Model
    from atrisk.scoring.run import ScoreRun


class Study(StudyTables):
    """A study's tables, with the models and checks that work on them."""

    def check(self, horizon: float | None = None) -> pd.DataFrame:
        from atrisk.checks import check_study

        return check_study(self, horizon)

    def cox(
        self, covariates: Columns, ties: str = "efron", strata: Columns = None, **options: Any
    ) -> CoxModel:
        from atrisk.inference import cox

        return cox(self, covariates, ties, strata, **options)

    def logrank(self, by: Columns, strata: Columns = None) -> LogRank:
        from atrisk.inference import logrank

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
    ) -> Model:
        """Trains a "hazard", "fixed_horizon" or "ipcw" model on the whole study, unless the checks refuse.

        `estimator` is "linear" (the default), "boosted" or any scikit-learn classifier. `censoring` says
        whether label weights depend on the features. A hazard's curve reaches `curve_to`, in periods of
        `width`. `sample` is the share of subjects to train on.
        """
        from atrisk.checks import refuse_unsafe_training
        from atrisk.models.fitting import Recipe, fit_for_use, horizon_for

        estimator = "linear" if estimator is None else estimator
        recipe = Recipe(construction, horizon_for(self, horizon), estimator, censoring, curve_to, width)
        doubts = refuse_unsafe_training(self, recipe.horizon)
        model = fit_for_use(self.sampled(sample), recipe)
        model.card.notes.extend(doubts)
        _warn(model.card.notes)
        return model

    def backtest(
        self,
        horizon: float | None = None,
        constructions: Sequence[str] | None = None,
        estimators: Sequence[Estimator] | None = None,
        *,
        splits: int = 1,
        split_date: object = None,
        censoring: Censoring = "auto",
        curve_to: float | None = None,
        sample: float | None = None,
        on_step: Callable[[str], None] = lambda step: None,
    ) -> Backtest:
        """Trains candidates on the study as it stood earlier, tests them on later spells, refits the best.

        By default the candidates are all three constructions, each linear and boosted. `split_date` is
        the last day of training, or a list of them.
        """
        from atrisk.checks import refuse_unsafe_training
        from atrisk.models.backtest import candidates, run_backtest
        from atrisk.models.fitting import horizon_for

        recipes = candidates(horizon_for(self, horizon), constructions, estimators, censoring, curve_to)
        on_step("Checking the study")
        doubts = refuse_unsafe_training(self, recipes[0].horizon)
        result = run_backtest(self.sampled(sample), recipes, splits, on_step, split_date)
        result.notes.extend(doubts)
        result.model.card.notes.extend(doubts)
        _warn(result.notes)
        return result

    def predictions(
        self, model: Model, horizon: float | None = None, name: str | None = None
    ) -> pd.DataFrame:
        """spell_id, model, horizon and risk for every usable spell, as `evaluate` takes them."""
        from atrisk.models.predictions import predict_study

        return predict_study(self.with_features_of(model), model, horizon, name)

    def censoring_model(self, horizon: float | None = None) -> AbstractContextManager[Banded[Self]]:
        """In a `with` block, gives the `study` and `weights_by` for weights that depend on the features."""
        from atrisk.models.censoring import censoring_bands
        from atrisk.models.fitting import horizon_for

        return censoring_bands(self, self.feature_columns, horizon_for(self, horizon), "features")

    def score(
        self,
        model: Model,
        horizon: float | None = None,
        as_of: object = None,
        on_step: Callable[[str], None] = lambda step: None,
        *,
        name: str | None = None,
        force: bool = False,
    ) -> ScoreRun:
        """Writes the risk of each spell still at risk on `as_of` to `<study>_scores`.

        It replaces only the rows of that date and horizon. With a `name` they are a challenger's, beside
        the main model's. `force` scores even if a feature looks broken.
        """
        from atrisk.scoring.run import score_study

        run = score_study(self.with_features_of(model), model, horizon, as_of, name, force, on_step)
        _warn(run.notes)
        return run


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, AtriskWarning, stacklevel=3)
