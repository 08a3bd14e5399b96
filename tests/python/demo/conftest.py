import contextlib
import io
import json

import pandas as pd
import pytest

from atrisk.cli.main import run


@pytest.fixture(scope="session")
def demo_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("demo") / "a demo"


@pytest.fixture(scope="session")
def demo(demo_dir):
    """The tables that `atrisk demo --json` prints."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert run(["demo", "--dir", str(demo_dir), "--json"]) == 0
    return {
        name: pd.DataFrame(rows) for name, rows in json.loads(output.getvalue()).items() if name != "database"
    }
