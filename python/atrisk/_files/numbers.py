"""Yes and no; and numbers, with either decimal mark, thousands separators, currency signs and percentages."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from atrisk._files.column import Ambiguous, TextColumn

_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, then the thousands separator
_PLAIN = r"^-?\d+(\.\d+)?$"
_CURRENCY = r"^([-+(]?) ?(?:r?\p{Sc}|usd |eur |gbp |chf ) ?| ?(?:\p{Sc}| usd| eur| gbp| chf)$"
_YES = r"^(\+?1([.,]0+)?|y|yes|t|true|ja|j|wahr|waar|oui|vrai|s[iíì]|sim|verdadero|verdadeiro|vero)$"
_NO = r"^(0([.,]0+)?|n|no|f|false|nein|nee|nej|falsch|onwaar|non|faux|n[aã]o|falso)$"


def recognise_flags(values: pa.Array) -> pa.Array:
    """True, false, or NULL for anything else."""
    yes, no = pc.match_substring_regex(values, _YES), pc.match_substring_regex(values, _NO)
    return pc.if_else(pc.or_(yes, no), yes, None)


def is_number(values: pa.Array) -> pa.Array:
    bare = _bare(values)
    return pc.or_(_fits(bare, "point"), _fits(bare, "comma"))


def shown_marks(values: pa.Array) -> set[str]:
    """The decimal marks that some value proves: 12,5 and 1.234.567 do, 1,234 does not."""
    bare = _bare(values)
    point, comma = _fits(bare, "point"), _fits(bare, "comma")
    proofs = {"point": pc.and_not(point, comma), "comma": pc.and_not(comma, point)}
    return {mark for mark, proof in proofs.items() if pc.any(proof).as_py()}


def read_numbers(
    column: TextColumn, given: str | None, file_marks: Iterable[str], usual: str | None
) -> pa.Array:
    """Integers if all are whole, else doubles. `file_marks` are those that the file's columns prove."""
    bare = _bare(column.values)
    fits = {mark: _fits(bare, mark) for mark in _MARKS}
    is_comma = pc.and_not(fits["comma"], fits["point"])
    either = pc.and_(pc.and_(fits["point"], fits["comma"]), pc.match_substring_regex(bare, "[.,]"))
    if pc.any(either).as_py():
        marks = {given} if given else shown_marks(bare) or set(file_marks) or _implied(bare, either, usual)
        if len(marks) != 1:
            column.refuse(
                Ambiguous,
                either,
                "may have a decimal mark or a thousands separator. Pass --decimal point or --decimal comma.",
            )
        if marks == {"comma"}:
            is_comma = fits["comma"]

    plain = pc.if_else(is_comma, _with_point(bare, "comma"), _with_point(bare, "point"))
    numbers = pc.if_else(pc.or_(fits["point"], fits["comma"]), plain, None).cast(pa.float64())
    numbers = pc.if_else(pc.ends_with(column.values, "%"), pc.divide(numbers, 100), numbers)
    return narrow(column.spread(pc.if_else(pc.is_finite(numbers), numbers, None), "a number"))


def narrow(numbers: pa.Array) -> pa.Array:
    """Doubles as integers where that loses nothing, so that 12 and 12.0 give one result."""
    whole = pc.and_(pc.equal(numbers, pc.floor(numbers)), pc.less(pc.abs(numbers), 2.0**53))
    return numbers.cast(pa.int64()) if pc.all(whole).as_py() else numbers


def _implied(bare: pa.Array, either: pa.Array, usual: str | None) -> set[str]:
    """The mark when nothing proves it. 1.234 among 17, 250 and 980, with no 1.5 or 1500, is a thousand."""
    if usual:
        return {usual}
    hundreds = pc.sum(pc.match_substring_regex(bare, r"^[1-9]\d\d$")).as_py()
    if hundreds < 3 or pc.any(pc.match_substring_regex(bare, r"^\d{4,}$")).as_py():
        return set()
    doubtful = bare.filter(either)
    return {
        mark
        for mark, (_, separator) in _MARKS.items()
        if pc.any(pc.match_substring(doubtful, separator)).as_py()
    }


def _bare(values: pa.Array) -> pa.Array:
    """Without currency and percent signs, and with an accountant's (12) as -12."""
    if pc.all(pc.match_substring_regex(values, _PLAIN)).as_py():
        return values
    for pattern, replacement in (
        ("\u2212", "-"),
        (_CURRENCY, r"\1"),
        (r"^\+| ?%$", ""),
        (r"^\((.+)\)$", r"-\1"),
    ):
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _fits(bare: pa.Array, mark: str) -> pa.Array:
    decimal, separator = _MARKS[mark]
    group = f"[{separator} '\u2019]"
    # Groups of two are Indian lakhs and crores.
    whole = (
        rf"\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}"
        if mark == "point"
        else (rf"\d+|[1-9]\d{{0,2}}({group}\d{{3}})+")
    )
    return pc.match_substring_regex(bare, rf"^-?(({whole})([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?$")


def _with_point(bare: pa.Array, mark: str) -> pa.Array:
    decimal, separator = _MARKS[mark]
    for character in f"{separator} '\u2019":
        bare = pc.replace_substring(bare, character, "")
    return pc.replace_substring(bare, decimal, ".")
