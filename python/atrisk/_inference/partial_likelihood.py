"""Cox's partial likelihood, its derivatives and each spell's share of the score."""

from functools import cached_property

import numpy as np

from atrisk._inference.matrices import weighted_product
from atrisk._inference.risk_sets import RiskSets, indicator_matrix, scale_columns

TIES = ("efron", "breslow")
LARGEST_LOG_RISK = 300.0  # Products of two such risks are still finite.
# Below this share of what was added and taken out, a risk set's total is mostly rounding error.
SMALLEST_RELIABLE_SHARE = 1e-11


class PartialLikelihood:
    """The data of one fit. `x` has a centred row of covariates per spell.

    Efron's rule gives the j-th of d tied events a risk set with the fraction j/d of each of them removed.
    Only the sets with such ties are listed in `tied`; under Breslow's rule there are none.
    """

    def __init__(self, sets: RiskSets, x: np.ndarray, ties: str) -> None:
        self.sets, self.x, self.ties = sets, x, ties
        is_tied = (sets.n_event > 1) & (ties == "efron")
        self.tied = np.flatnonzero(is_tied)
        self.n_tied = sets.n_event[self.tied]
        self.n_untied = np.where(is_tied, 0.0, sets.n_event)
        self.tie_start = np.cumsum(self.n_tied) - self.n_tied
        position = np.arange(self.n_tied.sum()) - np.repeat(self.tie_start, self.n_tied)
        self.fraction = position / np.repeat(self.n_tied, self.n_tied)
        self.tied_events = indicator_matrix(
            (np.cumsum(is_tied) - 1)[sets.last], sets.is_event & is_tied[sets.last], len(self.tied)
        )
        self.events = sets.is_event.astype(float)
        self._outsiders = np.flatnonzero(~sets.is_member)

    def log_risk(self, coef: np.ndarray) -> np.ndarray:
        log_risk = self.x @ coef
        log_risk[self._outsiders] = 0.0  # In no risk set, so their values must not be able to overflow.
        return log_risk

    def at(self, coef: np.ndarray) -> "Evaluation":
        return Evaluation(self, coef, self.log_risk(coef))


class Evaluation:
    """The likelihood at `coef`. `loglik` is not finite where floating point cannot hold the hazards.

    A `time_weight` has a value per risk set, and multiplies that set's term of the sum.
    """

    @np.errstate(all="ignore")
    def __init__(self, data: PartialLikelihood, coef: np.ndarray, log_risk: np.ndarray) -> None:
        self.data, self.coef, self.log_risk = data, coef, log_risk
        sets = data.sets
        self.risk = np.exp(self.log_risk)
        self.total = sets.sum_at_risk(self.risk)

        self._tied_share = (data.tied_events @ self.risk) / self.total[data.tied]
        # The share of its set's total that is left for each tied event.
        self._left = 1 - data.fraction * np.repeat(self._tied_share, data.n_tied)
        log_total = np.log(self.total)
        self.loglik = float(data.events @ self.log_risk - sets.n_event @ log_total - np.log(self._left).sum())
        if np.abs(log_total).max() > LARGEST_LOG_RISK or (
            sets.has_late_entry and (self.total < SMALLEST_RELIABLE_SHARE * sets.sum_handled(self.risk)).any()
        ):
            self.loglik = np.nan

    @cached_property
    def hazard(self) -> np.ndarray:
        """The baseline hazard of each risk set."""
        return self._per_set(self._tie_sums[0]) / self.total

    def score(self, time_weight: np.ndarray | None = None) -> np.ndarray:
        return self._martingale(time_weight) @ self.data.x

    def information(self, time_weight: np.ndarray | None = None) -> np.ndarray:
        x, weight = self.data.x, self._or_ones(time_weight)
        _, _, whole, mixed, removed = self._tie_sums
        tied_weight, tied_mean = weight[self.data.tied], self._mean[self.data.tied]
        cross = weighted_product(tied_mean, tied_weight * mixed, self._tied_part)
        return (
            (self._moments if time_weight is None else weighted_product(x, self._expected(time_weight), x))
            - weighted_product(self._mean, weight * self._per_set(whole), self._mean)
            + cross
            + cross.T
            - weighted_product(self._tied_part, tied_weight * removed, self._tied_part)
        )

    def second_moment(self) -> np.ndarray:
        """The diagonal of the information before the sets' means are taken out: the scale of its rounding."""
        return np.diag(self._moments)

    def score_residuals(self, time_weight: np.ndarray | None = None) -> np.ndarray:
        """A row per spell; the rows add up to the score."""
        data, weight = self.data, self._or_ones(time_weight)
        plain, fractional, whole, mixed, removed = (terms[:, None] for terms in self._tie_sums)
        tied_mean, tied_weight = self._mean[data.tied], weight[data.tied, None]
        tied_rate = tied_weight / self.total[data.tied, None]

        exposure = self._mean * (weight * self.hazard)[:, None]
        exposure[data.tied] = (whole * tied_mean - mixed * self._tied_part) * tied_rate
        residuals = data.sets.sum_while_at_risk(exposure)
        residuals -= data.tied_events.T @ ((mixed * tied_mean - removed * self._tied_part) * tied_rate)
        residuals *= self.risk[:, None]

        compared_with = self._mean * weight[:, None]
        compared_with[data.tied] = (
            (plain * tied_mean - fractional * self._tied_part) * tied_weight / data.n_tied[:, None]
        )
        residuals -= indicator_matrix(data.sets.last, data.sets.is_event, data.sets.size).T @ compared_with
        residuals += data.x * self._martingale(time_weight)[:, None]
        return residuals

    @cached_property
    def _tie_sums(self) -> list[np.ndarray]:
        """For each tied set, with fraction f and g = 1/left: the sums of g, fg, g², fg² and f²g²."""
        data, share = self.data, self._tied_share
        fg = data.fraction / self._left
        fractional = np.add.reduceat(fg, data.tie_start)
        removed = np.add.reduceat(np.square(fg, out=fg), data.tie_start)
        # The others follow from g = 1 + share·fg.
        plain, mixed = data.n_tied + share * fractional, fractional + share * removed
        return [plain, fractional, plain + share * mixed, mixed, removed]

    @cached_property
    def _moments(self) -> np.ndarray:
        return weighted_product(self.data.x, self._expected_events, self.data.x)

    @cached_property
    def _mean(self) -> np.ndarray:
        """Each set's mean covariates, weighted by risk."""
        sums = self.data.sets.sum_at_risk(self.risk, self.data.x)
        sums /= self.total[:, None]
        return sums

    @cached_property
    def _tied_part(self) -> np.ndarray:
        """The part of each tied set's mean that its events contribute."""
        sums = scale_columns(self.data.tied_events, self.risk) @ self.data.x
        return sums / self.total[self.data.tied, None]

    @cached_property
    def _expected_events(self) -> np.ndarray:
        return self._expected(self._or_ones(None))

    def _expected(self, time_weight: np.ndarray | None) -> np.ndarray:
        if time_weight is None:
            return self._expected_events
        data = self.data
        spared = self._tie_sums[1] * time_weight[data.tied] / self.total[data.tied]
        return self.risk * (
            data.sets.sum_while_at_risk(self.hazard * time_weight) - data.tied_events.T @ spared
        )

    def _martingale(self, time_weight: np.ndarray | None) -> np.ndarray:
        observed = (
            self.data.events if time_weight is None else self.data.events * time_weight[self.data.sets.last]
        )
        return observed - self._expected(time_weight)

    def _per_set(self, where_tied: np.ndarray) -> np.ndarray:
        values = self.data.n_untied.copy()
        values[self.data.tied] = where_tied
        return values

    def _or_ones(self, time_weight: np.ndarray | None) -> np.ndarray:
        return np.ones(self.data.sets.size) if time_weight is None else time_weight
