"""Curves small enough to work out by hand."""

import pandas as pd
import pytest

from atrisk import AtriskError
from support.lab import assert_close, exits

pytestmark = pytest.mark.engines


def test_tied_competing_events(lab):
    curve = lab.durations("1e 1k 2e 3c").kaplan_meier()
    assert_close(curve.incidence, [0.25, 0.5, 0.5])
    assert_close(curve.survival, [0.5, 0.25, 0.25])
    assert_close(curve.naive_one_minus_km, [0.25, 0.625, 0.625])


def test_reporting_grid(lab):
    study = lab.durations("1e 2k 4e 5e 7c")
    curve = study.kaplan_meier(times=[6, 0, 3])
    assert_close(curve.incidence, [0, 0.2, 0.6])
    assert_close(curve[["n_risk", "n_event", "n_competing"]], [[5, 0, 0], [3, 1, 1], [1, 2, 0]])
    assert_close(curve.hazard, [0, 0.4, 2 / 3])
    assert_close(study.cumulative_incidence(times=[0, 3, 6]).incidence, [0, 0.2, 0.6, 0, 0.2, 0.2])


def test_variance_of_the_restricted_mean(lab):
    summary = lab.durations("1e 2e 3e 4e").survival_summary(4)
    assert_close([summary.rmst, summary.rmst_se**2], [2.5, 0.3125])


def test_median_of_a_curve_flat_at_one_half(lab):
    assert_close(lab.durations("1e 2e 3e 4e 5e 6e").survival_summary(6)["median"], 3.5)


def test_no_events(lab):
    study = lab.durations("3c 5c 8c")
    curve = study.kaplan_meier(times=[8, 9])
    assert_close(curve[["survival", "incidence"]], [[1, 0], [None, None]])
    assert curve.note.notna().tolist() == [False, True]
    summary = study.survival_summary(9).iloc[0]
    assert_close(summary[["median", "rmst", "rmst_se"]], [None] * 3)
    assert "not reached" in summary.note


@pytest.mark.spark_short
def test_a_curve_that_reaches_zero_stays_there(lab):
    curve = lab.durations("1e 2e").kaplan_meier(times=[1, 2, 9])
    assert curve.survival.tolist() == [0.5, 0, 0]


def test_entry_tied_with_an_event(lab):
    assert_close(lab.durations("(0,2]e (0,4]c (2,5]c").kaplan_meier(times=[2]).survival, 0.5)


def test_an_empty_risk_set_is_flagged(lab):
    study = lab.durations("(0,1]e (2,5]e (2,6]c (3,7]e")
    assert study.kaplan_meier().note.str.contains("given_survival_to").all()
    assert "given_survival_to" in study.survival_summary(6).note[0]
    conditional = study.kaplan_meier(given_survival_to=2, times=[5])
    assert_close(conditional.survival, 2 / 3)
    assert conditional.note.isna().all()


def test_an_event_at_time_zero_counts(lab):
    assert_close(lab.durations("0e 0c 1c 2e").kaplan_meier().survival, [0.75, 0.75, 0])


def test_dropout_is_counted_apart_from_the_end_of_observation(lab):
    curve = lab.durations(exits("2c 2c 3e", followup=[2, 9, 9])).kaplan_meier()
    assert_close(curve[["n_dropout", "n_administrative", "naive_event_share"]], [[1, 1, 0], [0, 0, 1 / 3]])


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("kaplan_meier", {"times": [2, 4]}),
        ("cumulative_incidence", {}),
        ("survival_summary", {"tau": 4}),
        ("dropout_sensitivity", {"times": [4]}),
        ("weighted_kaplan_meier", {"weights_by": "time_of_day"}),
        ("intake", {"horizon": 4}),
    ],
)
def test_awkward_groups_do_not_harm_another(lab, method, options):
    good = exits("1e 2c 3k 4e 5c", plan=None)
    awkward = exits("1c 2c 0e (5,5]e", plan=["censored", "censored", "single", "empty"])
    rows = pd.concat([good, awkward.assign(subject_id=awkward.subject_id + 10)]).assign(time_of_day="am")
    together = getattr(lab.durations(rows), method)(by="plan", **options)
    alone = getattr(lab.durations(rows.head(5)), method)(**options)
    in_null_group = together[together.plan.isna()].drop(columns="plan").reset_index(drop=True)
    pd.testing.assert_frame_equal(in_null_group, alone, check_dtype=False)
    assert {"censored", "single"} <= set(together.plan)


def test_groups_are_compared_with_limits(lab):
    study = lab.durations(exits("1e 2e 3e 4e 2e 4c", plan=list("aaaabb")))
    rows = study.compare_groups("plan", tau=4, time=2).set_index("contrast")
    assert set(zip(rows.plan, rows.reference, strict=True)) == {("b", "a")}
    assert_close(rows.estimate, [0.5, 1.2, 0])
    ratio_variance = 0.5 / 2.5**2 + 0.3125 * 3**2 / 2.5**4
    assert_close(rows.std_err**2, [0.3125 + 0.5, ratio_variance, 0.0625 + 0.125])
    assert_close(rows.upper["rmst_difference"], 0.5 + 1.959963984540054 * 0.8125**0.5)
    assert_close(study.compare_groups("plan", tau=4, reference="b").estimate[0], -0.5)
    assert study.compare_groups("plan", tau=4, reference="z").note.str.contains("no such").all()


def test_subjects_in_both_groups_are_compared_in_pairs(lab):
    rows = exits("1e 2e 3e 4e 2e 2e 5e 5e", plan=list("aaaabbbb"), person=[1, 2, 3, 4] * 2)
    compared = lab.durations(rows, subject="person").compare_groups("plan", tau=5).set_index("contrast")
    # The four differences are 1, 0, 2 and 1.
    assert_close(compared.loc["rmst_difference", ["estimate", "std_err"]], [1, 2**0.5 / 4])


def test_vintage_is_null_where_a_cohort_is_too_young(lab):
    rows = {
        "id": [1, 2, 3, 4],
        "joined": ["2024-01-01", "2024-01-31", "2024-03-01", "2024-03-31"],
        "left_on": ["2024-01-20", None, "2024-03-02", None],
    }
    study = lab.study("spells", lab.table(rows), "id", "joined", "left_on", "2024-05-15", "month")
    table = study.vintage([1, 2])
    assert table.cohort.astype(str).tolist() == ["2024-01-01"] * 2 + ["2024-03-01"] * 2
    assert_close(table.incidence, [0.5, 0.5, 0.5, None])


def test_sensitivity_moves_dropouts_and_leaves_the_end_of_observation_alone(lab):
    study = lab.durations(exits("1c 1c 2e 3c", followup=[9, 1, 9, 3]))
    rows = study.dropout_sensitivity(multipliers=[1, 2], times=[3])
    assert rows.scenario.tolist() == ["best", "independent", "higher_risk", "worst"]
    # A quarter drop out at 1, and half of those who stay have the event at 2.
    survival = [3 / 8 + 1 / 4, 3 / 8 + 1 / 8, 3 / 8 + 1 / 16, 3 / 8]
    assert_close(rows.survival, survival)
    assert_close(rows.incidence, [1 - value for value in survival])
    assert_close(rows.rmst, [2 + survival[0], 2 + survival[1], 2 + survival[2], 1.75 + survival[3]])


def test_intake_answers_what_it_can_and_marks_the_rest(lab):
    study = lab.durations(exits("1e 2c 3k 6c 2c (5,5]e", followup=[9, 9, 9, 6, 2, 9]), unit="month")
    table = study.intake(4, event_name="Bob's \\ ${x} churn").set_index("topic")
    assert table.answer["label"] == "Bob's \\ ${x} churn within 4 months of the origin"
    assert table.index[~table.answered].tolist() == ["origin", "dropout", "independence", "reporting_delay"]
    assert table.answer["sensitivity"].startswith(
        "Between 20.0%, if no dropout went on to have it, and 40.0%"
    )
    assert table.answer["exclusion"] == "5 left, and 1 taken out."
    assert_close(
        table.value[["rate", "censoring", "at_risk", "median", "rmst", "rows"]], [0.2, 1 / 3, 1, 3, 3, 6]
    )


def test_an_absurd_grid_is_refused(lab):
    study = lab.durations(pd.DataFrame({"subject_id": range(200_001), "duration": 1, "status": 1}))
    with pytest.raises(AtriskError, match="over 2 billion rows"):
        study.kaplan_meier(by="spell_id", times=range(10_000))
