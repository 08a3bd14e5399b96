"""Public data sets with R's answers. Most are not ours to redistribute, so they lie outside the repo."""

import json
import os
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

DIRECTORY = Path(
    os.environ.get("ATRISK_REFERENCE", Path(__file__).resolve().parents[4] / "shared" / "reference")
)
SETS = ["aml", "lung", "mgus2", "channing", "rossi", "telco", "jasa", "pbcseq", "cdnow", "online_retail"]
RIGHT_CENSORED = [name for name in SETS if name != "channing"]
COMPETING = ["mgus2", "pbcseq"]


def path(file_name):
    if not DIRECTORY.is_dir() and not os.environ.get("CI"):
        pytest.skip("set ATRISK_REFERENCE to the folder of reference data")
    return DIRECTORY / file_name


def data(name):
    return pd.read_csv(path(f"{name}.csv"))


@cache
def expected(name):
    return json.loads(path(f"{name}.expected.json").read_text())
