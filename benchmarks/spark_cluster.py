"""5 million spells on Spark with separate executors, and a look at the plans."""

import re
from collections.abc import Sequence

from measure import print_table
from workload import MACROS, all_models, project

MODELS = ["labels", "features_as_of", "kaplan_meier", "evaluate"]


def _unaggregated_gathers(plan: str) -> int:
    """Steps that move rows into one partition with no aggregate below them."""
    lines = plan.splitlines()
    indents = [len(re.match(r"[ :+\-*|]*", line).group()) for line in lines]
    count = 0
    for index, line in enumerate(lines):
        if "Exchange SinglePartition" in line:
            end = next(
                (later for later in range(index + 1, len(lines)) if indents[later] <= indents[index]),
                len(lines),
            )
            count += not any("Aggregate" in below for below in lines[index + 1 : end])
    return count


def spark_cluster(only: Sequence[str]) -> None:
    names = only or MODELS
    cluster = {
        "master": "local-cluster[2,1,2048]",
        "spark.executor.memory": "2g",
        "spark.sql.shuffle.partitions": "8",
    }
    with project(all_models(5 * 10**6), "spark", cluster) as warehouse:
        results = warehouse.dbt("run", "--select", *(f"+{name}" for name in names)).results
        seconds = {result.node.name: result.execution_time for result in results}
        plans = {
            name: warehouse.query(f"explain {MACROS[name].render(warehouse)}").iloc[0, 0] for name in names
        }
    rows = [
        {
            "Macro": name,
            "Seconds": seconds[name],
            "Unaggregated moves to one partition": _unaggregated_gathers(plan),
            "Cross joins of two large tables": plan.count("CartesianProduct"),
        }
        for name, plan in plans.items()
    ]
    print_table("5 million spells on separate Spark executors", rows)
