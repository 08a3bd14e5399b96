"""Data sets with R's answers: those in tests/python/reference, and public ones that we may not pass on."""

import json
import os
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[3]
OWN = [ROOT / "tests" / "python" / "reference", ROOT / "seeds"]
OUTSIDE = Path(os.environ.get("ATRISK_REFERENCE", ROOT.parent / "shared" / "reference"))
PUBLIC = ["aml", "lung", "mgus2", "channing", "rossi", "telco", "jasa", "pbcseq", "cdnow", "online_retail"]
SETS = ["ties", "competing", "late_entry", *PUBLIC]
#: Each with a time that its conditional curve starts from.
LATE_ENTRY = {"late_entry": 6, "channing": 816}
RIGHT_CENSORED = [name for name in SETS if name not in LATE_ENTRY]
COMPETING = ["competing", "mgus2", "pbcseq"]


def path(file_name):
    for folder in [*OWN, OUTSIDE]:
        if (folder / file_name).exists():
            return folder / file_name
    assert not OUTSIDE.is_dir(), f"{OUTSIDE} lacks {file_name}"
    pytest.skip(f"set ATRISK_REFERENCE to a folder that has {file_name}")


def data(name):
    return pd.read_csv(path(f"{name}.csv"))


@cache
def expected(name):
    return json.loads(path(f"{name}.expected.json").read_text())
