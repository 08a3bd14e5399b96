"""Excel and OpenDocument workbooks."""

import io
import itertools
import re
import zipfile
from collections.abc import Collection, Iterator

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from atrisk._files.grid import HEADER_SEARCH_ROWS, Grid, find_header, to_grid
from atrisk.errors import AtriskError
from atrisk.warehouse._names import match_key

MAX_WORKBOOK_BYTES = 10**9  # unpacked; a full sheet of 20 columns is about 0.8 GB
MAX_SHEET_CELLS = 30_000_000  # from the first filled cell to the last, empty ones too


def read_workbook(data: bytes, wanted: Collection[str], sheet_name: str | None) -> Grid:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if archive and sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise AtriskError(
                f"Unpacked, the workbook is over the limit of {MAX_WORKBOOK_BYTES / 1e9:g} GB. Save it as "
                "CSV."
            )
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(workbook, wanted, sheet_name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise AtriskError(
            f"The file cannot be opened as a workbook ({error}). Save it again as .xlsx or .csv, with no "
            "password."
        ) from error
    if sheet.height * sheet.width > MAX_SHEET_CELLS:
        raise AtriskError(
            f"The sheet spans {sheet.height:,} rows and {sheet.width:,} columns, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells. Delete stray cells outside the table, or save it as CSV."
        )
    if not (rows := list(_rows(sheet))):
        raise AtriskError(f"The sheet {sheet.name!r} is empty. Save the data in it, or pass --sheet.")
    left = (sheet.start or (0, 0))[1]
    for row, column, formula in _uncalculated(data, archive, sheet.name) if archive else ():
        if row < len(rows) and 0 <= column - left < len(rows[row]):
            rows[row][column - left] = formula
    header = find_header(rows[:HEADER_SEARCH_ROWS], wanted)
    # A cell that is merged downwards is a value of each row. Merged across, it is a title or a heading.
    for (top, first), (bottom, last) in sheet.merged_cell_ranges or []:
        if header.last < top < len(rows) and first == last and 0 <= first - left < len(rows[top]):
            for below in rows[top + 1 : bottom + 1]:
                below[first - left] = rows[top][first - left]
    grid = to_grid(rows, header)
    grid.usual_decimal = None
    grid.notes[:0] = [f"Read the sheet {sheet.name!r}."] if len(workbook.sheet_names) > 1 else []
    return grid


def _choose_sheet(workbook: CalamineWorkbook, wanted: Collection[str], given: str | None) -> CalamineSheet:
    """The one sheet that has most of the wanted columns."""
    listed = [about for about in workbook.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    names = [about.name for about in listed if about.name == given] or [
        about.name
        for about in listed
        if (match_key(about.name) == match_key(given) if given else about.visible == SheetVisibleEnum.Visible)
    ]
    if not names:
        raise AtriskError(f"Pass --sheet with one of the workbook's sheets: {workbook.sheet_names}.")
    sheets = [workbook.get_sheet_by_name(name) for name in names]
    scores = [
        find_header(list(itertools.islice(_rows(sheet), HEADER_SEARCH_ROWS)), wanted).score
        for sheet in sheets
    ]
    rivals = [name for name, score in zip(names, scores, strict=True) if score[0] == max(scores)[0] > 0]
    if len(rivals) > 1:
        raise AtriskError(f"The sheets {rivals} all have these columns. Choose one with --sheet.")
    return sheets[scores.index(max(scores))]


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    for row in sheet.iter_rows(preserve_errors=True) if sheet.start is not None else ():
        yield [cell if isinstance(cell, str) else _as_text(cell) for cell in row]


def _as_text(cell: object) -> str:
    """A typed cell, spelled so that it can be read in only one way: 1.234 as 1.2340."""
    if isinstance(cell, float):
        return (
            str(int(cell)) if cell.is_integer() else re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", repr(cell))
        )
    return cell.value if isinstance(cell, CellError) else str(cell)


def _uncalculated(data: bytes, archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int, str]]:
    """Formulas that a program wrote without a value. Read as empty, one could hide an event."""
    sheets = (
        archive.read(name)
        for name in archive.namelist()
        if name.startswith("xl/worksheets/sheet") and name.endswith(".xml")
    )
    if any(b"</f>" in xml for xml in sheets):  # Only then is the slow reader worth its time.
        import openpyxl

        written, saved = (
            openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=only)[sheet]
            for only in (False, True)
        )
        for formula, value in zip(
            itertools.chain.from_iterable(written), itertools.chain.from_iterable(saved), strict=True
        ):
            if formula.data_type == "f" and value.value is None and value.data_type == "n":
                yield formula.row - 1, formula.column - 1, str(formula.value)
