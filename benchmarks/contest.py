"""Runs a peer in its own environment, and compares its answer and its time with ours."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from commands import run_command
from measure import Measured, measure

from atrisk._connection import Connection

HERE = Path(__file__).resolve().parent
PEERS_PYTHON = HERE.parent / ".venv-peers" / "bin" / "python"


def beside_peer(
    work: str,
    shape: str,
    ours: Measured,
    whole: float | None,
    peer: str,
    function: str,
    arguments: Sequence[Path | str],
    tolerance: float,
) -> dict[str, Any]:
    output = subprocess.run(
        [PEERS_PYTHON, "-m", "peers", function, *arguments], cwd=HERE, check=True, stdout=subprocess.PIPE
    )
    theirs = json.loads(output.stdout)
    print(f"{work}, {shape}: {peer} {theirs['seconds']:.2f} s, ours {ours.seconds:.2f} s", file=sys.stderr)
    np.testing.assert_allclose(
        ours.result, theirs["answer"], rtol=tolerance, err_msg=f"{work} against {peer}"
    )
    return {
        "Work": work,
        "Input": shape,
        "Peer": peer,
        "Peer, s": theirs["seconds"],
        "Ours, s": ours.seconds,
        "Ratio": theirs["seconds"] / ours.seconds,
        "Whole `dbt run`, s": whole,
        "Peer, MB": theirs["megabytes"],
        "Ours, MB": ours.megabytes,
    }


def whole_command(warehouse: Connection, model: str) -> float:
    warehouse.close()
    return measure(
        lambda: run_command("dbt", ["run", "--select", model], warehouse.project.directory)
    ).seconds
