"""The charts of models: their test, their record since, and their forecast."""

import altair as alt
import pandas as pd

from atrisk._pages import Line, Plot, Table
from atrisk._wording import UNKNOWN, limits, number, percent, time
from atrisk.report import _marks as marks
from atrisk.report._marks import BLUE, DASHED, DOTTED, MUTED, ORANGE, value_axis
from atrisk.report._model_figures import Tested


def _model_lines(tested: Tested) -> list[Line]:
    return marks.palette_lines(list(tested.evaluation["model"].dropna()))


def model_comparison(tested: Tested) -> Plot:
    """Rows are numbered and the legend has their names, which an axis would cut short."""
    styles, rows = _model_lines(tested), tested.against_null.set_index("model")
    rows = rows.reindex([style.name for style in styles]).reset_index()
    styles = [Line(f"{rank}. {style.name}", style.colour) for rank, style in enumerate(styles, 1)]
    gains = pd.DataFrame(
        {
            "rank": rows.index + 1,
            "series": [marks.inert(style.name) for style in styles],
            "gain": -rows["brier_difference"],
            "low": -rows["brier_difference_upper"],
            "high": -rows["brier_difference_lower"],
        }
    )
    title = "Brier score gained on a flat guess"
    base = alt.Chart(gains.dropna(subset="gain")).encode(
        y=alt.Y("rank:O", title=None, scale=alt.Scale(domain=gains["rank"].tolist())),
        color=marks.colour(styles),
    )
    chart = marks.finished(
        alt.Chart(pd.DataFrame({"gain": [0]})).mark_rule(color=MUTED).encode(x="gain:Q"),
        base.properties(data=gains.dropna()).mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q"),
        base.mark_circle(size=90, opacity=1).encode(
            x=alt.X("gain:Q", axis=alt.Axis(tickCount=4, title=title))
        ),
        height=30 * max(len(gains), 2),
    )
    cells = gains[["gain", "low", "high"]].map(number, digits=4).to_numpy()
    table = Table(
        ["Model", "Gain", "Lower limit", "Upper limit"],
        [[style.name, *row] for style, row in zip(styles, cells, strict=True)],
    )
    return Plot(chart, styles, table, gains["rank"].tolist(), "y")


def _beside_diagonal(
    rows: pd.DataFrame, styles: list[Line], x_title: str, y_title: str, end: float
) -> alt.LayerChart:
    x = alt.X("time:Q", title=x_title, axis=alt.Axis(format="~%", tickCount=5, grid=False))
    diagonal = (
        alt.Chart(pd.DataFrame({"time": [0, end], "value": [0, end]}))
        .mark_line(color=MUTED, strokeWidth=1, strokeDash=DOTTED)
        .encode(x="time:Q", y="value:Q")
    )
    return marks.finished(diagonal, marks.lines(rows, styles, x, value_axis(y_title)))


def calibration(tested: Tested) -> Plot:
    bins, styles = tested.calibration, _model_lines(tested)
    rows = pd.DataFrame({"time": bins["mean_risk"], "series": bins["model"], "value": bins["event_rate"]})
    end = float(rows[["time", "value"]].fillna(0).to_numpy().max(initial=0)) or 1
    chart = _beside_diagonal(rows, styles, "Predicted risk", "Observed rate", end)
    pairs = bins.assign(pair=bins["mean_risk"].map(percent) + " → " + bins["event_rate"].map(percent))
    names = [style.name for style in styles]
    wide = pairs.pivot(index="bin", columns="model", values="pair").reindex(columns=names).fillna(UNKNOWN)
    table = Table(["Tenth: predicted → observed", *names], [[str(at), *row] for at, row in wide.iterrows()])
    return Plot(chart, styles, table, bins.groupby("bin")["mean_risk"].median().tolist())


def lift(tested: Tested) -> Plot:
    styles, found = _model_lines(tested), tested.lift.sort_values("top")
    rows = pd.DataFrame({"time": found["top"], "series": found["model"], "value": found["capture"]})
    chart = _beside_diagonal(rows, styles, "Share acted on, riskiest first", "Share of events caught", 1)
    return marks.plot_of_lines(chart, rows, styles, "Acted on", percent)


def live(rows: pd.DataFrame) -> Plot:
    columns = {"event_rate": Line("Observed", BLUE), "mean_risk": Line("Predicted", ORANGE, DASHED)}
    rows, styles = rows.assign(time=rows["scored_on"].astype(str).str[:10]), list(columns.values())
    long, by_day = marks.stacked(rows, columns), rows.set_index("time")
    chart = marks.finished(
        marks.lines(long, styles, marks.named_axis("Scored on", list(rows["time"])), value_axis("Rate"))
    )
    further = {
        "Observed over predicted, 95% limits": by_day.apply(limits, axis=1, measure="observed_over_expected"),
        "AUC": by_day["auc"].map(lambda auc: number(auc, 3)),
        "Scored": by_day["n_scored"].map(number),
    }
    return marks.plot_of_lines(chart, long, styles, "Scored on", str, further)


def amount(value: float) -> str:
    return number(value, 0 if pd.isna(value) or value >= 10 or not value % 1 else 1)


def amount_limits(row: pd.Series, measure: str) -> str:
    lower, upper = row[f"{measure}_lower"], row[f"{measure}_upper"]
    return UNKNOWN if pd.isna(lower) else f"{amount(lower)} to {amount(upper)}"


def forecast(rows: pd.DataFrame, unit: str) -> Plot:
    """`series` names each row's group."""
    heading = f"{unit.capitalize()}s ahead"
    styles = marks.palette_lines(
        list(rows.sort_values("n", ascending=False, kind="stable")["series"].unique())
    )
    x, long = marks.time_axis(heading), rows[["time", "series"]].assign(value=rows["events"])
    band, further = [], {}
    if len(styles) == 1:
        sides = ["events_lower", "events_upper"]
        band = [marks.band(rows[["time", *sides]], x, sides[0], sides[1], steps=False)]
        further = {"95% limits": rows.set_index("time").apply(amount_limits, axis=1, measure="events")}
    y = value_axis("Events so far", format=",~f")
    chart = marks.finished(*band, marks.lines(long, styles, x, y, shown=amount))
    return marks.plot_of_lines(chart, long, styles, heading, time, further, amount)
