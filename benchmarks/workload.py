"""A dbt project with generated inputs and one model for each macro, on any engine."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import atrisk
from atrisk._connection import Connection
from atrisk.warehouse import create_project

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "python"))
from support import servers

AS_OF = "2024-12-31"


class Ref(str):
    def __repr__(self) -> str:
        return f"ref('{self}')"


class Call:
    """A macro call that can be written into a model, or made from Python."""

    def __init__(self, macro: str, *arguments: Any, **named: Any) -> None:
        self.macro, self.arguments, self.named = macro, arguments, named

    def __repr__(self) -> str:
        given = [*map(repr, self.arguments), *(f"{name}={value!r}" for name, value in self.named.items())]
        return f"atrisk.{self.macro}({', '.join(given)})"

    def render(self, warehouse: Connection) -> Any:
        def resolve(value: Any) -> Any:
            if isinstance(value, list):
                return [resolve(item) for item in value]
            if isinstance(value, Call):
                return value.render(warehouse)
            return warehouse.relation(value) if isinstance(value, Ref) else value

        named = {name: resolve(value) for name, value in self.named.items()}
        return warehouse.host.render(self.macro, *map(resolve, self.arguments), **named)


def _uniform(salt: int) -> str:
    """A repeatable draw from (0, 1) for each `i`."""
    wave = f"(43758.5453 * sin({{{{ atrisk._double('i') }}}} * {salt}.9898 + 1))"
    return f"(0.0000001 + 0.9999998 * ({wave} - floor({wave})))"


def _rows(count: int, columns: str) -> str:
    spread = "{{ '/*+ repartition(4) */' if target.type == 'spark' }}"
    return (
        "with firsts as ({{ atrisk._with_series('(select 1 as one) as one_row', 0, 999, 'block') }}),"
        f" blocks as (select {spread} block from firsts),"
        f" parts as ({{{{ atrisk._with_series('blocks', 0, {count // 1000 - 1}, 'part') }}}}),"
        " numbered as (select cast(part as bigint) * 1000 + block as i from parts)"
        f" select {columns} from numbered"
    )


def inputs(spells: int) -> dict[str, str]:
    """Three years of signups, ten orders a customer, and scores from two models."""
    joined = f"cast('2022-01-01' as date) + cast(floor(1090 * {_uniform(12)}) as int)"
    lifetime = f"-ln({_uniform(23)}) * 600 * exp(1 - 2 * {_uniform(34)})"
    day = f"cast('2022-01-01' as date) + cast(floor(1095 * {_uniform(45)}) as int)"
    bill = "cast('2022-01-01' as date) + cast(90 * (i % 10) as int)"
    return {
        "customers": _rows(
            spells,
            f"""i as id, {joined} as joined, {joined} + cast({lifetime} as int) as churned,
            {joined} + cast(-ln({_uniform(56)}) * 4000 as int) as lost,
            {joined} + cast(-ln({_uniform(67)}) * 4000 as int) as merged,
            {lifetime} as lifetime, 1095 * {_uniform(12)} as observed,
            {_uniform(34)} as usage, {_uniform(78)} as noise, i % 4 as plan""",
        ),
        "orders": _rows(
            10 * spells,
            f"""cast(floor({spells} * {_uniform(89)}) as bigint) as id, {day} as ordered_on,
            round(cast(100 * {_uniform(91)} as decimal(9, 4)), 2) as amount""",
        ),
        "plans": _rows(
            spells,
            f"i as id, {joined} - 1 as dbt_valid_from, cast(null as date) as dbt_valid_to, i % 3 as tier",
        ),
        "bills": _rows(
            spells,
            f"""cast(floor(i / 10) as bigint) as id, {bill} as starts_on,
            {bill} + cast(29 + 70 * {_uniform(23)} as int) as ends_on""",
        ),
        "panel": _rows(
            spells,
            f"""cast(floor(i / 10) as bigint) as id, {_uniform(23)} as strain,
            cast('2024-01-07' as date) + cast(7 * (i % 10) as int) as week_end""",
        ),
        "some_customers": "select * from {{ ref('customers') }} where id % 10 = 0",
        "predictions": """select id as spell_id, 'usage' as model, 12 as horizon, usage as risk
            from {{ ref('customers') }}""",
        "rival_predictions": """select * from {{ ref('predictions') }}
            union all select id, 'noise', 12, noise from {{ ref('customers') }}""",
        "curve_predictions": """select * from {{ ref('predictions') }}
            union all select id, 'usage', 6, usage / 2 from {{ ref('customers') }}""",
        "scores": "select *, cast('2023-06-30' as date) as scored_on from {{ ref('predictions') }}",
        "training_table": """select *, case when churned is null then 0 else 1 end as label from (
            select id, joined, usage, plan, case when churned <= date '2024-12-31' then churned end as churned
            from {{ ref('customers') }}) as extracted""",
    }


_study, _customers, _orders, _predictions = map(Ref, ["spells", "customers", "orders", "predictions"])
_dates = {"id": "id", "origin": "joined", "event": "churned", "as_of": AS_OF, "unit": "month"}
_recent = {"id": "id", "at": "ordered_on", "windows": ["30 days", "all"], "sum": ["amount"]}

MACROS = {
    "spells": Call(
        "spells",
        _customers,
        **_dates,
        dropout="lost",
        competing={"merged": "merged"},
        keep=["plan", "usage", "noise"],
    ),
    "spells_from_durations": Call(
        "spells_from_durations", _customers, "id", "lifetime", "true", followup="observed"
    ),
    "spells_from_events": Call(
        "spells_from_events", _customers, _orders, "id", "id", "joined", "ordered_on", AS_OF
    ),
    "spells_from_activity": Call("spells_from_activity", _orders, "id", "ordered_on", "365 days", AS_OF),
    "spells_from_periods": Call(
        "spells_from_periods", Ref("bills"), "id", "starts_on", "ends_on", AS_OF, "30 days"
    ),
    "spells_from_panel": Call(
        "spells_from_panel", Ref("panel"), "id", "week_end", "strain > 0.95", AS_OF, cure_after=2, unit="week"
    ),
    "episodes": Call("episodes", Ref("some_spells"), "1 month"),
    "landmarks": Call("landmarks", Ref("some_spells"), "1 month", "2022-01-31"),
    "rewind": Call("rewind", _study, "2023-12-31"),
    "labels": Call("labels", _study, 12),
    "person_periods": Call("person_periods", _study, 12),
    "features_as_of": Call(
        "features_as_of",
        Ref("landmarks"),
        [
            Call("event_features", _orders, "orders", **_recent),
            Call("snapshot_features", Ref("plans"), "plan", "id", ["tier"]),
        ],
    ),
    "features_at_origin": Call(
        "features_as_of", _study, [Call("event_features", _orders, "orders", **_recent)]
    ),
    "kaplan_meier": Call("kaplan_meier", _study, ["plan"]),
    "kaplan_meier_clustered": Call("kaplan_meier", Ref("landmarks")),
    "kaplan_meier_continuous": Call("kaplan_meier", Ref("continuous_spells")),
    "cumulative_incidence": Call("cumulative_incidence", _study, ["plan"]),
    "survival_summary": Call("survival_summary", _study, 12, ["plan"]),
    "compare_groups": Call("compare_groups", _study, "plan", 12),
    "vintage": Call("vintage", _study, [3, 6, 12, 24]),
    "weighted_kaplan_meier": Call("weighted_kaplan_meier", _study, ["plan"]),
    "dropout_sensitivity": Call("dropout_sensitivity", _study),
    "intake": Call("intake", _study, 12),
    "evaluate": Call("evaluate", _study, _predictions),
    "calibration": Call("calibration", _study, _predictions),
    "lift": Call("lift", _study, _predictions),
    "concordance": Call("concordance", _study, _predictions),
    "concordance_continuous": Call("concordance", Ref("continuous_spells"), _predictions),
    "integrated_brier": Call("integrated_brier", _study, Ref("curve_predictions")),
    "compare_models": Call("compare_models", _study, Ref("rival_predictions")),
    "monitor": Call("monitor", _study, Ref("scores")),
    "study_checks": Call("study_checks", _study, 12, columns=["plan", "usage"]),
    "label_audit": Call(
        "label_audit",
        Ref("training_table"),
        "label",
        "joined",
        AS_OF,
        12,
        "month",
        "churned",
        features=["usage", "plan"],
    ),
}
# A tenth of the customers have about as many landmarks as there are customers.
_SUPPORT = {
    "some_spells": Call("spells", Ref("some_customers"), **_dates),
    "continuous_spells": Call(
        "spells_from_durations",
        _customers,
        "id",
        "least(lifetime, observed) / 30",
        "lifetime < observed",
        "month",
        followup="observed / 30",
    ),
}


@contextlib.contextmanager
def project(
    models: dict[str, str | Call], engine: str = "duckdb", settings: dict[str, str] | None = None
) -> Iterator[Connection]:
    """A connection to a new project whose `models` are tables, not yet built."""
    with tempfile.TemporaryDirectory() as directory, servers.PROFILES[engine](**settings or {}) as output:
        root = create_project(Path(directory), output)
        for name, model in models.items():
            body = model if isinstance(model, str) else f"{{{{ {model!r} }}}}"
            (root / "models" / f"{name}.sql").write_text("{{ config(materialized='table') }}\n" + body)
        with atrisk.connect(root) as warehouse:
            yield warehouse


def all_models(spells: int) -> dict[str, str | Call]:
    return {**inputs(spells), **_SUPPORT, **MACROS}


def model_seconds(warehouse: Connection, name: str) -> float:
    """The model's own time in `dbt run`, with its table written."""
    return warehouse.dbt("run", "--select", name).results[0].execution_time
