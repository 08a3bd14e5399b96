"""5 million spells on Spark with separate executors, and how evenly their work is spread."""

import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from measure import print_table
from workload import MACROS, all_models, model_seconds, project

MODELS = ["landmarks", "labels", "features_as_of", "kaplan_meier", "evaluate"]
CLUSTER = {
    "master": "local-cluster[2,1,2048]",
    "spark.executor.memory": "2g",
    "spark.sql.shuffle.partitions": "8",
    "spark.log.level": "ERROR",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.compress": "false",
    "spark.eventLog.rolling.enabled": "false",
}


def _largest_gather(event_log: Iterable[str]) -> int:
    """The most rows of any shuffle that went nine tenths or more to one task."""
    stages = defaultdict(list)
    for line in event_log:
        if line.startswith('{"Event":"SparkListenerTaskEnd"'):
            task = json.loads(line)
            stages[task["Stage ID"]].append(
                task["Task Metrics"]["Shuffle Read Metrics"]["Total Records Read"]
            )
    return max(sum(rows) for rows in stages.values() if max(rows) >= 0.9 * sum(rows))


def spark_cluster(only: Sequence[str]) -> None:
    rows = []
    with (
        tempfile.TemporaryDirectory() as logs,
        project(all_models(5 * 10**6), "spark", CLUSTER | {"spark.eventLog.dir": logs}) as warehouse,
    ):
        names = only or MODELS
        warehouse.dbt("run", "--select", *(f"+{name}" for name in names), "--exclude", *names)
        with next(Path(logs).glob("app-*")).open() as event_log:
            event_log.seek(0, 2)
            for name in names:
                seconds = model_seconds(warehouse, name)
                plan = warehouse.query(f"explain {MACROS[name].render(warehouse)}").iloc[0, 0]
                rows.append(
                    {
                        "Macro": name,
                        "Seconds": seconds,
                        "Most rows moved to one task": f"{_largest_gather(event_log):,}",
                        "Cross joins of two large tables": plan.count("CartesianProduct"),
                    }
                )
                print(rows[-1], file=sys.stderr)
    print_table("5 million spells on separate Spark executors", rows)
