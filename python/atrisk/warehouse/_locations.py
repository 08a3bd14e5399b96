"""Where a dbt project and its profiles.yml are."""

import os
from pathlib import Path
from typing import Any

import yaml

from atrisk.errors import AtriskError


def find_project(directory: str | Path | None) -> Path:
    """As dbt finds it: as given, or by DBT_PROJECT_DIR, or at or above the working directory."""
    here = Path.cwd()
    nearest = next((path for path in (here, *here.parents) if (path / "dbt_project.yml").is_file()), here)
    found = Path(directory or _named_by("PROJECT_DIR") or nearest).expanduser().resolve()
    if not (found / "dbt_project.yml").is_file():
        raise AtriskError(
            f"There is no dbt_project.yml in {found}. "
            "Give the folder of a dbt project, or make one with `atrisk init`."
        )
    return found


def find_profiles(project: Path, directory: str | Path | None) -> Path:
    """In dbt's order, with the project's own folder before ~/.dbt, as if dbt had been started there.

    A file without the project's profile is passed over, since dbt could not have built anything with it.
    """
    if directory:
        return Path(directory).expanduser().resolve()
    named = _named_by("PROFILES_DIR")
    folders = [*([Path(named).expanduser().resolve()] if named else []), Path.cwd(), project]
    present = [folder for folder in [*folders, Path.home() / ".dbt"] if (folder / "profiles.yml").is_file()]
    if not present:
        raise AtriskError(
            f"There is no profiles.yml in {project}, the working directory or ~/.dbt. "
            "Add one, or set DBT_PROFILES_DIR."
        )
    profile = str(_named_by("PROFILE") or _mapping_in(project / "dbt_project.yml").get("profile"))
    for folder in present:
        profiles = _mapping_in(folder / "profiles.yml")
        # What cannot be read here is left for dbt to render or to refuse.
        if profile in profiles or "{" in profile or not profiles:
            return folder
    return present[0]


def _named_by(setting: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{setting}") or os.environ.get(f"DBT_{setting}")


def _mapping_in(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(path.read_bytes()))
    except (yaml.YAMLError, TypeError, ValueError):
        return {}
