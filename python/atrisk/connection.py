"""The entry point: a dbt project's warehouse and its studies."""

from pathlib import Path

from atrisk.study import Study
from atrisk.warehouse import Warehouse


class Connection(Warehouse):
    """A warehouse that hands out studies."""

    def study(self, name: str, features: str | None = None) -> Study:
        """The study in the dbt model `name`, with the feature model `features` if there is one."""
        return Study.of_models(self, name, features)


def connect(project_dir: str | Path = ".", target: str | None = None) -> Connection:
    """Open the warehouse of a dbt project, through the project's own profile.

    `profiles.yml` is looked for in `project_dir` first, and then where dbt looks.
    """
    return Connection(project_dir, target)
