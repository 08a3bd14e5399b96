"""Puts the demo's dbt project in a folder."""

import shutil
from pathlib import Path

from atrisk._atomic import drafted, write_text
from atrisk.errors import AtriskError
from atrisk.warehouse import package_dir

FILES = ("dbt_project.yml", "profiles.yml")
FOLDERS = ("macros", "models", "seeds", "analyses", "tests/dbt")
#: Marks a folder as a demo, and lists the files that were copied there.
MARKER = ".atrisk_demo"


def place_project(directory: Path) -> None:
    """Copy the project to a new or empty folder, or refresh an earlier copy. A checkout runs in place."""
    source, marker = package_dir(), directory / MARKER
    if directory.resolve() == source:
        return
    if marker.is_file():
        _remove_copied(directory, set(marker.read_text(encoding="utf-8").splitlines()))
    elif directory.exists() and any(directory.iterdir()):
        raise AtriskError(
            f"{directory} holds files and is not an atrisk demo, so it was left alone. "
            "Pass --dir with a new or empty folder."
        )
    names = _project_files(source)
    write_text(marker, "\n".join(names) + "\n")
    for name in names:
        with drafted(directory / name) as draft:
            shutil.copyfile(source / name, draft)


def _project_files(root: Path) -> list[str]:
    inside = [path for folder in FOLDERS for path in sorted((root / folder).rglob("*")) if path.is_file()]
    return [*FILES, *(path.relative_to(root).as_posix() for path in inside)]


def _remove_copied(directory: Path, copied: set[str]) -> None:
    """A macro left over from another version would clash with the new ones. The user's own files stay."""
    for name in copied.intersection(_project_files(directory)):
        (directory / name).unlink(missing_ok=True)
