"""Spellings of a calendar day, and which of day, month and year comes first."""

import functools
import re
from collections.abc import Sequence
from datetime import date, timedelta

from babel.dates import get_month_names

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_YEARS_AHEAD = 10  # a two-digit year is at most this far after the extract
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
_THREE_NUMBERS = re.compile(r"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d\d|\d{4})\.?")
_YEAR_FIRST = re.compile(
    r"(\d{4})[-/. 年년] ?(\d\d?)[-/. 月월] ?(\d\d?)[.日일]?|(1[89]\d\d|2[01]\d\d|9999)(\d\d)(\d\d)"
)
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b")


def has_order(text: str) -> bool:
    """Whether the meaning depends on the order, as in 03/04/2024."""
    return bool(_THREE_NUMBERS.fullmatch(text))


def separator(text: str) -> str:
    """The mark after the first number. Dates with different marks may come from different systems."""
    return text.lstrip("0123456789")[:1]


def read_day(text: str, order: str, this_year: int) -> date | None:
    """The day, or None. A part that is not written is never filled in."""
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, match.groups())
    elif match := _THREE_NUMBERS.fullmatch(text):
        year, month, day = (match[order.index(part) + 1] for part in "ymd")
    elif parts := _named_month_parts(text, order):
        year, month, day = parts
    else:
        return None
    if not re.fullmatch(r"\d\d|[1-9]\d{3}", year) or len(day) > 2:
        return None
    latest = this_year + _YEARS_AHEAD
    try:
        return date(
            int(year) if len(year) == 4 else latest - (latest - int(year)) % 100, int(month), int(day)
        )
    except ValueError:
        return None


def possible_orders(texts: Sequence[str], this_year: int) -> set[str]:
    """The orders that read most of these days. All three, if none of them depends on the order."""
    ordered = [text for text in texts if has_order(text)]
    counts = {
        order: sum(read_day(text, order, this_year) is not None for text in ordered) for order in ORDERS
    }
    orders = {order for order, count in counts.items() if count == max(counts.values())}
    if ordered and len(orders) > 1 and _year_is_last(ordered):
        orders.discard("ymd")
    return orders


def looks_swapped(texts: Sequence[str], this_year: int) -> bool:
    """A spreadsheet that opens foreign dates converts days 1 to 12, wrongly, and leaves the rest as text."""
    left = [text for text in texts if has_order(text)]
    if not left or any(
        read_day(text, "dmy", this_year) and read_day(text, "mdy", this_year) for text in left
    ):
        return False
    converted = [day for text in texts if not has_order(text) and (day := read_day(text, "dmy", this_year))]
    return len(converted) >= 5 and all(day.day <= 12 for day in converted)


def serial_day(text: str) -> date | None:
    """A spreadsheet's day number from 1960 to 2099. Smaller ones are more likely to be something else."""
    if re.fullmatch(r"\d{5}", text) and 21_916 <= int(text) <= 73_050:
        return date(1899, 12, 30) + timedelta(days=int(text))
    return None


def _year_is_last(texts: Sequence[str]) -> bool:
    """31/01/24 could be a day in 2031, but in a real column the days spread wider than the years."""
    numbers = [[int(number) for number in re.findall(r"\d+", text)] for text in texts]
    first, last = {row[0] for row in numbers}, {row[2] for row in numbers}
    month_edges = last <= {1, 28, 29, 30, 31}
    return not month_edges and max(first) - min(first) > max(max(last) - min(last), 7)


def _named_month_parts(text: str, order: str) -> tuple[str, str, str] | None:
    tokens = re.findall(r"\d+|[^-/.,'\s\d]+", _FILLER.sub(" ", text))
    numbers = [token for token in tokens if token.isdecimal()]
    months = [_months()[token] for token in tokens if token in _months()]
    if len(tokens) != 3 or len(numbers) != 2 or not months:
        return None
    year_first = len(numbers[0]) == 4 or (order == "ymd" and len(numbers[1]) != 4)
    year, day = numbers if year_first else reversed(numbers)
    return year, str(months[0]), day


@functools.cache
def _months() -> dict[str, int]:
    names = {
        name.lower().rstrip("."): number
        for language in _LANGUAGES
        for widths in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        )
        for number, name in widths.items()
    }
    return names | {"mrz": 3, "mär": 3}  # Excel's German
