"""Groups' rates, with the small ones merged, and whether they differ by more than chance."""

from dataclasses import dataclass, replace
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pandas as pd

from atrisk import _contract as contract
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError
from atrisk.report._figures import SUBJECTS, Figures

MAX_GROUPS = 100
MISSING_GROUP = "(missing)"
MERGED_GROUP = "(small groups)"


@dataclass(frozen=True)
class Difference:
    """Of two groups' rates. The 95% limits hold for all the pairs of groups at once."""

    higher: pd.Series
    lower: pd.Series
    estimate: float
    low: float
    high: float
    groups: int

    @property
    def is_clear(self) -> bool:
        return self.low > 0


class Groups:
    def __init__(self, figures: Figures, by: list[str]) -> None:
        self.by = by
        study = _with_segment(figures.study, by)
        sizes = _sizes(study)
        if len(sizes) > MAX_GROUPS:
            raise AtriskError(
                f"{', '.join(by)} makes {len(sizes):,} groups, and a report shows at most {MAX_GROUPS}. "
                "Choose a coarser column, or add one with bands to the study's `keep`."
            )
        self.merged = _to_merge(sizes["subjects"], figures.smallest_cell)
        if self.merged:
            listed = ", ".join(map(study.warehouse.text, self.merged))
            largest = self.merged[-1]
            is_large = sizes["subjects"][largest] >= figures.smallest_cell
            name = study.warehouse.text(f"{largest} and {MERGED_GROUP}" if is_large else MERGED_GROUP)
            segment = f"case when segment in ({listed}) then {name} else segment end"
            study = _selecting(study, segment, study.relation)
            sizes = _sizes(study)
        causes = study.cumulative_incidence("segment", times=figures.grid.times)
        self.curves = causes[causes["cause"] == "event"]
        now = figures.at_horizon(causes)
        others = now[now["cause"] != "event"].groupby("segment")["incidence"].sum(min_count=1)
        rates = (
            figures.at_horizon(self.curves).join(sizes, "segment").join(others.rename("otherwise"), "segment")
        )
        if not figures.counts["n_competing"]:
            rates = rates.merge(study.survival_summary(figures.horizon, "segment")[["segment", "median"]])
        #: A row for each group, with its rate at the horizon. The highest comes first.
        self.rates = rates.sort_values(["incidence", "segment"], ascending=[False, True])

    def difference(self) -> Difference | None:
        """The widest clear one, or without any the one that comes nearest to being clear."""
        rows = [row for _, row in self.rates.dropna(subset="incidence").iterrows() if pd.isna(row["note"])]
        if len(rows) < 2:
            return None
        # Bonferroni's correction, since the pair is picked after looking.
        z = NormalDist().inv_cdf(1 - 0.05 / (len(rows) * (len(rows) - 1)))
        found = []
        for (higher, own), (lower, other) in combinations([(row, _margins(row, z)) for row in rows], 2):
            gap = higher["incidence"] - lower["incidence"]
            # Newcombe (1998): the two groups' Wilson limits, combined.
            low, high = gap - np.hypot(own[0], other[1]), gap + np.hypot(own[1], other[0])
            found.append(Difference(higher, lower, gap, low, high, len(rows)))
        return max(
            found,
            key=lambda each: (
                each.is_clear,
                each.estimate / (1 if each.is_clear else each.estimate - each.low or 1),
            ),
        )


def _margins(row: pd.Series, z: float) -> tuple[float, float]:
    """Wilson's, below and above, for as many independent subjects as would give the rate's error."""
    rate = min(row["incidence"], 1)
    if 0 < rate < 1 - 1e-12 and row["std_err"] > 0:
        n = rate * (1 - rate) / row["std_err"] ** 2
    else:
        # With no error to go by, only the subjects whose outcome is known count.
        known = row["n_risk"] if rate == 0 else row["n_event"]
        n = max(1.0, known * row["subjects"] / row["n"])
    centre = (rate + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * np.sqrt(rate * (1 - rate) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return rate - (centre - half), centre + half - rate


def _to_merge(subjects: pd.Series, smallest: int) -> list[str]:
    """If the small groups are still too few, the next joins them: hidden alone, the total would show them."""
    ordered = subjects.sort_index().sort_values(kind="stable")
    count = int((ordered < smallest).sum())
    return list(ordered.index[: count + (0 < ordered.iloc[:count].sum() < smallest)])


def _selecting(study: StudyTables, segment: str, source: str) -> StudyTables:
    standard = ", ".join(contract.spell_columns(study.warehouse))
    relation = study.warehouse.subquery(f"select {standard}, {segment} as segment from {source}")
    return replace(study.with_features(None), relation=relation)


def _with_segment(study: StudyTables, by: list[str]) -> StudyTables:
    """The `by` columns as one text, so that a user's names never meet a macro's."""
    texts = ", ".join(
        f"coalesce({study.warehouse.sql('_as_text', name)}, '{MISSING_GROUP}')"
        for name in study.sql_names(by)
    )
    return _selecting(study, f"concat_ws(', ', {texts})", study.relation_with(by))


def _sizes(study: StudyTables) -> pd.DataFrame:
    return study.warehouse.query(
        f"select segment, cast(sum(stands_for) as bigint) as n, {SUBJECTS} as subjects,"
        " cast(sum(case when exit_type = 'event' then stands_for else 0 end) as bigint) as n_event"
        f" from {study.relation} where {study.warehouse.sql('_is_observed')} group by segment"
    ).set_index("segment")
