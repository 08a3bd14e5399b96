"""Each chart of a report, from its figures."""

import altair as alt
import pandas as pd

from atrisk.report import _marks as marks
from atrisk.report._figures import Figures, ModelFigures
from atrisk.report._marks import BLUE, DASHED, DOTTED, INK, MUTED, ORANGE, PURPLE, Line, share_axis, share_tip

_SHARE = "Share with the event"
_TIME_TIP = alt.Tooltip("time:Q", title="Time", format=",.4~r")
_CURVE_TIPS = [_TIME_TIP, share_tip("value", "Share")]
_AT_RISK_TIP = alt.Tooltip("n_risk:Q", title="At risk", format=",")
_SPELLS_TIP = alt.Tooltip("n:Q", title="Spells", format=",")


def _since_origin(figures: Figures) -> str:
    return f"{figures.unit.capitalize()}s from the start"


def _curves(figures: Figures, rows: pd.DataFrame, styles: list[Line], *under: alt.Chart) -> alt.LayerChart:
    x = _time_axis(figures)
    tips = [*_CURVE_TIPS, _AT_RISK_TIP] if "n_risk" in rows else _CURVE_TIPS
    steps = marks.lines(rows, styles, x, share_axis(_SHARE), tips, shape="steps")
    return marks.finished(*under, marks.horizon_mark(figures.horizon, x), steps)


def _time_axis(figures: Figures) -> alt.X:
    return marks.time_axis(_since_origin(figures), figures.grid.ticks)


def _band(figures: Figures, rows: pd.DataFrame, low: str, high: str, opacity: float = 0.18) -> alt.Chart:
    return marks.band(rows[["time", low, high]], _time_axis(figures), _SHARE, low, high, opacity)


def _incidence_of(rows: pd.DataFrame, series: pd.Series) -> pd.DataFrame:
    return rows[["time", "n_risk"]].assign(series=series, value=rows["incidence"])


def curve(figures: Figures) -> alt.LayerChart:
    columns = {
        "incidence": Line("Allowing for censoring", BLUE),
        "naive_event_share": Line("Naive: events so far over all", ORANGE, DASHED),
    }
    if figures.counts["n_competing"]:
        columns["naive_one_minus_km"] = Line("Naive: competing as censored", PURPLE, DOTTED)
    rows = marks.stacked(figures.curve, columns, ["time", "n_risk"])
    return _curves(figures, rows, list(columns.values()), _band(figures, figures.curve, "lower", "upper"))


def groups(figures: Figures) -> alt.LayerChart:
    largest = figures.groups.sort_values(["n", "segment"], ascending=[False, True])["segment"]
    rows = figures.group_curves
    return _curves(figures, _incidence_of(rows, rows["segment"]), marks.palette_lines(list(largest)))


def competing_events(figures: Figures) -> alt.LayerChart:
    rows = figures.causes
    commonest = rows.groupby("cause")["incidence"].max().sort_values(ascending=False).index
    names = {cause: cause for cause in ["event", *commonest]} | {"event": "The event"}
    styles = marks.palette_lines(list(dict.fromkeys(names.values())))
    return _curves(figures, _incidence_of(rows, rows["cause"].map(names)), styles)


def sensitivity(figures: Figures) -> alt.LayerChart:
    columns = {
        "higher_risk": Line("Dropouts at double the risk", ORANGE, DASHED),
        "independent": Line("At the same risk", BLUE),
        "lower_risk": Line("At half the risk", marks.GREEN, DASHED),
    }
    rows = figures.sensitivity
    extremes = _band(figures, rows, "best", "worst", 0.1)
    return _curves(figures, marks.stacked(rows, columns), list(columns.values()), extremes)


def vintage(figures: Figures, rows: pd.DataFrame) -> alt.LayerChart:
    cohorts = list(rows["name"].unique())
    cells = rows[["name", "time", "n", "incidence"]].dropna().round(6)
    top = max(cells["incidence"].max(), 0.01)
    base = alt.Chart(cells).encode(
        x=alt.X(
            "time:O",
            title=_since_origin(figures),
            scale=alt.Scale(domain=[round(tick, 6) for tick in figures.grid.ticks[1:]]),
            axis=alt.Axis(orient="top", labelAngle=0, domain=False, ticks=False),
        ),
        y=alt.Y(
            "name:O", title=None, scale=alt.Scale(domain=cohorts), axis=alt.Axis(domain=False, ticks=False)
        ),
        tooltip=[
            alt.Tooltip("name:N", title="Cohort"),
            _SPELLS_TIP,
            _TIME_TIP,
            share_tip("incidence", "Share"),
        ],
    )
    shade = alt.Scale(domain=[0, top], range=["#f1f6fc", "#6aa3dc"], interpolate="rgb")
    return marks.finished(
        base.mark_rect(stroke="white", strokeWidth=2).encode(
            color=alt.Color("incidence:Q", scale=shade, legend=None)
        ),
        base.mark_text(fontSize=11, color=INK).encode(
            text=alt.Text("incidence:Q", format=".0%" if top >= 0.2 else ".1%"),
        ),
        height=24 * len(cohorts),
    )


def label_rates(figures: Figures, rows: pd.DataFrame) -> alt.LayerChart:
    columns = {
        "correct": Line("Correct label", BLUE),
        "snapshot": Line("Naive: happened by now", ORANGE, DASHED),
    }
    x = marks.time_axis(f"{figures.unit.capitalize()}s of observation")
    tips = [_TIME_TIP, share_tip("value", "Positive rate"), _SPELLS_TIP]
    long = marks.stacked(rows, columns, ["time", "n"]).iloc[::-1]
    return marks.finished(
        marks.horizon_mark(figures.horizon, x),
        marks.lines(long, list(columns.values()), x, share_axis("Positive rate"), tips),
    )


def model_comparison(models: ModelFigures) -> alt.LayerChart:
    rows = models.against_null.dropna(subset="brier_difference").sort_values("brier_difference")
    gains = (
        rows[["model"]]
        .map(marks.inert, na_action="ignore")
        .assign(
            gain=-rows["brier_difference"],
            low=-rows["brier_difference_upper"],
            high=-rows["brier_difference_lower"],
        )
    )
    title = "Brier score gained on a flat guess"
    tips = [alt.Tooltip("model:N", title="Model")] + [
        alt.Tooltip(f"{field}:Q", title=name, format=".4f")
        for field, name in {"gain": "Gain", "low": "Lower limit", "high": "Upper limit"}.items()
    ]
    base = alt.Chart(gains.round(6)).encode(
        y=alt.Y("model:N", title=None, sort=None, axis=alt.Axis(domain=False, ticks=False, labelLimit=150)),
        tooltip=tips,
    )
    return marks.finished(
        alt.Chart(pd.DataFrame({"gain": [0]})).mark_rule(color=MUTED).encode(x="gain:Q"),
        base.properties(data=gains.dropna().round(6))
        .mark_rule(color=BLUE, strokeWidth=2)
        .encode(x="low:Q", x2="high:Q"),
        base.mark_circle(color=BLUE, size=90, opacity=1).encode(
            x=alt.X("gain:Q", title=title, axis=alt.Axis(tickCount=4, title=title))
        ),
        height=30 * max(len(gains), 2),
    )


def _model_lines(models: ModelFigures) -> list[Line]:
    return marks.palette_lines(list(models.evaluation["model"].dropna()))


def _diagonal(field: str, end: float) -> alt.Chart:
    ends = pd.DataFrame({field: [0, end], "value": [0, end]})
    return (
        alt.Chart(ends)
        .mark_line(color=MUTED, strokeWidth=1, strokeDash=DOTTED)
        .encode(x=f"{field}:Q", y="value:Q")
    )


def _share_x(field: str, title: str) -> alt.X:
    return alt.X(f"{field}:Q", title=title, axis=alt.Axis(format="~%", tickCount=5, grid=False))


def calibration(models: ModelFigures) -> alt.LayerChart:
    bins = models.calibration
    rows = bins[["mean_risk", "n", "lower", "upper"]].assign(series=bins["model"], value=bins["event_rate"])
    tips = [
        share_tip("mean_risk", "Predicted"),
        share_tip("value", "Observed"),
        share_tip("lower", "Lower limit"),
        share_tip("upper", "Upper limit"),
        _SPELLS_TIP,
    ]
    x, y = _share_x("mean_risk", "Predicted risk"), share_axis("Observed rate")
    end = float(rows[["mean_risk", "value"]].fillna(0).to_numpy().max(initial=0.01))
    return marks.finished(_diagonal("mean_risk", end), marks.lines(rows, _model_lines(models), x, y, tips))


def lift(models: ModelFigures) -> alt.LayerChart:
    rows = models.lift[["top", "lift"]].assign(series=models.lift["model"], value=models.lift["capture"])
    tips = [
        share_tip("top", "Top"),
        share_tip("value", "Events caught"),
        alt.Tooltip("lift:Q", title="Lift", format=".2f"),
    ]
    x, y = _share_x("top", "Share of spells, riskiest first"), share_axis("Share of events caught")
    return marks.finished(_diagonal("top", 1), marks.lines(rows, _model_lines(models), x, y, tips))
