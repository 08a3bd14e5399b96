"""The demo against the article "Censored Labels in Supervised Learning", and against the truth."""

import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from support.browser import chromium, opened, pointed_row
from support.lab import assert_close


def query(directory, sql):
    with duckdb.connect(directory / "atrisk_demo.duckdb", read_only=True) as database:
        return database.sql(sql).fetchall()


def test_the_published_cohorts(demo):
    cohorts = demo["simulation_cohorts"]
    assert list(cohorts["cohort"]) == ["0 to 3", "3 to 6", "6 to 12", "12 to 24", "24 to 36"]
    assert_close(cohorts["truth"], [0.501, 0.456, 0.476, 0.484, 0.490], 0.0005)
    assert_close(cohorts["snapshot"], [0.089, 0.219, 0.396, 0.607, 0.737], 0.01)
    assert_close(cohorts["fixed_horizon"], [0.505, 0.465, 0.478, 0.488, 0.494], 0.01)
    assert_close(cohorts["hazard"], cohorts["truth"], 0.01)
    assert_close(cohorts["ipcw"], cohorts["truth"], 0.01)


def test_the_published_scores(demo):
    scores = demo["simulation_scorecard"].set_index("model")
    assert_close(scores.loc[["truth", "snapshot", "fixed_horizon"], "true_auc"], [0.850, 0.764, 0.839], 0.01)
    assert_close(scores.at["snapshot", "snapshot_auc"], 0.896, 0.01)
    assert_close(scores.loc[["snapshot", "fixed_horizon"], "mean_absolute_error"], [0.193, 0.051], 0.01)
    assert scores.at["hazard", "mean_absolute_error"] < 0.005
    assert_close(scores["weighted_auc"], scores["true_auc"], 0.01)


def test_the_further_published_figures(demo):
    assert_close(demo["simulation_newcomer"][["truth", "snapshot"]], [0.446, 0.006], 0.005)
    rates = demo["simulation_rates"]
    assert_close(rates[["truth", "young_as_zero", "mature"]], [0.486, 0.418, 0.490], 0.0005)


def test_dropping_tenure_does_not_repair_the_label(demo):
    cohorts = demo["simulation_cohorts"]
    assert (cohorts["snapshot_without_tenure"] - cohorts["truth"] > 0.04).all()


@pytest.mark.parametrize("study", ["simulation", "retail"])
def test_snapshot_test_labels_favour_the_worst_model(demo, study):
    scores = demo[f"{study}_scorecard"].set_index("model")
    assert scores["snapshot_auc"].idxmax() == scores["snapshot_brier"].idxmin() == "snapshot"
    assert scores["weighted_brier"].idxmax() == "snapshot"


def test_retail_models_beat_recency_and_keep_recent_customers_at_risk(demo):
    right = ["fixed_horizon", "hazard", "ipcw"]
    brier = demo["retail_scorecard"].set_index("model")["weighted_brier"]
    assert brier[right].max() < brier["recency"] - 0.01
    latest = demo["retail_cohorts"].iloc[-1]
    assert latest["snapshot"] < 0.1
    assert latest[right].min() > 0.4


def test_the_checkpoint_fails_only_the_snapshot_labels(demo):
    assert dict(demo["checkpoint"][["label", "verdict"]].to_numpy()) == {
        "simulation_snapshot": "failed",
        "simulation_fixed_horizon": "passed",
        "retail_snapshot": "failed",
        "retail_fixed_horizon": "passed",
    }


def test_in_the_lab_kaplan_meier_bends_and_weights_straighten_it(demo):
    last = demo["lab_curves"].query("time == 24").set_index("tilt")
    bias, left = (last[name] - last["truth"] for name in ("kaplan_meier", "weighted"))
    assert bias.is_monotonic_decreasing
    assert bias[-1] > 0.05
    assert bias[1] < -0.05
    assert abs(bias[0]) < 0.01
    tilted = last.index[abs(last.index) >= 0.5]
    assert (left[tilted].abs() < 0.4 * bias[tilted].abs()).all()


def test_in_the_lab_the_truth_is_inside_the_sensitivity_range(demo):
    # Before month 3 so few have dropped out that the range is narrower than sampling error.
    curves = demo["lab_curves"].query("time >= 3")
    assert len(curves) == 9 * 22
    assert curves["truth"].between(curves["at_quarter_risk"], curves["at_fourfold_risk"]).all()


def test_the_demo_forecasts_explains_and_extrapolates(demo):
    answers = " ".join(demo["answers"][0])
    assert all(words in answers for words in ("expect", "worth", "depends most on", "By extrapolation"))


def test_the_reports_draw_and_the_slider_moves_the_curves(demo, demo_dir):
    assert all(Path(path).is_file() for path in demo["reports"][0])
    with chromium() as browser:
        for name in ("simulation", "retail"):
            with opened(browser, demo_dir / "reports" / f"{name}.html") as tab:
                assert "Model on the snapshot label" in tab.text("#snapshot .legend")
                assert tab.page.locator("svg.marks").count() == tab.page.locator("figure").count() >= 6
                assert tab.complaints == []
        with opened(browser, demo_dir / "reports" / "lab.html") as tab:
            shapes = (
                "[...document.querySelectorAll('.role-mark:is(.mark-line, .mark-area) path')]"
                ".map(path => path.getAttribute('d'))"
            )
            before = tab.page.evaluate(shapes)
            tab.page.locator("input[type=range]").fill("0")
            tab.page.wait_for_function(f"first => {shapes}[0] != first", arg=before[0])
            # The band, three estimates move. The truth does not.
            assert len(set(before) & set(tab.page.evaluate(shapes))) == 1
            assert len(before) == 5
            low_risk = demo["lab_curves"].query("time == 24 and tilt == -1")["kaplan_meier"].item()
            assert f"Kaplan-Meier says {low_risk:.1%}" in tab.text("output")
            for stop, (_, row) in enumerate(demo["lab_curves"].query("time == 24").iterrows()):
                tab.page.locator("input[type=range]").fill(str(stop))
                weighted = row["weighted_note"] if pd.isna(row["weighted"]) else f"{row['weighted']:.1%}"
                assert weighted in tab.text("output") and "\N{EN DASH}" not in tab.text("output")
                tip, in_table = pointed_row(tab.page.locator("figure"), 0.995)
                assert tip == in_table and dict(tip)["Kaplan-Meier"] == f"{row['kaplan_meier']:.1%}"
            assert tab.complaints == []


def test_plain_dbt_build_passes_and_leaves_a_database_to_query(demo, demo_dir):
    def dbt(*arguments):
        command = [Path(sys.executable).with_name("dbt"), *arguments]
        outcome = subprocess.run(command, cwd=demo_dir, capture_output=True, text=True, check=False)
        assert outcome.returncode == 0, outcome.stdout
        assert "WARNING" not in outcome.stdout

    dbt("build")
    dbt("compile", "--select", "resource_type:analysis")
    assert query(demo_dir, "select count(*) from simulation_person_months where not held_out") == [(111_366,)]
    immature = (
        "select count(*), count_if(label_status = 'immature') from simulation_labels where not held_out"
    )
    assert query(demo_dir, immature) == [(14_952, 5_014)]
    assert query(demo_dir, "select count(brier) from retail_evaluation") == [(5,)]
    analyses = list(demo_dir.glob("target/compiled/atrisk/analyses/*.sql"))
    assert len(analyses) == 5
    assert all(query(demo_dir, analysis.read_text()) for analysis in analyses)
