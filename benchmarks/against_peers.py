"""Ours beside what a user would otherwise pick, on the same data, with the answers compared."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from contest import beside_peer, whole_command
from feature_contests import SHAPES, feature_contests, whole_job_contest
from measure import Measured, measure, print_table
from peers import time_to_event
from peers.time_to_event import FEATURES, HORIZON
from workload import Call, Ref, project

import atrisk
from atrisk import Study

SPELL_SHAPES: dict[str, dict[str, Any]] = {
    "daily times": {},
    "continuous times": {"continuous": True},
    "1,000 groups": {"groups": 1000},
    "60 columns": {"extra_columns": 44},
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
        {"PyPI's survSplit": "periods_with_survsplit"}
        | ({"R's survSplit": "periods_with_r"} if shutil.which("Rscript") else {}),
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
        lambda study, by: study.evaluate("predictions", by, mature_only=False),
        lambda rows: rows[["brier", "auc"]].to_numpy().ravel(),
        {"scikit-survival": "metrics_with_scikit_survival"},
        model="evaluation",
    ),
    # The links differ, logistic against complementary log-log, so the risks agree only closely.
    "hazard": Contest(
        lambda study, by: (study.fit("hazard", HORIZON, "linear"), study),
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
        "evaluation": Call("evaluate", Ref("study"), Ref("predictions"), by, mature_only=False),
    }
    with project(models) as warehouse:
        file = warehouse.project.directory / "spells.parquet"
        rows.to_parquet(file)
        del rows
        warehouse.dbt("run", "--select", "+features", "predictions")
        study = warehouse.study("study", "features")
        for name, contest in contests.items():
            whole = (
                whole_command(warehouse, contest.model) if contest.model and shape == "daily times" else None
            )
            run = measure(lambda contest=contest: contest.ours(study, by), 6)
            ours = Measured(run.seconds, run.megabytes, contest.answer(run.result))
            for peer, function in contest.peers.items():
                yield beside_peer(
                    name, shape, ours, whole, peer, f"time_to_event.{function}", [file], contest.tolerance
                )


def _time_varying_cox(size: int = 300_000) -> dict[str, Any]:
    rows = time_to_event.make_episodes(size)
    first_day = pd.Timestamp("2020-01-01")
    dated = rows.assign(**{name: first_day + pd.to_timedelta(rows[name], "D") for name in ("start", "stop")})
    last = dated.drop_duplicates("subject", keep="last").assign(began=first_day)
    whole = atrisk.spells(last, "subject", "began", "case when event then stop end", "2022-06-19")
    source = atrisk.event_features(dated, "now", "subject", "start", last=FEATURES)
    study, covariates = (
        whole.episodes("180 days").features_as_of([source]),
        [f"now_last_{x}" for x in FEATURES],
    )
    run = measure(lambda: study.cox(covariates).summary.coef, 6)
    with tempfile.NamedTemporaryFile() as file:
        rows.to_parquet(file.name)
        function = "time_to_event.varying_cox_with_lifelines"
        return beside_peer(
            "varying_cox", f"{len(rows):,} episodes", run, None, "lifelines", function, [file.name], 1e-4
        )


def against_peers(only: Sequence[str]) -> None:
    """`only` may name kinds of work and shapes of input."""
    works, shapes = (
        [name for name in names if name in only] or names
        for names in (["features", *CONTESTS, "varying_cox", "whole_job"], [*SHAPES, *SPELL_SHAPES])
    )
    rows: list[dict[str, Any]] = []
    for shape in shapes:
        contests = {
            name: contest for name, contest in CONTESTS.items() if name in works and shape in contest.shapes
        }
        if contests:
            rows += _spell_contests(shape, contests)
        elif shape in SHAPES and "features" in works:
            rows += feature_contests(shape)
    if "varying_cox" in works:
        rows.append(_time_varying_cox())
    if "whole_job" in works:
        rows += map(whole_job_contest, (10**5, 10**6))
    print_table("Against other tools", sorted(rows, key=lambda row: works.index(row["Work"])))
