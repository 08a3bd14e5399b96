"""Options that several commands share, and the study that they name."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from atrisk.errors import AtriskError

if TYPE_CHECKING:
    from atrisk.connection import Connection
    from atrisk.study import Study

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Write one JSON document to standard output."
)
horizon_option = click.option(
    "--horizon",
    type=click.FloatRange(min=0, min_open=True),
    help="In the study's unit. By default, the one in the study's meta.",
)
features_option = click.option(
    "--features", help="The feature model. By default, STUDY_features or the study's only one."
)
unit_choice = click.Choice(["hour", "day", "week", "month", "year"])


def project_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds `project_dir` and `target`."""
    command = click.option("--target", help="The profile's target. By default, its own.")(command)
    return click.option(
        "--project-dir",
        type=click.Path(file_okay=False, path_type=Path),
        default=".",
        help="The dbt project.",
    )(command)


def open_study(connection: "Connection", name: str | None, features: str | None) -> "Study":
    """The named study, or the project's only one, with the named feature model or its only one."""
    if name is None:
        studies = connection.studies()
        if not studies:
            raise AtriskError(
                "The project has no study. Add a model that calls atrisk.spells, or run `atrisk init`."
            )
        if len(studies) > 1:
            raise AtriskError(f"The project has several studies. Name one of: {', '.join(studies)}.")
        name = studies[0]
    if features is None:
        candidates = connection.feature_models(name)
        if f"{name}_features" in candidates:
            candidates = [f"{name}_features"]
        if len(candidates) > 1:
            raise AtriskError(
                f"{name} has several feature models. Pass --features with one of: {', '.join(candidates)}."
            )
        features = next(iter(candidates), None)
    return connection.study(name, features)
