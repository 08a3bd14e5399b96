"""Each macro through `dbt run` and through Python, at several sizes and on each engine."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from measure import measure, print_table
from workload import MACROS, Call, Ref, all_models, model_seconds, project

ENGINE_SAMPLE = [
    "spells",
    "labels",
    "person_periods",
    "landmarks",
    "features_as_of",
    "kaplan_meier",
    "evaluate",
]


def _label(size: int) -> str:
    return f"{size // 10**6}M" if size >= 10**6 else f"{size // 1000}k"


def _timings(size: int, names: Sequence[str], engine: str, python: bool) -> dict[str, dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    with project(all_models(size), engine) as warehouse:
        built: set[str] = set()

        def build_parents(name: str) -> None:
            for parent in sorted(
                {node.name for node in warehouse.graph.parents(warehouse.graph[name])} - built
            ):
                build_parents(parent)
                model_seconds(warehouse, parent)
                built.add(parent)

        for name in names:
            build_parents(name)
            warehouse.close()
            run = measure(partial(model_seconds, warehouse, name))
            built.add(name)
            print(f"{engine}, {_label(size)}: {name} {run.result:.2f} s", file=sys.stderr)
            rows[name] = {f"dbt {_label(size)}, s": run.result}
            if python:
                call = measure(lambda macro=MACROS[name]: len(warehouse.query(macro.render(warehouse))), 0.5)
                rows[name][f"Python {_label(size)}, s"] = call.seconds
            if size >= 10**6 and engine == "duckdb":
                rows[name][f"dbt {_label(size)}, MB"] = run.megabytes
    return rows


def _side_by_side(
    sizes: Sequence[int], names: Sequence[str], engine: str, python: bool
) -> list[dict[str, Any]]:
    tables = [_timings(size, names, engine, python) for size in sizes]
    return [
        {"Macro": name} | {key: value for table in tables for key, value in table[name].items()}
        for name in names
    ]


def interfaces(only: Sequence[str]) -> None:
    print_table("Each macro", _side_by_side([10**4, 10**6], only or list(MACROS), "duckdb", python=True))


def growth(only: Sequence[str], engine: str = "duckdb", small: int = 10**6) -> None:
    names = only or (list(MACROS) if engine == "duckdb" else ENGINE_SAMPLE)
    rows = _side_by_side([small, 10 * small], names, engine, python=False)
    for row in rows:
        row["Growth in time"] = row[f"dbt {_label(10 * small)}, s"] / row[f"dbt {_label(small)}, s"]
    print_table(f"Ten times the rows on {engine}", rows)


def memory_limit(only: Sequence[str]) -> None:
    """10 million spells and 100 million events, with DuckDB held to 4 GB."""
    names = only or [
        "landmarks",
        "labels",
        "features_as_of",
        "features_at_origin",
        "concordance",
        "concordance_continuous",
        "compare_models",
    ]
    with project(all_models(10**7), settings={"memory_limit": "4GB"}) as warehouse:
        results = warehouse.dbt("run", "--select", *(f"+{name}" for name in names)).results
    rows = [{"Model": result.node.name, "Seconds": result.execution_time} for result in results]
    print_table("Within 4 GB", [row for row in rows if row["Model"] in MACROS])


def wide_metrics(only: Sequence[str]) -> None:
    """Many models, and many strata, on 50,000 spells."""
    calls = {
        "twelve_models": Call("compare_models", Ref("spells"), Ref("many_predictions")),
        "twenty_strata": Call(
            "concordance", Ref("spells"), Ref("predictions"), weights_by=["spell_id % 20 as stratum"]
        ),
    }
    many = """select id as spell_id, 'mix ' || mix as model, 12 as horizon, (mix * usage + noise) / 13 as risk
        from {{ ref('customers') }}, range(12) as mixes(mix)"""
    rows = []
    for name in only or calls:
        with project(all_models(50_000) | {"many_predictions": many, name: calls[name]}) as warehouse:
            warehouse.dbt("run", "--select", "+spells", "predictions", "many_predictions")
            run = measure(partial(model_seconds, warehouse, name))
            rows.append({"Model": name, "Seconds": run.result, "MB": run.megabytes})
    print_table("Many models and strata", rows)
