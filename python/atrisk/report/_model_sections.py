"""A report's sections on what the model expects, what it goes by, and how good it is."""

from collections.abc import Iterator

import pandas as pd

from atrisk._pages import Section, Table
from atrisk._wording import capital, number, percent, span, time
from atrisk.report import _model_drawing as drawing
from atrisk.report import _model_findings as findings
from atrisk.report._figures import Figures
from atrisk.report._model_figures import ModelFigures
from atrisk.report._study_sections import first_few, notes_of

_DRIVERS_SHOWN = 10


def forecast(figures: Figures, models: ModelFigures) -> Iterator[Section]:
    if (rows := models.forecast) is None:
        if models.forecast_notes:
            yield Section("forecast", "What to expect", "There is no forecast.", notes=models.forecast_notes)
        return
    is_grouped, last = rows["series"].nunique() > 1, rows[rows["time"] == rows["time"].max()]
    shown = last if is_grouped else rows.iloc[:: -((len(rows) + 5) // 6)][::-1]
    measures = [name for name in ("events", "value") if rows[name].notna().any()]

    def cells(row: pd.Series) -> Iterator[str]:
        yield (row["series"] if is_grouped else time(row["time"])) + " *" * bool(row["extrapolated"])
        for name in measures:
            yield from (drawing.amount(row[name]), drawing.amount_limits(row, name))

    first = (
        f"Within {span(last['time'].iloc[0], figures.unit)}" if is_grouped else f"{capital(figures.unit)}s"
    )
    yield Section(
        "forecast",
        "What to expect",
        f"The forecast adds up the risks of the {figures.words.subjects} who are at risk now, "
        f"and leaves out those who join later. It assumes that the future is like the past.",
        [drawing.forecast(rows, figures.unit)],
        Table(
            [first, *(heading for name in measures for heading in (capital(name), "95% limits"))],
            [list(cells(row)) for _, row in shown.iterrows()],
        ),
        ["* Partly extrapolated."] * bool(shown["extrapolated"].any())
        + (notes_of(last)[:1] if not is_grouped else first_few(len(last), "largest groups"))
        + models.forecast_notes,
        findings=list(findings.forecast(figures, rows, models.value)),
    )


def drivers(figures: Figures, models: ModelFigures) -> Iterator[Section]:
    if (rows := models.drivers) is None:
        return
    shown = rows.head(_DRIVERS_SHOWN)
    yield Section(
        "drivers",
        "What drives the risk",
        "How far each feature moves a risk from that of a typical case, on average. "
        "This is what the model goes "
        "by: changing a feature need not change what happens.",
        table=Table(
            None,
            [
                (row["feature"], f"{number(100 * row['effect'], 1)} points; {row['way']}")
                for _, row in shown.iterrows()
            ],
            bars=list(shown["effect"] / shown["effect"].max()),
        ),
        notes=[f"These are the first {len(shown)} of {len(rows)} features."] * (len(rows) > len(shown)),
        findings=list(findings.drivers(rows)),
    )


def tested(figures: Figures, models: ModelFigures) -> Iterator[Section]:
    if not (found := models.tested):
        return
    scores, scored = found.evaluation, bool(found.evaluation["brier"].notna().any())
    model = findings.judged_model(found, models.model.card.name if models.model else None)
    rows = [
        [
            str(row["model"]),
            percent(row["mean_risk"]),
            percent(row["event_rate"]),
            number(row["brier"], 4),
            number(row["auc"], 3),
        ]
        for _, row in scores.iterrows()
    ]
    yield Section(
        "models",
        "How good the models are",
        f"Stored predictions of {figures.words.event} within {span(found.horizon, figures.unit)}, judged on "
        f"{number(scores['n'].max())} {figures.words.rows}. "
        f"AUC is the chance that one with the event is ranked "
        "above one without. The Brier score is the mean squared error, so lower is better. "
        "A flat guess gives everybody the average risk.",
        [drawing.model_comparison(found)] if scored else [],
        Table(["Model", "Predicted", "Observed", "Brier", "AUC"], rows),
        ["Bars are 95% limits."] * scored + notes_of(scores),
        findings=[*findings.ranking(figures, found, model), *findings.tie(found)] if scored else [],
    )
    shown = first_few(len(scores), "best models")
    if scored and found.calibration["event_rate"].notna().any():
        yield Section(
            "calibration",
            "Do the predicted risks come true?",
            "The predictions are sorted into ten bins. On the diagonal, "
            "a risk of 30% means that 30% have the event.",
            [drawing.calibration(found)],
            notes=shown,
            findings=list(findings.calibration(found, model)),
        )
    if scored and found.lift["capture"].notna().any():
        yield Section(
            "lift",
            "How many events would acting on the riskiest catch?",
            "Choosing at random follows the diagonal. The further a line is above it, "
            "the better the ranking.",
            [drawing.lift(found)],
            notes=shown,
        )


def live(figures: Figures, models: ModelFigures) -> Iterator[Section]:
    if (rows := models.live) is None or rows.empty:
        return
    within, known = span(rows["horizon"].iloc[0], figures.unit), (rows["status"] == "evaluated").any()
    yield Section(
        "live",
        "How the stored scores have done",
        f"A day's scores are judged once {within} have passed."
        + ("" if known else " None can be judged yet."),
        [drawing.live(rows)] if known else [],
        findings=list(findings.live(rows)) if known else [],
    )
