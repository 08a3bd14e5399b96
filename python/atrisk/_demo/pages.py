"""The demo's reports: each study's own with the snapshot model set beside the right ones, and the lab."""

from dataclasses import replace

import pandas as pd

from atrisk._connection import Connection
from atrisk._demo.lab_page import lab_page
from atrisk._models.model import Model
from atrisk._pages import Line, Page, Plot, Section, Table
from atrisk._wording import number
from atrisk.report import _marks as marks
from atrisk.report._figures import Figures
from atrisk.report._model_figures import ModelFigures
from atrisk.report._study_page import study_page

_RETAIL_CREDIT = (
    "Data: Daqing Chen (2015), Online Retail, UCI Machine Learning Repository, doi:10.24432/C5BW33."
)
_LINES = {
    "truth": marks.reference_line("True risk"),
    "observed": marks.reference_line("Observed, where known"),
    "snapshot": Line("Model on the snapshot label", marks.ORANGE, marks.DASHED),
    "hazard": Line("Hazard model", marks.BLUE),
}


def build(connection: Connection, tables: dict[str, pd.DataFrame], retail_model: Model) -> dict[str, Page]:
    simulation = study_page(Figures(connection.study("simulation")))
    figures = Figures(connection.study("retail"))
    retail = study_page(
        figures, "market", ModelFigures(figures, retail_model, value="purchases_sum_amount_90d")
    )
    return {
        "simulation": _with_snapshot_section(
            simulation, simulation_chart(tables["simulation_cohorts"]), tables["simulation_scorecard"], []
        ),
        "retail": _with_snapshot_section(
            retail, _retail_chart(tables["retail_cohorts"]), tables["retail_scorecard"], [_RETAIL_CREDIT]
        ),
        "lab": lab_page(tables["lab_curves"]),
    }


def simulation_chart(cohorts: pd.DataFrame) -> Plot:
    return _cohort_chart(cohorts, "Months since signup", "Risk of churn within 12 months")


def _retail_chart(cohorts: pd.DataFrame) -> Plot:
    months = pd.to_datetime(cohorts["cohort"]).dt.strftime("%b")
    return _cohort_chart(
        cohorts.assign(cohort=months), "Month end, from December 2010", "Risk of churn within 90 days"
    )


def _cohort_chart(cohorts: pd.DataFrame, x_title: str, y_title: str) -> Plot:
    columns = {name: line for name, line in _LINES.items() if name in cohorts}
    rows, styles = marks.stacked(cohorts.rename(columns={"cohort": "time"}), columns), list(columns.values())
    lines = marks.lines(
        rows, styles, marks.named_axis(x_title, list(cohorts["cohort"])), marks.value_axis(y_title)
    )
    return marks.plot_of_lines(marks.finished(lines), rows, styles, x_title, str)


def _with_snapshot_section(page: Page, chart: Plot, scores: pd.DataFrame, notes: list[str]) -> Page:
    section = Section(
        "snapshot",
        "What the snapshot label does to a model",
        "The snapshot model learns “has churned by the extract”. Its risk follows how long a cohort has been "
        "watched, so recent customers look safe. The table shows why nobody notices: test labels that are "
        "censored in the same way reward the mistake.",
        [chart],
        Table(
            ["Model", "AUC on snapshot labels", "AUC allowing for censoring"],
            [
                [row["model"], number(row["snapshot_auc"], 3), number(row["weighted_auc"], 3)]
                for _, row in scores.iterrows()
            ],
        ),
        notes,
    )
    return replace(page, sections=[section, *page.sections])
