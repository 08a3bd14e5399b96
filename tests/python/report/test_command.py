"""`atrisk report` on a dated study with competing events, dropout, predictions and awkward text."""

import contextlib
import io
import json

import pandas as pd
import pytest
import vl_convert

import atrisk
from atrisk.cli.main import run
from atrisk.report import charts
from atrisk.report._figures import Figures
from atrisk.report._study_page import study_page
from support.browser import opened, pointed_row

AWKWARD = """</script><img src=x onerror=alert(1)> {{ 7*7 }} "a' \\"""
GRADE = "<b>grade"
SECTIONS = [
    "curve",
    "groups",
    "competing",
    "models",
    "calibration",
    "lift",
    "vintage",
    "tail",
    "label-rates",
    "sensitivity",
]
STUDY = """
{{ config(materialized='table', meta={'atrisk': {'horizon': 180, 'event_name': '<i>default</i>'}}) }}
{{ atrisk.spells(
    target.schema ~ '.raw_loans', id='id', origin='opened_at', event='defaulted_at', dropout='sold_at',
    competing={'<u>prepaid': 'prepaid_at'}, as_of='2025-06-30', keep=['grade as ' ~ adapter.quote('<b>grade')]
) }}
"""


@pytest.fixture(scope="module")
def project(new_project, loans):
    directory = new_project({"models/loans.sql": STUDY})
    held_out = loans.iloc[::2]
    predictions = [
        pd.DataFrame({"spell_id": held_out["id"], "model": model, "horizon": 180.0, "risk": risk})
        for model, risk in {AWKWARD: held_out["risk"], "reversed": 1 - held_out["risk"]}.items()
    ]
    with atrisk.connect(directory) as connection:
        connection.write("raw_loans", loans.assign(grade=loans["grade"].replace("low", AWKWARD)))
        connection.dbt("run")
        connection.write("loans_predictions", pd.concat(predictions))
    return directory


@pytest.fixture(scope="module")
def written(project):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert run(["report", "--project-dir", str(project), "--by", GRADE, "--json"]) == 0
    return json.loads(output.getvalue())


@pytest.fixture(scope="module")
def path(project, written):
    return project / "reports" / "loans.html"


@pytest.fixture(scope="module")
def study(project, written):
    with atrisk.connect(project) as connection:
        yield connection.study("loans")


@pytest.mark.engines
def test_the_report_has_every_section_and_no_subject(written, path, study):
    html = path.read_text(encoding="utf-8")
    places = [html.index(f'<section id="{name}">') for name in [*SECTIONS, "checks", "intake"]]
    assert places == sorted(places)
    assert "loan-0" not in html
    assert written["path"] == str(path)
    assert written["label"] == "<i>default</i> within 180 days of the start"
    rate = study.kaplan_meier(times=[180])["incidence"].item()
    headlines = [finding["headline"] for finding in written["findings"]]
    assert f"within 180 days of the start is {rate:.1%}" in written["summary"][0]
    assert len(written["summary"]) == 5
    assert f"“{AWKWARD}” is the best of the 2 models." in headlines


def test_charts_draw_offline_and_text_stays_text(browser, path):
    with opened(browser, path) as tab:
        for name in SECTIONS:
            assert tab.page.locator(f"#{name} svg .role-mark > *").count() > 3, name
        assert tab.text("h1").startswith("<i>default</i>")
        assert tab.text("#groups h2") == "By <b>grade"
        assert AWKWARD in tab.text("#groups table")
        assert AWKWARD in tab.text("#groups .legend")
        assert "<u>prepaid" in tab.text("#competing .legend")
        assert pointed_row(tab.page.locator("#models figure"), 0.2)[0][0] == ("Model", f"1. {AWKWARD}")
        assert tab.page.locator("img, b, i, u").count() == 0
        assert tab.complaints == []


def test_the_page_fits_a_phone_and_paper(browser, path):
    overflow = "document.documentElement.scrollWidth - innerWidth"
    widths = "[...document.querySelectorAll('.chart svg')].map(svg => svg.getBoundingClientRect().width)"
    with opened(browser, path, width=375) as tab:
        assert tab.page.evaluate(overflow) == 0
        assert all(320 < width < 375 for width in tab.page.evaluate(widths))
        assert tab.page.locator("#curve > .scroll").evaluate(
            "table => table.scrollWidth <= table.clientWidth"
        )
        assert tab.complaints == []
    with opened(browser, path) as tab:
        # Printing narrows the page and gives Vega no time to draw again.
        tab.page.emulate_media(media="print")
        tab.page.evaluate("document.querySelector('main').style.width = '178mm'")
        assert all(500 < width < 674 for width in tab.page.evaluate(widths))


@pytest.mark.parametrize(
    ("chart", "words"),
    [
        (charts.curve, "The right rate"),
        (charts.competing_events, "prepaid"),
        (charts.vintage, "Jan 2024"),
        (charts.label_rates, "Correct label"),
        (charts.sensitivity, "At half the risk"),
        (charts.model_comparison, "reversed"),
        (charts.calibration, "Predicted risk"),
        (charts.lift, "Share of events caught"),
    ],
)
def test_each_chart_is_there_for_a_notebook(study, chart, words):
    assert words in vl_convert.vegalite_to_svg(chart(study).to_dict())


def test_text_stays_text_in_a_notebook(study):
    for chart in (charts.curve(study, by=GRADE), charts.model_comparison(study)):
        html = chart._repr_mimebundle_()["text/html"]
        assert "onerror" in html
        assert html.count("</script") == 1


def test_predictions_for_another_horizon_are_shown_at_their_own(study):
    sections = {section.id: section for section in study_page(Figures(study, 90)).sections}
    assert "within 180 days" in sections["models"].text


def test_a_report_cannot_overwrite_a_data_file(tmp_path, capsys):
    data = tmp_path / "customers.csv"
    data.write_text("id\n")
    assert run(["report", "--output", str(data)]) == 2
    assert ".html" in capsys.readouterr().err
    assert data.read_text() == "id\n"
