"""What a report says, on studies small enough to work by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atrisk import AtriskError
from atrisk._wording import number, percent
from atrisk.report import charts, write_report
from atrisk.report._figures import Figures
from atrisk.report._grid import time_grid
from atrisk.report._groups import MAX_GROUPS, Groups
from atrisk.report._study_page import study_page
from support.browser import opened
from support.lab import assert_close, exits


def said(figures, by=None):
    return " ".join(f"{finding.headline} {finding.detail}" for finding in study_page(figures, by).findings)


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
    assert page.title == "The event within 4 days of the start"
    assert "A naive count understates it" in said(figures)
    assert "At half their risk it would be 57.3%, and at double 68.8%" in said(figures)
    assert section_ids(page) == ["curve", "sensitivity", "checks", "intake"]
    table = page.sections[0].table
    assert table.header == ["Days", "0", "1", "2", "3", "4"]
    assert table.rows[2:] == [["At risk", "4", "4", "3", "2", "1"], ["Events", "0", "1", "1", "2", "2"]]


def test_no_events_and_no_dropout(lab):
    figures = Figures(lab.durations(exits("3c 5c 8c", followup=[3, 5, 8])), 5, smallest_cell=1)
    page = study_page(figures)
    assert "No event was seen within 5 days" in said(figures)
    assert "33.3% are too recent" in said(figures)
    assert section_ids(page) == ["curve", "label-rates", "checks", "intake"]


def test_a_horizon_that_nobody_reached_gives_no_rate(lab):
    figures = Figures(lab.durations("2e 5c"), 9)
    assert study_page(figures).tiles[0].value == "Not known"
    assert "Nobody was observed for 9 days; the longest is 5 days" in said(figures)


def test_competing_events_are_not_censoring(lab):
    # The event has 1/4 at time 1 and 1/2 * 1/2 at time 2. Censoring the rival gives 1 - 3/4 * 1/2.
    text = said(Figures(lab.durations("1e 1k 2e 3c"), 2))
    assert "of the start is 50.0%" in text
    assert "Another 25.0% end within 2 days in a way" in text
    assert "wrongly give 62.5%" in text


def test_unusable_rows_and_an_emptied_risk_set_are_pointed_out(lab):
    text = said(Figures(lab.durations("(0,1]e (2,5]e (2,6]c (3,7]e (5,5]e"), 5))
    assert "1 row could not be used" in text
    assert "The risk set empties" in text
    assert "Nobody was observed in the first" not in text
    assert "Nobody was observed before time 2" in said(Figures(lab.durations("(2,5]e (3,6]c"), 5))


def of_counts(lab, **groups):
    """Each group's events, competing events and survivors."""
    rows = [
        (name, duration, status)
        for name, counts in groups.items()
        for (duration, status), count in zip([(1, 1), (1, 2), (3, 0)], counts, strict=True)
        for _ in range(count)
    ]
    return Figures(
        lab.durations(
            pd.DataFrame(rows, columns=["plan", "duration", "status"]).reset_index(names="subject_id")
        ),
        2,
    )


@pytest.mark.parametrize("rivals", [0, 700])
def test_two_groups_get_a_difference_and_a_verdict(lab, rivals):
    text = said(of_counts(lab, A=(200, rivals, 1800 - rivals), B=(248, 0, 1752)), "plan")
    assert "“B” is 2.4 points higher than “A” (95% limits 0.44 to 4.4), which is more than chance" in text
    assert "which could be chance" in said(
        of_counts(lab, A=(200, rivals, 1800 - rivals), B=(210, 0, 1790)), "plan"
    )


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [((56, 70), (48, 80), (0.0524, 0.3339)), ((5, 56), (0, 29), (-0.0381, 0.1926))],
)
def test_a_difference_has_newcombes_limits(lab, first, second, expected):
    """Each limit is the difference, less or plus the root of the squares of two Wilson margins."""
    counts = {name: (events, 0, n - events) for name, (events, n) in {"a": first, "b": second}.items()}
    gap = Groups(of_counts(lab, **counts), ["plan"]).difference()
    assert_close([gap.low, gap.high], expected, 1e-4)


def test_many_groups_allow_for_picking_the_pair(lab):
    alike = {f"g{index}": (224, 0, 1776) for index in range(6)}
    assert "no group clearly differs" in said(
        of_counts(lab, A=(200, 0, 1800), B=(248, 0, 1752), **alike), "plan"
    )
    # The highest rate is that of a small group, and shows nothing.
    text = said(of_counts(lab, A=(200, 0, 1800), B=(400, 0, 1600), tiny=(2, 0, 6)), "plan")
    assert "“B” is 10.0 points higher than “A”" in text


def test_small_groups_are_merged_until_the_total_gives_none_away(lab):
    rates = Groups(of_counts(lab, a=(10, 0, 30), b=(2, 0, 6), alone=(1, 0, 0)), ["plan"]).rates
    assert dict(zip(rates["segment"], rates["subjects"], strict=True)) == {"a": 40, "b and (small groups)": 9}
    rates = Groups(of_counts(lab, a=(10, 0, 30), b=(1, 0, 2), c=(1, 0, 1)), ["plan"]).rates
    assert sorted(rates["subjects"]) == [5, 40]


@pytest.mark.engines
def test_python_and_sql_write_a_rate_alike(warehouse):
    shown = {
        0: "0.0%",
        0.0005: "0.050%",
        0.00996: "1.0%",
        0.0052: "0.52%",
        0.000012: "0.0012%",
        0.147: "14.7%",
    }
    columns = (
        f"{warehouse.sql('_percent', warehouse.sql('_double', share))} as c{at}"
        for at, share in enumerate(shown)
    )
    assert (
        warehouse.query(f"select {', '.join(columns)}").iloc[0].tolist()
        == [*map(percent, shown)]
        == [*shown.values()]
    )
    assert [number(value, 4) for value in (-0.000031, 0.0755, 0)] == ["-0.000031", "0.0755", "0.0000"]


@pytest.mark.engines
def test_label_rates_part_the_young_from_the_mature(lab):
    rows = exits("1e 3c 2e 15e 20c 20c", followup=[3, 3, 20, 20, 20, 20])
    rates = Figures(lab.durations(rows), 12, smallest_cell=1).label_rates
    assert_close(rates[["time", "n", "snapshot", "correct"]], [[3, 2, 0.5, np.nan], [20, 4, 0.5, 0.25]])


@pytest.mark.engines
def test_groups_take_any_column_name_and_missing_values(lab):
    rows = exits("1e 3c 1e 1e 3c 3c", time=["a", "a", "b", "b", None, None], n=[1, 1, 2, 2, 3, 3])
    groups = Groups(Figures(lab.durations(rows), 2, smallest_cell=1), ["time", "n"]).rates
    assert list(groups["segment"]) == ["b, 2", "a, 1", "(missing), 3"]
    assert_close(groups["incidence"], [1, 0.5, 0])


def test_too_many_groups_are_refused(lab):
    size = MAX_GROUPS + 1
    study = lab.durations(exits("1e " * size, fine=range(size), coarse=np.arange(size) % MAX_GROUPS))
    with pytest.raises(AtriskError, match="fine makes 101 groups, and a report shows at most 100"):
        Groups(Figures(study, 1), ["fine"])
    assert len(Groups(Figures(study, 1, smallest_cell=1), ["coarse"]).rates) == MAX_GROUPS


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
        assert "The right rate" in tab.text("#curve .legend")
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
