"""What a report says, on studies small enough to work by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atrisk import AtriskError
from atrisk.report import charts, write_report
from atrisk.report._figures import MAX_GROUPS, Figures
from atrisk.report._findings import findings
from atrisk.report._grid import time_grid
from atrisk.report._study_page import study_page
from support.browser import opened
from support.lab import assert_close, exits


def said(figures):
    return " ".join(f"{finding.headline} {finding.detail}" for finding in findings(figures))


def section_ids(page):
    return [section.id for section in page.sections]


@given(st.floats(1e-3, 1e6), st.floats(0, 1e7))
def test_the_grid_is_small_and_holds_the_horizon(horizon, longest):
    grid = time_grid(horizon, longest)
    assert horizon in grid.ticks
    assert set(grid.ticks) <= set(grid.times)
    assert grid.times[0] == 0
    assert (np.diff(grid.times) > 0).all()
    assert len(grid.times) <= 128
    assert len(grid.ticks) <= 7


def test_ticks_are_round_parts_of_the_horizon():
    assert time_grid(12, 36).ticks == [0, 6, 12, 18, 24, 30, 36]
    assert time_grid(90, 90).ticks == [0, 15, 30, 45, 60, 75, 90]
    assert time_grid(30, 3650).ticks == [0, 30, 60, 90, 120]


def test_a_study_with_no_dates_or_followup(lab):
    # Survival is 3/4 after time 1 and 3/8 after time 3. The dropout at 2 has the event at 3 with
    # probability 1 - (1/2) ^ multiplier, so the rate is 1/2 plus a quarter of that.
    figures = Figures(lab.durations("1e 2c 3e 4c"), 4)
    page = study_page(figures)
    assert [tile.value for tile in page.tiles] == ["62.5%", "50.0%", "4"]
    assert page.title == "The event within 4 days of the origin"
    assert "A naive count understates it" in said(figures)
    assert "At half their risk it would be 57.3%, and at double 68.8%" in said(figures)
    assert section_ids(page) == ["intake", "curve", "sensitivity"]
    table = page.sections[1].table
    assert table.header == ["Days", "0", "1", "2", "3", "4"]
    assert table.rows[:2] == [["At risk", "4", "4", "3", "2", "1"], ["Events", "0", "1", "1", "2", "2"]]


def test_no_events_and_no_dropout(lab):
    figures = Figures(lab.durations(exits("3c 5c 8c", followup=[3, 5, 8])), 5)
    page = study_page(figures)
    assert "No event was seen within 5 days" in said(figures)
    assert "33.3% are too recent" in said(figures)
    assert section_ids(page) == ["intake", "curve", "label-rates", "sensitivity"]
    assert not page.sections[-1].charts


def test_a_horizon_that_nobody_reached_gives_no_rate(lab):
    figures = Figures(lab.durations("2e 5c"), 9)
    assert study_page(figures).tiles[0].value == "Not known"
    assert "Nobody was observed for 9 days; the longest is 5 days" in said(figures)


def test_competing_events_are_not_censoring(lab):
    # The event has 1/4 at time 1 and 1/2 * 1/2 at time 2. Censoring the rival gives 1 - 3/4 * 1/2.
    text = said(Figures(lab.durations("1e 1k 2e 3c"), 2))
    assert "50.0% have the event" in text
    assert "Another 25.0% end in a way" in text
    assert "raise the rate to 62.5%" in text


def test_unusable_rows_and_an_emptied_risk_set_are_pointed_out(lab):
    text = said(Figures(lab.durations("(0,1]e (2,5]e (2,6]c (3,7]e (5,5]e"), 5))
    assert "1 row could not be used" in text
    assert "The risk set empties" in text
    assert "Nobody was observed in the first" not in text
    assert "Nobody was observed before time 2" in said(Figures(lab.durations("(2,5]e (3,6]c"), 5))


def test_the_finding_on_groups_rests_on_large_ones(lab):
    plans = ["a"] * 40 + ["b"] * 40 + ["tiny"]
    rows = exits("1e " * 30 + "2c " * 40 + "1e " * 11, plan=plans)
    text = said(Figures(lab.durations(rows), 2, by="plan"))
    assert "By plan, the rate runs from 25.0% to 75.0%" in text
    assert "“a” is highest and “b” is lowest. Their limits do not overlap." in text


@pytest.mark.parametrize(
    ("events_in_b", "comparison"), [(0, "One of them has no limits"), (28, "Their limits overlap.")]
)
def test_only_groups_with_limits_are_said_to_overlap(lab, events_in_b, comparison):
    outcomes = "1e " * 30 + "2c " * (50 - events_in_b) + "1e " * events_in_b
    rows = exits(outcomes, plan=["a"] * 40 + ["b"] * 40)
    assert f"“b” is lowest. {comparison}" in said(Figures(lab.durations(rows), 2, by="plan"))


@pytest.mark.engines
def test_label_rates_part_the_young_from_the_mature(lab):
    rows = exits("1e 3c 2e 15e 20c 20c", followup=[3, 3, 20, 20, 20, 20])
    rates = Figures(lab.durations(rows), 12).label_rates
    assert_close(rates[["time", "n", "snapshot", "correct"]], [[3, 2, 0.5, np.nan], [20, 4, 0.5, 0.25]])


@pytest.mark.engines
def test_groups_take_any_column_name_and_missing_values(lab):
    rows = exits("1e 3c 1e 1e 3c 3c", time=["a", "a", "b", "b", None, None], n=[1, 1, 2, 2, 3, 3])
    groups = Figures(lab.durations(rows), 2, by=["time", "n"]).groups
    assert list(groups["segment"]) == ["b, 2", "a, 1", "(missing), 3"]
    assert_close(groups["incidence"], [1, 0.5, 0])


def test_too_many_groups_are_refused(lab):
    size = MAX_GROUPS + 1
    study = lab.durations(exits("1e " * size, fine=range(size), coarse=np.arange(size) % MAX_GROUPS))
    with pytest.raises(AtriskError, match="fine makes 101 groups, and a report shows at most 100"):
        Figures(study, 1, by="fine")
    assert len(Figures(study, 1, by="coarse").groups) == MAX_GROUPS


def test_what_cannot_be_reported_is_refused_with_a_remedy(lab):
    study = lab.durations("1e 2c")
    with pytest.raises(AtriskError, match="No horizon was given"):
        charts.curve(study)
    with pytest.raises(AtriskError, match="has no dates"):
        charts.vintage(study, 1)
    with pytest.raises(AtriskError, match="followup"):
        charts.label_rates(study, 1)
    with pytest.raises(AtriskError, match="atrisk fit"):
        charts.lift(study, 1)
    with pytest.raises(AtriskError, match="no usable spell"):
        charts.curve(lab.durations("(5,5]e"), 1)


@pytest.mark.parametrize("rows", ["0e", "3c 5c"])
def test_a_page_with_next_to_nothing_still_draws_cleanly(lab, browser, tmp_path, rows):
    study = lab.durations(exits(rows, followup=5, plan="a"))
    with opened(browser, write_report(study, tmp_path / "page.html", 9, by="plan")) as tab:
        assert "Allowing for censoring" in tab.text("#curve svg")
        assert tab.complaints == []


def test_the_page_does_not_grow_with_the_spells(lab, tmp_path):
    def size(n):
        random = np.random.default_rng(0)
        rows = pd.DataFrame(
            {"subject_id": range(n), "duration": random.uniform(0, 40, n), "status": random.integers(0, 2, n)}
        )
        return (
            write_report(lab.durations(rows.assign(followup=40)), tmp_path / "page.html", 12).stat().st_size
        )

    small, large = size(500), size(100_000)
    assert large < 1.01 * small < 1_500_000
