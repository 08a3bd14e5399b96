"""The package's macros without dbt, for an in-memory DuckDB.

They need little of it: three methods of `adapter`, `config`, `return`, `execute`, `exceptions` and two
`modules`.
"""

import re
import shutil
import tempfile
import weakref
from collections.abc import Callable
from functools import cache, cached_property
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NoReturn

import duckdb
import jinja2

from atrisk.errors import AtriskError
from atrisk.warehouse._graph import Graph
from atrisk.warehouse._names import double_quoted
from atrisk.warehouse._package import package_dir
from atrisk.warehouse.engine import Profile

_MACRO = re.compile(r"\{%-? macro (\w+)\(.*?\{%-? endmacro -?%\}", re.DOTALL)


class _Returned(BaseException):
    """Carries the value of `return(...)` out of a macro."""


def _return(value: Any) -> NoReturn:
    raise _Returned(value)


def _refuse(message: str) -> NoReturn:
    raise AtriskError(message)


class _Modules:
    def __getattr__(self, name: str) -> Any:
        if name not in ("re", "pytz"):
            raise AttributeError(name)
        return import_module(name)


class Macros:
    """What `atrisk` is in a macro. Each is compiled on first use, and its bytecode is kept between runs."""

    def __init__(self, adapter: str, quote_mark: str) -> None:
        files = sorted((package_dir() / "macros").rglob("*.sql"))
        self.sources = {
            found[1]: found[0]
            for file in files
            for found in _MACRO.finditer(file.read_text(encoding="utf-8"))
        }
        self.jinja = jinja2.Environment(
            loader=jinja2.DictLoader(self.sources),
            extensions=["jinja2.ext.do"],
            bytecode_cache=jinja2.FileSystemBytecodeCache(pattern="atrisk-%s.cache"),
        )

        def dispatch(name: str, namespace: str) -> Callable[..., Any]:
            own = f"{adapter}__{name}"
            return getattr(self, own if own in self.sources else f"default__{name}")

        self.jinja.globals |= {
            "atrisk": self,
            "adapter": SimpleNamespace(
                dispatch=dispatch, type=lambda: adapter, quote=lambda name: f"{quote_mark}{name}{quote_mark}"
            ),
            "config": lambda **settings: "",
            "exceptions": SimpleNamespace(raise_compiler_error=_refuse),
            "execute": True,
            "modules": _Modules(),
            "return": _return,
        }

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in self.__dict__.get("sources", ()):
            raise AttributeError(name)
        # Jinja does not export a name that starts with an underscore, so the macro is taken from its context.
        template = self.jinja.get_template(name)
        context = template.new_context()
        list(template.root_render_func(context))
        macro = context.vars[name]

        def call(*arguments: Any, **named: Any) -> Any:
            try:
                return macro(*arguments, **named)
            except _Returned as returned:
                return returned.args[0]

        setattr(self, name, call)
        return call


@cache
def _duckdb_macros() -> Macros:
    return Macros("duckdb", '"')


class Standalone:
    """Stands where a dbt project would, with no models."""

    is_project = False
    engine = "duckdb"
    schema = '"main"'
    graph = Graph()

    def render(self, macro: str, *arguments: Any, **named: Any) -> Any:
        if macro not in _duckdb_macros().sources:
            raise AtriskError(f"atrisk has no macro `{macro}`.")
        return getattr(_duckdb_macros(), macro)(*arguments, **named)

    def quote(self, identifier: str) -> str:
        return double_quoted(identifier)

    @cached_property
    def profile(self) -> Profile:
        # By default DuckDB would spill into the working folder.
        spill = tempfile.mkdtemp(prefix="atrisk-")
        weakref.finalize(self, shutil.rmtree, spill, ignore_errors=True)
        options = {"autoinstall_known_extensions": False, "temp_directory": spill}
        database = duckdb.connect(config=options)  # type: ignore[arg-type]
        return Profile("duckdb", {"path": ":memory:"}, database.cursor)
