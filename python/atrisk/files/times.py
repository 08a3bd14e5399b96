"""Columns of dates and timestamps."""

import contextlib
import re
from collections.abc import Callable, Collection
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from atrisk.files import dates
from atrisk.files.column import Ambiguous, TextColumn

_NAIVE, _ZONED = pa.timestamp("us"), pa.timestamp("us", "UTC")
# Days and clock readings repeat even where timestamps do not, so each part is parsed on its own.
_PARTS = (
    r"^(?P<day>.+?)(?:(?:t|,? +(?:at )?)(?P<clock>\d\d?:\d\d(?::\d\d)?)(?:[.,](?P<fraction>\d+))?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?)?)?$"
)


def possible_orders(column: TextColumn, separators: Collection[str], this_year: int) -> set[str]:
    """The orders that suit those of a column's dates that are written with one of `separators`."""
    days = _days(pc.extract_regex(column.values, _PARTS))
    return dates.possible_orders([day for day in days if dates.separator(day) in separators], this_year)


def is_time(values: pa.Array, this_year: int) -> pa.Array:
    """Which values are spelled as dates. Bare numbers are not, though `read_times` accepts some."""

    def is_day(text: str) -> bool:
        return not text.isdecimal() and any(dates.read_day(text, order, this_year) for order in dates.ORDERS)

    return _map_distinct(pc.struct_field(pc.extract_regex(values, _PARTS), "day"), is_day, pa.bool_())


def read_times(
    column: TextColumn,
    given: str | None,
    file_orders: Callable[[set[str]], set[str]],
    this_year: int,
    timezone: str,
    notes: list[str],
) -> pa.Array:
    """Dates, naive timestamps or UTC instants, whichever the column holds."""
    if pc.all(pc.match_substring_regex(column.values, r"^[1-9]\d{3}-"), min_count=0).as_py():
        iso = pc.utf8_upper(column.values)
        for iso_type in (pa.date32(), _NAIVE, _ZONED):
            with contextlib.suppress(pa.ArrowInvalid):
                return simplest(column.spread(iso.cast(iso_type), "a date"))

    parts = pc.extract_regex(column.values, _PARTS)
    order = given or _settle_order(column, parts, file_orders, this_year)
    if any(map(dates.has_order, _days(parts))):
        notes.append(f"Read the dates in {column.header!r} as {dates.ORDERS[order]}.")
    local, offsets = _local_times(parts, order, this_year)
    serials = _serial_times(column.values)
    if serials.null_count < len(serials):
        notes.append(f"Read the numbers in {column.header!r} as a spreadsheet's dates.")
    local = pc.coalesce(local, serials)

    instants = pc.coalesce(pc.subtract(local, offsets).cast(_ZONED), _unix_times(column.values))
    if instants.null_count < len(instants):
        # In a column with offsets, a value without one is local to the study.
        assumed = pc.assume_timezone(local, timezone, ambiguous="earliest", nonexistent="latest")
        local = pc.coalesce(instants, assumed.cast(_ZONED))
    remedy = "Write dates as 2024-01-31, with the day, and in one order throughout (see --date-order). "
    return simplest(column.spread(local, "a date", remedy))


def simplest(times: pa.Array) -> pa.Array:
    """Dates where every time is a naive midnight, which is how spreadsheets and pandas store a date."""
    if pa.types.is_date(times.type):
        return times.cast(pa.date32())
    if times.type.tz:
        return times.cast(_ZONED, safe=False)
    times = times.cast(_NAIVE, safe=False)
    days = times.cast(pa.date32())
    return days if pc.all(pc.equal(days.cast(_NAIVE), times), min_count=0).as_py() else times


def _days(parts: pa.StructArray) -> list[str]:
    return pc.struct_field(parts, "day").unique().drop_null().to_pylist()


def _settle_order(
    column: TextColumn, parts: pa.StructArray, file_orders: Callable[[set[str]], set[str]], this_year: int
) -> str:
    days, day_of_value = _days(parts), pc.struct_field(parts, "day")
    if dates.looks_swapped(days, this_year):
        column.refuse(
            Ambiguous,
            _map_distinct(day_of_value, dates.has_order, pa.bool_()),
            "was left as text while every other date falls on days 1 to 12, so a spreadsheet has probably "
            "swapped their days and months. Export the file again, or pass --date-order if they are right.",
        )

    def is_doubtful(text: str) -> bool:
        return dates.has_order(text) and len({dates.read_day(text, order, this_year) for order in orders}) > 1

    orders = dates.possible_orders(days, this_year)
    if any(map(is_doubtful, days)):
        separators = {dates.separator(day) for day in days if is_doubtful(day)}
        orders = orders & file_orders(separators) or orders
    if any(map(is_doubtful, days)):
        choices = " or ".join(f"--date-order {order} ({dates.ORDERS[order]})" for order in sorted(orders))
        column.refuse(
            Ambiguous,
            _map_distinct(day_of_value, is_doubtful, pa.bool_()),
            f"can be read in more than one way, and the file's other dates do not settle it. Pass {choices}.",
        )
    return min(orders)


def _local_times(parts: pa.StructArray, order: str, this_year: int) -> tuple[pa.Array, pa.Array]:
    """What the calendar and clock show, and the offset from UTC where one is written."""
    day, clock, fraction, half, zone = parts.flatten()

    def read_day(text: str) -> date | None:
        return dates.read_day(text, order, this_year)

    midnight = _map_distinct(day, read_day, pa.date32()).cast(_NAIVE)
    seconds = _map_distinct(pc.binary_join_element_wise(clock, half, " "), _clock_seconds, pa.duration("s"))
    microseconds = pc.utf8_slice_codeunits(pc.utf8_rpad(fraction, 6, "0"), 0, 6).cast(pa.int64())
    local = pc.add(pc.add(midnight, seconds), microseconds.cast(pa.duration("us")))
    return local, _map_distinct(zone, _offset_seconds, pa.duration("s"))


def _clock_seconds(text: str) -> int | None:
    clock, half = text.split(" ")
    hour, minute, second = (*map(int, filter(None, clock.split(":"))), 0, 0, 0)[:3]
    if hour > (12 if half else 23) or minute > 59 or second > 59:
        return None
    if half:
        hour = hour % 12 + (12 if half.startswith("p") else 0)
    return 3600 * hour + 60 * minute + second


def _offset_seconds(zone: str) -> int | None:
    if match := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        return int(f"{match[1]}1") * (3600 * int(match[2]) + 60 * int(match[3] or 0))
    return 0 if zone else None


def _serial_times(values: pa.Array) -> pa.Array:
    day, fraction = pc.extract_regex(values, r"^(?P<day>\d{5})(?:[.,](?P<fraction>\d+))?$").flatten()
    share = pc.binary_join_element_wise("0.", fraction, "0", "").cast(pa.float64())
    seconds = pc.round(pc.multiply(share, 86_400)).cast(pa.int64()).cast(pa.duration("s"))
    return pc.add(_map_distinct(day, dates.serial_day, pa.date32()).cast(_NAIVE), seconds)


def _unix_times(values: pa.Array) -> pa.Array:
    """Seconds or milliseconds since 1970, for the years 2001 to 2033."""
    digits = pc.if_else(pc.match_substring_regex(values, r"^1\d{9}(\d{3})?$"), values, None)
    return pc.utf8_rpad(digits, 16, "0").cast(pa.int64()).cast(_ZONED)


def _map_distinct(texts: pa.Array, function: Callable[[str], object], result: pa.DataType) -> pa.Array:
    encoded = texts.dictionary_encode()
    return pa.array([function(text) for text in encoded.dictionary.to_pylist()], result).take(encoded.indices)
