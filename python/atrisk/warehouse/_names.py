"""Column names: matching what a user typed, and making them safe in SQL."""

import functools
import re
import unicodedata
from collections.abc import Collection

MAX_NAME_LENGTH = 56  # Postgres cuts names at 63 bytes; this leaves room for a suffix
_SNOWFLAKE_WORDS = frozenset(
    [
        "alter",
        "between",
        "by",
        "connect",
        "current",
        "current_timestamp",
        "delete",
        "drop",
        "exists",
        "following",
        "increment",
        "insert",
        "localtime",
        "localtimestamp",
        "minus",
        "of",
        "regexp",
        "revoke",
        "rlike",
        "row",
        "rows",
        "sample",
        "set",
        "start",
        "trigger",
        "try_cast",
        "update",
        "values",
        "whenever",
    ]
)


def match_key(name: str) -> str:
    """The same for `Signed Up`, `signed_up` and `SignedUp`."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(filter(str.isalnum, folded)) or folded.strip()


def double_quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def snowflake_case(name: str) -> str:
    """From Snowflake's spelling of a name to ours, and back.

    It folds plain names up, where we fold them down.
    """
    is_plain = re.fullmatch(r"[A-Z_][A-Z0-9_$]*|[a-z_][a-z0-9_$]*", name)
    return name.swapcase() if is_plain else name


def sql_name(name: str, taken: Collection[str] = ()) -> str:
    """A lower-case name that needs no quotes and is not among `taken`."""
    from slugify import slugify

    stem = slugify(name, separator="_", max_length=MAX_NAME_LENGTH) or "unnamed"
    if stem[0].isdigit():
        stem = f"c_{stem}"
    if stem in _common_words():
        stem += "_"
    candidate, number = stem, 1
    while candidate in taken:
        number += 1
        candidate = f"{stem.rstrip('_')}_{number}"
    return candidate


def is_reserved(name: str, engine: str) -> bool:
    """Whether a column of this name needs quotes on `engine`, however plain it looks."""
    return name.lower() in _common_words() or (engine == "snowflake" and name.lower() in _SNOWFLAKE_WORDS)


@functools.cache
def _common_words() -> frozenset[str]:
    import duckdb

    query = (
        "select keyword_name from duckdb_keywords() where keyword_category in ('reserved', 'type_function')"
    )
    with duckdb.connect() as connection:
        words = {word for (word,) in connection.execute(query).fetchall()}
    # Other engines reserve these, or read them as a function call.
    return frozenset(words | {"user", "current_date", "current_time", "current_user", "grant"})
