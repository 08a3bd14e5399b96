"""Each command from start to finish, and fitting and scoring from Python."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measure import measure, print_table
from workload import AS_OF

import atrisk

STUDY = ["--origin", "joined", "--event", "churned", "--as-of", AS_OF, "--horizon", "12", "--unit", "month"]
FEATURES = ["--feature", "usage", "--feature", "plan"]
COMMANDS = {
    "--help": ["--help"],
    "audit": ["audit", "export.csv", "--label", "label", *STUDY],
    "init": ["init", "export.csv", "--id", "id", *STUDY, *FEATURES, "--dir", "p", "--name", "churn"],
    "check": ["check", "--project-dir", "p"],
    "fit": ["fit", "--project-dir", "p"],
    "score": ["score", "--project-dir", "p"],
    "report": ["report", "--project-dir", "p"],
}


def export(size: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    usage, end = rng.normal(size=size), np.datetime64(AS_OF)
    joined = end - rng.integers(0, 1095, size)
    churned = joined + 1 + (600 * rng.weibull(1.3, size) * np.exp(usage / 2)).astype(int)
    return pd.DataFrame(
        {
            "id": np.arange(size),
            "joined": joined,
            "churned": pd.Series(churned).where(churned <= end),
            "label": (churned <= end).astype(int),
            "usage": usage.round(3),
            "plan": rng.choice(["basic", "pro", "team"], size),
        }
    )


def run_command(program: str, arguments: Sequence[str], directory: str | Path, expected: int = 0) -> None:
    command = [str(Path(sys.executable).parent / program), *arguments]
    finished = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if finished.returncode != expected:
        raise RuntimeError(
            f"{command} exited with {finished.returncode}:\n{finished.stdout}{finished.stderr}"
        )


def commands(only: Sequence[str], sizes: Sequence[int] = (10**4, 10**6)) -> None:
    rows: dict[str, dict[str, Any]] = {}

    def record(name: str, size: int, work: Any) -> None:
        run = measure(work, 0.5)
        print(f"{size:,} rows: {name} {run.seconds:.2f} s", file=sys.stderr)
        rows.setdefault(name, {"Call": name}).update(
            {f"{size:,} rows, s": run.seconds, f"{size:,} rows, MB": run.megabytes}
        )

    for size in sizes:
        with tempfile.TemporaryDirectory() as directory:
            export(size).to_csv(Path(directory) / "export.csv", index=False)
            for name, arguments in COMMANDS.items():
                if not only or name in (*only, "init"):
                    # The export holds a snapshot label, which the audit must fail.
                    record(
                        f"atrisk {name}",
                        size,
                        partial(run_command, "atrisk", arguments, directory, int(name == "audit")),
                    )
            with atrisk.connect(Path(directory) / "p") as warehouse:
                study = warehouse.study("churn", "churn_features")
                for construction in ["hazard", "fixed_horizon", "ipcw"]:
                    record(f"study.fit({construction!r})", size, partial(study.fit, construction, 12))
                record("study.cox", size, partial(study.cox, ["usage", "plan"]))
    print_table("Commands and fits", list(rows.values()))
