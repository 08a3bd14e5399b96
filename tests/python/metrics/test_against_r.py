import pandas as pd
import pytest

from support import reference
from support.lab import assert_close

pytestmark = pytest.mark.engines


def beside_r(lab, name, metric):
    data, cases = reference.data(name), reference.expected(name)["evaluation"]
    predictions = pd.concat(
        pd.DataFrame(
            {
                "spell_id": data.subject_id,
                "model": case["risk_column"],
                "horizon": case["horizon"],
                "risk": data[case["risk_column"]],
            }
        )
        for case in cases
    )
    rows = getattr(lab.reference(name), metric)(predictions)
    assert list(rows.n) == [len(data)] * len(cases)
    return zip(rows.itertuples(), cases, strict=True)


@pytest.mark.parametrize("name", reference.RIGHT_CENSORED)
def test_brier_and_auc(lab, name):
    for row, case in beside_r(lab, name, "evaluate"):
        scores = case.get("censored_at_horizon_is_control") or case["riskRegression"]
        labels = case["labels_censored_at_horizon_is_control"]
        for column in ["brier", "brier_null", "ipa", "auc"]:
            assert_close(getattr(row, column), scores[column])
        assert [row.brier_se, row.auc_se] == pytest.approx([scores["brier_se"], scores["auc_se"]], rel=0.02)
        assert_close(
            [row.event_rate, row.n_event, row.max_weight, row.effective_n],
            [
                case["event_probability"],
                labels["n_label_1"],
                labels["max_weight"],
                row.n**2 / labels["sum_squared_weights"],
            ],
        )
        assert pd.isna(row.note)


@pytest.mark.parametrize("name", reference.SETS)
def test_concordance(lab, name):
    for row, case in beside_r(lab, name, "concordance"):
        harrell = case["harrell_c"]
        assert row.n_pairs == harrell["concordant"] + harrell["discordant"] + harrell["tied_risk"]
        assert_close(
            [row.harrell_c, row.harrell_c_to_horizon, row.uno_c],
            [
                harrell["estimate"],
                case["harrell_c_to_horizon"]["estimate"],
                case.get("uno_c_to_horizon", {}).get("estimate"),
            ],
        )
