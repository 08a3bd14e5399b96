"""A study's charts, as Altair charts that show in a notebook.

`horizon` defaults to the one that the study declares. The charts of models read `<study>_predictions`.
"""

import altair as alt

from atrisk._study_rows import Columns, as_list
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError
from atrisk.report import _drawing as drawing
from atrisk.report import _model_drawing as model_drawing
from atrisk.report._figures import Figures
from atrisk.report._groups import Groups
from atrisk.report._model_figures import ModelFigures, Tested


def curve(study: StudyTables, horizon: float | None = None, by: Columns = None) -> alt.LayerChart:
    """The incidence with 95% limits beside the naive share, or with `by` the largest groups' curves."""
    figures = Figures(study, horizon)
    return (drawing.groups(figures, Groups(figures, as_list(by))) if by else drawing.curve(figures)).chart


def competing_events(study: StudyTables, horizon: float | None = None) -> alt.LayerChart:
    """The incidence of the event and of each competing cause."""
    return drawing.competing_events(Figures(study, horizon)).chart


def vintage(study: StudyTables, horizon: float | None = None) -> alt.LayerChart:
    """Incidence by origin cohort and age, blank where a cohort is too young."""
    figures = Figures(study, horizon)
    if figures.vintage is None:
        raise AtriskError(f"{study.name} has no dates, so it has no cohorts. Build it with atrisk.spells.")
    if figures.vintage["incidence"].isna().all():
        raise AtriskError(f"No cohort of {study.name} is old enough yet. Choose a shorter horizon.")
    return drawing.vintage(figures, figures.vintage).chart


def label_rates(study: StudyTables, horizon: float | None = None) -> alt.LayerChart:
    """The positive rate by observation time, of the correct label and of the snapshot label."""
    figures = Figures(study, horizon)
    if figures.label_rates is None:
        raise AtriskError(
            f"{study.name} has no spell that is observed from its origin for a known time. "
            "Give the study `followup`, or build it with atrisk.spells."
        )
    return drawing.label_rates(figures, figures.label_rates).chart


def sensitivity(study: StudyTables, horizon: float | None = None) -> alt.LayerChart:
    """The incidence if dropouts had half or double the risk of those who stayed, within the extremes."""
    return drawing.sensitivity(Figures(study, horizon)).chart


def model_comparison(study: StudyTables, horizon: float | None = None) -> alt.LayerChart:
    """Each model's gain in Brier score on the null model, with paired 95% limits."""
    return model_drawing.model_comparison(_models(study, horizon)).chart


def calibration(study: StudyTables, horizon: float | None = None) -> alt.LayerChart:
    """The observed rate against the predicted risk, in ten bins."""
    return model_drawing.calibration(_models(study, horizon)).chart


def lift(study: StudyTables, horizon: float | None = None) -> alt.LayerChart:
    """The share of events among the spells that each model ranks highest."""
    return model_drawing.lift(_models(study, horizon)).chart


def _models(study: StudyTables, horizon: float | None) -> Tested:
    models = ModelFigures(Figures(study, horizon)).tested
    if models is None:
        raise AtriskError(f"There are no predictions in {study.name}_predictions. Run `atrisk fit` first.")
    return models
