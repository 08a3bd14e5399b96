"""A dbt project, parsed once: its profile, its nodes and its macros as SQL.

Only `dbtRunner.invoke` is public in dbt, so every use of its internals is in this module.
"""

import contextlib
import copy
import json
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import jinja2
import yaml
from dbt.adapters.contracts.connection import Connection
from dbt.adapters.factory import FACTORY
from dbt.cli.main import dbtRunner
from dbt.compilation import Compiler
from dbt.context.configured import generate_schema_yml_context
from dbt.context.providers import generate_runtime_macro_context
from dbt.parser.schema_renderer import SchemaYamlRenderer
from dbt.utils import fqn_search
from dbt_common.clients.jinja import get_environment
from dbt_common.exceptions import DbtRuntimeError

from atrisk.errors import AtriskError, AtriskWarning
from atrisk.warehouse._graph import DataTest, Graph, Node
from atrisk.warehouse._locations import find_profiles, find_project
from atrisk.warehouse._names import snowflake_case
from atrisk.warehouse.engine import Profile

# Apart from the user's own manifest and logs.
OWN_TARGET = "target/atrisk"

#: A mapping, or its YAML as `dbt --vars` takes it.
Vars = Mapping[str, Any] | str | None
#: Given a node's id, a public macro and its arguments, the arguments to call it with.
OnCall = Callable[[str, str, dict[str, Any]], dict[str, Any]]
#: Given the name of a var or an environment variable and its value, the value to use.
OnSetting = Callable[[str, Any], Any]

_JINJA = re.compile(r"\{#.*?#\}|(\{[{%].*?[}%]\})", re.DOTALL)
_PACKAGE_MACRO = re.compile(r"""\batrisk\s*(?:\.|\[\s*['"])\s*([a-z]\w*)""")


class Project:
    is_project = True

    def __init__(
        self,
        directory: str | Path | None,
        target: str | None = None,
        vars: Vars = None,
        profiles_dir: str | Path | None = None,
    ) -> None:
        self.directory = find_project(directory)
        profiles = find_profiles(self.directory, profiles_dir)
        self._options = {
            "--project-dir": str(self.directory),
            "--profiles-dir": str(profiles),
            "--target-path": OWN_TARGET,
            "--log-path": str(self.directory / OWN_TARGET),
            "--log-level": "none",
            "--log-level-file": "info",
            "--target": target,
            "--vars": vars if isinstance(vars, str | None) else yaml.safe_dump(dict(vars)),
        }
        self._manifest = self._invoke(None, ["parse", "--no-write-json"])
        self.engine: str = self._manifest.metadata.adapter_type
        self._adapter = cast(Any, FACTORY.lookup_adapter(self.engine))
        self._config = self._adapter.config
        self._macros = self._package_macros()
        self.schema = self._schema(self._config.credentials)
        if self.engine == "duckdb":
            _anchor_paths(self._config.credentials, self.directory)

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
        context = generate_runtime_macro_context(any_macro, self._config, self._manifest, "atrisk")
        _keep_bytecode(context["atrisk"])
        # At each call dbt looks a macro up and binds it to its context. This context never changes.
        context["adapter"].dispatch = cache(context["adapter"].dispatch)
        for call in context["atrisk"].values():
            call.get_macro = cache(call.get_macro)
        return context["atrisk"]

    def run(self, *arguments: str) -> Any:
        """Run a dbt command, and raise with dbt's own words if it fails."""
        self._forget_compiled()
        # Vars can change what is parsed.
        manifest = None if "--vars" in arguments else self._manifest
        # dbt reads the profile again, and DuckDB takes its relative paths from the working directory.
        with self._in_directory(self.engine == "duckdb"):
            return self._invoke(manifest, list(arguments))

    def _invoke(self, manifest: Any, arguments: list[str]) -> Any:
        options = [
            part
            for option, value in self._options.items()
            if value and option not in arguments
            for part in (option, value)
        ]
        outcome = dbtRunner(manifest).invoke([*arguments, *options, "--no-send-anonymous-usage-stats"])
        _release_database()
        if isinstance(outcome.exception, KeyboardInterrupt):
            raise outcome.exception
        if not outcome.success:
            failures = [
                f"{getattr(result, 'unique_id', None) or result.node.name}: "
                f"{result.message or 'See the log.'}"
                for result in getattr(outcome.result, "results", [])
                if result.status in ("error", "fail")
            ]
            raise AtriskError(
                f"dbt {arguments[0]} failed. " + "\n".join(failures or [str(outcome.exception)])
            )
        return outcome.result

    def _in_directory(self, needed: bool) -> contextlib.AbstractContextManager:
        return contextlib.chdir(self.directory) if needed else contextlib.nullcontext()

    @property
    def profile(self) -> Profile:
        credentials = self._config.credentials
        return Profile(
            self.engine, dict(vars(credentials)), self._opener(credentials), self.schema, self.quote
        )

    def _opener(self, credentials: Any) -> Callable[[], Any]:
        def open_handle() -> Any:
            with _dbt_errors(f"Cannot connect to {self.engine}: "):
                connection = Connection(type=cast(Any, self.engine), name="atrisk", credentials=credentials)
                return self._adapter.ConnectionManager.open(connection).handle

        @cache
        def environment() -> Any:
            # Its connection manager keeps one database for the whole process, so we make our own.
            from dbt.adapters.duckdb import environments

            return environments.create(credentials)

        def open_duckdb() -> Any:
            with self._in_directory(self._names_other_files):
                return environment().handle()

        return open_duckdb if self.engine == "duckdb" else open_handle

    @property
    def _names_other_files(self) -> bool:
        """Attachments and plugins hold paths that only their own code can tell from other text."""
        credentials = self._config.credentials
        return self.engine == "duckdb" and bool(credentials.attach or credentials.plugins)

    def render(self, macro: str, *arguments: Any, **named: Any) -> Any:
        if macro not in self._macros:
            raise AtriskError(
                f"The project's copy of the atrisk package has no macro `{macro}`. "
                f"If it is older than {version('atrisk')}, update it and run `dbt deps`."
            )
        with _dbt_errors():
            return self._macros[macro](*arguments, **named)

    def quote(self, identifier: str) -> str:
        return self._quoted(snowflake_case(identifier) if self.engine == "snowflake" else identifier)

    def _quoted(self, identifier: str) -> str:
        mark = self._adapter.quote("")[0]
        return mark + identifier.replace(mark, mark * 2) + mark

    def _schema(self, place: Any) -> str:
        in_other_database = place.database and place.database != self._config.credentials.database
        # A Snowflake session moves to each schema that it creates.
        parts = {"database": place.database} if in_other_database or self.engine == "snowflake" else {}
        return ".".join(
            # dbt leaves Snowflake's names unquoted, unless the project says otherwise.
            name if self.engine == "snowflake" and not self._config.quoting.get(part) else self._quoted(name)
            for part, name in (parts | {"schema": place.schema}).items()
        )

    @cached_property
    def graph(self) -> Graph:
        manifest, own = self._manifest, self._config.project_name
        refable = (node for node in manifest.nodes.values() if node.is_refable)
        nodes = [
            *map(self._source, manifest.sources.values()),
            *map(self._node, sorted(refable, key=lambda node: node.package_name == own)),
        ]
        tests = [
            DataTest(
                test.unique_id,
                test.test_metadata.name,
                test.attached_node or self._source_id(test),
                tuple(test.depends_on_nodes),
                test.config.severity.lower() == "warn",
            )
            for test in sorted(manifest.nodes.values(), key=lambda node: node.name)
            if getattr(getattr(test, "test_metadata", None), "namespace", None) == "atrisk"
        ]
        return Graph(nodes, tests)

    def _source_id(self, test: Any) -> str:
        suffix = "." + ".".join(test.sources[-1])
        return next(parent for parent in test.depends_on_nodes if parent.endswith(suffix))

    def _source(self, source: Any) -> Node:
        return Node(
            source.unique_id,
            f"{source.source_name}.{source.name}",
            "source",
            f"source({json.dumps(source.source_name)}, {json.dumps(source.name)})",
            source.relation_name,
            self._schema(source),
            source.identifier,
        )

    def _node(self, node: Any) -> Node:
        numbered = tuple(f"{node.name}{mark}v{node.version}" for mark in "._" if node.is_versioned)
        is_older = node.is_versioned and not node.is_latest_version
        is_model = node.resource_type == "model"
        return Node(
            node.unique_id,
            numbered[0] if is_older else node.name,
            str(node.resource_type),
            f"ref({json.dumps(node.name)}{f', v={json.dumps(node.version)}' if is_older else ''})",
            node.relation_name,
            self._schema(node),
            node.alias,
            numbered,
            node.config.materialized,
            is_model and node.language == "sql",
            tuple(node.depends_on_nodes),
            self._macros_behind(node) if is_model else frozenset(),
            self._declarations(node) if is_model else (),
            dict(node.config.meta or {}),
        )

    def _macros_behind(self, node: Any) -> frozenset[str]:
        """From the text of the model and of its macros: dbt records only the calls that parsing reaches."""
        texts, seen, waiting = [node.raw_code], set(), list(node.depends_on.macros)
        while waiting:
            macro = self._manifest.macros.get(waiting.pop())
            if macro and macro.unique_id not in seen and macro.package_name not in ("atrisk", "dbt"):
                seen.add(macro.unique_id)
                texts.append(macro.macro_sql)
                waiting += macro.depends_on.macros
        called = [name.split(".")[2] for name in node.depends_on.macros if name.startswith("macro.atrisk.")]
        code = " ".join(tag for text in texts if "atrisk" in text for tag in _JINJA.findall(text))
        return frozenset([*called, *_PACKAGE_MACRO.findall(code)])

    def _declarations(self, node: Any) -> tuple[Any, ...]:
        """dbt merges `meta` one level deep, so it keeps only the last `atrisk` of these."""
        if "atrisk" not in (node.config.meta or {}):
            return ()
        package = self._config.load_dependencies()[node.package_name]
        metas = [level.get("+meta") or level.get("meta") for level in fqn_search(package.models, node.fqn)]
        if node.patch_path:
            context = generate_schema_yml_context(self._config, node.package_name)
            for entry in self._manifest.files[node.patch_path].dict_from_yaml.get("models", []):
                if entry["name"] == node.name:
                    own = {key: entry[key] for key in ("meta", "config", "versions") if key in entry}
                    own = SchemaYamlRenderer(context, "models").render_data(own)
                    versions = [
                        each for each in own.get("versions", []) if str(each["v"]) == str(node.version)
                    ]
                    for place in [own, *versions]:
                        metas += [place.get("meta"), (place.get("config") or {}).get("meta")]
        return tuple(meta["atrisk"] for meta in [*metas, node.config.meta] if "atrisk" in (meta or {}))

    def compile(self, id: str, on_call: OnCall | None = None, on_setting: OnSetting | None = None) -> str:
        """The SQL of a model, as on a full refresh, or of a test. Ephemeral parents are put in."""
        self._forget_compiled()
        node = copy.deepcopy(self._manifest.nodes[id])
        with self._as_registered_adapter(), self._in_directory(self._names_other_files), _dbt_errors():
            compiler = _Compiler(self._config, on_call, on_setting)
            return str(compiler.compile_node(node, self._manifest, write=False).compiled_code)

    @contextlib.contextmanager
    def _as_registered_adapter(self) -> Iterator[None]:
        """dbt's compiler takes its adapter from a global, which each dbt command in the process resets."""
        before = dict(FACTORY.adapters)
        FACTORY.adapters[self.engine] = self._adapter
        self._adapter.set_macro_resolver(self._manifest)
        try:
            with self._adapter.connection_named("atrisk"):
                yield
        finally:
            _release_database()
            FACTORY.adapters.clear()
            FACTORY.adapters.update(before)

    def _forget_compiled(self) -> None:
        """dbt would render a compiled node again, but not put its ephemeral parents back in."""
        for node in self._manifest.nodes.values():
            if getattr(node, "compiled", False):
                node.compiled, node.extra_ctes_injected, node.extra_ctes = False, False, []


class _Compiler(Compiler):
    """Each macro of a node reads one shared context, so a change to it reaches calls at any depth."""

    def __init__(self, config: Any, on_call: OnCall | None, on_setting: OnSetting | None) -> None:
        super().__init__(config)
        self._on_call, self._on_setting = on_call, on_setting

    def _create_node_context(self, node: Any, manifest: Any, extra_context: dict[str, Any]) -> dict[str, Any]:
        context = super()._create_node_context(node, manifest, extra_context)
        context["is_incremental"] = context["dbt"]["is_incremental"] = lambda: False
        _keep_bytecode(context["atrisk"])
        if self._on_call:
            for name, macro in context["atrisk"].items():
                if not name.startswith(("_", "test_")) and "__" not in name:
                    context["atrisk"][name] = _intercepted(macro, node.unique_id, name, self._on_call)
        if self._on_setting:
            for name in ("var", "env_var"):
                context[name] = _Setting(context[name], self._on_setting)
        return context


def _keep_bytecode(macros: Mapping[str, Any]) -> None:
    """dbt would compile each macro that a command calls, in every process again."""
    for call in macros.values():
        call.get_template = partial(_template, call.macro.name, call.macro.macro_sql)


@cache
def _template(name: str, source: str) -> jinja2.Template:
    return jinja2.DictLoader({name: source}).load(_environment(), name, _environment().make_globals({}))


@cache
def _environment() -> jinja2.Environment:
    environment = get_environment()
    pattern = f"atrisk-dbt-{version('dbt-common')}-%s.cache"
    environment.bytecode_cache = jinja2.FileSystemBytecodeCache(pattern=pattern)
    return environment


def _intercepted(macro: Any, node: str, name: str, on_call: OnCall) -> Callable[..., Any]:
    def call(*positional: Any, **named: Any) -> Any:
        arguments = dict(zip(macro.get_macro().arguments, positional, strict=False)) | named
        return macro(**on_call(node, name, arguments))

    return call


class _Setting:
    def __init__(self, lookup: Any, on_setting: OnSetting) -> None:
        self._lookup, self._on_setting = lookup, on_setting

    def __call__(self, name: str, *default: Any, **named: Any) -> Any:
        return self._on_setting(name, self._lookup(name, *default, **named))

    def has_var(self, name: str) -> bool:
        return self._lookup.has_var(name)


def _anchor_paths(credentials: Any, directory: Path) -> None:
    """Makes a DuckDB profile open the same files from any working directory."""
    if not re.match(r":|\w\w+:", credentials.path):
        credentials.path = str(directory / Path(credentials.path).expanduser())
    credentials.keep_open = False
    options, settings = dict(credentials.config_options or {}), dict(credentials.settings or {})
    own = settings.pop("file_search_path", None) or options.get("file_search_path") or ""
    search_path = ",".join(str(directory / part) for part in own.split(","))
    # Options must match those of other connections in the process, but a locked database takes no setting.
    if str(options.get("lock_configuration")).lower() == "true":
        credentials.config_options = options | {"file_search_path": search_path}
    else:
        credentials.settings = {"file_search_path": search_path} | settings


def _release_database() -> None:
    if duckdb := FACTORY.adapters.get("duckdb"):
        duckdb.ConnectionManager.close_all_connections()


@contextlib.contextmanager
def _dbt_errors(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except DbtRuntimeError as error:
        raise AtriskError(prefix + error.msg) from error
