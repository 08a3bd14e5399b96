"""Labels, curves, checks and models for events that may not have happened yet, from frames or a
dbt project.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from atrisk.errors import AtriskError, AtriskWarning, CheckFailed

if TYPE_CHECKING:
    from atrisk._connection import Connection, connect
    from atrisk._from_frames import (
        audit,
        spells,
        spells_from_activity,
        spells_from_durations,
        spells_from_events,
        spells_from_panel,
        spells_from_periods,
    )
    from atrisk._inference import CoxModel, LogRank
    from atrisk._models.backtest import Backtest
    from atrisk._models.model import Model, ModelCard, load_model
    from atrisk._scoring.drift import FeatureCheck
    from atrisk._scoring.run import ScoreRun
    from atrisk._sources import Source, event_features, snapshot_features
    from atrisk._study import Study

__all__ = [
    "AtriskError",
    "AtriskWarning",
    "Backtest",
    "CheckFailed",
    "Connection",
    "CoxModel",
    "FeatureCheck",
    "LogRank",
    "Model",
    "ModelCard",
    "ScoreRun",
    "Source",
    "Study",
    "audit",
    "connect",
    "event_features",
    "load_model",
    "snapshot_features",
    "spells",
    "spells_from_activity",
    "spells_from_durations",
    "spells_from_events",
    "spells_from_panel",
    "spells_from_periods",
]

# pandas, dbt and scikit-learn take seconds to import, and `atrisk --help` needs none of them.
_NAMES_IN = {
    "atrisk._from_frames": [
        "audit",
        "spells",
        "spells_from_activity",
        "spells_from_durations",
        "spells_from_events",
        "spells_from_panel",
        "spells_from_periods",
    ],
    "atrisk._sources": ["Source", "event_features", "snapshot_features"],
    "atrisk._connection": ["Connection", "connect"],
    "atrisk._study": ["Study"],
    "atrisk._models.backtest": ["Backtest"],
    "atrisk._models.model": ["Model", "ModelCard", "load_model"],
    "atrisk._inference": ["CoxModel", "LogRank"],
    "atrisk._scoring.run": ["ScoreRun"],
    "atrisk._scoring.drift": ["FeatureCheck"],
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("atrisk")
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'atrisk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
