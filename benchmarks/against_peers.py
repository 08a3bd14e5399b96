"""Ours beside what a user would otherwise pick, on the same data, with the answers compared."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from commands import run_command
from measure import Measured, measure, print_table
from peers import features, time_to_event
from peers.time_to_event import FEATURES, HORIZON
from workload import Call, Ref, model_seconds, project

from atrisk import Study
from atrisk._connection import Connection

HERE = Path(__file__).resolve().parent
PEERS_PYTHON = HERE.parent / ".venv-peers" / "bin" / "python"
SPELL_SHAPES: dict[str, dict[str, Any]] = {
    "daily times": {},
    "continuous times": {"continuous": True},
    "1,000 groups": {"groups": 1000},
    "60 columns": {"extra_columns": 44},
}
#: The number of events, whether subjects are skewed, and whether origins are timestamps.
EVENT_SHAPES = {
    "landmarks": (10**7, False, False),
    "skewed subjects": (10**7, True, False),
    "timestamp origins": (10**7, False, True),
    "a tenth": (10**6, False, False),
}


@dataclass(frozen=True)
class Contest:
    ours: Callable[[Study, list[str]], Any]
    answer: Callable[[Any], Sequence[float]]
    peers: dict[str, str]
    shapes: Sequence[str] = tuple(SPELL_SHAPES)
    tolerance: float = 1e-6
    #: The model whose whole `dbt run` is timed too.
    model: str | None = None


def _survivals(curves: Any) -> list[float]:
    reached = curves[curves.time <= HORIZON]
    return reached.groupby(reached.get("segment", 0 * reached.time)).survival.last().tolist()


UNGROUPED = ("daily times", "continuous times", "60 columns")
CONTESTS = {
    "person_periods": Contest(
        lambda study, by: study.person_periods(HORIZON),
        lambda rows: [len(rows), rows.event.sum()],
        {"survSplit": "periods_with_survsplit"},
        UNGROUPED,
        model="periods",
    ),
    "kaplan_meier": Contest(
        lambda study, by: study.kaplan_meier(by),
        _survivals,
        {
            "lifelines": "curves_with_lifelines",
            "scikit-survival": "curves_with_scikit_survival",
            "greenwood": "curves_with_greenwood",
        },
        model="curve",
    ),
    "evaluate": Contest(
        lambda study, by: study.evaluate("predictions", by),
        lambda rows: rows[["brier", "auc"]].to_numpy().ravel(),
        {"scikit-survival": "metrics_with_scikit_survival"},
        model="evaluation",
    ),
    # The links differ, logistic against complementary log-log, so the risks agree only closely.
    "hazard": Contest(
        lambda study, by: (study.fit("hazard", HORIZON), study),
        lambda fit: [fit[0].predict(fit[1].features().nsmallest(1000, "spell_id")).mean()],
        {"scikit-learn": "hazard_with_scikit_learn"},
        UNGROUPED,
        tolerance=0.01,
    ),
    "cox": Contest(
        lambda study, by: study.cox(FEATURES),
        lambda model: model.summary.coef,
        {"lifelines": "cox_with_lifelines"},
        UNGROUPED,
        tolerance=1e-4,
    ),
}


def _row(
    work: str,
    shape: str,
    ours: Measured,
    whole: float | None,
    peer: str,
    function: str,
    files: Sequence[Path],
    tolerance: float,
) -> dict[str, Any]:
    output = subprocess.run(
        [PEERS_PYTHON, "-m", "peers", function, *files], cwd=HERE, check=True, stdout=subprocess.PIPE
    )
    theirs = json.loads(output.stdout)
    print(f"{work}, {shape}: {peer} {theirs['seconds']:.2f} s, ours {ours.seconds:.2f} s", file=sys.stderr)
    np.testing.assert_allclose(
        ours.result, theirs["answer"], rtol=tolerance, err_msg=f"{work} against {peer}"
    )
    return {
        "Work": work,
        "Input": shape,
        "Peer": peer,
        "Peer, s": theirs["seconds"],
        "Ours, s": ours.seconds,
        "Ratio": theirs["seconds"] / ours.seconds,
        "Whole `dbt run`, s": whole,
        "Peer, MB": theirs["megabytes"],
        "Ours, MB": ours.megabytes,
    }


def _whole_command(warehouse: Connection, model: str) -> float:
    warehouse.close()
    return measure(
        lambda: run_command("dbt", ["run", "--select", model], warehouse.project.directory)
    ).seconds


def _spell_contests(shape: str, contests: dict[str, Contest]) -> Iterator[dict[str, Any]]:
    rows = time_to_event.make_spells(10**6, **SPELL_SHAPES[shape])
    by = ["segment"] if rows.segment.any() else []
    models: dict[str, str | Call] = {
        "given": "select * from 'spells.parquet'",
        "study": Call(
            "spells_from_durations",
            Ref("given"),
            "spell_id",
            "duration",
            "event",
            "month",
            followup="followup",
            keep=list(rows.columns[4:]),
        ),
        "features": Call("features_as_of", Ref("study"), keep=FEATURES),
        "predictions": "select spell_id, 'truth' as model, 12 as horizon, risk from {{ ref('given') }}",
        "periods": Call("person_periods", Ref("study"), HORIZON),
        "curve": Call("kaplan_meier", Ref("study"), by),
        "evaluation": Call("evaluate", Ref("study"), Ref("predictions"), by),
    }
    with project(models) as warehouse:
        file = warehouse.project.directory / "spells.parquet"
        rows.to_parquet(file)
        del rows
        warehouse.dbt("run", "--select", "+features", "predictions")
        study = warehouse.study("study", "features")
        for name, contest in contests.items():
            whole = (
                _whole_command(warehouse, contest.model) if contest.model and shape == "daily times" else None
            )
            run = measure(lambda contest=contest: contest.ours(study, by), 6)
            ours = Measured(run.seconds, run.megabytes, contest.answer(run.result))
            for peer, function in contest.peers.items():
                yield _row(
                    name, shape, ours, whole, peer, f"time_to_event.{function}", [file], contest.tolerance
                )


def _feature_contests(shape: str) -> Iterator[dict[str, Any]]:
    n_events, skewed, timestamps = EVENT_SHAPES[shape]
    n_subjects = n_events // 200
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
        "events": "select * from 'events.parquet'",
        "origins": "select * from 'origins.parquet'",
        "study": spells
        if timestamps
        else Call("landmarks", Ref("spells"), "1 month", features.FIRST_LANDMARK),
        "spells": spells,
        "features": Call(
            "features_as_of", Ref("study"), [Call("event_features", Ref("events"), **features.SOURCE)]
        ),
    }
    peers = {"range join": "with_range_join", "pandas": "with_pandas", "Polars": "with_polars"}
    with project(models) as warehouse:
        files = [
            warehouse.project.directory / f"{name}.parquet" for name in ("events", "references", "origins")
        ]
        features.make_events(n_events, n_subjects, skewed).to_parquet(files[0])
        features.make_origins(n_subjects, timestamps).to_parquet(files[2])
        warehouse.dbt("run", "--select", "+study", "events")
        warehouse.query("select spell_id, subject_id, reference_utc from study").to_parquet(files[1])
        runs = [measure(lambda: model_seconds(warehouse, "features")) for _ in range(2)]
        totals = (
            warehouse.query(f"select sum({'), sum('.join(features.COLUMNS)}) from features")
            .iloc[0]
            .to_numpy(float)
        )
        ours = Measured(min(run.result for run in runs), runs[0].megabytes, totals)
        whole = _whole_command(warehouse, "features") if shape == "landmarks" else None
        for peer, function in (
            {"Featuretools": "with_featuretools"} if shape == "a tenth" else peers
        ).items():
            yield _row("features", shape, ours, whole, peer, f"features.{function}", files[:2], 1e-9)


def against_peers(only: Sequence[str]) -> None:
    """`only` may name kinds of work and shapes of input."""
    works = [name for name in ["features", *CONTESTS] if name in only] or ["features", *CONTESTS]
    shapes = [name for name in [*EVENT_SHAPES, *SPELL_SHAPES] if name in only] or [
        *EVENT_SHAPES,
        *SPELL_SHAPES,
    ]
    rows: list[dict[str, Any]] = []
    for shape in shapes:
        contests = {
            name: contest for name, contest in CONTESTS.items() if name in works and shape in contest.shapes
        }
        if contests:
            rows += _spell_contests(shape, contests)
        elif shape in EVENT_SHAPES and "features" in works:
            rows += _feature_contests(shape)
    print_table("Against other tools", sorted(rows, key=lambda row: works.index(row["Work"])))
