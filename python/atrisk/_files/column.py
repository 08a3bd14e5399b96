"""One column of text, held as its distinct values so that each is interpreted once."""

import functools
from collections.abc import Collection
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from atrisk.errors import AtriskError

# "unknown" and spreadsheet errors other than #N/A are not here: they may hide an event.
_MISSING = "na|n/a|n.a.|#n/a|#na|<na>|#nv|nan|nat|null|(null)|none|nil|\\n|-|--|\u2013|\u2014|.|(blank)"
_MISSING += "|0000-00-00|0000-00-00 00:00:00"


class ColumnError(AtriskError):
    def __init__(self, header: str, problem: str) -> None:
        super().__init__(f"Column {header!r}{problem}")
        self.header = header


class Unreadable(ColumnError):
    """A column's values are not all of the kind asked for."""


class Ambiguous(ColumnError):
    """A column's values can be read in two ways."""


class TextColumn:
    def __init__(
        self, header: str, cells: pa.Array, row_numbers: np.ndarray, missing: Collection[str]
    ) -> None:
        self.header = header
        self.cells = cells
        self._row_numbers = row_numbers
        self._missing = [text.strip().lower() for text in missing]

    @functools.cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.cells.dictionary_encode()

    @functools.cached_property
    def values(self) -> pa.Array:
        """The distinct values in order of appearance, in lower case, with NULL for those that mean empty."""
        values = pc.utf8_lower(_normalized(self._encoded.dictionary, "NFKC"))
        return pc.if_else(pc.is_in(values, pa.array([*_MISSING.split("|"), *self._missing])), None, values)

    def text(self) -> pa.Array:
        """The cells as written. `NA` stays, since it may be North America."""
        # ="007" is how exporters stop a spreadsheet from dropping the zeros.
        cells = _normalized(self.cells, "NFC")
        if pc.any(pc.starts_with(cells, '="')).as_py():
            cells = pc.replace_substring_regex(cells, r'^="(\d+)"$', r"\1")
        if self._missing:
            cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(self._missing)), None, cells)
        return cells

    def spread(self, parsed: pa.Array, expected: str, remedy: str = "") -> pa.Array:
        """One parsed value per row. A value that could not be parsed is refused, never left empty."""
        failed = pc.and_(self.values.is_valid(), parsed.is_null())
        if pc.any(failed).as_py():
            count = pc.sum(failed.take(self._encoded.indices)).as_py()
            self.refuse(
                Unreadable,
                failed,
                f"is not {expected}{f' ({count:,} rows are not)' if count > 1 else ''}. "
                f"{remedy}Correct it, or pass it to --missing if it means an empty cell.",
            )
        return parsed.take(self._encoded.indices)

    def refuse(self, error: type[ColumnError], among: pa.Array, problem: str) -> NoReturn:
        """Raise about the first of `values` that the mask `among` marks."""
        index = pc.index(among.take(self._encoded.indices), True).as_py()
        value = self.cells[index].as_py()
        raise error(self.header, f", row {self._row_numbers[index]}: {value[:60]!r} {problem}")


def _normalized(texts: pa.Array, form: str) -> pa.Array:
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return texts
    # Before version 26, Arrow's own utf8_normalize does not compose.
    return pa.array(texts.to_pandas().str.normalize(form), pa.string())
