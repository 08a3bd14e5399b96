"""The entry point: a dbt project's warehouse and its studies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from atrisk import _contract as contract
from atrisk._study import Study
from atrisk.warehouse import Warehouse


class Connection(Warehouse):
    """A warehouse that hands out studies."""

    def study(self, name: str, features: str | None = None) -> Study:
        """The study in the dbt model `name`. `features` names another feature model than its own."""
        return Study.of_models(self, name, features)

    def studies(self) -> list[str]:
        """The names of the project's studies."""
        return contract.studies(self)


def connect(
    project_dir: str | Path | None = None,
    target: str | None = None,
    *,
    vars: Mapping[str, Any] | str | None = None,
    profiles_dir: str | Path | None = None,
) -> Connection:
    """Open the warehouse of a dbt project. The arguments, and their defaults, are dbt's own options."""
    return Connection.open(project_dir, target, vars, profiles_dir)
