"""Whether a new model may take the place of the saved one, and the keeping of the one that it replaces."""

from __future__ import annotations

import shutil
import warnings
from dataclasses import replace
from pathlib import Path

from atrisk._atomic import drafted
from atrisk._models.backtest import Backtest
from atrisk._models.model import Model, load_model
from atrisk._models.predictions import require_features
from atrisk._models.saving import UntrustedModel, file_id
from atrisk._scoring.run import BrokenFeatures, rehearse, require_scorable
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError, AtriskWarning


def objections(study: StudyTables, model: Model, backtest: Backtest | None, path: Path) -> list[str]:
    """Why `model` must not replace the file at `path`. One that no longer works has no protection."""
    if not path.exists():
        return []
    with warnings.catch_warnings(action="ignore", category=AtriskWarning):
        try:
            saved = load_model(path)
            own = replace(study, features_given=False).with_features_of(saved)
            require_features(own, saved)
        except UntrustedModel:
            saved = None  # It may well work, for those who trust it.
        except AtriskError:
            return []
        found = [backtest.loss] if backtest and backtest.loss else []
        if problem := _scoring_problem(study, model):
            if saved is None:
                protected = study.has_dates
            elif isinstance(problem, BrokenFeatures) or _scoring_problem(study, model, quick=True):
                protected = not _scoring_problem(own, saved, quick=True)
            else:
                protected = not _scoring_problem(own, saved)
            found += [f"`atrisk score` could not use it. {problem}"] if protected else []
    return found


def _scoring_problem(study: StudyTables, model: Model, quick: bool = False) -> AtriskError | None:
    """`quick` asks only whether it is a kind of model that can score this study."""
    try:
        require_scorable(study, model) if quick else rehearse(study, model)
    except AtriskError as error:
        return error
    return None


def keep_copy(path: Path) -> Path | None:
    """Copies a model into `previous`, under the id that its scores carry."""
    if not path.exists():
        return None
    copy = path.parent / "previous" / f"{path.stem}.{file_id(path)}{path.suffix}"
    with drafted(copy) as draft:
        shutil.copy2(path, draft)
    return copy
