"""What someone at the command line asks `atrisk audit`, and what comes back."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class AuditRequest:
    label: str
    origin: str
    as_of: date
    unit: str = "day"
    horizon: float | None = None
    event: str | None = None
    weight: str | None = None
    subject: str | None = None
    features: tuple[str, ...] = ()
    group_by: tuple[str, ...] = ()
    timezone: str = "UTC"

    def renamed(self, names: dict[str, str]) -> "AuditRequest":
        changes: dict[str, Any] = {
            field: names.get(getattr(self, field), getattr(self, field))
            for field in ("label", "origin", "event", "weight", "subject")
        } | {
            field: tuple(dict.fromkeys(names.get(name, name) for name in getattr(self, field)))
            for field in ("features", "group_by")
        }
        return replace(self, **changes)

    @property
    def columns(self) -> list[str]:
        named = [
            self.label,
            self.origin,
            self.event,
            self.weight,
            self.subject,
            *self.features,
            *self.group_by,
        ]
        return [name for name in named if name]


@dataclass(frozen=True)
class AuditResult:
    findings: pd.DataFrame
    rates: pd.DataFrame
    model: str  # a dbt model that builds the right label
    notes: list[str]
