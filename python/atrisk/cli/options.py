"""Options that several commands share, and the study that they name."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from atrisk.errors import AtriskError

if TYPE_CHECKING:
    from atrisk._connection import Connection
    from atrisk._models.model import Model
    from atrisk._study import Study

CHECK_FAILED, COULD_NOT_RUN = 1, 2

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Write one JSON document to standard output."
)
horizon_option = click.option(
    "--horizon",
    type=click.FloatRange(min=0, min_open=True),
    help="In the study's unit. By default, the one in the study's meta.",
)
features_option = click.option("--features", help="The feature model. By default, the study's own.")
trust_option = click.option(
    "--trust", metavar="TYPE", multiple=True, help="Allow this type in the model's file."
)
unit_choice = click.Choice(["hour", "day", "week", "month", "year"])


@dataclass(frozen=True)
class ProjectOptions:
    """dbt's options of these names."""

    project_dir: Path | None = None
    target: str | None = None
    vars: str | None = None
    profiles_dir: Path | None = None

    def connect(self) -> "Connection":
        from atrisk._connection import Connection

        return Connection.open(self.project_dir, self.target, self.vars, self.profiles_dir)


_FOLDER = click.Path(file_okay=False, path_type=Path)
_PROJECT_OPTIONS = {
    "project_dir": click.option(
        "--project-dir", type=_FOLDER, help="The dbt project. By default, where dbt finds it."
    ),
    "profiles_dir": click.option(
        "--profiles-dir", type=_FOLDER, help="The folder of profiles.yml. By default, where dbt finds it."
    ),
    "target": click.option("--target", help="The profile's target. By default, its own."),
    "vars": click.option("--vars", metavar="YAML", help="Variables for the project, as dbt takes them."),
}


def project_options(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Adds these options, or all, to a command, which receives them as `project: ProjectOptions`."""

    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gather(*arguments: Any, **given: Any) -> Any:
            project = ProjectOptions(**{name: given.pop(name) for name in names or _PROJECT_OPTIONS})
            return command(*arguments, project=project, **given)

        for name in reversed(names or _PROJECT_OPTIONS):
            gather = _PROJECT_OPTIONS[name](gather)
        return gather

    return add


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """For a command that applies a saved model to the open spells."""
    options = [
        click.option(
            "--model",
            "model_path",
            type=click.Path(dir_okay=False, path_type=Path),
            help="The model's file. By default, saved_models/STUDY.skops in the project.",
        ),
        click.option(
            "--features", help="The feature model. By default, the one that the model was trained on."
        ),
        click.option("--force", is_flag=True, help="Go on even if a feature looks broken."),
        trust_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def open_saved_model(
    connection: "Connection",
    study: str | None,
    path: Path | None,
    features: str | None,
    trust: tuple[str, ...],
) -> tuple["Study", "Model"]:
    from atrisk._models.model import load_model
    from atrisk._models.saving import default_path

    model = load_model(
        path or default_path(connection.project.directory, study_name(connection, study)), trust
    )
    return connection.study(study or model.card.study, features), model


def names_a_file(argument: str) -> bool:
    """And not a model, which has no folder and no such ending."""
    path = Path(argument)
    endings = [".csv", ".tsv", ".txt", ".gz", ".zip", ".json", ".jsonl", ".parquet", ".xlsx", ".xls"]
    return argument == "-" or path.is_file() or path.suffix.lower() in endings or path.name != argument


def study_name(connection: "Connection", name: str | None) -> str:
    """The named study, or the project's only one."""
    if name is not None:
        return connection.graph[name].name
    studies = connection.studies()
    if not studies:
        raise AtriskError(
            "The project has no study. Add a model that calls atrisk.spells, or run `atrisk init`. "
            "If an earlier version of atrisk built its studies, build them again."
        )
    if len(studies) > 1:
        raise AtriskError(f"The project has several studies. Name one of: {', '.join(studies)}.")
    return studies[0]
