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


def read_set(reference, name):
    data = pd.read_csv(reference / f"{name}.csv")
    # RandomState draws the same on every version of NumPy, and the peers have an environment of their own.
    return data.assign(id=range(len(data)), fold=np.random.RandomState(0).permutation(len(data)) % FOLDS)
