"""Compares candidate models on spells that they could not have seen, then refits the chosen one."""

from __future__ import annotations

import contextlib
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from atrisk._display import card_html
from atrisk._models import splits as splitting
from atrisk._models.censoring import Censoring, censoring_bands
from atrisk._models.classifiers import Estimator
from atrisk._models.fitting import MAX_PERIODS, Recipe, fit_for_use, fit_model
from atrisk._models.importance import feature_importance
from atrisk._models.model import Model, NewLevelWarning
from atrisk._models.predictions import as_predictions, predict_study, usable_features
from atrisk._models.splits import MIN_OUTCOMES, Split
from atrisk._models.training_data import (
    has_spell,
    is_landmarks,
    overview_of,
    require_memory,
)
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError

# The names of the two references. The first is compare_models' own: one risk for all, the test set's rate.
NULL_MODEL = "null model"
RECENCY = "recency"
# A curve that is extended for scoring ends where fewer spells than this are left.
_SPELLS_AT_CURVE_END = 50
# It also ends here for a classifier, which pays for each period with a row per spell.
_CLASSIFIER_CURVE_PERIODS = 120


@dataclass(frozen=True, repr=False)
class Backtest:
    """Candidates as they did on spells that they had not seen, and the chosen one, refitted."""

    #: The chosen candidate, refitted on the whole study.
    model: Model
    #: The last day of training for each split, or nothing if subjects were held out.
    split_dates: list[str]
    #: Whom the test set holds, in a sentence.
    coverage: str
    #: Held-out spell_id, model, horizon and risk.
    predictions: pd.DataFrame
    #: The rows of `evaluate`, over all splits and for each.
    evaluation: pd.DataFrame
    by_split: pd.DataFrame
    #: The same at a quarter and a half of the horizon too, for the candidates that have a curve.
    by_horizon: pd.DataFrame
    #: The rows of `compare_models`, against the null model, recency and the chosen candidate.
    comparison: pd.DataFrame
    importance: pd.DataFrame
    #: Per split, the candidates as they were tested.
    tested: list[dict[str, Model]]
    notes: list[str]

    @property
    def loss(self) -> str | None:
        """A sentence, if the chosen candidate did worse than one risk for everybody."""
        own = self.evaluation.set_index("model").loc[self.model.card.name]
        if not own["brier"] > own["brier_null"]:
            return None
        return (
            f"{self.model.card.name} did worse than the null model on the backtest: its Brier score is "
            f"{own['brier']:.4g}, against {own['brier_null']:.4g}."
        )

    def _repr_html_(self) -> str:
        columns = ["model", "event_rate", "mean_risk", "brier", "brier_se", "ipa", "auc", "auc_se"]
        lines = [self.model.card.sentence, self.coverage]
        return card_html(
            f"Backtest that chose {self.model.card.name}",
            lines,
            self.evaluation.sort_values("brier")[columns],
            self.notes,
        )

    def __repr__(self) -> str:
        scores = self.evaluation[["model", "brier", "brier_se", "auc"]].to_string(index=False)
        return f"Backtest that chose {self.model.card.name}\n{self.coverage}\n{scores}"


def candidates(
    horizon: float,
    constructions: Sequence[str] | None,
    estimators: Sequence[Estimator] | Mapping[str, Estimator] | None,
    censoring: Censoring,
    curve_to: float | None,
    width: float | None = None,
) -> list[Recipe]:
    """In order of preference: estimators as given, and within each, constructions as given."""
    chosen = _several(constructions, ["hazard"])
    if not isinstance(estimators, Mapping):
        named: list[tuple[str | None, Estimator]] = [
            (None, estimator) for estimator in _several(estimators, ["auto", "linear"])
        ]
    elif named := list(estimators.items()):
        if not all(
            isinstance(name, str) and name.strip() and name not in (NULL_MODEL, RECENCY)
            for name in estimators
        ):
            raise AtriskError(f"A candidate's name must be text, and not {NULL_MODEL!r} or {RECENCY!r}.")
    else:
        raise AtriskError("`estimators` is empty. Name at least one.")
    recipes = [
        Recipe(
            construction,
            horizon,
            estimator,
            censoring,
            curve_to,
            width,
            name and (name if len(chosen) == 1 else f"{construction}_{name}"),
        )
        for name, estimator in named
        for construction in chosen
    ]
    automatic = {recipe.name for recipe in recipes if recipe.estimator == "auto"}
    recipes = [
        replace(recipe, given_name=f"{recipe.name}_linear")
        if recipe.estimator == "linear" and recipe.name in automatic
        else recipe
        for recipe in recipes
    ]
    names = [recipe.name for recipe in recipes]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise AtriskError(
            f"Two candidates would be named {min(repeated)}. Name them, "
            f"as in estimators={{'shallow': ..., 'deep': ...}}."
        )
    return recipes


def _several(given: Any, default: Sequence[str]) -> Sequence:
    if isinstance(given, list | tuple):
        return given or default
    return default if given is None else [given]


def run_backtest(
    study: StudyTables,
    recipes: list[Recipe],
    n_splits: int,
    on_step: Callable[[str], None],
    split_date: object = None,
) -> Backtest:
    horizon = recipes[0].horizon
    notes: list[str] = []
    # The refit needs the most memory, and it comes last.
    require_memory(overview_of(study).n_rows, len(study.feature_columns))
    on_step("Choosing the split")
    splits = _choose_splits(study, horizon, n_splits, split_date, notes)
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore", category=NewLevelWarning))
        tested, predictions = _test_candidates(splits, recipes, on_step, notes)

        on_step("Evaluating")
        pooled = " union all ".join(
            f"select *, '{split.date or 'subjects'}' as _split from {split.test.whole_spells().relation}"
            for split in splits
        )
        test = replace(study, relation=stack.enter_context(study.warehouse.staged(pooled)))
        banded = stack.enter_context(
            censoring_bands(test, study.feature_columns, horizon, recipes[0].censoring)
        )
        coverage = splitting.coverage(test, horizon)
        test, weights_by = banded.study, banded.weights_by
        if weights_by:
            notes.append("Censoring is modelled on the features, so the evaluation's weights depend on them.")
        evaluation = test.evaluate(predictions, weights_by=weights_by)
        by_split = test.evaluate(predictions, by="_split", weights_by=weights_by)
        earlier = _at_earlier_horizons(splits, tested, horizon)
        by_horizon = pd.concat(
            [*(test.evaluate(rows, weights_by=weights_by) for rows in earlier), evaluation]
        )
        by_horizon = by_horizon.sort_values(["model", "horizon"], ignore_index=True)
        comparison = test.compare_models(predictions, weights_by=weights_by)
        finalists = [recipe for recipe in recipes if recipe.name in tested[0]]
        best = _choose(finalists, evaluation, comparison)
        chosen = _choose(_able_to_score(study, finalists), evaluation, comparison)
        if chosen is not best:
            notes.append(f"{best.name} did better than {chosen.name}, but cannot score spells that are open.")
        notes += _doubts(chosen.name, comparison)

        on_step("Measuring which features matter")
        latest = test.where(f"_split = '{splits[-1].date or 'subjects'}'")
        importance = feature_importance(latest, tested[-1][chosen.name], weights_by)

    on_step(f"Refitting {chosen.name} on the whole study")
    model = fit_for_use(study, ready_to_score(study, chosen))
    if study.has_episodes:
        notes.append(
            "Each test spell is predicted from the features of its first episode, as if they never changed."
        )
    elif not model.has_curve and not is_landmarks(study):
        notes.append(
            f"{chosen.name} gives the risk from the origin only. To score open spells, fit a hazard."
        )
    return Backtest(
        model=model,
        split_dates=[str(split.date) for split in splits if split.date],
        coverage=coverage,
        predictions=predictions,
        evaluation=evaluation,
        by_horizon=by_horizon,
        by_split=by_split.rename(columns={"_split": "split"}),
        comparison=comparison[comparison["reference"].isin([NULL_MODEL, RECENCY, chosen.name])],
        importance=importance,
        tested=tested,
        notes=notes + model.card.notes,
    )


def ready_to_score(study: StudyTables, recipe: Recipe) -> Recipe:
    """Old spells need a hazard beyond the horizon, so its curve goes as far as the data do."""
    if recipe.construction != "hazard" or recipe.curve_to or (is_landmarks(study) and not study.has_terms):
        return recipe
    longest = study.warehouse.query(
        f"select duration from {study.relation} where excluded is null and as_of is not null and exit_type "
        f"<> 'cut' order by duration desc limit {_SPELLS_AT_CURVE_END}"
    )["duration"]
    width = recipe.period_width
    if study.has_terms:
        # A lifetime risk needs the last, broken period of a term too.
        longest = np.minimum(
            np.ceil(longest / width - 1e-9) * width, _followed_in_whole_periods(study, width)
        )
    most = MAX_PERIODS if recipe.is_built_in else _CLASSIFIER_CURVE_PERIODS
    reach = min(math.floor(longest.min() / width + 1e-9), most) * width if len(longest) else 0
    return replace(recipe, curve_to=max(reach, recipe.horizon))


def _followed_in_whole_periods(study: StudyTables, width: float) -> float:
    return (
        math.floor(
            study.warehouse.arrow(f"select coalesce(max(followup), 0) from {study.relation}")[0][0].as_py()
            / width
        )
        * width
    )


def _choose_splits(
    study: StudyTables, horizon: float, count: int, given: object, notes: list[str]
) -> list[Split]:
    if given:
        splits = splitting.splits_at(study, horizon, splitting.checked_dates(study, given))
        if count not in (1, len(splits)):
            raise AtriskError("Give either a number of splits or their dates.")
        notes += [note for split in splits for note in splitting.shortages(split, horizon)]
        return splits
    splits = splitting.splits_in_time(study, horizon, count)
    if not splits:
        notes.append(
            f"No date leaves {MIN_OUTCOMES} events and {MIN_OUTCOMES} known survivors among the mature "
            "spells "
            "on each side. A quarter of the subjects were held out instead, which cannot show drift, so the "
            "scores may be optimistic."
        )
        return [splitting.split_by_subject(study, horizon)]
    if len(splits) < count:
        notes.append(f"The study has room for {len(splits)} of the {count} splits.")
    return splits


def _test_candidates(
    splits: list[Split], recipes: list[Recipe], on_step: Callable[[str], None], notes: list[str]
) -> tuple[list[dict[str, Model]], pd.DataFrame]:
    """A candidate that cannot be fitted at some split drops out of all, so that all face the same spells."""
    tested: list[dict[str, Model]] = []
    predictions, failures = [], {}
    for split in splits:
        with split.train.warehouse.staged(f"select * from {split.train.relation}") as staged:
            train = replace(split.train, relation=staged)
            tested.append({})
            for name, (recipe, features) in _entrants(train, recipes).items():
                on_step(
                    f"Fitting {name} " + (f"as of {split.date}" if split.date else "without the test set")
                )
                try:
                    tested[-1][name] = fit_model(train, recipe, features)
                except AtriskError as error:
                    failures[name] = str(error)
                    continue
                predictions.append(predict_study(split.test, tested[-1][name], name=name))
    if all(recipe.name in failures for recipe in recipes):
        raise AtriskError(f"No candidate could be fitted to the training set. {failures[recipes[0].name]}")
    for reason in dict.fromkeys(failures.values()):
        notes.append(
            f"Not tested: {', '.join(name for name in failures if failures[name] == reason)}. {reason}"
        )
    pooled = pd.concat(predictions)
    return (
        [{name: model for name, model in models.items() if name not in failures} for models in tested],
        pooled[~pooled["model"].isin(failures)].reset_index(drop=True),
    )


def _at_earlier_horizons(
    splits: list[Split], tested: list[dict[str, Model]], horizon: float
) -> list[pd.DataFrame]:
    """Predictions at whole units where the horizon has enough of them."""
    times = [float(round(horizon * share)) if horizon >= 3 else horizon * share for share in (0.25, 0.5)]
    rows = []
    for split, models in zip(splits, tested, strict=True):
        for name, model in models.items():
            if model.has_curve:
                spell_id, frame = usable_features(split.test, model)
                risks = model.predict_curve(frame, times)
                rows += [
                    as_predictions(spell_id, name, time, risk.to_numpy()) for time, risk in risks.items()
                ]
    return [pd.concat(rows)] if rows else []


def _entrants(train: StudyTables, recipes: list[Recipe]) -> dict[str, tuple[Recipe, list[str]]]:
    features = train.feature_columns
    entrants = {recipe.name: (replace(recipe, curve_to=None), features) for recipe in recipes}
    if is_landmarks(train) and has_spell(train, "days_inactive is not null"):
        entrants[RECENCY] = (
            Recipe("fixed_horizon", recipes[0].horizon, "boosted", "marginal"),
            ["days_inactive"],
        )
    return entrants


def _able_to_score(study: StudyTables, recipes: list[Recipe]) -> list[Recipe]:
    """Only a hazard gives the risk of a spell that has run for a while. With none, any will do."""
    if is_landmarks(study) or not study.has_dates or study.has_episodes:
        return recipes
    return [recipe for recipe in recipes if recipe.construction == "hazard"] or recipes


def _choose(recipes: list[Recipe], evaluation: pd.DataFrame, comparison: pd.DataFrame) -> Recipe:
    """The first candidate whose Brier score is within one paired standard error of the lowest."""
    scores = evaluation[evaluation["model"].isin([recipe.name for recipe in recipes])].set_index("model")
    if not scores["brier"].notna().any():
        raise AtriskError(
            f"The held-out spells cannot judge a model. {' '.join(scores['note'].dropna()[:1])} "
            "Use a shorter horizon, or fit without a backtest (study.fit, or --no-backtest)."
        )
    best = scores["brier"].idxmin()
    gaps = comparison[comparison["reference"] == best]
    close = {best, *gaps["model"][gaps["brier_difference"] <= gaps["brier_difference_se"]]}
    return next(recipe for recipe in recipes if recipe.name in close)


def _doubts(chosen: str, comparison: pd.DataFrame) -> list[str]:
    rivals = {NULL_MODEL: "one risk for everybody", RECENCY: "recency alone"}
    rows = comparison[(comparison["model"] == chosen) & comparison["reference"].isin(rivals)]
    unproven = rows["reference"][~(rows["brier_difference_upper"] < 0)]
    return [f"The test set does not show that {chosen} is better than {rivals[name]}." for name in unproven]
