"""Features on many shapes of input, and the whole job that starts with them, beside other tools."""

import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from contest import beside_peer, whole_command
from measure import Measured, measure
from peers import features, whole_job
from peers.time_to_event import HORIZON
from workload import Call, Ref, model_seconds, project

import atrisk


@dataclass(frozen=True)
class Shape:
    """By default there are 1 million reference times."""

    events: int = 10**7
    subjects: int = 50_000
    #: Landmarks' step and first date. Without them, each subject has 20 timestamp origins.
    grid: tuple[str, str] | None = ("1 month", "2023-05-31")
    days: tuple[int, ...] = (7, 30, 90)
    skewed: bool = False
    text_ids: bool = False
    sources: int = 1
    peers: tuple[str, ...] = ("range join", "pandas", "Polars")


SHAPES = {
    "monthly landmarks": Shape(),
    "weekly landmarks": Shape(grid=("1 week", "2024-08-20")),
    "mid-month, long windows": Shape(grid=("1 month", "2023-05-15"), days=(90, 180, 365)),
    "timestamp origins": Shape(grid=None),
    "few events": Shape(events=10**6),
    "many events": Shape(subjects=5_000, days=(1, 3, 14)),
    "skewed subjects, text ids": Shape(skewed=True, text_ids=True),
    "three sources": Shape(events=3 * 10**6, sources=3),
    "a tenth": Shape(10**6, 5_000, peers=("Featuretools",)),
}


def _source(name: str, days: tuple[int, ...]) -> dict[str, Any]:
    windows = [*(f"{length} days" for length in days), "all"]
    return {"name": name, "id": "subject_id", "at": "happened_at", "windows": windows, "sum": ["amount"]}


def feature_contests(name: str) -> Iterator[dict[str, Any]]:
    shape = SHAPES[name]
    logs = ["orders", "visits", "tickets"][: shape.sources]
    spells = Call(
        "spells",
        Ref("origins"),
        "spell_id",
        "origin_at",
        "cast(null as date)",
        features.AS_OF,
        subject="subject_id",
    )
    models: dict[str, str | Call] = {
        **{table: f"select * from '{table}.parquet'" for table in [*logs, "origins"]},
        "spells": spells,
        "study": Call("landmarks", Ref("spells"), *shape.grid) if shape.grid else spells,
        "features": Call(
            "features_as_of",
            Ref("study"),
            [Call("event_features", Ref(log), **_source(log, shape.days)) for log in logs],
        ),
    }
    tables = {
        log: features.make_events(shape.events, shape.subjects, shape.skewed, seed)
        for seed, log in enumerate(logs)
    }
    tables["origins"] = features.make_origins(shape.subjects, timestamps=not shape.grid)
    with project(models) as warehouse:
        for table in list(tables):
            rows = tables.pop(table)
            if shape.text_ids:
                rows["subject_id"] = "customer-" + rows.subject_id.astype(str)
            rows.to_parquet(warehouse.project.directory / f"{table}.parquet")
        warehouse.dbt("run", "--select", "+study", *logs)
        runs = [measure(lambda: model_seconds(warehouse, "features")) for _ in range(2)]
        sums = [f"sum({column})" for log in logs for column in features.columns(shape.days, log)]
        totals = warehouse.query(f"select {', '.join(sums)} from features").iloc[0].to_numpy(float)
        ours = Measured(min(run.result for run in runs), runs[0].megabytes, totals)
        whole = whole_command(warehouse, "features") if shape == Shape() else None
        warehouse.close()
        given = [next(warehouse.project.directory.glob("*.duckdb")), ",".join(map(str, shape.days)), *logs]
        for peer in shape.peers:
            function = f"features.with_{peer.lower().replace(' ', '_')}"
            yield beside_peer("features", name, ours, whole, peer, function, given, 1e-9)


def whole_job_contest(size: int) -> dict[str, Any]:
    """Both sides start from frames in memory, and fit a linear hazard. Ours also runs its leak checks."""
    events = features.make_events(10 * size, size)
    customers = whole_job.make_customers(events, size)

    def job() -> np.ndarray:
        study = atrisk.spells(
            customers, "subject_id", "origin_at", "churned_at", features.AS_OF
        ).features_as_of([atrisk.event_features(events, **_source("orders", whole_job.WINDOW_DAYS))])
        days = whole_job.PERIOD_DAYS
        model = study.fit("hazard", HORIZON * days, "linear", width=days)
        return study.evaluate(study.predictions(model))[["brier", "auc"]].to_numpy().ravel()

    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings(action="ignore"):
        files = [Path(directory) / name for name in ("events", "customers")]
        events.to_parquet(files[0])
        customers.to_parquet(files[1])
        return beside_peer(
            "whole_job",
            f"{size:,} customers",
            measure(job, 20),
            None,
            "the best mix",
            "whole_job.with_best_mix",
            files,
            0.01,
        )
