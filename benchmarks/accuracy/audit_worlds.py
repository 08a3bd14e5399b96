"""How often the label audit fails wrong labels, and right ones, in simulated worlds.

    python benchmarks/accuracy/audit_worlds.py [--worlds 240] [--largest 1000000] [--first-seed 0]

The labels are made here with NumPy, in continuous time and average months, and share no code with atrisk.
"""

import argparse
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import atrisk
from atrisk.checks import audit
from atrisk.warehouse import Warehouse, create_project

AS_OF = np.datetime64("2025-12-31")
MONTH = 365.25 / 12
GIVEN = {
    "horizon and event": ("horizon", "event"),
    "horizon": ("horizon",),
    "event": ("event",),
    "neither": (),
}
RIGHT = ["mature", "mature_weighted", "ipcw", "ipcw_known_rows"]
WRONG = ["snapshot", "zero_filled", "young_positives", "young_positives_class_weights"]


@dataclass(frozen=True)
class World:
    """Times are in months from each row's origin. `censored` is dropout or the extract, if sooner."""

    horizon: int
    drifts: bool
    stacked: bool
    subject: np.ndarray
    age: np.ndarray
    event: np.ndarray
    competing: np.ndarray
    censored: np.ndarray


def draw_world(seed: int, n: int) -> World:
    rng = np.random.default_rng(seed)
    span = rng.choice([24, 36, 60])
    horizon = int(rng.choice([3, 6, 12]))
    grid = np.linspace(0, span, 4000)
    signups = [np.ones_like(grid), np.exp(-2.5 * grid / span), 1 + 0.8 * np.sin(2 * np.pi * grid / 12)]
    density = signups[rng.integers(3)]
    age = rng.choice(grid, n, p=density / density.sum())

    drifts = seed % 3 == 0
    drift = rng.choice([-1, 1]) * rng.uniform(0.4, 1.1) * drifts
    shape, rate = rng.choice([0.6, 1.0, 1.6]), rng.uniform(0.05, 0.6)
    relative_hazard = np.exp(0.7 * rng.normal(size=n) + drift * (age / span - 0.5))
    event = horizon * (rng.exponential(size=n) / (-np.log(1 - rate) * relative_hazard)) ** (1 / shape)
    competing, dropout = (
        rng.exponential(horizon * rng.uniform(2, 8), n) if rng.random() < 0.3 else np.full(n, np.inf)
        for _ in range(2)
    )

    subject, start = np.arange(n), np.zeros(n)
    stacked = bool(rng.random() < 0.15 and n <= 100_000)
    if stacked:
        # A landmark every other month. The mix of tenures changes over them, which is drift too.
        reference = np.arange(0, span, 2)
        waited = age[:, None] - reference
        subject, column = np.nonzero(
            (waited >= 0) & (waited < np.minimum.reduce([event, competing, dropout])[:, None])
        )
        start = waited[subject, column]
    age, event, competing, dropout = (times[subject] - start for times in (age, event, competing, dropout))
    return World(
        horizon, drifts or stacked, stacked, subject, age, event, competing, np.minimum(age, dropout)
    )


def inverse_censoring_weights(time: np.ndarray, known: np.ndarray) -> np.ndarray:
    order = np.argsort(time, kind="stable")
    factors = 1 - ~known[order] / np.arange(len(time), 0, -1)
    weights = np.empty(len(time))
    weights[order] = 1 / np.concatenate([[1], np.cumprod(factors)[:-1]])
    return weights * known


def training_tables(world: World) -> pd.DataFrame:
    """One table for each `kind` of label, stacked."""
    end = np.minimum.reduce([world.event, world.competing, np.full(len(world.age), world.horizon)])
    seen = world.event <= np.minimum(world.competing, world.censored)
    in_time = seen & (world.event <= world.horizon)
    known, mature, everyone = end <= world.censored, world.age >= world.horizon, np.ones(len(end), bool)
    ipcw = inverse_censoring_weights(np.minimum(end, world.censored), known)
    among_mature = np.zeros(len(end))
    among_mature[mature] = inverse_censoring_weights(np.minimum(end, world.censored)[mature], known[mature])
    favoured = in_time | (mature & known)
    kinds = {
        "mature": (mature & known, in_time, 1.0),
        "mature_weighted": (everyone, np.where(mature & known, in_time, np.nan), among_mature),
        "ipcw": (everyone, np.where(known, in_time, np.nan), ipcw),
        "ipcw_known_rows": (known, in_time, ipcw / ipcw[known].mean()),
        "snapshot": (everyone, seen, 1.0),
        "zero_filled": (everyone, in_time, 1.0),
        "young_positives": (favoured, in_time, 1.0),
        "young_positives_class_weights": (favoured, in_time, np.where(in_time, 3.0, 1.0)),
    }
    rows = pd.DataFrame(
        {
            "subject": world.subject,
            "origin_on": days_before_as_of(world.age),
            "event_on": np.where(
                seen, days_before_as_of(np.maximum(world.age - world.event, 0)), np.datetime64("NaT")
            ),
        }
    )
    tables = [
        rows.assign(kind=number, label=np.asarray(label, float), weight=weight)[kept]
        for number, (kept, label, weight) in enumerate(kinds[name] for name in RIGHT + WRONG)
    ]
    return pd.concat(tables, ignore_index=True)


def days_before_as_of(months: np.ndarray) -> np.ndarray:
    return AS_OF - np.floor(months * MONTH).astype("timedelta64[D]")


def audit_worlds(warehouse: Warehouse, sizes: dict[int, int], given: Iterable[str] = GIVEN) -> pd.DataFrame:
    """Whether each label of each world (`sizes` maps its seed to its rows) fails, for each set of inputs."""
    worlds = {seed: draw_world(seed, n) for seed, n in sizes.items()}
    results = []
    for horizon, stacked in sorted({(world.horizon, world.stacked) for world in worlds.values()}):
        tables = (
            training_tables(world).assign(seed=seed)
            for seed, world in worlds.items()
            if (world.horizon, world.stacked) == (horizon, stacked)
        )
        with warehouse.staged(tables) as relation:
            for name in given:
                optional = {"horizon": horizon, "event": "event_on"}
                rows = audit(
                    warehouse,
                    relation,
                    label="label",
                    origin="origin_on",
                    as_of=str(AS_OF),
                    unit="month",
                    weight="weight",
                    subject="subject" if stacked else None,
                    group_by=["seed", "kind"],
                    **{key: optional[key] for key in GIVEN[name]},
                )
                rows["signatures"] = (rows["signature"] + " ").where(rows["failed"], "")
                verdicts = rows.groupby(["seed", "kind"]).agg({"failed": "any", "signatures": "sum"})
                results.append(verdicts.reset_index().assign(given=name))
    verdicts = pd.concat(results, ignore_index=True)
    return verdicts.assign(
        kind=np.array(RIGHT + WRONG)[verdicts["kind"]],
        drifts=[worlds[seed].drifts for seed in verdicts["seed"]],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=240)
    parser.add_argument("--largest", type=int, default=1_000_000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    sizes = np.geomspace(2_000, 20_000, options.worlds)
    sizes[-8:] = [options.largest / 10] * 5 + [options.largest] * 3
    seeded = [(seed, int(n)) for seed, n in enumerate(sizes, options.first_seed)]
    batches = [dict(seeded[:-3]), *({seed: n} for seed, n in seeded[-3:])]
    with tempfile.TemporaryDirectory() as folder, atrisk.connect(create_project(Path(folder))) as warehouse:
        verdicts = pd.concat(audit_worlds(warehouse, batch) for batch in batches)

    for title, rows in {
        "All worlds": verdicts,
        "Worlds without drift": verdicts[~verdicts["drifts"]],
    }.items():
        print(f"\n{title} ({rows['seed'].nunique()}): percent of labels that fail")
        rates = 100 * rows.pivot_table("failed", "kind", "given").loc[RIGHT + WRONG, list(GIVEN)]
        print(rates.round(1).to_string())
    mistaken = verdicts["failed"] == verdicts["kind"].isin(RIGHT)
    inseparable = verdicts["drifts"] & (verdicts["given"] == "neither")
    print("\nMistakes, other than under drift with neither given")
    print(verdicts[mistaken & ~inseparable].to_string(index=False))


if __name__ == "__main__":
    main()
