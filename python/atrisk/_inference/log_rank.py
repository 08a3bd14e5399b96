"""The log-rank test that groups share one hazard."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from atrisk._inference.covariates import number_groups
from atrisk._inference.matrices import chi_square, independent_columns, quadratic_test, sum_by_subject
from atrisk._inference.partial_likelihood import PartialLikelihood
from atrisk._inference.risk_sets import RiskSets
from atrisk._inference.sample import Sample
from atrisk.errors import AtriskError

MAX_GROUPS = 2_000
MAX_CLUSTERED_CELLS = 200_000_000  # Spells times groups.
BLOCK_CELLS = 8_000_000


@dataclass(frozen=True, repr=False)
class LogRank:
    """`groups` has the `by` columns, `n`, and the `observed` and `expected` numbers of events."""

    chisq: float
    df: int
    p: float
    groups: pd.DataFrame
    clustered: bool
    notes: list[str]

    def __repr__(self) -> str:
        headline = f"Log-rank test: chisq = {self.chisq:.4g}, df = {self.df}, p = {self.p:.3g}"
        return "\n".join([headline, self.groups.to_string(index=False, max_rows=40), *self.notes])


def compare_groups(sample: Sample, by: list[str], strata: list[str]) -> LogRank:
    group, groups = number_groups(sample.columns[by])
    n_groups = len(groups)
    if n_groups > MAX_GROUPS or (sample.subject is not None and n_groups * len(sample) > MAX_CLUSTERED_CELLS):
        raise AtriskError(
            f"logrank: {n_groups:,} groups of {len(sample):,} spells is over the limit of "
            f"{MAX_GROUPS:,} groups or, when subjects repeat, {MAX_CLUSTERED_CELLS:,} spells times groups. "
            "Merge groups, or use `cox` for a number."
        )
    spells = sample.stratified(strata)
    sets, group = RiskSets(spells.outcomes), group[spells.order]
    observed = np.bincount(group[sets.is_event], minlength=n_groups)
    expected, variance = _expectation(sets, group, n_groups)

    # The groups' deviations add up to 0, so one is redundant. Leaving out the largest rounds least.
    order = np.argsort(expected)
    tested = order[independent_columns(variance[np.ix_(order, order)], expected[order])]
    deviation, notes = (observed - expected)[tested], sample.notes()
    if not len(tested):
        test = chi_square(np.nan, 0)
        notes.append("Not estimable: no event happened while two groups were at risk.")
    elif spells.subject is None:
        test = quadratic_test(deviation, variance[np.ix_(tested, tested)])
    elif sample.n_subjects <= len(tested):
        test = chi_square(np.nan, 0)
        notes.append("Not estimable: there are fewer subjects than groups.")
    else:
        test = quadratic_test(deviation, _clustered_variance(sets, group, tested, spells.subject))
    if 0 < test.df < n_groups - 1:
        notes.append(f"Some groups cannot be compared with the rest, so df is {test.df}, not {n_groups - 1}.")
    counts = pd.DataFrame({"n": np.bincount(group), "observed": observed, "expected": expected})
    return LogRank(*test, pd.concat([groups, counts], axis=1), sample.subject is not None, notes)


def _expectation(sets: RiskSets, group: np.ndarray, n_groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Each group's expected events and their hypergeometric covariance."""
    pooled, ones = sets.pooled_by(group, n_groups), np.ones(n_groups)
    n, d = pooled.sum_at_risk(ones), sets.n_event
    spread = d * (n - d) / np.maximum(n - 1, 1)
    variance, identity = np.diag(pooled.sum_while_at_risk(spread / n)), np.eye(n_groups)
    for block in _blocks(np.arange(n_groups), sets.size):
        at_risk = pooled.sum_at_risk(ones, identity[:, block])
        variance[:, block] -= pooled.sum_while_at_risk(at_risk * (spread / n**2)[:, None])
    return pooled.sum_while_at_risk(d / n), variance


def _clustered_variance(
    sets: RiskSets, group: np.ndarray, tested: np.ndarray, subject: np.ndarray
) -> np.ndarray:
    """Observed minus expected is the score of a Cox model at 0, whose residuals are each spell's share."""
    shares = []
    for block in _blocks(tested, len(group)):
        likelihood = PartialLikelihood(sets, (group[:, None] == block).astype(float), "breslow")
        shares.append(sum_by_subject(likelihood.at(np.zeros(len(block))).score_residuals(), subject))
    totals = np.hstack(shares)
    return totals.T @ totals


def _blocks(groups: np.ndarray, n_rows: int) -> list[np.ndarray]:
    size = max(1, BLOCK_CELLS // max(n_rows, 1))
    return [groups[start : start + size] for start in range(0, len(groups), size)]
