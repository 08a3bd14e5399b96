"""What a report calls the event, the origin and the subjects of a file, from the names of its columns."""

import re

from atrisk._scaffold.request import Request
from atrisk.warehouse._names import sql_name

_NOUNS = {
    "admitted": "admission",
    "canceled": "cancellation",
    "cancelled": "cancellation",
    "churned": "churn",
    "converted": "conversion",
    "created": "creation",
    "dead": "death",
    "defaulted": "default",
    "died": "death",
    "discharged": "discharge",
    "failed": "failure",
    "funded": "funding",
    "hired": "hiring",
    "joined": "joining",
    "left": "leaving",
    "opened": "opening",
    "readmitted": "readmission",
    "resigned": "resignation",
    "signed up": "signup",
    "subscribed": "subscribing",
    "start": "the start",
    "started": "the start",
    "origin": "the start",
    "event": "the event",
    "status": "the event",
}


def _noun(column: str | None) -> str | None:
    name = sql_name(column or "x").strip("_") if column and column.isascii() else column or ""
    words = re.sub("^(is|has|was|date|date_of)_|_(at|on|date|time|flag|id|no|number|key)$", "", name).replace(
        "_", " "
    )
    return _NOUNS.get(words, re.sub("[{}]", "", words)) or None


def declared_words(request: Request) -> dict[str, str]:
    """As keys of `meta.atrisk`. What the user named wins."""
    event = _noun(request.event)
    if request.event_value:
        named = [
            value if value[:1].isalpha() else f"{request.event} {value}" for value in request.event_value
        ]
        event = " or ".join(_NOUNS.get(value.lower(), re.sub("[{}]", "", value)) for value in named)
    elif request.event_from is not None:
        event = f"reaching {request.event_from:g} {event}"
    elif request.layout in ("start", "at"):
        event = "lapse"
    owner = request.subject or request.id
    is_named = owner and (request.subject or not re.fullmatch("(?i)id|row.?(id|number)", owner))
    words = {
        "event_name": request.event_name or event,
        "origin_name": request.origin_name or _noun(request.origin),
        "subject_name": request.subject_name
        or (_noun(re.sub("(?<=[a-z])I[Dd]$", "", owner or "")) if is_named else None),
    }
    return {key: word for key, word in words.items() if word}
