"""Saved models: plain data and scikit-learn estimators in a skops file, which holds no code."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import skops.io

from atrisk.atomic import drafted
from atrisk.errors import AtriskError, AtriskWarning
from atrisk.models.encoding import Category, FeatureEncoder, Number
from atrisk.models.hazard import ClassifierHazard, HazardCurve, LinearHazard
from atrisk.models.model import Model, ModelCard

# The names below and the fields of these classes are the format. Changing either needs a new version.
FORMAT_VERSION = 2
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
_UNREADABLE = (zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError)


class UntrustedModel(AtriskError):
    """The file holds a type that could run code."""


def default_path(project_dir: Path, study: str) -> Path:
    return project_dir / "saved_models" / f"{study}.skops"


def save_model(model: Model, path: str | Path) -> None:
    """Writes the file whole or not at all, so a job that reads it never meets half a model."""
    path = Path(path)
    content = {"atrisk_format": FORMAT_VERSION, "model": _to_plain(model)}
    try:
        with drafted(path) as draft:
            skops.io.dump(content, draft, compression=zipfile.ZIP_DEFLATED)
    except OSError as error:
        raise AtriskError(
            f"Cannot write the model to {path}: {error.strerror}. Choose another path."
        ) from error


def load_model(path: str | Path, trusted: Sequence[str] = ()) -> Model:
    """Opens a saved model. `trusted` names further types that your own estimator holds."""
    allowed = [*_TREES, *trusted]
    try:
        if (found := _stated(path, "atrisk_format")) not in range(1, FORMAT_VERSION + 1):
            raise AtriskError(
                f"{path} has model format {found}, and this atrisk reads up to format "
                f"{FORMAT_VERSION}. Upgrade atrisk, or fit the model again."
            )
        unknown = [name for name in skops.io.get_untrusted_types(file=path) if name not in allowed]
        if unknown:
            raise UntrustedModel(
                f"{path} holds types that could run code when opened: {', '.join(unknown)}. If you trust the "
                "file, name them in `trusted`, or with --trust."
            )
        content = skops.io.load(path, trusted=allowed)
        content["model"][1]["card"][1].setdefault("id", file_id(path))  # Format 1 has none.
        model = _from_plain(content["model"])
    except AtriskError:
        raise
    except OSError as error:
        raise AtriskError(
            f"Cannot read the model {path}: {error.strerror}. `atrisk fit` writes one."
        ) from error
    except Exception as error:  # a damaged file can fail anywhere in skops
        if changed := _changed_libraries(path):
            raise AtriskError(
                f"{path} cannot be opened. {changed} Install that version, or fit the model again."
            ) from error
        raise AtriskError(f"{path} is damaged, or is not an atrisk model. Fit and save it again.") from error
    uses_sklearn = (model.card.construction, model.card.estimator) != ("hazard", "linear")
    if uses_sklearn and (changed := _changed_libraries(path, ["scikit-learn"])):
        warnings.warn(
            f"{path}: {changed} Its risks may differ; fit it again to be sure.", AtriskWarning, stacklevel=2
        )
    return model


def file_id(path: str | Path) -> str:
    """The id of the model in a file, or for a file without one a digest of it."""
    with contextlib.suppress(*_UNREADABLE):
        return str(_stated(path, "model", 1, "card", 1, "id"))
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:12]


def _changed_libraries(path: str | Path, names: Sequence[str] = ("scikit-learn", "skops")) -> str | None:
    with contextlib.suppress(*_UNREADABLE):
        for name in names:
            if (saved := _stated(path, "model", 1, "card", 1, "versions", name)) != version(name):
                return f"It was saved with {name} {saved}, and this is {version(name)}."
    return None


def _stated(path: str | Path, *keys: str | int) -> Any:
    """A plain value from the file's index, which can be read even if its estimator cannot."""
    with zipfile.ZipFile(path) as archive:
        node = json.loads(archive.read("schema.json"))
    for key in keys:
        node = node["content"][key]
    return json.loads(node["content"])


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
