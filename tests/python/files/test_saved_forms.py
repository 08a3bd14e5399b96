"""Each way of saving one table, alone and combined, gives the same values."""

import csv
import io
import random
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from atrisk._files import read_table

CLEAN = {
    "customer_id": ["007", "7", "A-12", "0040"],
    "signed_up": [date(2023, 1, 31), date(2023, 3, 4), date(2024, 2, 29), date(2022, 12, 1)],
    "left_on": [date(2024, 5, 6), None, date(2024, 7, 8), None],
    "churned": [True, False, True, False],
    "spend": [1234.5, 0.25, 1.234, 2_000_000.0],
    "city": ["Zürich", "São Paulo", 'The "Hub", North; 2', "NA"],
}
KINDS = dict(zip(CLEAN, ["text", "time", "time_or_flag", "flag", "number", "auto"], strict=True))

# The first of each is the clean form.
FORMS = {
    "separator": [",", ";", "\t", "|"],
    "encoding": ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"],
    "line_end": ["\n", "\r\n", "\r"],
    "quoting": [csv.QUOTE_MINIMAL, csv.QUOTE_ALL],
    "dates": [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y", "%Y/%m/%d", "%Y%m%d"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%d%b%Y", "%a, %d %b %Y", "%Y-%m-%d 00:00:00"),
        *("%m/%d/%Y 12:00:00 AM", "serial"),
    ],
    "numbers": [("", "."), ("", ","), (",", "."), (".", ","), ("\u00a0", ","), ("'", ".")],
    "flags": [("1", "0"), ("Yes", "No"), ("TRUE", "FALSE"), ("y", "n"), ("1.0", "0.0"), ("WAHR", "FALSCH")],
    "empty": ["", "NA", "NULL", "#N/A", "-", " "],
    "header": [str, str.upper, lambda name: f" {name.replace('_', ' ').title()} "],
    "above": [[], [["Customers, all regions"], []], [["Exported:", "2025-01-02"], ["Rows:", "4"]]],
    "between": [[], [[]], [[""] * 6], [["  "]]],
    "below": [[], [[], []], [["Total", "", "", "2", "9", ""]], [[], ["Exported by the billing system"]]],
    "trailing": [[], [""]],
    "sep_line": [False, True],
}


def spell(value, form):
    if value is None:
        return form["empty"]
    if isinstance(value, bool):
        return form["flags"][not value]
    if isinstance(value, date):
        serial = (value - date(1899, 12, 30)).days
        return str(serial) if form["dates"] == "serial" else value.strftime(form["dates"])
    if isinstance(value, float):
        return f"{value:,}".translate(dict(zip(b",.", form["numbers"], strict=True)))
    return value


def rows_in(form):
    rows = [[spell(value, form) for value in row] for row in zip(*CLEAN.values(), strict=True)]
    header, *rows = [row + form["trailing"] for row in [list(map(form["header"], CLEAN)), *rows]]
    return [*form["above"], header, *rows[:2], *form["between"], *rows[2:], *form["below"]]


def save_text(path, form):
    text = io.StringIO()
    if form["sep_line"]:
        text.write(f"sep={form['separator']}{form['line_end']}")
    dialect = {"delimiter": form["separator"], "lineterminator": form["line_end"], "quoting": form["quoting"]}
    csv.writer(text, **dialect).writerows(rows_in(form))
    path.write_bytes(text.getvalue().encode(form["encoding"]))
    return path


def save_workbook(path, rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(path)
    return path


def random_form(seed):
    choose = random.Random(seed).choice
    return {name: choose(choices) for name, choices in FORMS.items()}


@pytest.mark.parametrize(
    ("name", "index"), [(name, index) for name, choices in FORMS.items() for index in range(1, len(choices))]
)
def test_one_change(tmp_path, name, index):
    form = {key: choices[index if key == name else 0] for key, choices in FORMS.items()}
    assert read_table(save_text(tmp_path / "a.csv", form), KINDS).data.to_pydict() == CLEAN


@pytest.mark.slow
def test_changes_combined(tmp_path):
    for form in map(random_form, range(300)):
        assert read_table(save_text(tmp_path / "a.csv", form), KINDS).data.to_pydict() == CLEAN, form


@pytest.mark.slow
def test_changes_combined_in_a_workbook_of_text_cells(tmp_path):
    for form in map(random_form, range(30)):
        assert read_table(save_workbook(tmp_path / "a.xlsx", rows_in(form)), KINDS).data.to_pydict() == CLEAN


def test_workbook_of_typed_cells(tmp_path):
    rows = [[], [None, "Customers"], *([None, *row] for row in [CLEAN, *zip(*CLEAN.values(), strict=True)])]
    assert read_table(save_workbook(tmp_path / "misnamed.csv", rows), KINDS).data.to_pydict() == CLEAN


def test_parquet_typed_or_as_text(tmp_path):
    form = {name: choices[1] for name, choices in FORMS.items()}
    as_text = {name: [spell(value, form) for value in values] for name, values in CLEAN.items()}
    for columns in (CLEAN, as_text):
        pq.write_table(pa.table(columns), tmp_path / "a.parquet")
        assert read_table(tmp_path / "a.parquet", KINDS).data.to_pydict() == CLEAN
