"""The public data sets on which models are compared: horizons, features known at the origin, and folds."""

import numpy as np
import pandas as pd

FOLDS = 3
SETS = {
    "aml": (13, ["maintained"]),
    "lung": (365, ["age", "female", "ph_ecog", "ph_karno", "wt_loss"]),
    "mgus2": (120, ["age", "male", "hgb", "creat", "mspike"]),
    "rossi": (52, ["fin", "age", "race", "wexp", "mar", "paro", "prio"]),
    "telco": (
        12,
        ["monthly_charges", "senior", "partner", "dependents", "paperless", "fiber", "electronic_check"],
    ),
    "jasa": (365, ["age", "surgery"]),
    "pbcseq": (1826, ["age", "female", "edema", "bili", "albumin", "protime"]),
    "cdnow": (365, ["first_day_amount", "first_day_cds"]),
    "online_retail": (180, ["uk", "log_first_day_amount", "first_day_lines"]),
}
#: Of PyPI's SurvSet. Their horizon is the median time of the events.
SURVSETS = [
    "pbc",
    "ova",
    "zinc",
    "follic",
    "rdata",
    "scania",
    "divorce",
    "rhc",
    "dataDIVAT2",
    "dataDIVAT3",
    "prostateSurvival",
    "hdfail",
]


def read_sets(reference):
    """Each set's name, rows, horizon and features."""
    from SurvSet.data import SurvLoader

    for name, (horizon, features) in SETS.items():
        yield name, _with_folds(pd.read_csv(reference / f"{name}.csv")), horizon, features
    for name in SURVSETS:
        data = SurvLoader().load_dataset(name)["df"].rename(columns={"time": "duration", "event": "status"})
        yield name, *_as_survset(data, float(data["duration"][data["status"] == 1].median()))


def read_set(path):
    """The same for one file, with SurvSet's names and a column `horizon`."""
    data = pd.read_csv(path)
    return path.stem, *_as_survset(data, data["horizon"].iloc[0])


def _as_survset(data, horizon):
    features = [column for column in data if column.startswith(("num_", "fac_"))]
    data = data.astype({column: str for column in features if column.startswith("fac_")})
    return _with_folds(data), horizon, features


def _with_folds(data):
    # RandomState draws the same on every version of NumPy, and the peers have an environment of their own.
    return data.assign(id=range(len(data)), fold=np.random.RandomState(0).permutation(len(data)) % FOLDS)
