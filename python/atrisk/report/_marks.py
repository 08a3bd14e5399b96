"""The look that all charts share.

Users' text reaches a chart only as data, never as a field name, a title or part of an expression.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

import altair as alt
import pandas as pd

INK, MUTED, RULE = "#1c2430", "#5b6675", "#e3e7ed"
BLUE, ORANGE, GREEN, PURPLE = "#1b63b0", "#cf4f12", "#13866b", "#9151a8"
PALETTE = [BLUE, ORANGE, GREEN, PURPLE, "#b88a00", "#3aa5d1", "#d1588f", MUTED]
SOLID, DASHED, DOTTED = (1, 0), (7, 4), (2, 3)
FONT = "Inter, 'Segoe UI', Helvetica, Arial, 'Liberation Sans', sans-serif"

# A longer name is cut short in a legend.
_LABEL_CHARACTERS = 32


@dataclass(frozen=True)
class Line:
    name: str
    colour: str
    dash: Sequence[int] = SOLID
    width: float = 2.2


def reference_line(name: str) -> Line:
    """Wide and pale, so that it still shows under an estimate that matches it."""
    return Line(name, "#c3cad4", width=9)


def inert(text: str) -> str:
    """Text that looks the same but cannot end a script, which Altair's notebook HTML does not see to."""
    return re.sub("<(?=[/!])", "<\N{WORD JOINER}", text)


def palette_lines(names: Sequence[str]) -> list[Line]:
    """A line for each of the first names, as far as the colours last."""
    return [Line(name, colour) for name, colour in zip(names, PALETTE, strict=False)]


def stacked(rows: pd.DataFrame, columns: dict[str, Line], keep: Sequence[str] = ("time",)) -> pd.DataFrame:
    """Columns of `rows` as `series` and `value`."""
    long = rows.melt(list(keep), list(columns), "series", "value")
    return long.assign(series=long["series"].map({column: line.name for column, line in columns.items()}))


def time_axis(title: str, ticks: Sequence[float] | None = None) -> alt.X:
    axis = alt.Axis(values=list(ticks) if ticks else alt.Undefined, format=",.6~f", grid=False, tickCount=6)
    return alt.X("time:Q", title=title, axis=axis, scale=alt.Scale(nice=False, zero=True))


def share_axis(title: str, field: str = "value") -> alt.Y:
    axis = alt.Axis(format="~%", tickCount=5, domain=False, ticks=False, labelPadding=6)
    return alt.Y(f"{field}:Q", title=title, axis=axis)


def share_tip(field: str, title: str) -> alt.Tooltip:
    return alt.Tooltip(f"{field}:Q", title=title, format=".1%")


def lines(
    rows: pd.DataFrame,
    styles: Sequence[Line],
    x: alt.X,
    y: alt.Y,
    tips: Sequence[alt.Tooltip],
    *,
    shape: Literal["points", "steps", "smooth"] = "points",
) -> alt.LayerChart:
    """A line for each `series` of `rows` that has a style. Hidden points still give tooltips."""
    names, shown = [inert(style.name) for style in styles], shape == "points"
    rows = rows.assign(series=rows["series"].map(inert, na_action="ignore"))
    entry_width = 50 + 6 * min(max(map(len, names), default=0), _LABEL_CHARACTERS)
    legend = alt.Legend(
        columns=alt.ExprRef(f"max(1, floor((width + 30) / {entry_width}))"),
        title=None,
        symbolType="stroke",
        symbolSize=500,
        symbolOpacity=1,
    )
    colours = alt.Scale(domain=names, range=[style.colour for style in styles])
    dashes = alt.Scale(domain=names, range=[list(style.dash) for style in styles])
    widths = alt.Scale(type="ordinal", domain=names, range=[style.width for style in styles])
    base = alt.Chart(rows[rows["series"].isin(names)].dropna(subset="value").round(6)).encode(
        x=x, y=y, color=alt.Color("series:N", scale=colours, legend=legend)
    )
    return _layered(
        base.mark_line(interpolate="step-after" if shape == "steps" else "linear").encode(
            strokeDash=alt.StrokeDash("series:N", scale=dashes, legend=legend),
            strokeWidth=alt.StrokeWidth("series:O", scale=widths, legend=legend),
        ),
        base.mark_circle(size=45 if shown else 160, opacity=int(shown), aria=False).encode(
            tooltip=[alt.Tooltip("series:N", title="Series"), *tips]
        ),
    )


def _layered(*layers: alt.Chart | alt.LayerChart) -> alt.LayerChart:
    return cast(alt.LayerChart, alt.layer(*layers))


def band(
    rows: pd.DataFrame, x: alt.X, title: str, low: str, high: str, opacity: float, steps: bool = True
) -> alt.Chart:
    return (
        alt.Chart(rows.dropna(subset=[low, high]).round(6))
        .mark_area(interpolate="step-after" if steps else "linear", color=BLUE, opacity=opacity, aria=False)
        .encode(x=x, y=share_axis(title, low), y2=f"{high}:Q")
    )


def horizon_mark(horizon: float, x: alt.X) -> alt.LayerChart:
    base = alt.Chart(pd.DataFrame({"time": [horizon]})).encode(x=x)
    return _layered(
        base.mark_rule(color=MUTED, strokeDash=DOTTED),
        base.mark_text(text="horizon", color=MUTED, align="right", baseline="top", dx=-4, y=2),
    )


def finished(*layers: alt.Chart | alt.LayerChart, height: int = 280) -> alt.LayerChart:
    """The layers that have rows, in the shared look. Vega warns of an empty one."""
    return (
        _layered(*(layer for layer in layers if len(cast(pd.DataFrame, layer.data))))
        .properties(width=620, height=height)
        .configure(font=FONT, background="white")
        .configure_view(stroke=None)
        .configure_axis(
            labelColor=MUTED,
            titleColor=MUTED,
            labelFontSize=12,
            titleFontSize=12,
            titleFontWeight="normal",
            gridColor=RULE,
            domainColor=MUTED,
            tickColor=MUTED,
        )
        .configure_legend(
            orient="top",
            labelColor=INK,
            labelFontSize=12,
            labelLimit=6 * _LABEL_CHARACTERS,
            columnPadding=14,
        )
    )
