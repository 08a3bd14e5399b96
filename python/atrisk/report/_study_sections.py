"""A report's sections on the study itself."""

from collections.abc import Iterator

import pandas as pd

from atrisk._pages import Section, Table
from atrisk._wording import UNKNOWN, capital, limits, number, percent, time
from atrisk.checks._shown import findings_table, tally
from atrisk.report import _drawing as drawing
from atrisk.report import _findings as findings
from atrisk.report._figures import Figures
from atrisk.report._groups import MERGED_GROUP, Groups
from atrisk.report._marks import PALETTE


def notes_of(rows: pd.DataFrame) -> list[str]:
    return list(rows["note"].dropna().unique())


def first_few(count: int, which: str) -> list[str]:
    return [f"The chart shows the {len(PALETTE)} {which}, of {count}."] if count > len(PALETTE) else []


def curve(figures: Figures) -> Iterator[Section]:
    rows = figures.curve.assign(events=figures.curve["n_event"].cumsum())
    shown = rows[rows["time"].round(9).isin(pd.Series(figures.grid.ticks).round(9))]
    counts = [["At risk", *map(number, shown["n_risk"])], ["Events", *map(number, shown["events"])]]
    if figures.words.observed:
        # One event ends several observations, so their count would read as too many events.
        counts = [["Observations", *counts[0][1:]]]
    dotted = " The dotted line is wrong too: it takes those who ended in another way to be still at risk."
    yield Section(
        "curve",
        "How the risk builds up",
        "The solid line is the rate, and the band its 95% limits. "
        "The dashed line is wrong: it divides the events "
        f"seen so far by everyone, as many dashboards do.{dotted * bool(figures.counts['n_competing'])} "
        f"Trust the curve less where few are at risk.",
        [drawing.curve(figures)],
        Table(
            [f"{figures.unit.capitalize()}s", *map(time, shown["time"])],
            [
                ["Rate", *map(percent, shown["incidence"])],
                ["Naive", *map(percent, shown["naive_event_share"])],
                *counts,
            ],
        ),
        notes_of(rows),
        findings=[*findings.rate(figures), *findings.landmarks(figures), *findings.naive(figures)],
    )


def groups(figures: Figures, found: Groups) -> Iterator[Section]:
    rates, has_rivals = found.rates, bool(figures.counts["n_competing"])
    final = rates["otherwise"].map(percent) if has_rivals else rates["median"].map(time, "ignore")
    rows = [
        [row["segment"], number(row["subjects"]), percent(row["incidence"]), limits(row), cell]
        for (_, row), cell in zip(rates.iterrows(), final.astype(object).fillna(UNKNOWN), strict=True)
    ]
    last = "Ended otherwise" if has_rivals else f"Median, {figures.unit}s"
    merged = f"Groups of under {figures.smallest_cell} are merged, as {MERGED_GROUP}."
    yield Section(
        "groups",
        f"By {', '.join(found.by)}",
        f"The table gives each group's chance of {figures.words.event} within {figures.within}. A difference "
        "between groups need not be caused by the grouping.",
        [drawing.groups(figures, found)],
        Table(["Group", capital(figures.words.subjects), "Rate", "95% limits", last], rows),
        first_few(len(rates), "largest groups") + [merged] * bool(found.merged) + notes_of(rates),
        findings=list(findings.groups(found)),
    )


def competing(figures: Figures) -> Iterator[Section]:
    if not figures.counts["n_competing"]:
        return
    causes = figures.at_horizon(figures.causes).sort_values("incidence", ascending=False)
    names = figures.words.causes(["event", *causes["cause"]])
    yield Section(
        "competing",
        "Other ways to end",
        "Each line is the share that ends that way first.",
        [drawing.competing_events(figures)],
        Table(
            ["Cause", f"Within {figures.within}", "95% limits"],
            [[names[row["cause"]], percent(row["incidence"]), limits(row)] for _, row in causes.iterrows()],
        ),
        first_few(len(causes), "main causes"),
        findings=list(findings.competing(figures)),
    )


def tail(figures: Figures) -> Iterator[Section]:
    if (rows := figures.tail) is not None:
        yield Section(
            "tail",
            "Beyond the data",
            "The share that has not ended in any way. "
            "The dashed part was not observed: it carries on the shape "
            "of the curve, and the band shows how unsure that is.",
            [drawing.tail(figures, rows)],
            notes=notes_of(rows.tail(1)),
            findings=list(findings.tail(figures, rows)),
        )


def vintage(figures: Figures) -> Iterator[Section]:
    if figures.vintage is not None and figures.vintage["incidence"].notna().any():
        yield Section(
            "vintage",
            "Cohorts at the same age",
            f"Each row began in the same {figures.vintage['kind'].iloc[0]}, and each cell is the share with "
            f"{figures.words.event} by that age. Read down a column to see whether things are changing. "
            f"A cell stays blank until the whole cohort is old enough.",
            [drawing.vintage(figures, figures.vintage)],
            notes=[f"A cohort of under {figures.smallest_cell} {figures.words.subjects} is not shown."],
        )


def label_rates(figures: Figures) -> Iterator[Section]:
    if figures.label_rates is not None:
        yield Section(
            "label-rates",
            "What a naive label would teach a model",
            "A label should not depend on how long we have been watching. “Happened by now” does, so a "
            "model would learn that recent means safe. Left of the horizon, counting the young as no is the "
            "same mistake. The correct label starts at the horizon, and a trend in it is a difference "
            "between cohorts.",
            [drawing.label_rates(figures, figures.label_rates)],
            findings=list(findings.immaturity(figures)),
        )


def sensitivity(figures: Figures) -> Iterator[Section]:
    if figures.counts["n_dropout"]:
        yield Section(
            "sensitivity",
            "What if dropouts were different?",
            "The data cannot say what happened to those who were lost from view. "
            "The lines give them half, the "
            "same and double the risk of those who stayed. "
            "The band runs from none of them having the event to "
            "all of them having it at once.",
            [drawing.sensitivity(figures)],
            findings=list(findings.dropout(figures)),
        )


def checks(figures: Figures) -> Iterator[Section]:
    rows = figures.checks
    open_points = rows[~rows["status"].isin(["passed", "skipped"])]
    yield Section(
        "checks",
        "Checks of the data",
        tally(rows),
        table=findings_table(open_points) if len(open_points) else None,
        findings=list(findings.checks(figures)),
    )


def intake(figures: Figures) -> Iterator[Section]:
    rows = figures.intake
    if figures.counts["n_competing"]:
        # These are about an exit of any kind, and would be read as being about the event.
        rows = rows[~rows["topic"].isin(["median", "rmst"])]
    # A question that only the study's owner can answer ends with the name of its setting.
    parts = rows["question"].str.extract(r"^(?P<question>.*?)(?: \((?P<setting>\w+)\))?$")
    shown = rows["answered"] & ~rows["topic"].isin(["event", "origin"])
    settings = ", ".join(parts.loc[~rows["answered"], "setting"].dropna())
    yield Section(
        "intake",
        "What was measured",
        "The questions to ask before trusting any rate over time. A spell is one stretch of observation, "
        "and it is censored if observation ended first.",
        table=Table(None, list(zip(parts["question"][shown], rows["answer"][shown], strict=True))),
        notes=[f"The study's owner can say more in its model, under meta.atrisk: {settings}."]
        * bool(settings),
    )
