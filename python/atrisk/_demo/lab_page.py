"""The censoring lab's page, with a slider for who drops out."""

from typing import Any

import altair as alt
import pandas as pd

from atrisk._demo.results import lab_summary
from atrisk._pages import SLIDER, Line, Page, Plot, Section, Slider, Table
from atrisk._wording import number, percent, time
from atrisk.report import _marks as marks

_LINES = {
    "truth": marks.reference_line("Truth"),
    "kaplan_meier": Line("Kaplan-Meier", marks.BLUE),
    "weighted": Line("Weighted on measured risk", marks.GREEN, marks.DOTTED),
    "naive": Line("Wrong: events so far, over everyone", marks.ORANGE, marks.DASHED),
}
_SHARE = "Share that has churned"


def lab_page(curves: pd.DataFrame) -> Page:
    """`curves` are the rows of the dbt model `lab_curves`."""
    month = curves["time"].max()
    last = curves[curves["time"] == month].set_index("tilt")
    low, neutral, high = (last.loc[tilt] for tilt in (last.index.min(), 0, last.index.max()))
    slider = Slider(
        "Who drops out sooner?",
        ("Low-risk customers", "High-risk customers"),
        {tilt: _caption(tilt, row) for tilt, row in last.iterrows()},
        start=last.index.max(),
    )
    return Page(
        eyebrow="The censoring lab · simulated, so the truth is known",
        title="What if dropouts are not like the rest?",
        introduction="A dropout is a customer who is lost from view before any churn is seen.",
        summary=[
            f"Random dropout does no harm: {percent(neutral['truth'])} truly churn within {month:g} "
            f"months, and Kaplan-Meier says {percent(neutral['kaplan_meier'])}.",
            f"Dropout that depends on risk bends the curve, "
            f"to {percent(high['kaplan_meier'])} when the risky leave "
            f"first and {percent(low['kaplan_meier'])} when the safe do.",
            f"Weights on a noisy measure of risk undo most of that, and give {percent(high['weighted'])} and "
            f"{percent(low['weighted'])}.",
        ],
        sections=[
            Section(
                "lab",
                "Move the slider",
                "The customers and their true churn never change; only who is lost from view does. The band "
                "gives dropouts from a quarter of the risk of those who stay to four times it.",
                [_plot(curves, slider.start)],
                slider=slider,
            ),
            Section(
                "summary",
                f"Churn within {month:g} months",
                "The two ends of the slider, and its middle.",
                table=_table(lab_summary(curves)),
            ),
        ],
    )


def _caption(tilt: float, row: pd.Series) -> str:
    if tilt == 0:
        who = "Dropout is random."
    else:
        who = f"{'High' if tilt > 0 else 'Low'}-risk customers drop out sooner (tilt {tilt:+g})."
    weighted = f"With weights it is {percent(row['weighted'])}."
    if pd.isna(row["weighted"]):
        weighted = f"With weights there is no figure. {row['weighted_note']}"
    return (
        f"{who} At month {row['time']:g} the truth is {percent(row['truth'])}. Kaplan-Meier says "
        f"{percent(row['kaplan_meier'])}. {weighted}"
    )


def _plot(curves: pd.DataFrame, start: float) -> Plot:
    tilt, styles = alt.param(name=SLIDER, value=start), list(_LINES.values())
    x = marks.time_axis("Months since signup", range(0, int(curves["time"].max()) + 1, 6))
    # A fixed scale, so that only the curves move.
    y = marks.value_axis(_SHARE).scale(domain=[0, curves["at_fourfold_risk"].max()], nice=True)
    sides = ["at_quarter_risk", "at_fourfold_risk"]
    layers: list[Any] = [
        marks.band(curves[["tilt", "time", *sides]], x, sides[0], sides[1], 0.1, steps=False),
        marks.lines(marks.stacked(curves, _LINES, ["tilt", "time"]), styles, x, y, "smooth"),
    ]
    chart = marks.finished(*(layer.transform_filter(alt.datum.tilt == tilt) for layer in layers))
    table = Table(
        ["Months", *(style.name for style in styles), "At risk"],
        [
            [time(row["time"]), *(percent(row[name]) for name in _LINES), number(row["n_risk"])]
            for _, row in curves.iterrows()
        ],
    )
    return Plot(chart.add_params(tilt), styles, table, curves["time"].tolist(), stops=curves["tilt"].tolist())


def _table(summary: pd.DataFrame) -> Table:
    shares = {"truth": "Truth", "kaplan_meier": "Kaplan-Meier", "weighted": "Weighted", "naive": "Naive"}
    return Table(
        ["Dropouts", *shares.values(), "At risk"],
        [
            [row["dropouts"].capitalize(), *(percent(row[name]) for name in shares), number(row["n_risk"])]
            for _, row in summary.iterrows()
        ],
    )
