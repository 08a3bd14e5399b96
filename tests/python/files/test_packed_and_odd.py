import gzip
import io
import uuid
import zipfile
from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from atrisk import AtriskError
from atrisk._files import read_table

COLUMNS = {"id": "text", "start": "time"}
TEXT = b"id,start\n007,2024-01-31\n"
READ = {"id": ["007"], "start": [date(2024, 1, 31)]}


def test_packed_files_json_and_standard_input(tmp_path, monkeypatch):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TEXT))
    (tmp_path / "a.jsonl").write_text('{"id": "007", "start": "2024-01-31", "tags": [1]}\n\n')
    (tmp_path / "a.json").write_text('[{"id": "007", "start": 20240131}]')
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("export.csv", TEXT)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT)))
    for path in [*tmp_path.iterdir(), "-"]:
        assert read_table(path, COLUMNS).data.to_pydict() == READ, path
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("other.csv", TEXT)
    with pytest.raises(AtriskError, match="Multiple files"):
        read_table(tmp_path / "a.zip", COLUMNS)


def test_uuids_in_parquet(tmp_path):
    id = uuid.UUID(int=7)
    pq.write_table(pa.table({"id": pa.array([id.bytes], pa.uuid())}), tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet", {"id": "text"}).data["id"].to_pylist() == [str(id)]


def test_a_cell_that_is_merged_down_fills_its_rows(tmp_path):
    rows = pd.DataFrame({"left": ["2024-03-01"] * 6 + ["2024-04-01"], "id": range(7), "x": 1})
    rows.set_index(["left", "id"]).to_excel(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", {"id": "text", "left": "time"})
    assert table.data["left_"].cast(pa.string()).to_pylist() == rows["left"].tolist()


@pytest.mark.parametrize("header", ["id,,\n,start,stop", "Customer,Dates,\nid,start,stop", "id,st,\n,art,op"])
def test_a_header_in_two_rows(read, header):
    table = read(f"{header}\n007,2024-01-31,", COLUMNS | {"stop": "time"})
    assert table.data.to_pydict() == READ | {"stop": [None]}


def test_a_last_row_that_reads_as_data_is_data(read):
    assert read(TEXT + b"Total,7 Jan 2024", COLUMNS).data["id"].to_pylist() == ["007", "Total"]
    kinds = {"id": "text", "tenure": "number", "left": "flag"}
    assert [len(read(f"id,tenure,left\na,3,1\nTotal,5,{left}", kinds).data) for left in (1, 12)] == [2, 1]


@pytest.mark.parametrize("text", ["Aug-2017", "2017-08", "201708", "08/2017", "August 2017", "Aug-17"])
def test_months_in_a_study_in_months(read, text):
    content, kinds = f"start,stop\n{text},2017-09-02", {"start": "time", "stop": "time"}
    assert read(content, kinds, unit="month").data.to_pydict() == {
        "start": [date(2017, 8, 31)],
        "stop": [date(2017, 9, 30)],
    }
    with pytest.raises(AtriskError, match="--unit month"):
        read(content, kinds)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("20231122.0", date(2023, 11, 22)),
        ("22NOV2023:00:00:00", date(2023, 11, 22)),
        ("22-NOV-23 12.00.00.000000 AM", date(2023, 11, 22)),
        ("22-NOV-23 01.30.00.500000 PM", datetime(2023, 11, 22, 13, 30, 0, 500_000)),
    ],
)
def test_what_databases_export(read_column, text, expected):
    assert read_column([text], "time") == [expected]


def test_a_row_of_units_that_has_none_for_the_named_columns(read):
    assert read("id,start,usage\n,,-\n007,2024-01-31,3", COLUMNS).data.to_pydict() == READ
