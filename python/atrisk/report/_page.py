"""One HTML file that needs no network: text, tables and charts, with Vega inside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import altair as alt
import jinja2

from atrisk._atomic import write_text

#: The chart parameter that a section's slider sets.
SLIDER = "slider"


@dataclass(frozen=True)
class Tile:
    title: str
    value: str
    detail: str


@dataclass(frozen=True)
class Finding:
    headline: str
    detail: str


@dataclass(frozen=True)
class Table:
    """The first cell of a row is its heading. Without a `header`, the rows are questions and answers."""

    header: Sequence[str] | None
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Slider:
    """`captions` has a sentence for each value, in order."""

    label: str
    ends: tuple[str, str]
    captions: dict[float, str]
    start: float


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    text: str
    charts: Sequence[alt.LayerChart] = ()
    table: Table | None = None
    notes: Sequence[str] = ()
    slider: Slider | None = None


@dataclass(frozen=True)
class Page:
    eyebrow: str
    title: str
    introduction: str
    tiles: Sequence[Tile]
    findings: Sequence[Finding]
    sections: Sequence[Section]

    def write(self, path: Path) -> Path:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("atrisk.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters["spec"] = _filling_its_container
        html = templates.get_template("page.html").render(
            page=self,
            slider_signal=SLIDER,
            version=version("atrisk"),
            vega=_vega(),
        )
        write_text(path, html)
        return path


def _vega() -> str:
    """Bundling takes two seconds, so the result is kept where Jinja keeps bytecode: a folder of this user's
    alone.
    """
    vega_lite = alt.VEGALITE_VERSION.rpartition(".")[0]
    kept = (
        Path(jinja2.FileSystemBytecodeCache().directory)
        / f"atrisk-{version('vl-convert-python')}-{vega_lite}.js"
    )
    if not kept.exists():
        import vl_convert

        # The library's type stub omits the default of `snippet`.
        write_text(kept, vl_convert.javascript_bundle(vl_version=vega_lite))  # type: ignore[call-arg]
    return kept.read_text(encoding="utf-8")


def _filling_its_container(chart: alt.LayerChart) -> dict[str, Any]:
    return chart.to_dict(validate=False) | {
        "width": "container",
        "autosize": {"type": "fit-x", "contains": "padding"},
    }
