"""Seeded random histories: the future, and the order of rows, change nothing."""

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.engines

EARLY, LATE = pd.Timestamp("2024-04-30"), pd.Timestamp("2024-10-15")
OUTCOME = [
    "spell_id",
    "subject_id",
    "origin_at",
    "exit_at",
    "entry",
    "duration",
    "followup",
    "exit_type",
    "cause",
]
KINDS = [
    ("spells", "month"),
    ("spells", "hour"),
    ("activity", "day"),
    ("events", "week"),
    ("landmarks", "month"),
]


def history(seed, n=150):
    rng = np.random.default_rng(seed)

    def after(start, days, share=1.0):
        return pd.Series(start + pd.to_timedelta(rng.integers(0, days * 24, n), "h")).where(
            rng.random(n) < share
        )

    origin = after(pd.Timestamp("2023-12-01"), 240)
    later = {
        name: after(origin, 200, share) for name, share in {"event": 0.6, "paid": 0.2, "lost": 0.2}.items()
    }
    return pd.DataFrame(
        {"id": rng.integers(0, 4 * n, n), "person": rng.integers(0, 30, n), "origin": origin} | later
    )


def cut(rows, as_of):
    end = as_of + pd.Timedelta(days=1)
    times = {name: rows[name].where(rows[name] < end) for name in ("event", "paid", "lost")}
    return rows.assign(**times)[rows.origin < end]


def study(lab, kind, unit, rows, as_of):
    table, options = lab.table(rows), {"as_of": str(as_of.date()), "unit": unit, "timezone": "Europe/Paris"}
    if kind == "events":
        return lab.study("spells_from_events", table, table, "id", "person", "origin", "event", **options)
    if kind == "spells":
        return lab.study(
            "spells", table, "id", "origin", "event", competing={"paid": "paid"}, dropout="lost", **options
        )
    activity = lab.study("spells_from_activity", table, "person", "origin", "1 month", **options)
    return (
        activity if kind == "activity" else lab.study("landmarks", activity.relation, "1 month", "2023-12-31")
    )


def usable(study):
    rows = study.spells()
    rows = rows[rows.excluded.isna()].sort_values("spell_id").reset_index(drop=True)
    assert len(rows) > 20
    return rows[OUTCOME + [name for name in ("tenure", "days_inactive") if name in rows]]


@pytest.mark.parametrize(("kind", "unit"), KINDS)
def test_an_earlier_as_of_is_the_data_cut_there_in_any_order(lab, kind, unit):
    rows = history(1)
    whole = study(lab, kind, unit, rows, EARLY)
    shuffled_past = study(lab, kind, unit, cut(rows, EARLY).sample(frac=1, random_state=0), EARLY)
    pd.testing.assert_frame_equal(usable(whole), usable(shuffled_past), check_exact=True, check_dtype=False)
    if kind in ("spells", "events"):
        assert (whole.spells().excluded == "origin_after_as_of").sum() == len(rows) - len(cut(rows, EARLY))


@pytest.mark.parametrize(("kind", "unit"), KINDS)
def test_rewinding_gives_the_earlier_study_and_mature_labels_never_change(lab, kind, unit):
    rows = history(2).drop_duplicates("id")
    early, late = (study(lab, kind, unit, rows, as_of) for as_of in (EARLY, LATE))
    pd.testing.assert_frame_equal(
        usable(late.as_of(EARLY.date())), usable(early), check_exact=True, check_dtype=False
    )

    horizon = {"hour": 900, "day": 40, "week": 5, "month": 1}[unit]
    before, after = (each.labels(horizon).set_index("spell_id") for each in (early, late))
    mature = before[before.label_status != "immature"]
    assert 0 < mature.label.mean() < 1
    assert mature.label_status.to_dict() == after.label_status[mature.index].to_dict()
