"""What a report calls the event, its origin and the subjects."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from atrisk import _contract as contract
from atrisk._tables import StudyTables
from atrisk._wording import capital, counted, plural


@dataclass(frozen=True)
class Words:
    event: str
    origin: str
    subject: str
    #: One row of the study: a subject, one of its spells, or one observation of it.
    row: str
    #: For landmarks: when subjects are observed, such as "at each month end".
    observed: str | None

    @property
    def subjects(self) -> str:
        return plural(self.subject)

    @property
    def rows(self) -> str:
        return plural(self.row)

    def cases(self, count: float) -> str:
        return (
            counted(count, "event")
            if self.event == "the event"
            else f"{counted(count, 'case')} of {self.event}"
        )

    def causes(self, causes: Iterable[str]) -> dict[str, str]:
        """A distinct name for each."""
        names: dict[str, str] = {}
        for cause in dict.fromkeys(causes):
            name = capital(self.event if cause == "event" else cause.replace("_", " "))
            names[cause] = f"{name} ({cause})" if name in names.values() else name
        return names


def words_of(study: StudyTables, counts: pd.Series) -> Words:
    """Landmarks keep the event and the subjects of the study that they were made from, but not its origin."""
    graph, declared = study.warehouse.graph, study.declared
    earlier = graph.ancestors(graph[study.name]) if study.name in graph and counts["n_landmark"] else []
    inherited = [declared, *(contract.declared(graph, node.name) for node in earlier)]
    event, subject = (
        next((str(each[key]) for each in inherited if each.get(key)), default)
        for key, default in {"event_name": "the event", "subject_name": "subject"}.items()
    )
    if not counts["n_landmark"]:
        row = "spell" if counts["subjects"] < counts["n_usable"] else subject
        return Words(event, declared.get("origin_name") or "the start", subject, row, None)
    origin, observed = _cadence(study)
    return Words(event, declared.get("origin_name") or origin, subject, "observation", observed)


def _cadence(study: StudyTables) -> tuple[str, str]:
    days = study.warehouse.query(
        f"select distinct origin_at from {study.relation} where excluded is null order by 1"
    )["origin_at"].dropna()
    months, gaps = (12 * days.dt.year + days.dt.month).diff().dropna(), days.diff().dt.days.dropna()
    if days.dt.is_month_end.all() and set(months) <= {1}:
        return "a month end", "at each month end"
    if gaps.nunique() == 1:
        return "an observation", "every day" if gaps.iloc[0] == 1 else f"every {gaps.iloc[0]:.0f} days"
    if months.nunique() == 1 and months.iloc[0]:
        return "an observation", "every month" if months.iloc[
            0
        ] == 1 else f"every {months.iloc[0]:.0f} months"
    return "an observation", f"on {counted(len(days), 'day')}"
