"""The censoring lab's page, with a slider for who drops out."""

import altair as alt
import pandas as pd

from atrisk._demo.results import lab_summary
from atrisk.report import _marks as marks
from atrisk.report._marks import Line
from atrisk.report._page import SLIDER, Finding, Page, Section, Slider, Table
from atrisk.report._wording import number, percent

_LINES = {
    "truth": marks.reference_line("Truth"),
    "kaplan_meier": Line("Kaplan-Meier", marks.BLUE),
    "weighted": Line("Weighted on measured risk", marks.GREEN),
    "naive": Line("Naive: events so far over all", marks.ORANGE, marks.DASHED),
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
        tiles=[],
        findings=[
            Finding(
                "Random dropout does no harm.",
                f"{percent(neutral['truth'])} truly churn within {month:g} months, and Kaplan-Meier says "
                f"{percent(neutral['kaplan_meier'])}.",
            ),
            Finding(
                "Dropout that depends on risk bends the curve.",
                f"It says {percent(high['kaplan_meier'])} when the risky leave first, and "
                f"{percent(low['kaplan_meier'])} when the safe do.",
            ),
            Finding(
                "Weights on a measure of risk undo most of that.",
                f"They give {percent(high['weighted'])} and {percent(low['weighted'])}. The measure is "
                "noisy, so some bias stays.",
            ),
        ],
        sections=[
            Section(
                "lab",
                "Move the slider",
                "The customers and their true churn never change; only who is lost from view does. The band "
                "gives dropouts from a quarter of the risk of those who stay to four times it.",
                _charts(curves, slider.start),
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
    return (
        f"{who} At month {row['time']:g} the truth is {percent(row['truth'])}. Kaplan-Meier says "
        f"{percent(row['kaplan_meier'])}, and with weights {percent(row['weighted'])}."
    )


def _charts(curves: pd.DataFrame, start: float) -> list[alt.LayerChart]:
    tilt = alt.param(name=SLIDER, value=start)
    x = marks.time_axis("Months since signup", range(0, int(curves["time"].max()) + 1, 6))
    month = alt.Tooltip("time:Q", title="Month")
    # Fixed scales, so that only the curves move.
    y = marks.share_axis(_SHARE).scale(domain=[0, curves["at_fourfold_risk"].max()], nice=True)
    rows = marks.stacked(curves, _LINES, ["tilt", "time"])
    tips = [month, marks.share_tip("value", "Share")]
    spread = marks.band(curves, x, _SHARE, "at_quarter_risk", "at_fourfold_risk", 0.1, steps=False)
    estimates = marks.lines(rows, list(_LINES.values()), x, y, tips, shape="smooth")
    at_risk = alt.Y(
        "n_risk:Q",
        title="At risk",
        axis=alt.Axis(format=".0s", tickCount=2, minExtent=32, labelPadding=6, domain=False, ticks=False),
    )
    risk_set = (
        alt.Chart(curves[["tilt", "time", "n_risk"]])
        .mark_area(color=marks.MUTED, opacity=0.35)
        .encode(x=x, y=at_risk, tooltip=[month, alt.Tooltip("n_risk:Q", title="At risk", format=",")])
    )
    chosen = alt.datum.tilt == tilt
    charts = [
        marks.finished(spread.transform_filter(chosen), estimates.transform_filter(chosen)),
        marks.finished(risk_set.transform_filter(chosen), height=80),
    ]
    return [chart.add_params(tilt) for chart in charts]


def _table(summary: pd.DataFrame) -> Table:
    shares = {"truth": "Truth", "kaplan_meier": "Kaplan-Meier", "weighted": "Weighted", "naive": "Naive"}
    return Table(
        ["Dropouts", *shares.values(), "At risk"],
        [
            [row["dropouts"].capitalize(), *(percent(row[name]) for name in shares), number(row["n_risk"])]
            for _, row in summary.iterrows()
        ],
    )
