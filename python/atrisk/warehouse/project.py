"""A dbt project, parsed once: its profile, its models and its macros as SQL.

Only `dbtRunner.invoke` is public in dbt, so every use of its internals is in this module.
"""

import contextlib
import copy
import difflib
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from dbt.adapters.factory import FACTORY
from dbt.cli.main import dbtRunner
from dbt.compilation import Compiler
from dbt.context.providers import generate_runtime_macro_context, generate_runtime_model_context
from dbt_common.exceptions import DbtRuntimeError

from atrisk.errors import AtriskError, AtriskWarning

# Apart from the user's own manifest and logs.
OWN_TARGET = "target/atrisk"


class Project:
    def __init__(self, directory: str | Path, target: str | None) -> None:
        self.directory = Path(directory).expanduser().resolve()
        if not (self.directory / "dbt_project.yml").is_file():
            raise AtriskError(
                f"There is no dbt_project.yml in {self.directory}. "
                "Give the folder of a dbt project, or make one with `atrisk init`."
            )
        self._options = [
            *("--project-dir", str(self.directory), "--profiles-dir", str(self._profiles_dir())),
            *("--target-path", OWN_TARGET, "--log-path", str(self.directory / OWN_TARGET)),
            *("--log-level", "none", "--log-level-file", "info", "--no-send-anonymous-usage-stats"),
            *(("--target", target) if target else ()),
        ]
        self._manifest: Any = None
        self._manifest = self.invoke("parse", "--no-write-json")
        self.engine: str = self._manifest.metadata.adapter_type
        self._adapter = cast(Any, FACTORY.lookup_adapter(self.engine))
        self._config = self._adapter.config
        self.credentials = self._config.credentials
        self._macros = self._package_macros()

    def _profiles_dir(self) -> Path:
        named = [os.environ.get(name) for name in ("DBT_ENGINE_PROFILES_DIR", "DBT_PROFILES_DIR")]
        folders = [self.directory, *(Path(folder).resolve() for folder in named if folder), Path.cwd()]
        folders.append(Path.home() / ".dbt")
        for folder in folders:
            if (folder / "profiles.yml").is_file():
                return folder
        raise AtriskError(
            f"There is no profiles.yml in {self.directory}, the working directory or ~/.dbt. "
            "Add one, or set DBT_PROFILES_DIR."
        )

    def _package_macros(self) -> Mapping[str, Any]:
        any_macro = self._manifest.macros.get("macro.atrisk.spells")
        if any_macro is None:
            raise AtriskError(
                f"The project in {self.directory} does not have the atrisk package. "
                "Add it to packages.yml and run `dbt deps`."
            )
        installed, own = str(self._config.dependencies["atrisk"].version), version("atrisk")
        if installed != own:
            warnings.warn(
                f"This is atrisk {own}, but the project has version {installed} of the dbt package. "
                "Install the same version of both.",
                AtriskWarning,
                stacklevel=2,
            )
        return generate_runtime_macro_context(any_macro, self._config, self._manifest, "atrisk")["atrisk"]

    def invoke(self, *arguments: str, on_node: Callable[[str], None] | None = None) -> Any:
        """Run a dbt command, and raise with dbt's own words if it fails."""

        def report(event: Any) -> None:
            if on_node and event.info.name == "NodeStart":
                on_node(event.data.node_info.node_name)

        for node in self._manifest.nodes.values() if self._manifest else []:
            _forget_compiled(node)
        # A relative DuckDB path follows the working directory.
        with contextlib.chdir(self.directory):
            outcome = dbtRunner(self._manifest, [report]).invoke([*arguments, *self._options])
        self._release_database()
        if isinstance(outcome.exception, KeyboardInterrupt):
            raise outcome.exception
        if not outcome.success:
            failures = [
                f"{result.node.name}: {result.message}"
                for result in getattr(outcome.result, "results", [])
                if result.status in ("error", "fail")
            ]
            raise AtriskError(
                f"dbt {arguments[0]} failed. " + "\n".join(failures or [str(outcome.exception)])
            )
        return outcome.result

    def _release_database(self) -> None:
        if duckdb := FACTORY.adapters.get("duckdb"):
            duckdb.ConnectionManager.close_all_connections()

    def render(self, macro: str, *arguments: Any, **named: Any) -> Any:
        if macro not in self._macros:
            raise AtriskError(f"The project's copy of the atrisk package has no macro `{macro}`.")
        with _dbt_errors():
            return self._macros[macro](*arguments, **named)

    def quote(self, identifier: str) -> str:
        mark = self._adapter.quote("")[0]
        return mark + identifier.replace(mark, mark * 2) + mark

    def _tables(self) -> dict[str, Any]:
        sources = {f"{node.source_name}.{node.name}": node for node in self._manifest.sources.values()}
        return sources | {
            node.name: node
            for node in self._manifest.nodes.values()
            if node.is_refable and (not node.is_versioned or node.is_latest_version)
        }

    def has(self, name: str) -> bool:
        return name in self._tables()

    def node(self, name: str) -> Any:
        """The model, seed or snapshot `name`, or the source `source.table`."""
        tables = self._tables()
        if name not in tables:
            close = difflib.get_close_matches(name, tables)
            hint = f"Did you mean {' or '.join(close)}?" if close else "`dbt ls` lists those that it has."
            raise AtriskError(f"The project has no model named {name!r}. {hint}")
        return tables[name]

    def models_calling(self, macros: set[str], reading: str | None = None) -> list[str]:
        """The models that call one of the package's `macros`, and that ref `reading` if it is given."""
        macro_ids = {f"macro.atrisk.{macro}" for macro in macros}
        parent = self.node(reading).unique_id if reading else None
        return sorted(
            name
            for name, node in self._tables().items()
            if node.resource_type == "model"
            and macro_ids & set(node.depends_on.macros)
            and (parent is None or parent in node.depends_on.nodes)
        )

    def parents(self, name: str) -> list[str]:
        """The models, seeds, snapshots and sources that `name` reads directly."""
        ids = self.node(name).depends_on_nodes
        return [parent for parent, node in self._tables().items() if node.unique_id in ids]

    def table_name(self, name: str) -> str:
        """Where the node `name` is built, or else where a table of that name belongs."""
        if self.has(name):
            return self.node(name).relation_name
        return f"{self.schema}.{self.quote(name)}"

    @property
    def schema(self) -> str:
        return self.quote(self.credentials.schema)

    def compile(
        self, name: str, refs: Mapping[str, str], macro_arguments: Mapping[str, Mapping[str, Any]]
    ) -> str:
        """A model's full-refresh SQL, with some refs and arguments of the package's macros swapped."""
        node = copy.deepcopy(self.node(name))
        _forget_compiled(node)
        # Each dbt command, for any project, registers a new adapter.
        FACTORY.adapters[self.engine] = self._adapter
        self._adapter.set_macro_resolver(self._manifest)
        with contextlib.chdir(self.directory), _dbt_errors(), self._adapter.connection_named("atrisk"):
            context = generate_runtime_model_context(node, self._config, self._manifest)
            swapped = {
                "is_incremental": lambda: False,
                "ref": lambda *path, **named: refs.get(path[-1]) or context["ref"](*path, **named),
                "atrisk": dict(context["atrisk"])
                | {
                    macro: _with_arguments(context["atrisk"][macro], given)
                    for macro, given in macro_arguments.items()
                },
            }
            sql = (
                Compiler(self._config).compile_node(node, self._manifest, swapped, write=False).compiled_code
            )
        self._release_database()
        return str(sql)


def _forget_compiled(node: Any) -> None:
    """dbt would render a compiled node again, but not put its ephemeral parents back in."""
    if getattr(node, "compiled", False):
        node.compiled, node.extra_ctes_injected, node.extra_ctes = False, False, []


def _with_arguments(macro: Any, given: Mapping[str, Any]) -> Callable[..., Any]:
    names = macro.get_macro().arguments
    return lambda *positional, **named: macro(
        **dict(zip(names, positional, strict=False)) | named | dict(given)
    )


@contextlib.contextmanager
def _dbt_errors() -> Iterator[None]:
    try:
        yield
    except DbtRuntimeError as error:
        raise AtriskError(error.msg) from error
