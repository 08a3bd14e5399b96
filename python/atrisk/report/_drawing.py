"""The charts of a study's own curves and cohorts."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from atrisk._pages import Line, Plot, Table
from atrisk._wording import UNKNOWN, capital, limits, number, percent, span, time
from atrisk.report import _marks as marks
from atrisk.report._figures import Figures
from atrisk.report._groups import Groups
from atrisk.report._marks import BLUE, DASHED, DOTTED, GREEN, INK, ORANGE, PURPLE, value_axis

_SHARE = "Share with the event"


def _units(figures: Figures) -> str:
    return f"{figures.unit.capitalize()}s"


def _time_axis(figures: Figures) -> alt.X:
    return marks.time_axis(f"{_units(figures)} from the start", figures.grid.ticks)


def _curves(
    figures: Figures,
    rows: pd.DataFrame,
    styles: list[Line],
    *under: alt.Chart,
    further: Mapping[str, pd.Series] | None = None,
) -> Plot:
    x = _time_axis(figures)
    steps = marks.lines(rows, styles, x, value_axis(_SHARE), "steps")
    chart = marks.finished(*under, marks.time_mark(figures.horizon, x), steps)
    return marks.plot_of_lines(chart, rows, styles, _units(figures), time, further)


def _incidence_of(rows: pd.DataFrame, series: pd.Series) -> pd.DataFrame:
    return rows[["time"]].assign(series=series, value=rows["incidence"])


def curve(figures: Figures) -> Plot:
    columns = {
        "incidence": Line("The right rate", BLUE),
        "naive_event_share": Line("Wrong: events so far, over everyone", ORANGE, DASHED),
    }
    if figures.counts["n_competing"]:
        columns["naive_one_minus_km"] = Line("Wrong: as if nothing else could end it", PURPLE, DOTTED)
    rows, by_time = figures.curve, figures.curve.set_index("time")
    return _curves(
        figures,
        marks.stacked(rows, columns),
        list(columns.values()),
        marks.band(rows[["time", "lower", "upper"]], _time_axis(figures), "lower", "upper"),
        further={"95% limits": by_time.apply(limits, axis=1), "At risk": by_time["n_risk"].map(number)},
    )


def groups(figures: Figures, found: Groups) -> Plot:
    largest = found.rates.sort_values(["n", "segment"], ascending=[False, True])["segment"]
    rows = _incidence_of(found.curves, found.curves["segment"])
    return _curves(figures, rows, marks.palette_lines(list(largest)))


def competing_events(figures: Figures) -> Plot:
    rows = figures.causes
    commonest = rows.groupby("cause")["incidence"].max().sort_values(ascending=False).index
    names = figures.words.causes(["event", *commonest])
    return _curves(
        figures, _incidence_of(rows, rows["cause"].map(names)), marks.palette_lines([*names.values()])
    )


def sensitivity(figures: Figures) -> Plot:
    columns = {
        "higher_risk": Line("Dropouts at double the risk", ORANGE, DASHED),
        "independent": Line("At the same risk", BLUE),
        "lower_risk": Line("At half the risk", GREEN, DOTTED),
    }
    rows = figures.sensitivity
    extremes = rows.set_index("time").rename(columns={"best": "lower", "worst": "upper"})
    return _curves(
        figures,
        marks.stacked(rows, columns),
        list(columns.values()),
        marks.band(rows[["time", "best", "worst"]], _time_axis(figures), "best", "worst", 0.1),
        further={"The extremes": extremes.apply(limits, axis=1)},
    )


def tail(figures: Figures, rows: pd.DataFrame) -> Plot:
    columns = {"observed": Line("Observed", BLUE), "beyond": Line("Extrapolated", PURPLE, DASHED)}
    beyond = rows["extrapolated"]
    rows = rows.assign(observed=rows["survival"].mask(beyond), beyond=rows["survival"].where(beyond))
    x, long = marks.time_axis(f"{_units(figures)} from the start"), marks.stacked(rows, columns)
    chart = marks.finished(
        marks.band(rows[["time", "lower", "upper"]], x, "lower", "upper", steps=False),
        marks.time_mark(rows["time"][~beyond].max(), x, "data end"),
        marks.lines(long, [*columns.values()], x, value_axis("Share that is left"), "smooth"),
    )
    further = {"95% limits": rows.set_index("time").apply(limits, axis=1)}
    return marks.plot_of_lines(chart, long, [*columns.values()], _units(figures), time, further)


def vintage(figures: Figures, rows: pd.DataFrame) -> Plot:
    cohorts, ages = list(rows["name"].unique()), figures.grid.ticks[1:]
    cells = rows[["name", "time", "incidence"]].dropna().round(9)
    base = alt.Chart(cells.assign(shown=cells["incidence"].map(percent))).encode(
        x=alt.X(
            "time:O",
            title=f"{_units(figures)} from the start",
            scale=alt.Scale(domain=[round(age, 9) for age in ages]),
            axis=alt.Axis(orient="top", labelAngle=0, domain=False, ticks=False, format=",.6~f"),
        ),
        y=alt.Y(
            "name:O", title=None, scale=alt.Scale(domain=cohorts), axis=alt.Axis(domain=False, ticks=False)
        ),
    )
    top = cells["incidence"].max() or 1
    shade = alt.Scale(domain=[0, top], range=["#f1f6fc", "#6aa3dc"], interpolate="rgb")
    chart = marks.finished(
        base.mark_rect(stroke="white", strokeWidth=2).encode(
            color=alt.Color("incidence:Q", scale=shade, legend=None)
        ),
        base.mark_text(fontSize=11, color=INK).encode(text="shown:N"),
        height=24 * len(cohorts),
    )
    table = Table(
        ["Cohort", capital(figures.words.rows), *(span(age, figures.unit) for age in ages)],
        [
            [
                name,
                number(own["n"].max()),
                *own["incidence"].map(percent),
                *[UNKNOWN] * (len(ages) - len(own)),
            ]
            for name, own in rows.sort_values(["cohort", "time"]).groupby("name", sort=False)
        ],
    )
    return Plot(chart, [], table, [row[0] for row in table.rows], "y")


def label_rates(figures: Figures, rows: pd.DataFrame) -> Plot:
    columns = {
        "correct": Line("Correct label", BLUE),
        "snapshot": Line("Wrong: happened by now", ORANGE, DASHED),
    }
    heading, styles = f"{_units(figures)} of observation", list(columns.values())
    x, long = marks.time_axis(heading), marks.stacked(rows, columns)
    chart = marks.finished(
        marks.time_mark(figures.horizon, x), marks.lines(long, styles, x, value_axis("Positive rate"))
    )
    further = {capital(figures.words.rows): rows.set_index("time")["n"].map(number)}
    return marks.plot_of_lines(chart, long, styles, heading, time, further)
