"""A row with a count gives what that many rows would."""

import numpy as np
import pandas as pd
import pytest

from support.lab import assert_close

pytestmark = pytest.mark.engines


@pytest.fixture
def both(lab):
    rng, size = np.random.default_rng(0), 150
    began = pd.Timestamp("2023-01-31") + pd.to_timedelta(rng.integers(0, 500, size), "D")
    rows = pd.DataFrame(
        {
            "n": rng.integers(1, 30, size),
            "began": began.date,
            "plan": rng.choice(["a", "b"], size),
            "x": rng.normal(size=size).round(1),
        }
    )
    for name, mean in {"left_on": 300, "paid": 900, "lost": 900}.items():
        rows[name] = (began + pd.to_timedelta(np.ceil(rng.exponential(mean, size)), "D")).date
    tables = rows, rows.loc[rows.index.repeat(rows.n)].assign(n=1)
    return [
        lab.study(
            "spells",
            lab.table(table.assign(who=range(len(table)))),
            "who",
            "began",
            "left_on",
            "2024-08-31",
            "month",
            {"paid": "paid"},
            "lost",
            keep=["plan", "x"],
            count="n",
        )
        for table in tables
    ]


def risks(study):
    rows = study.spells()
    return pd.concat(
        pd.DataFrame(
            {
                "spell_id": rows.spell_id,
                "model": model,
                "horizon": horizon,
                "risk": 1 / (1 + np.exp(sign * rows.x)),
            }
        )
        for model, sign in [("up", 1), ("down", -1)]
        for horizon in (3, 6)
    )


CALLS = {
    "curve": lambda study: study.kaplan_meier("plan"),
    "incidence": lambda study: study.cumulative_incidence(times=[6]),
    "compared": lambda study: study.compare_groups("plan", 6),
    "weighted": lambda study: study.weighted_kaplan_meier("plan", times=[6]),
    "vintage": lambda study: study.vintage([3], cohort="year"),
    "intake": lambda study: study.intake(6),
    "landmarks": lambda study: study.landmarks("3 months", "2023-06-30").survival_summary(3),
    **{
        name: lambda study, name=name: getattr(study, name)(risks(study))
        for name in ["evaluate", "calibration", "lift", "concordance", "compare_models", "integrated_brier"]
    },
}


@pytest.mark.parametrize("name", CALLS)
def test_tables(both, name):
    pd.testing.assert_frame_equal(*map(CALLS[name], both), rtol=1e-9, atol=1e-12)


def test_labels_periods_cox_and_linear_fits(both):
    def figures(study):
        labels, periods = study.labels(6, weights_by="plan"), study.person_periods(6)
        rows = pd.DataFrame({"plan": ["a", "b"], "x": [0.0, 1.0]})
        fits = [study.fit(name, 6, "linear").predict(rows) for name in ("hazard", "fixed_horizon", "ipcw")]
        totals = [(labels.label * labels.label_weight).sum(), labels.ipcw_weight.sum(), periods.weight.sum()]
        return np.r_[totals, study.cox(["plan", "x"]).summary[["coef", "se"]].to_numpy().ravel(), *fits]

    assert_close(*map(figures, both), 1e-7)


def test_a_split_divides_the_counts(both):
    test, train = (part.spells().set_index("spell_id").stands_for for part in both[0].divided(0.25, "test"))
    whole = both[0].spells().set_index("spell_id").stands_for
    assert_close(test.add(train, fill_value=0)[whole.index], whole, 0)
    assert (test - whole / 4).abs().max() < 1
