"""What a user can say to settle a file that does not speak for itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileOptions:
    """Each is worked out from the file when it is left empty."""

    date_order: str | None = None  # "dmy", "mdy" or "ymd"
    decimal: str | None = None  # "point" or "comma"
    sheet: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()  # further spellings of an empty cell
