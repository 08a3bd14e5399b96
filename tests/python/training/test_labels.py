import pandas as pd
import pytest

from support import reference
from support.lab import assert_close, exits

pytestmark = pytest.mark.engines


def labels(study, horizon, **options):
    return study.labels(horizon, **options).sort_values(["horizon", "spell_id"])


@pytest.mark.parametrize("name", reference.RIGHT_CENSORED)
def test_weights_equal_r(lab, name):
    evaluations = reference.expected(name)["evaluation"]
    rows = lab.reference(name).labels([entry["horizon"] for entry in evaluations])
    for entry in evaluations:
        at_horizon, expected = (
            rows[rows.horizon == entry["horizon"]],
            entry["labels_censored_at_horizon_is_control"],
        )
        label, weight = at_horizon.ipcw_label, at_horizon.ipcw_weight
        assert (label == 1).sum() == expected["n_label_1"]
        assert label.isna().sum() == expected["n_unlabelled"]
        assert_close(weight.mean(), 1, 1e-12)
        assert_close((weight * label.fillna(0)).mean(), entry["event_probability"], 1e-12)
        assert_close(
            [weight.max(), (weight**2).sum()], [expected["max_weight"], expected["sum_squared_weights"]]
        )


@pytest.mark.spark_short
def test_an_event_leaves_before_a_tied_censoring(lab):
    assert_close(labels(lab.durations("1e 1c 2e 3c"), 2).ipcw_weight, [1, 0, 1.5, 1.5])


def test_horizon_equal_to_the_longest_followup(lab):
    assert_close(labels(lab.durations("3e 12e 12c 12c"), 12).label, [1, 1, 0, 0])


def test_young_positives_get_no_label(lab):
    rows = labels(lab.durations(exits("2e 20c 2e 3c", followup=[20, 20, 3, 3])), 12)
    assert_close(rows.label, [1, 0, None, None])
    assert rows.label_status.tolist() == ["event", "event_free", "immature", "immature"]
    assert_close(rows.ipcw_label, [1, 0, 1, None])
    assert_close(rows.label_weight, [1, 1, 0, 0])


def test_label_weight_corrects_for_dropout_among_the_mature_alone(lab):
    rows = labels(lab.durations(exits("1e 2c 3k 9c 1c (1,9]c", followup=[9, 9, 9, 9, 1, 9])), 5)
    assert rows.label_status.tolist() == [
        "event",
        "dropout",
        "competing",
        "event_free",
        "immature",
        "late_entry",
    ]
    assert_close(rows.label, [1, None, 0, 0, None, None])
    assert_close(rows.label_weight, [1, 0, 1.5, 1.5, 0, 0])
    assert_close(rows.ipcw_weight, [1, 0, 2, 2, 0, 0])


def test_without_followup_an_early_censoring_leaves_only_the_weighted_label(lab):
    rows = labels(lab.durations("1e 3c 6c"), [2, 5])
    assert rows.label_status.tolist() == ["event", "event_free", "event_free"] + ["unknown_followup"] * 3
    assert_close(rows.ipcw_label, [1, 0, 0, 1, None, 0])


def test_each_stratum_has_its_own_censoring_curve(lab):
    study = lab.durations(exits("1c 5c 5c 5c 1c 1c 5c", plan=["a", "a", "b", "b", None, None, None]))
    rows = labels(study, 4, weights_by="plan", keep="plan")
    assert_close(rows.ipcw_weight, [0, 2, 1, 1, 0, 0, 3])
    assert pd.isna(rows.plan).sum() == 3
