"""Saved models: a zip of plain data, with a skops file for each scikit-learn estimator. Neither
holds code.
"""

from __future__ import annotations

import dataclasses
import hashlib
import io
import json
import warnings
import zipfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from atrisk._atomic import drafted
from atrisk.errors import AtriskError, AtriskWarning

FORMAT_VERSION = 2
_INDEX = "atrisk.json"
# Arrays of tree nodes, which hold no code. A forged one could crash the process, so they are checked.
_TREES = ["sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor", "sklearn.tree._tree.Tree"]

#: The classes that a file may hold, by their names in it. These names and their fields are the format.
_PARTS: dict[str, type] = {}


class UntrustedModel(AtriskError):
    """The file holds a type that could run code."""


def saved_as(name: str) -> Any:
    def register(part: type) -> type:
        _PARTS[name] = part
        return part

    return register


def require_shapes(part: Any, **shapes: tuple[int, ...]) -> None:
    """Raises unless each of these fields is an array of numbers, of its shape, and free of NaN."""
    for name, shape in shapes.items():
        values = getattr(part, name)
        if values.shape != shape or values.dtype.kind not in "biuf" or np.isnan(values).any():
            raise ValueError(f"{name} is not an array of {shape} numbers.")


def default_path(project_dir: Path, study: str) -> Path:
    return project_dir / "saved_models" / f"{study}.skops"


def write(model: Any, path: str | Path) -> None:
    """Writes the file whole or not at all, so a job that reads it never meets half a model."""
    try:
        with drafted(Path(path)) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(
                _INDEX, json.dumps({"atrisk_format": FORMAT_VERSION, "model": _plain(model, archive)})
            )
    except OSError as error:
        raise AtriskError(
            f"Cannot write the model to {path}: {error.strerror}. Choose another path."
        ) from error


def _plain(value: Any, archive: zipfile.ZipFile) -> Any:
    names = {part: name for name, part in _PARTS.items()}
    if type(value) in names:
        fields = {
            field.name: _plain(getattr(value, field.name), archive) for field in dataclasses.fields(value)
        }
        return {"part": names[type(value)], "fields": fields}
    if isinstance(value, list | tuple):
        return [_plain(item, archive) for item in value]
    if isinstance(value, dict):
        return {"mapping": {key: _plain(item, archive) for key, item in value.items()}}
    if isinstance(value, str | int | float | np.generic | None):
        return value.item() if isinstance(value, np.generic) else value
    kind = "array" if isinstance(value, np.ndarray) else "estimator"
    member = f"{kind}_{len(archive.namelist())}"
    if kind == "array":
        with archive.open(member, "w") as file:
            np.save(file, value, allow_pickle=False)
    else:
        import skops.io

        archive.writestr(member, skops.io.dumps(value))
    return {kind: member}


def read(path: str | Path, trusted: Sequence[str]) -> Any:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise AtriskError(
            f"Cannot read the model {path}: {error.strerror}. `atrisk fit` writes one."
        ) from error
    reader = _Reader(path, data, [*_TREES, *trusted])
    try:
        model = reader.model()
        model.try_out()
    except AtriskError:
        raise
    except Exception as error:  # A damaged file can fail anywhere.
        if changed := reader.changed_library("scikit-learn") or reader.changed_library("skops"):
            raise AtriskError(
                f"{path} cannot be opened. {changed} Install that version, or fit the model again."
            ) from error
        raise AtriskError(f"{path} is damaged, or is not an atrisk model. Fit and save it again.") from error
    if reader.holds_estimator and (changed := reader.changed_library("scikit-learn")):
        warnings.warn(
            f"{path}: {changed} Its risks may differ; fit it again to be sure.", AtriskWarning, stacklevel=3
        )
    return model


def _check_trees(value: Any, seen: set[int], columns: int = 0) -> None:
    """scikit-learn follows the nodes of its trees without checking them."""
    if id(value) in seen:
        return
    seen.add(id(value))
    kind = f"{type(value).__module__}.{type(value).__name__}"
    if kind in _TREES:
        if kind == _TREES[0]:
            nodes = value.nodes
            left, right, column, splits = (
                nodes["left"],
                nodes["right"],
                nodes["feature_idx"],
                nodes["is_leaf"] == 0,
            )
        else:
            left, right, column, splits = (
                value.children_left,
                value.children_right,
                value.feature,
                value.children_left != -1,
            )
        own = np.arange(len(left))
        sound = (
            (np.minimum(left, right) > own)
            & (np.maximum(left, right) < len(own))
            & (column >= 0)
            & (column < columns)
        )
        if not (len(own) and sound[splits].all()):
            raise ValueError("A tree points outside itself.")
        return
    is_objects = isinstance(value, np.ndarray) and value.dtype == object
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    for part in value.flat if is_objects else value if isinstance(value, list | tuple) else fields.values():
        _check_trees(part, seen, fields.get("n_features_in_", columns))


def file_id(path: Path) -> str:
    """The id of the model in a file, or for a file without one a digest of it."""
    try:
        with zipfile.ZipFile(path) as archive:
            return str(_card_in(json.loads(archive.read(_INDEX)))["id"])
    except (zipfile.BadZipFile, LookupError, ValueError):
        return _digest(path.read_bytes())


def _card_in(index: dict[str, Any]) -> dict[str, Any]:
    return index["model"]["fields"]["card"]["fields"]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


class _Reader:
    def __init__(self, path: str | Path, data: bytes, allowed: list[str]) -> None:
        self.path, self.data, self.allowed = path, data, allowed
        self.versions: dict[str, str] = {}
        self.needs_libraries = self.holds_estimator = False

    def changed_library(self, name: str) -> str | None:
        saved = self.versions.get(name)
        if not (self.needs_libraries and saved) or saved == version(name):
            return None
        return f"It was saved with {name} {saved}, and this is {version(name)}."

    def model(self) -> Any:
        self.archive = zipfile.ZipFile(io.BytesIO(self.data))
        if _INDEX not in self.archive.namelist():
            return self._format_1()
        index = json.loads(self.archive.read(_INDEX))
        if index["atrisk_format"] != FORMAT_VERSION:
            raise AtriskError(
                f"{self.path} has model format {index['atrisk_format']}, and this atrisk reads up to format "
                f"{FORMAT_VERSION}. Upgrade atrisk, or fit the model again."
            )
        self.versions = _card_in(index)["versions"]["mapping"]
        return self._built(index["model"])

    def _built(self, value: Any) -> Any:
        match value:
            case list():
                return list(map(self._built, value))
            case {"part": part, "fields": fields}:
                return _PARTS[part](**{name: self._built(field) for name, field in fields.items()})
            case {"mapping": mapping}:
                return {key: self._built(item) for key, item in mapping.items()}
            case {"array": member}:
                return np.load(io.BytesIO(self.archive.read(member)), allow_pickle=False)
            case {"estimator": member}:
                return self._from_skops(self.archive.read(member))
        return value

    def _from_skops(self, data: bytes) -> Any:
        import skops.io

        self.needs_libraries = True
        if unknown := [name for name in skops.io.get_untrusted_types(data=data) if name not in self.allowed]:
            raise UntrustedModel(
                f"{self.path} holds types that could run code when opened: {', '.join(unknown)}. If you "
                "trust the file, name them in `trusted`, or with --trust."
            )
        self.holds_estimator |= b'"sklearn.' in zipfile.ZipFile(io.BytesIO(data)).read("schema.json")
        found = skops.io.loads(data, trusted=self.allowed)
        _check_trees(found, set())
        return found

    def _format_1(self) -> Any:
        """One skops file, in which a part is a tuple of its name and its fields. It has no id."""
        node = json.loads(self.archive.read("schema.json"))
        for key in ("model", 1, "card", 1, "versions"):
            node = node["content"][key]
        self.versions = {name: json.loads(saved["content"]) for name, saved in node["content"].items()}

        def built(value: Any) -> Any:
            if isinstance(value, tuple):
                part, fields = value
                added = {"id": _digest(self.data)} if part == "card" else {}
                return _PARTS[part](**{name: built(field) for name, field in fields.items()} | added)
            return list(map(built, value)) if isinstance(value, list) else value

        return built(self._from_skops(self.data)["model"])
