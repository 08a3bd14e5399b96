"""How often 5% tests reject a true hypothesis on stacked landmarks, with and without clustering.

Usage: python benchmarks/accuracy/cox_clustering.py [SUBJECTS] [RUNS]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from atrisk._inference.cox_model import CoxModel, CoxSettings
from atrisk._inference.log_rank import compare_groups
from atrisk._inference.sample import Sample


def stacked_landmarks(n_subjects: int, seed: int) -> Sample:
    """Each subject restarts at every whole time. The log hazard is 0.5 x, and `noise` has no effect."""
    random = np.random.default_rng(seed)
    x = random.normal(size=n_subjects)
    event, censoring = random.exponential(10 * np.exp(-0.5 * x)), random.uniform(0, 30, n_subjects)
    duration = np.minimum(event, censoring)
    subject, landmark = np.nonzero(duration[:, None] > np.arange(30))
    columns = pd.DataFrame({"x": x[subject], "noise": subject % 2})
    cause = (event < censoring).astype(int)[subject]
    return Sample(np.zeros(len(subject)), duration[subject] - landmark, cause, subject, columns)


def rejections(sample: Sample) -> dict[str, bool]:
    model = CoxModel(sample, CoxSettings(["x"], horizon=0))
    return {
        "limits miss the coefficient": abs(model.summary.coef["x"] - 0.5) > 1.96 * model.summary.se["x"],
        "proportional hazards": model.proportional_hazards().p["x"] < 0.05,
        "log-rank": compare_groups(sample, ["noise"], []).p < 0.05,
    }


def main(n_subjects: int = 1000, runs: int = 1000) -> None:
    clustered, independent = [], []
    for seed in range(runs):
        sample = stacked_landmarks(n_subjects, seed)
        clustered.append(rejections(sample))
        independent.append(rejections(replace(sample, subject=None)))
    print(
        pd.DataFrame(
            {"clustered": pd.DataFrame(clustered).mean(), "independent": pd.DataFrame(independent).mean()}
        )
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
