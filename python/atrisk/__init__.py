"""Time-to-event labels, checks, models and evaluation on top of a dbt project."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from atrisk.errors import AtriskError, AtriskWarning

if TYPE_CHECKING:
    from atrisk.connection import connect
    from atrisk.models.saving import load_model
    from atrisk.study import Study

__all__ = ["AtriskError", "AtriskWarning", "Study", "connect", "load_model"]

# dbt and scikit-learn take seconds to import, and `atrisk --help` needs neither.
_MODULE_OF = {"connect": "connection", "load_model": "models.saving", "Study": "study"}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("atrisk")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'atrisk' has no attribute {name!r}")
    return getattr(import_module(f"atrisk.{_MODULE_OF[name]}"), name)
