"""The dbt package that ships with the Python one."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml


def package_dir() -> Path:
    """The folder that holds the package's dbt_project.yml, in a wheel or in a checkout."""
    python_package = Path(__file__).resolve().parents[1]
    in_wheel = python_package / "dbt_package"
    return in_wheel if in_wheel.is_dir() else python_package.parents[1]


def copy_package(destination: Path) -> None:
    """Copy the macros, without the demo, to `destination`."""
    shutil.copytree(package_dir() / "macros", destination / "macros")
    shutil.copy(package_dir() / "dbt_project.yml", destination)


def create_project(directory: Path, output: Mapping[str, Any] | None = None) -> Path:
    """Write a dbt project with the package and no models. `output` is its profile; DuckDB by default."""
    output = output or {
        "type": "duckdb",
        "path": "warehouse.duckdb",
        "config_options": {"autoinstall_known_extensions": False},
    }
    files = {
        "dbt_project.yml": {
            "name": "scratch",
            "profile": "scratch",
            "flags": {"send_anonymous_usage_stats": False},
        },
        "profiles.yml": {"scratch": {"target": "default", "outputs": {"default": dict(output)}}},
        # dbt 1.12 refuses an installed package that is not listed.
        "packages.yml": {"packages": [{"local": str(package_dir())}]},
    }
    (directory / "models").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (directory / name).write_text(yaml.safe_dump(content), encoding="utf-8")
    copy_package(directory / "dbt_packages" / "atrisk")
    return directory
