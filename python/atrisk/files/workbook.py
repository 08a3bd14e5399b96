"""Excel and OpenDocument workbooks."""

import itertools
import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from atrisk.errors import AtriskError
from atrisk.files.formulas import uncalculated_formulas
from atrisk.files.grid import HEADER_SEARCH_ROWS, ROW_TYPE, Grid, find_header, to_grid
from atrisk.files.names import match_key

MAX_WORKBOOK_BYTES = 10**9  # unpacked; a full sheet of 20 columns is about 0.8 GB
MAX_SHEET_CELLS = 30_000_000  # from the first filled cell to the last, empty ones too

_BATCH_ROWS = 20_000
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_workbook(path: Path, wanted: Collection[str], sheet_name: str | None) -> Grid:
    try:
        _check_size(path)
        # From a file object, the format is told by content and not by the name's ending.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet, header_index = _choose_sheet(workbook, wanted, sheet_name)
            several = len(workbook.sheet_names) > 1
            if sheet.height * sheet.width > MAX_SHEET_CELLS:
                raise AtriskError(
                    f"The sheet spans {sheet.height:,} rows and {sheet.width:,} columns, and the limit is "
                    f"{MAX_SHEET_CELLS:,} cells. Delete stray cells outside the table, or save it as CSV."
                )
            rows, batches = _rows(sheet), []
            if formulas := uncalculated_formulas(path, sheet.name):
                rows = _with_formulas(rows, formulas, first_column=(sheet.start or (0, 0))[1])
            while batch := list(itertools.islice(rows, _BATCH_ROWS)):
                batches.append(pa.array(batch, ROW_TYPE))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise AtriskError(
            f"The file cannot be opened as a workbook ({error}). "
            "Save it again as .xlsx or .csv, with no password."
        ) from error
    if not batches:
        raise AtriskError(f"The sheet {sheet.name!r} is empty. Save the data in it, or pass --sheet.")
    grid = to_grid(pa.chunked_array(batches), header_index)
    grid.usual_decimal = None
    if several:
        grid.notes.insert(0, f"Read the sheet {sheet.name!r}.")
    return grid


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = max(size, sum(member.file_size for member in archive.infolist()))
    if size > MAX_WORKBOOK_BYTES:
        raise AtriskError(
            f"Unpacked, the workbook is larger than the limit of {MAX_WORKBOOK_BYTES / 1e9:g} GB. "
            "Save the sheet as CSV."
        )


def _choose_sheet(
    workbook: CalamineWorkbook, wanted: Collection[str], sheet_name: str | None
) -> tuple[CalamineSheet, int]:
    """The one sheet that has most of the wanted columns, and the index of its header."""
    worksheets = [about for about in workbook.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    if sheet_name is None:
        names = [about.name for about in worksheets if about.visible == SheetVisibleEnum.Visible]
    else:
        names = [about.name for about in worksheets if about.name == sheet_name] or [
            about.name for about in worksheets if match_key(about.name) == match_key(sheet_name)
        ]
    if not names:
        raise AtriskError(f"Pass --sheet with one of the workbook's sheets: {workbook.sheet_names}.")
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    headers = {
        name: find_header(list(itertools.islice(_rows(sheet), HEADER_SEARCH_ROWS)), wanted)
        for name, sheet in sheets.items()
    }
    best = max(names, key=lambda name: headers[name][0])
    (most, _), header_index = headers[best]
    rivals = [name for name in names if headers[name][0][0] == most]
    if most and len(rivals) > 1:
        raise AtriskError(f"The sheets {rivals} all have these columns. Choose one with --sheet.")
    return sheets[best], header_index


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    if sheet.start is not None:
        for row in sheet.iter_rows(preserve_errors=True):
            yield [cell if isinstance(cell, str) else _as_text(cell) for cell in row]


def _with_formulas(
    rows: Iterator[list[str]], formulas: dict[tuple[int, int], str], first_column: int
) -> Iterator[list[str]]:
    for row, cells in enumerate(rows):
        yield [formulas.get((row, column), cell) for column, cell in enumerate(cells, first_column)]


def _as_text(cell: object) -> str:
    """A typed cell, spelled so that it can be read in only one way: sheets mix typed cells with text."""
    if isinstance(cell, float):
        if cell.is_integer():
            return str(int(cell))
        text = repr(cell)
        return f"{text}0" if _LIKE_THOUSANDS.fullmatch(text) else text
    return cell.value if isinstance(cell, CellError) else str(cell)
