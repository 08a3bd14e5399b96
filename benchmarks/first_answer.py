"""Whole processes, from a CSV file to an answer, beside a lifelines script and `dbt parse`."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from commands import COMMANDS, STUDY, export, run_command
from contest import PEERS_PYTHON
from measure import measure, print_table
from workload import AS_OF

WITH_LIFELINES = f"""
import pandas as pd
from lifelines import KaplanMeierFitter
rows = pd.read_csv("export.csv", parse_dates=["joined", "churned"])
days = (rows.churned.fillna(pd.Timestamp("{AS_OF}")) - rows.joined).dt.days
print(KaplanMeierFitter().fit(days, rows.churned.notna()).predict(365))
"""
WITH_ATRISK = f"""
import atrisk, pandas as pd
rows = pd.read_csv("export.csv", parse_dates=["joined", "churned"])
curve = atrisk.spells(rows, origin="joined", event="churned", as_of="{AS_OF}").kaplan_meier()
print(curve.survival[curve.time <= 365].iloc[-1])
"""


def _script(python: str | Path, code: str, directory: str) -> float:
    return float(
        subprocess.run([python, "-c", code], cwd=directory, check=True, stdout=subprocess.PIPE).stdout
    )


def first_answer(only: Sequence[str]) -> None:
    """`only` may give the numbers of rows."""
    rows = []
    for size in map(int, only or (10**4, 10**6)):
        with tempfile.TemporaryDirectory() as directory:
            export(size).to_csv(Path(directory) / "export.csv", index=False)
            command = partial(partial, run_command, directory=directory)
            run_command("atrisk", COMMANDS["init"], directory)
            run_command("atrisk", COMMANDS["fit"], directory)
            peers = {
                "lifelines script": measure(partial(_script, PEERS_PYTHON, WITH_LIFELINES, directory), 15),
                "`dbt parse`": measure(
                    command("dbt", ["parse", "--project-dir", "p", "--profiles-dir", "p"]), 15
                ),
            }
            script, parse = peers
            ours = {
                "CSV to curve, in Python": (script, partial(_script, sys.executable, WITH_ATRISK, directory)),
                "`atrisk audit FILE`": (script, command("atrisk", COMMANDS["audit"], expected=1)),
                "`atrisk report FILE`": (script, command("atrisk", ["report", "export.csv", *STUDY])),
                "`atrisk score`": (parse, command("atrisk", COMMANDS["score"])),
                "`atrisk report`": (parse, command("atrisk", COMMANDS["report"])),
            }
            for name, (peer, work) in ours.items():
                run = measure(work, 15)
                if run.result is not None:
                    np.testing.assert_allclose(run.result, peers[peer].result, rtol=1e-9)
                times = {"Peer, s": peers[peer].seconds, "Ours, s": run.seconds}
                rows.append(
                    {
                        "Work": name,
                        "Rows": f"{size:,}",
                        "Peer": peer,
                        **times,
                        "Ratio": peers[peer].seconds / run.seconds,
                    }
                )
    print_table("From a file to an answer", rows)
