"""Numbers as a reader sees them."""

import math

import pandas as pd

UNKNOWN = "\N{EN DASH}"
_MOST_DECIMALS = 8


def number(value: float, digits: int = 0) -> str:
    """A fraction gets more than `digits` decimals where it needs them for two significant digits."""
    if pd.isna(value):
        return UNKNOWN
    if digits and 10.0**-_MOST_DECIMALS <= abs(value) < 1:
        digits = max(digits, min(1 - math.floor(math.log10(abs(float(f"{value:.2g}")))), _MOST_DECIMALS))
    return f"{round(value, digits) + 0.0:,.{digits}f}"


def percent(share: float) -> str:
    """The macro `_percent` gives the same."""
    return UNKNOWN if pd.isna(share) else f"{number(100 * share, 1)}%"


def time(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".") if value >= 1 else f"{value:.2g}"


def span(value: float, unit: str) -> str:
    return f"{time(value)} {unit}{'' if value == 1 else 's'}"


def plural(noun: str) -> str:
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun if round(count) == 1 else plural(noun)}"


def limits(row: pd.Series, measure: str = "") -> str:
    lower, upper = (row[f"{measure}_{side}".lstrip("_")] for side in ("lower", "upper"))
    return UNKNOWN if pd.isna(lower) else f"{percent(lower)} to {percent(upper)}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
