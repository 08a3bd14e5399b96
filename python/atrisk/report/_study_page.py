"""The report of a study: which sections it has, and what they say."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from atrisk._study_rows import Columns
from atrisk._tables import StudyTables
from atrisk.checks import refuse_distorted_rates
from atrisk.report import _drawing as drawing
from atrisk.report._figures import Figures
from atrisk.report._findings import findings, tiles
from atrisk.report._marks import PALETTE
from atrisk.report._page import Page, Section, Table
from atrisk.report._wording import UNKNOWN, limits, number, percent, span, time


def write_report(
    study: StudyTables,
    path: str | Path,
    horizon: float | None = None,
    by: Columns = None,
    *,
    predictions: pd.DataFrame | None = None,
) -> Path:
    """Write the study's report, with a section that compares the groups of `by` if it is given."""
    refuse_distorted_rates(study)
    return study_page(Figures(study, horizon, by, predictions)).write(Path(path))


def study_page(figures: Figures, on_step: Callable[[str], None] = lambda step: None) -> Page:
    sections: list[Section] = []
    for step, build in _SECTIONS.items():
        on_step(step)
        sections += build(figures)
    sentence = figures.intake.set_index("topic").at["label", "answer"]
    as_of = figures.counts["as_of"]
    return Page(
        eyebrow=figures.study.name + ("" if pd.isna(as_of) else f" · observed through {as_of:%Y-%m-%d}"),
        title=sentence[:1].upper() + sentence[1:],
        introduction="A spell is one subject, followed from a starting point. It is censored if observation "
        "ended first: the event has not been seen, but may still come.",
        tiles=tiles(figures),
        findings=findings(figures),
        sections=sections,
    )


def _notes(rows: pd.DataFrame) -> list[str]:
    return list(rows["note"].dropna().unique())


def _first_few(count: int, which: str) -> list[str]:
    return [f"The chart shows the {len(PALETTE)} {which}, of {count}."] if count > len(PALETTE) else []


def _intake(figures: Figures) -> Iterator[Section]:
    intake = figures.intake
    # A question that only the study's owner can answer ends with the name of its setting.
    parts = intake["question"].str.extract(r"^(?P<question>.*?)(?: \((?P<setting>\w+)\))?$")
    settings = ", ".join(parts.loc[~intake["answered"], "setting"].dropna())
    yield Section(
        "intake",
        "What was measured",
        "The questions to ask before trusting any rate over time.",
        table=Table(None, list(zip(parts["question"], intake["answer"], strict=True))),
        notes=[
            f"The study's owner can answer the open questions in its model, under meta.atrisk: {settings}."
        ]
        if settings
        else [],
    )


def _curve(figures: Figures) -> Iterator[Section]:
    curve = figures.curve.assign(events=figures.curve["n_event"].cumsum())
    shown = curve[curve["time"].round(9).isin(pd.Series(figures.grid.ticks).round(9))]
    notes = _notes(curve)
    if figures.counts["n_repeating"]:
        notes.append("A subject can have several spells, and the limits allow for that.")
    yield Section(
        "curve",
        "How the risk builds up",
        "The solid line allows for censoring, and the band is its 95% limits. The dashed line divides the "
        "events seen so far by everyone, as many dashboards do. Trust the curve less where few are at risk.",
        [drawing.curve(figures)],
        Table(
            [f"{figures.unit.capitalize()}s", *map(time, shown["time"])],
            [
                ["At risk", *map(number, shown["n_risk"])],
                ["Events", *map(number, shown["events"])],
                ["Rate", *map(percent, shown["incidence"])],
                ["Naive", *map(percent, shown["naive_event_share"])],
            ],
        ),
        notes,
    )


def _groups(figures: Figures) -> Iterator[Section]:
    if not figures.by:
        return
    groups = figures.groups
    rows = [
        [
            row["segment"],
            number(row["n"]),
            percent(row["incidence"]),
            limits(row),
            UNKNOWN if pd.isna(row["median"]) else time(row["median"]),
        ]
        for _, row in groups.iterrows()
    ]
    yield Section(
        "groups",
        f"By {', '.join(figures.by)}",
        f"The table gives each group's rate within {span(figures.horizon, figures.unit)}, and its median "
        "time to any event where that was reached. A difference between groups need not be caused by the "
        "grouping.",
        [drawing.groups(figures)],
        Table(["Group", "Spells", "Rate", "95% limits", f"Median, {figures.unit}s"], rows),
        _first_few(len(groups), "largest groups") + _notes(groups),
    )


def _competing(figures: Figures) -> Iterator[Section]:
    if not figures.counts["n_competing"]:
        return
    causes = figures.at_horizon(figures.causes).sort_values("incidence", ascending=False)
    rows = [
        ["The event" if row["cause"] == "event" else row["cause"], percent(row["incidence"]), limits(row)]
        for _, row in causes.iterrows()
    ]
    yield Section(
        "competing",
        "Other ways to end",
        "A competing event makes the event impossible, so it counts as a known no. Each line is the share "
        "that ends that way first.",
        [drawing.competing_events(figures)],
        Table(["Cause", f"Within {span(figures.horizon, figures.unit)}", "95% limits"], rows),
        _first_few(len(causes), "main causes"),
    )


def _vintage(figures: Figures) -> Iterator[Section]:
    if figures.vintage is not None and figures.vintage["incidence"].notna().any():
        yield Section(
            "vintage",
            "Cohorts at the same age",
            f"Each row began in the same {figures.vintage['kind'].iloc[0]}, and each cell is the share with "
            "the event by that age. Read down a column to see whether things are changing. A cell stays "
            "blank until the whole cohort is old enough.",
            [drawing.vintage(figures, figures.vintage)],
        )


def _label_rates(figures: Figures) -> Iterator[Section]:
    if figures.label_rates is not None:
        yield Section(
            "label-rates",
            "What a naive label would teach a model",
            "A label should not depend on how long we have been watching. “Happened by now” does, so a "
            "model would learn that recent means safe. Left of the horizon, counting the young as no is the "
            "same mistake. The correct label starts at the horizon, and a trend in it is a difference "
            "between cohorts.",
            [drawing.label_rates(figures, figures.label_rates)],
        )


def _sensitivity(figures: Figures) -> Iterator[Section]:
    title = "What if dropouts were different?"
    if not figures.counts["n_dropout"]:
        yield Section("sensitivity", title, "Nobody dropped out, so the rate needs no assumption about them.")
        return
    yield Section(
        "sensitivity",
        title,
        "The data cannot say what happened to those who were lost from view. The lines give them half, the "
        "same and double the risk of those who stayed. The band runs from none of them having the event to "
        "all of them having it at once.",
        [drawing.sensitivity(figures)],
    )


def _models(figures: Figures) -> Iterator[Section]:
    if not (models := figures.models):
        return
    scores = models.evaluation
    rows = [
        [
            str(row["model"]),
            number(row["n"]),
            percent(row["mean_risk"]),
            percent(row["event_rate"]),
            number(row["brier"], 4),
            number(row["auc"], 3),
        ]
        for _, row in scores.iterrows()
    ]
    scored = scores["brier"].notna().any()
    yield Section(
        "models",
        "How good the models are",
        f"Stored predictions of the event within {span(models.horizon, figures.unit)}, judged with "
        "weights that allow for censoring. The Brier score is the mean squared error, so lower is better. "
        "AUC is the chance that a spell with the event is ranked above one without. A flat guess gives "
        "everybody the average risk.",
        [drawing.model_comparison(models)] if scored else [],
        Table(["Model", "Spells", "Predicted", "Observed", "Brier", "AUC"], rows),
        ["Bars are 95% limits."] * int(scored) + _notes(scores),
    )
    if scored:
        shown = _first_few(len(scores), "best models")
        yield Section(
            "calibration",
            "Do the predicted risks come true?",
            "Spells are sorted by predicted risk into ten bins. On the diagonal, a risk of 30% means that "
            "30% have the event.",
            [drawing.calibration(models)],
            notes=shown,
        )
        yield Section(
            "lift",
            "How many events would acting on the riskiest catch?",
            "Choosing at random follows the diagonal. The further a line is above it, the better the "
            "ranking.",
            [drawing.lift(models)],
            notes=shown,
        )


_SECTIONS = {
    "Describing the study": _intake,
    "Estimating the curve": _curve,
    "Comparing groups": _groups,
    "Estimating competing events": _competing,
    "Comparing cohorts": _vintage,
    "Comparing labels": _label_rates,
    "Varying the risk of dropouts": _sensitivity,
    "Evaluating stored predictions": _models,
}
