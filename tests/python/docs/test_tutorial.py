"""The tutorial runs as it is written, prints what it shows, and its forecast holds what then happens."""

import contextlib
import re
import runpy
import shlex
from pathlib import Path

import pandas as pd

import atrisk
from atrisk.cli.main import run

DOCS = Path(__file__).resolve().parents[3] / "docs"


def test_the_tutorial(tmp_path, capsys):
    text, maker = (
        (DOCS / "tutorial.md").read_text(),
        runpy.run_path(str(DOCS / "tutorial" / "make_project.py")),
    )
    maker["make_project"](tmp_path / "churn")
    with contextlib.chdir(tmp_path / "churn"):
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if language == "sql":
                Path(code.split()[1]).write_text(code)
            elif language == "python":
                exec(code, {})
            elif language == "text":
                # The fitted trees differ a little between versions of scikit-learn, and the forecast with
                # them.
                printed, shown = (
                    re.sub(r"\d[\d,.]*", "0", " ".join(each.split()))
                    for each in (capsys.readouterr().out, code)
                )
                assert shown in printed
            for program, *arguments in map(shlex.split, code.splitlines()) if language == "sh" else ():
                if program == "dbt":
                    with atrisk.connect(".") as warehouse:
                        warehouse.dbt(*arguments)
                else:
                    assert run(arguments) == 0
        with atrisk.connect(".") as warehouse:
            forecast = warehouse.query("select * from month_ends_forecast where time = 3").iloc[0]

    # Churn is dated on the last paid day. One on as_of is not yet confirmed, so it is part of the forecast.
    bills = maker["simulate"]()[0].sort_values("ends_on").drop_duplicates("customer_id", keep="last")
    lost = bills[bills["ends_on"].between(pd.Timestamp("2025-12-31"), pd.Timestamp("2026-03-31"))]
    assert forecast.events_lower <= len(lost) <= forecast.events_upper
    assert forecast.value_lower <= lost["fee"].sum() <= forecast.value_upper
    assert f"{len(lost)} of these customers leave, with {lost['fee'].sum():,}" in " ".join(text.split())
