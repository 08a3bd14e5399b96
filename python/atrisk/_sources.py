"""Tables to compute features from, as `Study.features_as_of` takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from atrisk.warehouse._given_frames import Frame


@dataclass(frozen=True)
class Source:
    """What `event_features` and `snapshot_features` return."""

    macro: str
    relation: Frame = field(repr=False)
    #: The macro's arguments that are SQL over the relation, and its others.
    columns: dict[str, Any]
    settings: dict[str, Any]


def event_features(
    relation: Frame | str,
    name: str,
    id: str,
    at: str,
    windows: Sequence[str] = ("all",),
    sum: Sequence[str] = (),
    avg: Sequence[str] = (),
    min: Sequence[str] = (),
    max: Sequence[str] = (),
    count_distinct: Sequence[str] = (),
    last: Sequence[str] = (),
    where: str | None = None,
    known_at: str | None = None,
    lag: str | None = None,
    tie_break: str | None = None,
    on: str = "subject_id",
    previous: bool = False,
    per: Mapping[str, Sequence[Any]] | None = None,
    days_until: Sequence[str] = (),
) -> Source:
    """Counts and aggregates of the rows of a log, over windows that end at each spell's reference time.

    `relation` is a frame, or in a dbt project the name of a model. `id` says whose a row is, and `at` when
    it happened. The columns are named like `orders_sum_amount_30d`, starting with `name`.
    """
    columns = {"id": id, "at": at, "where": where, "known_at": known_at, "tie_break": tie_break}
    aggregates = {
        "sum": sum,
        "avg": avg,
        "min": min,
        "max": max,
        "count_distinct": count_distinct,
        "last": last,
        "days_until": days_until,
    }
    return Source(
        "event_features",
        relation,
        columns | aggregates | {"per": list(per or {})},
        {
            "name": name,
            "windows": windows,
            "lag": lag,
            "on": on,
            "previous": previous,
            "per": list((per or {}).values()),
        },
    )


def snapshot_features(
    relation: Frame | str,
    name: str,
    id: str,
    columns: Sequence[str],
    valid_from: str = "dbt_valid_from",
    valid_to: str = "dbt_valid_to",
    on: str = "subject_id",
) -> Source:
    """The `columns` of the version of a row that was valid at each spell's reference time."""
    given = {"id": id, "columns": columns, "valid_from": valid_from, "valid_to": valid_to}
    return Source("snapshot_features", relation, given, {"name": name, "on": on})
