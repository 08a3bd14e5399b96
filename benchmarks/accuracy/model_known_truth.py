"""What one censoring curve says of the true risks, on hdfail's drives and censoring with simulated failures.

Usage: python benchmarks/accuracy/model_known_truth.py REFERENCE_FOLDER PYTHON_WITH_HAZARDOUS
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from model_real_data import our_risks, study_of
from model_sets import read_sets

import atrisk


def default_risks(data, horizon, features):
    return pd.concat(our_risks(data, horizon, features, ["auto"])).set_index("spell_id")["risk"]


def simulated(data, horizon, truth):
    """Each drive fails at a constant rate.

    One that really failed is followed as long as a later survivor of its type.
    """
    random, followed = np.random.default_rng(1), data["duration"].to_numpy(float, copy=True)
    fails_at = random.exponential(horizon / -np.log1p(-truth))
    for _, drives in data.groupby("fac_type"):
        survivors = drives["duration"][drives["status"] == 0].to_numpy()
        for row in drives["id"][drives["status"] == 1]:
            later = survivors[survivors >= followed[row]]
            followed[row] = random.choice(later) if len(later) else followed[row]
    return data.assign(
        duration=np.minimum(fails_at, followed), status=1 * (fails_at <= followed), fails_at=fails_at
    )


def hazardous_risks(python, data, horizon):
    with tempfile.TemporaryDirectory() as folder:
        given, risks = Path(folder) / "drives.csv", Path(folder) / "risks.csv"
        data.assign(horizon=horizon).to_csv(given, index=False)
        script = Path(__file__).with_name("model_peer_risks.py")
        subprocess.run([python, script, "hazardous", given, risks], check=True)
        return pd.read_csv(risks).set_index("spell_id")["risk"]


def main(reference, python):
    warnings.simplefilter("ignore", atrisk.AtriskWarning)
    real, horizon, features = next(found for name, *found in read_sets(Path(reference)) if name == "hdfail")
    truth = default_risks(real, horizon, features).sort_index().clip(1e-4, 0.99)
    data = simulated(real, horizon, truth.to_numpy())
    risks = pd.DataFrame(
        {
            "truth": truth,
            "default": default_risks(data, horizon, features),
            "hazardous": hazardous_risks(python, data, horizon),
        }
    ).rename_axis("spell_id")
    predictions = risks.reset_index().melt("spell_id", var_name="model", value_name="risk")
    studies = {
        "IPA, one curve": data,
        "IPA, nobody censored": data.assign(duration=data["fails_at"], status=1),
    }
    table = {
        name: 100 * study_of(rows, []).evaluate(predictions.assign(horizon=horizon)).set_index("model")["ipa"]
        for name, rows in studies.items()
    }
    print(pd.DataFrame(table | {"Mean risk, %": 100 * risks.mean()}).round(1).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
