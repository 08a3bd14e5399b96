"""The usable spells of a study with the columns that an analysis asks for."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from atrisk._inference.covariates import number_groups
from atrisk._inference.risk_sets import Outcomes

FEW_SUBJECTS = 50


@dataclass(frozen=True)
class Stratified:
    """The spells by stratum and duration. `order` has their rows in the sample."""

    outcomes: Outcomes
    subject: np.ndarray | None
    order: np.ndarray
    strata: pd.DataFrame  # The values behind each stratum's code.


@dataclass(frozen=True)
class Sample:
    """`cause` is coded as in `Outcomes`. `subject` has codes from 0, or is None if no subject repeats."""

    entry: np.ndarray
    duration: np.ndarray
    cause: np.ndarray
    subject: np.ndarray | None
    columns: pd.DataFrame
    caveats: list[str] = field(default_factory=list)  # About the study that the spells came from.
    is_cut: np.ndarray | None = None  # Episodes that another one follows.

    def __len__(self) -> int:
        return len(self.duration)

    @property
    def n_spells(self) -> int:
        return len(self) if self.is_cut is None else int((~self.is_cut).sum())

    @property
    def n_subjects(self) -> int:
        return self.n_spells if self.subject is None else int(self.subject.max()) + 1

    def where(self, kept: np.ndarray) -> "Sample":
        subject = None if self.subject is None else repeated_subjects(self.subject[kept])
        return Sample(
            self.entry[kept],
            self.duration[kept],
            self.cause[kept],
            subject,
            self.columns[kept],
            self.caveats,
            None if self.is_cut is None else self.is_cut[kept],
        )

    def stratified(self, strata: list[str]) -> Stratified:
        stratum, values = number_groups(self.columns[strata])
        outcomes = Outcomes(self.entry, self.duration, self.cause, stratum)
        order = outcomes.order()
        return Stratified(
            outcomes.take(order), None if self.subject is None else self.subject[order], order, values
        )

    def notes(self) -> list[str]:
        notes = list(self.caveats)
        if self.is_cut is not None:
            notes.append(f"Covariates change over {len(self):,} episodes. Risks are as if they never did.")
        if (self.cause > 1).any():
            notes.append("Hazards are cause-specific: a competing event ends the time at risk.")
        if self.subject is not None:
            notes.append(
                f"Errors and tests are clustered: {self.n_spells:,} spells of {self.n_subjects:,} subjects."
            )
            if self.n_subjects < FEW_SUBJECTS:
                notes.append(
                    f"With fewer than {FEW_SUBJECTS} subjects, clustered errors and tests are unreliable."
                )
        return notes


def repeated_subjects(subject_id: pd.Series | np.ndarray) -> np.ndarray | None:
    codes, distinct = pd.factorize(subject_id, use_na_sentinel=False)
    return codes if len(distinct) < len(codes) else None
