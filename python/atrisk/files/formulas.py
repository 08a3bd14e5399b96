"""Formulas that a program wrote into a workbook without calculating them."""

import re
import zipfile
from pathlib import Path

import openpyxl

# A formula that gave empty text is saved with t="str", and is truly empty.
_NO_VALUE = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[ >][^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def uncalculated_formulas(path: Path, sheet_name: str) -> dict[tuple[int, int], str]:
    """Each such formula by its row and column, from 0. Read as empty, it could hide an event."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
        if not any(_NO_VALUE.search(archive.read(name)) for name in sheets):
            return {}
    with path.open("rb") as file:
        formulas, values = (
            openpyxl.load_workbook(file, read_only=True, data_only=calculated)[sheet_name].values
            for calculated in (False, True)
        )
        return {
            (row, column): str(formula)
            for row, cells in enumerate(zip(formulas, values, strict=True))
            for column, (formula, value) in enumerate(zip(*cells, strict=True))
            if formula is not None and value is None
        }
