"""Put a planned study in a new or existing dbt project, without changing any file that is there."""

import json
import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pyarrow.parquet as pq
import yaml

from atrisk._scaffold.journal import Journal
from atrisk._scaffold.plan import Plan
from atrisk.errors import AtriskError
from atrisk.warehouse import Warehouse, copy_package
from atrisk.warehouse._given_frames import as_sql, with_each_text

_MODELS = {
    "export.sql": "stg_{}.sql",
    "study.sql": "{}.sql",
    "labels.sql": "{}_labels.sql",
    "periods.sql": "{}_periods.sql",
    "features.sql": "{}_features.sql",
    "curve.sql": "{}_curve.sql",
    "properties.yml": "_{}.yml",
}
_PROJECT = ("dbt_project.yml", "profiles.yml")
_OPTIONAL = {"README.md": "README.md", "gitignore": ".gitignore"}
_VENDORED = "vendor/atrisk"

# The templates hold dbt's Jinja, so their own has other delimiters.
_TEMPLATES = jinja2.Environment(
    "<%",
    "%>",
    "<<",
    ">>",
    "<#",
    "#>",
    loader=jinja2.PackageLoader("atrisk._scaffold"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["literal"] = json.dumps


def check_destination(directory: Path, name: str) -> None:
    """Refuse if the study would replace a file or share a model's name."""
    settings = _settings(directory)
    ours = [*_model_paths(directory, name).values(), _data_path(directory, name)]
    clashes = [path for path in ours if path.exists()]
    if settings is None:
        clashes += [directory / file for file in _PROJECT if (directory / file).exists()]
    else:
        stems = {path.stem for path in ours}
        for kind in ("model", "seed", "snapshot"):
            for folder in settings.get(f"{kind}-paths") or [f"{kind}s"]:
                nodes = (
                    path for path in (directory / folder).rglob("*") if path.suffix in (".sql", ".py", ".csv")
                )
                clashes += [path for path in nodes if path.stem in stems]
    if clashes:
        remedy = "another --dir" if settings is None else "another --name, or another --dir"
        raise AtriskError(f"{clashes[0]} is in the way, and nothing is ever overwritten. Pass {remedy}.")


def write_study(journal: Journal, plan: Plan, connect: Callable[[], Warehouse]) -> list[str]:
    """Write the rows and the models, and a project around them if there is none. Returns notes."""
    directory, name = journal.directory, plan.request.name
    check_destination(directory, name)
    is_new = _settings(directory) is None
    horizon = plan.request.horizon
    context = {
        "plan": plan,
        "name": name,
        "horizon": int(horizon) if horizon == int(horizon) else horizon,
        "periods": math.ceil(horizon),
        "in_file": True,
        "sql": lambda names: names,
    }
    if is_new:
        for template, file in ({file: file for file in _PROJECT} | _OPTIONAL).items():
            if not (directory / file).exists():
                _render(journal, f"project/{template}", directory / file, context)
    added = _install_package(journal)
    if not is_new:
        try:
            with connect() as warehouse:
                context["in_file"] = not _load_into_warehouse(journal, plan, warehouse)
                context["sql"] = partial(_with_quotes, warehouse, plan.rows.column_names)
        except AtriskError:
            journal.undo()
            raise
    if context["in_file"]:
        journal.add(_data_path(directory, name), lambda draft: pq.write_table(plan.rows, draft))
    for template, path in _model_paths(directory, name).items():
        _render(journal, f"models/{template}", path, context)
    return _declare_package(journal, context) if added else []


def _settings(directory: Path) -> dict[str, Any] | None:
    """An existing project's dbt_project.yml."""
    path = directory / "dbt_project.yml"
    if not path.exists():
        return None
    try:
        return dict(yaml.safe_load(path.read_bytes()))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise AtriskError(
            f"{path} is not a dbt project file ({error}). Repair it, or pass another --dir."
        ) from error


def _folder(directory: Path, key: str, default: str) -> Path:
    setting = (_settings(directory) or {}).get(key) or default
    folder = setting if isinstance(setting, str) else setting[0]
    if "{" in folder:
        raise AtriskError(
            f"The project's {key} is computed by Jinja. Pass another --dir, and move the models over."
        )
    return directory / folder


def _model_paths(directory: Path, name: str) -> dict[str, Path]:
    folder = _folder(directory, "model-paths", "models") / name
    return {template: folder / pattern.format(name) for template, pattern in _MODELS.items()}


def _data_path(directory: Path, name: str) -> Path:
    return directory / "data" / f"{name}.parquet"


def _render(journal: Journal, template: str, path: Path, context: dict[str, Any]) -> None:
    text = _TEMPLATES.get_template(f"{template}.jinja").render(context)
    journal.add(path, lambda draft: draft.write_text(text, encoding="utf-8"))


def _install_package(journal: Journal) -> Path | None:
    """Put the macros where `dbt deps` would, unless they are there. Returns the folder, if it is new."""
    installed = _folder(journal.directory, "packages-install-path", "dbt_packages") / "atrisk"
    if installed.exists():
        return None
    journal.add(installed, copy_package)
    return installed


def _declare_package(journal: Journal, context: dict[str, Any]) -> list[str]:
    """`dbt deps` empties the folder of installed packages, so it needs a copy to install from."""
    directory = journal.directory
    lists = [path for file in ("packages.yml", "dependencies.yml") if (path := directory / file).exists()]
    if any(b"atrisk" in path.read_bytes() for path in lists):
        return []
    if not (directory / _VENDORED).exists():
        journal.add(directory / _VENDORED, copy_package)
    if lists:
        return [f"Add `- local: {_VENDORED}` to {lists[0].name} and run `dbt deps`, to keep atrisk."]
    _render(journal, "project/packages.yml", directory / "packages.yml", context)
    return []


def _load_into_warehouse(journal: Journal, plan: Plan, warehouse: Warehouse) -> bool:
    """Give the rows a table on an engine that cannot read a local file. Returns whether it did."""
    name = plan.request.name
    models = [Path(pattern.format(name)).stem for pattern in _MODELS.values()]
    for table in [*models, f"{name}_export"]:
        if table in warehouse.graph or (not journal.owns_tables and warehouse.exists(warehouse.table(table))):
            raise AtriskError(
                f"The warehouse has a table {table}, which would be replaced. Pass another --name."
            )
    journal.owns_tables = True
    journal.save()
    if warehouse.engine != "duckdb":
        warehouse.write(f"{name}_export", plan.rows)
    return warehouse.engine != "duckdb"


def _with_quotes(warehouse: Warehouse, columns: list[str], argument: Any) -> Any:
    """The plan's names are plain on DuckDB, but another engine may reserve some."""
    quote_words = partial(re.sub, r"\w+", lambda word: as_sql(word[0], columns, warehouse))
    return with_each_text(argument, quote_words)
