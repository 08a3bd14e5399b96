"""The dbt model that builds the label which an audited table should have had."""

import json

from atrisk.checks._request import AuditRequest

_USUAL_HORIZON = {"hour": 24, "day": 90, "week": 12, "month": 12, "year": 1}


def right_model(source: str, key: str, request: AuditRequest) -> str:
    arguments = {
        "id": key,
        "origin": request.origin,
        "event": request.event or "event_at",
        "as_of": request.as_of.isoformat(),
        "unit": request.unit,
        "subject": request.subject if request.subject != key else None,
        "timezone": request.timezone if request.timezone != "UTC" else None,
    }
    comments = ["Read from a table that has every row, the young and event-free ones too."]
    if not request.event:
        comments.append("Replace event_at with the column that holds the time of the event.")
    if not request.horizon:
        comments.append(f"Choose the horizon, in {request.unit}s.")
    lines = [
        *(f"-- {comment}" for comment in comments),
        "with spells as (",
        "    {{ atrisk.spells(",
        f"        {source},",
        *(f"        {name}={jinja_literal(value)}," for name, value in arguments.items() if value),
        "    ) }}",
        ")",
        "",
        f'{{{{ atrisk.labels("spells", horizon={request.horizon or _USUAL_HORIZON[request.unit]:.15g}) }}}}',
    ]
    return "\n".join(lines)


def jinja_literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
