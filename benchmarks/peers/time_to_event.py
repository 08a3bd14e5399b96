"""Curves, periods, metrics and fits in other libraries.

Each takes `spells` (spell_id, duration, event, followup, segment, risk, x0...) in memory, and returns a few
numbers to compare with ours.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Measured

HORIZON = 12
FEATURES = [f"x{index}" for index in range(10)]


def make_spells(size: int, continuous: bool = False, groups: int = 1, extra_columns: int = 0) -> pd.DataFrame:
    """Weibull lifetimes in months, known to the day unless they are `continuous`."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(size, len(FEATURES)))
    scale = 18 * np.exp(features @ np.linspace(-0.3, 0.3, len(FEATURES)))
    lifetime, followup = scale * rng.weibull(1.3, size), 36 * rng.random(size)
    if not continuous:
        # A quarter of a day keeps censorings off event times, where the libraries' rules differ.
        lifetime, followup = np.ceil(lifetime * 30) / 30, (np.floor(followup * 30) + 0.25) / 30
    columns = {
        "spell_id": np.arange(size),
        "duration": np.minimum(lifetime, followup),
        "event": lifetime <= followup,
        "followup": followup,
        "segment": rng.integers(0, groups, size),
        "risk": 1 - np.exp(-((HORIZON / scale) ** 1.3)),
    }
    extra = {f"unused_{index}": rng.random(size) for index in range(extra_columns)}
    return pd.DataFrame(columns | dict(zip(FEATURES, features.T, strict=True)) | extra)


def make_episodes(size: int) -> pd.DataFrame:
    """Start-stop rows in days, with features that change every 180."""
    rng, pieces, alive = np.random.default_rng(0), [], np.arange(size)
    for start in range(0, 900, 180):
        features = rng.normal(size=(len(alive), len(FEATURES)))
        days = np.ceil(rng.exponential(900 * np.exp(features @ np.linspace(-0.3, 0.3, len(FEATURES)))))
        times = {"subject": alive, "start": start, "stop": start + days.clip(max=180), "event": days <= 180}
        pieces.append(pd.DataFrame(features, columns=FEATURES).assign(**times))
        alive = alive[days > 180]
    return pd.concat(pieces, ignore_index=True)


def survival_at_horizon(times: np.ndarray, survival: np.ndarray) -> float:
    return float(np.asarray(survival)[np.asarray(times) <= HORIZON][-1])


def curves_with_lifelines(spells: pd.DataFrame) -> list[float]:
    from lifelines import KaplanMeierFitter

    curves = [KaplanMeierFitter().fit(rows.duration, rows.event) for _, rows in _groups(spells)]
    return [survival_at_horizon(curve.timeline, curve.survival_function_.iloc[:, 0]) for curve in curves]


def curves_with_scikit_survival(spells: pd.DataFrame) -> list[float]:
    from sksurv.nonparametric import kaplan_meier_estimator

    curves = [
        kaplan_meier_estimator(rows.event, rows.duration, conf_type="log-log") for _, rows in _groups(spells)
    ]
    return [survival_at_horizon(times, survival) for times, survival, _ in curves]


def curves_with_greenwood(spells: pd.DataFrame) -> list[float]:
    import greenwood

    outcome = greenwood.Outcome.surv(time="duration", event="event")
    by = "segment" if spells.segment.any() else None
    rows = (
        greenwood.KaplanMeier(conf_type="log-log").fit(outcome, by=by, data=spells).to_frame(format="pandas")
    )
    curves = [curve for _, curve in rows.groupby(rows.strata.astype(int))] if by else [rows]
    return [survival_at_horizon(curve.time, curve.estimate) for curve in curves]


def _groups(spells: pd.DataFrame) -> list[tuple[int, pd.DataFrame]]:
    if not spells.segment.any():
        return [(0, spells)]
    return list(spells[["segment", "duration", "event", "risk"]].groupby("segment"))


def _mature(spells: pd.DataFrame) -> pd.DataFrame:
    end = np.minimum(np.floor(spells.followup), HORIZON)
    return pd.DataFrame(
        {
            "spell_id": spells.spell_id,
            "time": np.minimum(spells.duration, end),
            "status": (spells.event & (spells.duration <= end)).astype(int),
        }
    )[end > 0]


def periods_with_r(spells: pd.DataFrame) -> Measured:
    with tempfile.NamedTemporaryFile() as file:
        _mature(spells).to_csv(file.name, index=False)
        output = subprocess.check_output(["Rscript", Path(__file__).with_name("split.R"), file.name])
    seconds, *answer = map(float, output.split())
    return Measured(seconds, float("nan"), answer)


def periods_with_survsplit(spells: pd.DataFrame) -> list[float]:
    from survival.r import survSplit

    mature = _mature(spells)
    rows = survSplit(
        "Surv(time, status) ~ spell_id", mature, cut=list(range(1, HORIZON)), episode="period", timefix=False
    )
    return [len(rows["status"]), float(np.sum(rows["status"]))]


def metrics_with_scikit_survival(spells: pd.DataFrame) -> list[float]:
    from sksurv.metrics import brier_score, cumulative_dynamic_auc
    from sksurv.util import Surv

    results = []
    for _, rows in _groups(spells):
        outcomes = Surv.from_arrays(rows.event, rows.duration)
        results.append(brier_score(outcomes, outcomes, 1 - rows.risk.to_numpy(), HORIZON)[1][0])
        # By default it takes risks within 1e-8 of each other as tied, which R and we do not.
        auc, _ = cumulative_dynamic_auc(outcomes, outcomes, rows.risk.to_numpy(), HORIZON, tied_tol=0)
        results.append(auc[0])
    return results


def hazard_with_scikit_learn(spells: pd.DataFrame) -> list[float]:
    return [float(expanded_logistic(spells, spells[FEATURES].to_numpy(), 1000).mean())]


def expanded_logistic(spells: pd.DataFrame, features: np.ndarray, scored: int) -> np.ndarray:
    """Logistic regression on expanded rows with period dummies. Gives the risks of the first spells."""
    from sklearn.linear_model import LogisticRegression

    last = np.minimum(np.minimum(np.ceil(spells.duration), np.floor(spells.followup)), HORIZON).to_numpy(int)
    row = np.repeat(np.arange(len(spells)), last)
    period = np.arange(len(row)) - np.repeat(np.cumsum(last) - last, last)
    event = spells.event.to_numpy()[row] & (np.ceil(spells.duration.to_numpy())[row] == period + 1)
    model = LogisticRegression(C=10).fit(np.hstack([features[row], np.eye(HORIZON)[period]]), event)
    slopes, levels = np.split(model.coef_[0], [features.shape[1]])
    odds = np.exp((features[:scored] @ slopes)[:, None] + levels + model.intercept_)
    return 1 - np.prod(1 / (1 + odds), axis=1)


def cox_with_lifelines(spells: pd.DataFrame) -> list[float]:
    from lifelines import CoxPHFitter

    return CoxPHFitter().fit(spells[["duration", "event", *FEATURES]], "duration", "event").params_.tolist()


def varying_cox_with_lifelines(episodes: pd.DataFrame) -> list[float]:
    from lifelines import CoxTimeVaryingFitter

    rows = episodes[["subject", "start", "stop", "event", *FEATURES]]
    return CoxTimeVaryingFitter().fit(rows, "event", "start", "stop", id_col="subject").params_.tolist()
