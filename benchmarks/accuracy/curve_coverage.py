"""How often the 95% limits of curves cover the truth: python benchmarks/accuracy/curve_coverage.py

Each simulated sample is one group of a single study. Hazards are constant, so the truth is the same from
every landmark.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import atrisk
from atrisk.warehouse import create_project

SAMPLES, SUBJECTS, HORIZON = 2000, 300, 12
EVENT, COMPETING, DROPOUT = 0.05, 0.02, 0.02
ANY = EVENT + COMPETING
SURVIVAL = np.exp(-ANY * HORIZON)
TRUTH = {"survival": SURVIVAL, "incidence": EVENT / ANY * (1 - SURVIVAL), "rmst": (1 - SURVIVAL) / ANY}


def simulate(landmark_every: int | None) -> pd.DataFrame:
    rng, size = np.random.default_rng(0), SAMPLES * SUBJECTS
    times = np.array([rng.exponential(1 / rate, size) for rate in (DROPOUT, EVENT, COMPETING)])
    rows = pd.DataFrame(
        {
            "person": np.arange(size),
            "draw": np.arange(size) // SUBJECTS,
            "status": times.argmin(axis=0),
            "duration": times.min(axis=0),
            "followup": rng.uniform(0, 36, size),
        }
    )
    if landmark_every:
        rows = pd.concat(
            rows.assign(duration=rows.duration - start, followup=rows.followup - start)
            for start in range(0, 36, landmark_every)
        ).query("duration > 0 and followup > 0")
    return rows.assign(id=np.arange(len(rows)))


def coverage(warehouse, rows: pd.DataFrame, subject: str | None) -> dict[str, float]:
    with warehouse.staged(rows) as table:
        spells = warehouse.sql(
            "spells_from_durations",
            *(table, "id", "duration", "status = 1"),
            competing={"other": "status = 2"},
            followup="followup",
            subject=subject,
            keep=["draw"],
        )
        with warehouse.staged(spells) as relation:
            study = atrisk.Study(warehouse, "samples", relation)
            summary = study.survival_summary(HORIZON, by="draw")
            margin = 1.96 * summary.rmst_se
            limits = {
                "survival": study.kaplan_meier(by="draw", times=[HORIZON]),
                "incidence": study.cumulative_incidence(by="draw", times=[HORIZON]).query("cause == 'event'"),
                "rmst": summary.assign(lower=summary.rmst - margin, upper=summary.rmst + margin),
            }
    return {
        name: ((rows.lower <= TRUTH[name]) & (TRUTH[name] <= rows.upper)).mean()
        for name, rows in limits.items()
    }


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as directory,
        atrisk.connect(create_project(Path(directory))) as warehouse,
    ):
        print("one spell each:", coverage(warehouse, simulate(None), None))
        print("landmarks, clustered:", coverage(warehouse, simulate(3), "person"))
