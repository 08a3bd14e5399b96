"""Saved models: plain data and scikit-learn estimators in a skops file, which holds no code."""

from __future__ import annotations

import dataclasses
import tempfile
import warnings
import zipfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import skops.io

from atrisk.errors import AtriskError, AtriskWarning
from atrisk.models.encoding import Category, FeatureEncoder, Number
from atrisk.models.hazard import ClassifierHazard, HazardCurve, LinearHazard
from atrisk.models.model import Model, ModelCard

# The names below and the fields of these classes are the format. Changing either needs a new version.
FORMAT_VERSION = 1
_PARTS: dict[str, type] = {
    "model": Model,
    "card": ModelCard,
    "encoder": FeatureEncoder,
    "number": Number,
    "category": Category,
    "hazard_curve": HazardCurve,
    "linear_hazard": LinearHazard,
    "classifier_hazard": ClassifierHazard,
}
_PART_NAMES = {part: name for name, part in _PARTS.items()}

# Arrays of tree nodes, which hold no code. skops leaves them out because a forged one can crash the process.
_TREES = ["sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor", "sklearn.tree._tree.Tree"]


def default_path(project_dir: Path, study: str) -> Path:
    return project_dir / "saved_models" / f"{study}.skops"


def save_model(model: Model, path: str | Path) -> None:
    """Writes the file whole or not at all, so a job that reads it never meets half a model."""
    path = Path(path)
    content = {"atrisk_format": FORMAT_VERSION, "model": _to_plain(model)}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / path.name
            skops.io.dump(content, draft, compression=zipfile.ZIP_DEFLATED)
            draft.replace(path)
    except OSError as error:
        raise AtriskError(
            f"Cannot write the model to {path}: {error.strerror}. Choose another path."
        ) from error


def load_model(path: str | Path, trusted: Sequence[str] = ()) -> Model:
    """Opens a saved model. `trusted` names further types that your own estimator holds."""
    allowed = [*_TREES, *trusted]
    try:
        unknown = [name for name in skops.io.get_untrusted_types(file=path) if name not in allowed]
        if unknown:
            raise AtriskError(
                f"{path} holds types that could run code when opened: {', '.join(unknown)}. If you trust the "
                "file, name them in `trusted`, or with --trust."
            )
        content = skops.io.load(path, trusted=allowed)
        if content["atrisk_format"] != FORMAT_VERSION:
            raise AtriskError(
                f"{path} has model format {content['atrisk_format']}, and this atrisk reads format "
                f"{FORMAT_VERSION}. Upgrade atrisk, or fit the model again."
            )
        model = _from_plain(content["model"])
        saved_with = model.card.versions["scikit-learn"]
    except AtriskError:
        raise
    except OSError as error:
        raise AtriskError(
            f"Cannot read the model {path}: {error.strerror}. `atrisk fit` writes one."
        ) from error
    except Exception as error:  # a damaged file can fail anywhere in skops
        raise AtriskError(f"{path} is damaged, or is not an atrisk model. Fit and save it again.") from error
    uses_sklearn = (model.card.construction, model.card.estimator) != ("hazard", "linear")
    if uses_sklearn and saved_with != version("scikit-learn"):
        warnings.warn(
            f"{path} was saved with scikit-learn {saved_with}, and this is {version('scikit-learn')}. "
            "Its risks may differ; fit it again to be sure.",
            AtriskWarning,
            stacklevel=2,
        )
    return model


def _to_plain(value: Any) -> Any:
    if type(value) in _PART_NAMES:
        fields = {field.name: _to_plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return (_PART_NAMES[type(value)], fields)
    return [_to_plain(item) for item in value] if isinstance(value, list) else value


def _from_plain(value: Any) -> Any:
    if isinstance(value, tuple):
        part, fields = value
        return _PARTS[part](**{name: _from_plain(field) for name, field in fields.items()})
    return [_from_plain(item) for item in value] if isinstance(value, list) else value
