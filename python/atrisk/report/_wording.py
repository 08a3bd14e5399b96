"""Numbers as a reader sees them."""

import pandas as pd

UNKNOWN = "\N{EN DASH}"


def percent(share: float) -> str:
    if pd.isna(share):
        return UNKNOWN
    # A rare event keeps two significant digits, so that it never reads as 0.
    return f"{100 * share:.2g}%" if 1e-6 <= share < 0.001 else f"{share:.1%}"


def number(value: float, digits: int = 0) -> str:
    return UNKNOWN if pd.isna(value) else f"{value:,.{digits}f}"


def time(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".") if value >= 1 else f"{value:.2g}"


def span(value: float, unit: str) -> str:
    return f"{time(value)} {unit}{'' if value == 1 else 's'}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def limits(row: pd.Series) -> str:
    return UNKNOWN if pd.isna(row["lower"]) else f"{percent(row['lower'])} to {percent(row['upper'])}"
