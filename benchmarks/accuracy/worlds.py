"""Small simulated businesses whose true risks are known, with leaks that can be planted in them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from atrisk._study import Study

AS_OF = pd.Timestamp("2025-12-31")
SOUND = ["x", "plan", "price"]
TRAITS = [
    "drift",
    "seasons",
    "rare",
    "month_ends",
    "renewals",
    "late_entry",
    "competing",
    "dropout",
    "landmarks",
]
LEAKS = ["lifetime_total", "overwritten_flag", "overwritten_level", "overwritten_number"]


@dataclass
class World:
    """Time runs in steps, which are days, or month ends. `hazard` has each subject's chance of the event in
    each step from `days[0]` to a year past the extract, and `rival` that of the competing event."""

    traits: set[str]
    horizon: int
    days: pd.DatetimeIndex
    customers: pd.DataFrame
    hazard: np.ndarray
    rival: np.ndarray
    #: With no censoring at all: the day of each subject's exit, and whether it is the event.
    exit_on: np.ndarray
    is_event: np.ndarray

    def _window(self, starts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        starts = pd.DatetimeIndex(starts)
        ends = starts + pd.DateOffset(months=self.horizon)
        ends = ends.where(~starts.is_month_end, ends + pd.offsets.MonthEnd(0))
        return self.days.searchsorted(starts, "right"), self.days.searchsorted(ends, "right")

    def true_risk(self, subjects: pd.Series, starts: pd.Series) -> np.ndarray:
        """Of the event within the horizon, for subjects at risk at the end of each of `starts`."""
        (first, last), subjects = self._window(starts), np.asarray(subjects)
        risk, free = np.zeros(len(first)), np.ones(len(first))
        for ahead in range((last - first).max()):
            step, counts = np.minimum(first + ahead, len(self.days) - 1), first + ahead < last
            event = self.hazard[subjects, step] * counts
            risk += free * event
            free *= (1 - event) * (1 - self.rival[subjects] * counts)
        return risk.clip(0, 1)


def world(seed: int, size: int | None = None) -> World:
    """With a `size`, it is another sample of the same business."""
    rng = np.random.default_rng(seed)
    traits = {trait for trait in TRAITS if rng.random() < 0.3}
    n, horizon, span = (
        int(rng.integers(1500, 5000)),
        int(rng.choice([3, 6, 12])),
        int(rng.integers(900, 1500)),
    )
    monthly = "month_ends" in traits
    days = pd.date_range(
        AS_OF - pd.Timedelta(days=span), AS_OF + pd.Timedelta(days=400), freq="ME" if monthly else "D"
    )
    last, per_year = days.searchsorted(AS_OF), 12 if monthly else 365.25
    growth, effect, change = rng.choice([0.6, 1, 1.5]), rng.choice([0.4, 0.7, 1]), rng.choice([0.5, 2])
    level = 0.05 if "rare" in traits else rng.uniform(0.2, 0.6)
    if size:
        n, rng = size, np.random.default_rng([seed, size])
    start = (rng.random(n) ** growth * last).astype(int)
    x, plan, price = rng.normal(size=n), rng.random(n) < 0.4, rng.choice([10, 20, 40], n)

    step = np.arange(len(days))
    yearly = level * np.exp(effect * x - 0.5 * plan)
    if "drift" in traits:
        yearly = yearly * change ** (start > last - per_year)
    rate = np.repeat((yearly / per_year)[:, None], len(days), axis=1).astype(np.float32)
    if "seasons" in traits:
        rate *= 1 + 0.6 * np.sin(2 * np.pi * days.dayofyear.to_numpy() / 365.25)
    if "renewals" in traits:
        due = days[start] + pd.DateOffset(years=1)
        due = due.where(~days[start].is_month_end, due + pd.offsets.MonthEnd(0))
        rate[np.arange(n), days.searchsorted(due)] += 0.6 * yearly
    hazard = -np.expm1(-rate) * (step > start[:, None])
    rival = -np.expm1(-0.3 * np.exp(-0.3 * x) / per_year) * ("competing" in traits)

    def first(chances: np.ndarray) -> np.ndarray:
        struck = (rng.random(hazard.shape, np.float32) < chances) & (step > start[:, None])
        return np.where(struck.any(axis=1), struck.argmax(axis=1), len(days) - 1)

    event, competing = first(hazard), first(rival[:, None])
    lost = first(np.array(0.15 / per_year * ("dropout" in traits)))
    exit = np.minimum(event, competing)
    entry = np.maximum(start, last // 4 if "late_entry" in traits else 0)

    def seen(steps: np.ndarray, condition: np.ndarray) -> pd.DatetimeIndex:
        return days[steps].where(condition & (steps <= last))

    customers = pd.DataFrame(
        {
            "id": range(n),
            "origin": days[start],
            "entry_on": days[entry],
            "event": seen(event, (event == exit) & (event <= lost)),
            "competing": seen(competing, (competing < event) & (competing <= lost)),
            "lost": seen(lost, lost < exit),
            "x": x,
            "plan": np.where(plan, "pro", "basic"),
            "price": price,
        }
    )
    customers = customers[(entry == start) | (np.minimum(exit, lost) > entry)]
    return World(traits, horizon, days, customers, hazard, rival, days[exit].to_numpy(), event == exit)


def planted(world: World, kind: str, seed: int) -> np.ndarray:
    """A column as the extract would show it."""
    rng, rows = np.random.default_rng(seed), world.customers
    had_event, n = rows["event"].notna().to_numpy(), len(rows)
    if kind == "lifetime_total":
        ended = rows[["event", "competing", "lost"]].min(axis=1).fillna(AS_OF)
        return rows["price"] * ((ended - rows["origin"]).dt.days / 30 + 1) * rng.lognormal(0, 0.2, n)
    changed = had_event & (rng.random(n) < rng.uniform(0.3, 1))
    if kind == "overwritten_flag":
        return changed | (rng.random(n) < rng.uniform(0.02, 0.1))
    if kind == "overwritten_level":
        return np.where(changed, "free", rng.choice(["free", "team", "business"], n, p=[0.1, 0.6, 0.3]))
    return rng.normal(size=n) - rng.uniform(1, 2.5) * changed


def study_of(
    warehouse, world: World, extra: dict | None = None, durations: bool = False, name: str = "study"
) -> Study:
    rows = world.customers.assign(**extra or {})
    warehouse.write("customers", rows)
    keep = [*SOUND, *(extra or {})]
    sql = warehouse.sql(
        "spells",
        warehouse.table("customers"),
        "id",
        "origin",
        "event",
        str(AS_OF.date()),
        "month",
        competing={"other": "competing"},
        dropout="lost",
        entry="entry_on",
        keep=keep,
    )
    if durations:
        sql = warehouse.sql(
            "spells_from_durations",
            f"({sql}) where excluded is null",
            "spell_id",
            "duration",
            "exit_type = 'event'",
            "month",
            competing={"other": "exit_type = 'competing'"},
            entry="entry",
            keep=keep,
        )
    elif "landmarks" in world.traits:
        start = AS_OF - pd.offsets.MonthEnd(27)
        sql = warehouse.sql("landmarks", warehouse.subquery(sql), "3 months", str(start.date()))
    relation = warehouse.write(name, sql)
    return Study(warehouse, name, relation, "features", relation)
