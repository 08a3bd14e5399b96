import io
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import atrisk
from atrisk._models.fitting import Recipe, fit_model
from atrisk.errors import AtriskError, AtriskWarning

FORMAT_1 = Path(__file__).with_name("format_1.skops")


def zipped(name, text):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return data.getvalue()


@pytest.mark.parametrize(
    "recipe",
    [
        Recipe("hazard", 6),
        Recipe("ipcw", 6),
        Recipe("hazard", 2, "boosted"),
        Recipe("fixed_horizon", 6, RandomForestClassifier(3)),
    ],
)
def test_a_saved_model_gives_the_same_risks(study_of, mixed_rows, recipe, tmp_path):
    model = fit_model(study_of(mixed_rows[:300]), recipe)
    model.save(tmp_path / "new folder" / "model.skops")
    opened = atrisk.load_model(tmp_path / "new folder" / "model.skops")
    assert opened.card == model.card
    assert opened.predict(mixed_rows).tolist() == model.predict(mixed_rows).tolist()
    assert set(opened.card.versions) >= {"atrisk", "scikit-learn"}


def test_a_file_of_format_1_still_opens():
    """Its baseline rates are 0.1 and 0.2. Seats are (seats - 10) / 5, at 0.5; plan pro is at -1."""
    model = atrisk.load_model(FORMAT_1)
    risks = model.predict(pd.DataFrame({"seats": [10, 20], "plan": ["basic", "pro"]}))
    assert risks == pytest.approx(-np.expm1([-0.3, -0.3]))
    assert model.card.as_of == "2025-12-31"


def test_a_file_that_names_a_function_is_refused_until_it_is_trusted(study_of, mixed_rows, tmp_path):
    model = fit_model(study_of(mixed_rows[:100]), Recipe("ipcw", 6))
    pipeline = make_pipeline(FunctionTransformer(os.path.basename), LogisticRegression())
    replace(model, predictor=pipeline).save(tmp_path / "model.skops")
    with pytest.raises(AtriskError, match=r"could run code when opened: \w+path.basename"):
        atrisk.load_model(tmp_path / "model.skops")
    trusted = [f"{os.path.__name__}.basename"]
    assert atrisk.load_model(tmp_path / "model.skops", trusted).card == model.card


def test_another_scikit_learn_is_warned_of(tmp_path):
    model = atrisk.load_model(FORMAT_1)
    card = replace(model.card, estimator="LogisticRegression", versions={"scikit-learn": "0.1"})
    replace(model, card=card, predictor=LogisticRegression()).save(tmp_path / "model.skops")
    with pytest.warns(AtriskWarning, match="saved with scikit-learn 0.1"):
        atrisk.load_model(tmp_path / "model.skops")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read the model"),
        (b"", "not an atrisk model"),
        (FORMAT_1.read_bytes()[:500], "is damaged"),
        (skops.io.dumps(LogisticRegression()), "not an atrisk model"),
        (zipped("atrisk.json", '{"atrisk_format": 99}'), "has model format 99"),
    ],
    ids=["absent", "empty", "cut short", "foreign", "newer"],
)
def test_a_bad_file_gets_a_clear_error(tmp_path, content, message):
    if content is not None:
        (tmp_path / "model.skops").write_bytes(content)
    with pytest.raises(AtriskError, match=message):
        atrisk.load_model(tmp_path / "model.skops")


def test_a_file_that_another_scikit_learn_cannot_open_names_both_versions(study_of, mixed_rows, tmp_path):
    model = fit_model(study_of(mixed_rows[:100]), Recipe("ipcw", 6, RandomForestClassifier(2)))
    replace(model, card=replace(model.card, versions={"scikit-learn": "0.1"})).save(tmp_path / "saved.skops")
    with (
        zipfile.ZipFile(tmp_path / "saved.skops") as saved,
        zipfile.ZipFile(tmp_path / "old.skops", "w") as old,
    ):
        for name in saved.namelist():
            old.writestr(name, saved.read(name).replace(b'"node_count"', b'"node_tally"'))
    with pytest.raises(AtriskError, match=f"saved with scikit-learn 0.1, and this is {sklearn.__version__}"):
        atrisk.load_model(tmp_path / "old.skops")
