"""A model's risks for a study's spells, in the layout that the metric macros read."""

from __future__ import annotations

import numpy as np
import pandas as pd

from atrisk._models.model import Model
from atrisk._models.training_data import fetch_with_features, has_spell, require_one_row_per_spell
from atrisk._outputs import writable_table
from atrisk._study_rows import TERM
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError


def require_features(study: StudyTables, model: Model) -> None:
    source = study.features_name or study.name
    if missing := [name for name in model.card.features if name not in study.feature_columns]:
        raise AtriskError(
            f"{source} lacks features that the model was trained on: {', '.join(missing)}. "
            "Restore these columns, or fit the model again."
        )
    require_one_row_per_spell(study)


def usable_features(study: StudyTables, model: Model) -> tuple[pd.Series, pd.DataFrame]:
    """The ids of the usable spells, and the model's features and any terms.

    A spell in episodes has those of its first.
    """
    require_features(study, model)
    first = study.warehouse.sql("_is_first_piece")
    usable = f"select spell_id, {TERM} from {study.relation} where excluded is null and {first}"
    ids, frame = fetch_with_features(study, usable, {"spell_id": "spell_id", TERM: TERM}, model.card.features)
    return ids["spell_id"], frame.assign(**{TERM: ids[TERM]})


def horizon_for(study: StudyTables, model: Model, horizon: float | str | None) -> float:
    """The model's own by default. "lifetime" is the study's longest term, rounded up."""
    time = model.check_horizon(model.card.horizon if horizon is None else horizon)
    if np.isfinite(time):
        return time
    longest = study.warehouse.arrow(f"select max({TERM}) from {study.relation}")[0][0].as_py()
    if not longest or has_spell(study, f"{TERM} is null and exit_type = 'administrative'"):
        raise AtriskError(
            f"Some open spells of {study.name} have no term, so no lifetime risk. Give each its `ends`."
        )
    return float(np.ceil(longest))


def as_predictions(spell_id: pd.Series, name: str, horizon: float, risk: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"spell_id": spell_id, "model": name, "horizon": float(horizon), "risk": risk})


def predict_study(
    study: StudyTables, model: Model, horizon: float | str | None = None, name: str | None = None
) -> pd.DataFrame:
    horizon = horizon_for(study, model, horizon)
    spell_id, frame = usable_features(study, model)
    return as_predictions(spell_id, name or model.card.name, horizon, model.predict(frame, horizon))


def store_predictions(study: StudyTables, predictions: pd.DataFrame | None) -> None:
    """Fills `<study>_predictions`. With none, it is emptied, so that it never describes an earlier model."""
    warehouse = study.warehouse
    table = writable_table(warehouse, study.name, "predictions")
    if predictions is None and not warehouse.exists(table.relation):
        return
    rows = f"select * from {table.relation} where false" if predictions is None else predictions
    with warehouse.staged(rows) as staged, warehouse.writing(table.relation):
        warehouse.replace_rows(table.relation, table.schema, staged)
