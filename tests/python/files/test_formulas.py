import datetime

import openpyxl
import pytest

from atrisk import AtriskError
from atrisk._files import FileOptions, read_table


@pytest.fixture
def never_calculated(tmp_path):
    workbook = openpyxl.Workbook()
    rows = [["id", "joined", "left", "plan"], ["a", datetime.date(2024, 1, 31), "=D4+30", "=1+1"]]
    for row, cells in enumerate(rows, 3):
        for column, cell in enumerate(cells, 3):
            workbook.active.cell(row, column, cell)
    workbook.save(tmp_path / "export.xlsx")
    return tmp_path / "export.xlsx"


def test_an_uncalculated_event_date_is_not_read_as_no_event(never_calculated):
    with pytest.raises(AtriskError, match=r"=D4\+30"):
        read_table(never_calculated, {"id": "text", "left": "time"}, FileOptions())


def test_in_a_text_column_it_stays_text(never_calculated):
    table = read_table(never_calculated, {"id": "text", "joined": "time", "plan": "text"}, FileOptions())
    assert table.data["plan"].to_pylist() == ["=1+1"]
