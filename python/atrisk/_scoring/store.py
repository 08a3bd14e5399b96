"""The tables that scoring runs add to: the risks, and what the features looked like."""

from __future__ import annotations

import dataclasses
import datetime
import json

import pyarrow as pa

from atrisk._models.distributions import Distribution
from atrisk._outputs import Output, output_table, writable_table
from atrisk._scoring.drift import FeatureCheck, LastRun
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError

_CHECKS = pa.schema(
    {
        "scored_on": pa.date32(),
        "model_id": pa.string(),
        "feature": pa.string(),
        "status": pa.string(),
        "null_share": pa.float64(),
        "scale": pa.float64(),
        "stability": pa.float64(),
        "message": pa.string(),
        "distribution": pa.string(),
    }
)


@dataclasses.dataclass(frozen=True)
class Slot:
    """The rows that one run owns, and who writes them."""

    scored_on: str
    horizon: float
    model: str
    model_id: str
    challenger: str | None


def write_scores(study: StudyTables, table: Output, slot: Slot, risks: str, extras: dict[str, str]) -> None:
    """`risks` is a select of spell_id, subject_id, risk and `extras` ({name: kind of type})."""
    warehouse = study.warehouse
    model, model_id, challenger = (
        warehouse.sql("_as_text", "null" if value is None else warehouse.text(value))
        for value in (slot.model, slot.model_id, slot.challenger)
    )
    horizon = warehouse.sql("_double", warehouse.text(repr(slot.horizon)))
    rows = (
        f"select spell_id, subject_id, date '{slot.scored_on}' as scored_on, {model} as model,"
        f" {horizon} as horizon, risk, {model_id} as model_id, "
        f"{challenger} as challenger{''.join(f', {name}' for name in extras)}"
        f" from ({risks}) as risks"
    )
    # Format 1 has neither column. Its rows are the main model's, which is what NULL says.
    kinds = dict.fromkeys(["model_id", "challenger"], "text") | extras
    added = {
        name: kind if kind == "boolean" else warehouse.sql("_type", kind) for name, kind in kinds.items()
    }
    that_day = f"scored_on = date '{slot.scored_on}' and horizon = {horizon}"
    with warehouse.staged(rows) as staged, warehouse.writing(table.relation):
        if warehouse.exists(table.relation):
            warehouse.add_columns(table.relation, added)
            # Metrics tell models apart by name alone.
            rival = f"challenger is {'' if slot.challenger else 'not '}null and model = {model}"
            if warehouse.arrow(
                f"select 1 as found from {table.relation} where {that_day} and {rival} limit 1"
            ):
                raise AtriskError(
                    f"{table.name} has scores of {'the main model' if slot.challenger else 'a challenger'} "
                    f"under the name {slot.model!r} for {slot.scored_on}. Give the challenger another --name."
                )
        own = f"challenger = {challenger}" if slot.challenger else "challenger is null"
        warehouse.replace_rows(table.relation, table.schema, staged, f"{that_day} and {own}")


def last_runs(study: StudyTables, date: str) -> dict[str, LastRun]:
    warehouse = study.warehouse
    table = output_table(warehouse, study.name, "feature_checks").relation
    if not warehouse.exists(table):
        return {}
    rows = warehouse.arrow(
        "select * from (select feature, scored_on, model_id, distribution,"
        " dense_rank() over (partition by feature order by scored_on desc) as recency"
        f" from {table} where status = 'passed' and scored_on <= date '{date}') as runs"
        " where recency = 1 order by model_id"
    )
    return {
        row["feature"]: LastRun(
            str(row["scored_on"]), row["model_id"], Distribution(**json.loads(row["distribution"]))
        )
        for row in rows.to_pylist()
    }


def write_checks(
    study: StudyTables, slot: Slot, checks: list[FeatureCheck], today: dict[str, Distribution]
) -> None:
    warehouse = study.warehouse
    table = writable_table(warehouse, study.name, "feature_checks")
    rows = [
        dataclasses.asdict(check)
        | {
            "scored_on": datetime.date.fromisoformat(slot.scored_on),
            "model_id": slot.model_id,
            "distribution": json.dumps(dataclasses.asdict(today[check.feature])),
        }
        for check in checks
    ]
    own = f"scored_on = date '{slot.scored_on}' and model_id = {warehouse.text(slot.model_id)}"
    with warehouse.staged(pa.Table.from_pylist(rows, _CHECKS)) as staged, warehouse.writing(table.relation):
        warehouse.replace_rows(table.relation, table.schema, staged, own)
