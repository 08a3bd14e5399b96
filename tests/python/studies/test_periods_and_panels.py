"""Periods, panels, terms and delays against plain loops, their own rewinding, and the days' populations."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from atrisk import AtriskError
from support.lab import assert_close

pytestmark = pytest.mark.engines

START, AS_OF = date(2024, 1, 1), date(2024, 12, 31)
MONTH_ENDS = list(pd.date_range("2023-01-31", "2025-03-31", freq="ME").date)
SEEDS = [pytest.param(0, marks=pytest.mark.spark_short), 1, 2]
OUTCOME = ["subject_id", "origin_at", "exit_at", "exit_type", "cause"]


def day(number):
    return START + timedelta(int(number))


def usable(study, columns=None):
    rows = (
        study.spells()
        .query("excluded.isna()")
        .sort_values(["subject_id", "origin_at", "entry"], ignore_index=True)
    )
    # Postgres also gives the input's columns, under a prefix.
    return rows[columns or [*rows.filter(regex="^[^_]").columns.drop(["entry_at", "term_end_at"])]]


def outcomes(study):
    rows = usable(study, OUTCOME).astype(object)
    return [
        (who, began.date(), left.date(), kind, None if pd.isna(cause) else cause)
        for who, began, left, kind, cause in rows.to_numpy()
    ]


def billing(seed):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 400, 300)
    return pd.DataFrame(
        {
            "who": rng.integers(0, 50, 300),
            "first_day": map(day, start),
            "last_day": [
                None if rng.random() < 0.03 else day(last) for last in start + rng.integers(0, 70, 300)
            ],
            "died": rng.random(300) < 0.1,
        }
    )


def periods(lab, rows, as_of=AS_OF, grace="10 days", **options):
    return lab.study(
        "spells_from_periods",
        lab.table(rows),
        "who",
        "first_day",
        "last_day",
        as_of,
        grace,
        "month",
        {"death": "died"},
        **options,
    )


def loans(seed, gaps=False):
    rng, rows = np.random.default_rng(seed), []
    for who in range(60):
        first, length = rng.integers(0, 22), rng.integers(1, 30)
        funded = MONTH_ENDS[first] - timedelta(int(rng.choice([0, 10, 28, 45, 200])))
        for month in MONTH_ENDS[first : first + length]:
            if not (gaps and rng.random() < 0.1):
                rows.append((who, month, funded, rng.random() < 0.1, rng.random() < 0.03))
    return pd.DataFrame(rows, columns=["who", "month_end", "funded", "bad", "paid"])


def panel(lab, rows, as_of=AS_OF, **options):
    return lab.study(
        "spells_from_panel",
        lab.table(rows),
        "who",
        "month_end",
        "bad",
        as_of,
        "funded",
        {"prepaid": "paid"},
        cure_after=2,
        **options,
    )


def customers(seed):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 366, 200)
    return pd.DataFrame(
        {"who": range(200)}
        | {
            name: list(map(day, start + rng.integers(0, most, 200)))
            for name, most in {"began": 1, "left_on": 400, "lost": 900, "due": 500}.items()
        }
    )


def delayed(lab, rows, as_of=AS_OF, delay="1 month"):
    return lab.study(
        "spells",
        lab.table(rows),
        "who",
        "began",
        "left_on",
        as_of,
        "month",
        dropout="lost",
        ends="due",
        confirmed_after=delay,
    )


def in_episodes(lab, rows, as_of=AS_OF):
    return lab.study(
        "episodes",
        delayed(lab, rows, as_of, "10 days").relation,
        "1 month",
        lab.table(billing(0)),
        "who",
        "first_day",
    )


KINDS = {"periods": (billing, periods), "panel": (loans, panel), "delayed": (customers, delayed)}


@pytest.mark.parametrize("seed", SEEDS)
def test_periods_equal_a_loop(lab, seed):
    rows, grace, expected = billing(seed), timedelta(10), []
    for who, own in rows[rows.first_day <= AS_OF].sort_values(["who", "first_day"]).groupby("who"):
        runs = []
        for period in own.itertuples():
            last = period.last_day or date(2100, 1, 1)
            if not runs or period.first_day > runs[-1][1] + grace:
                runs.append([period.first_day, last, period.died])
            elif last >= runs[-1][1]:
                runs[-1][1:] = last, period.died or (last == runs[-1][1] and runs[-1][2])
        for first, last, died in runs:
            exit = (last, "competing", "death") if died else (last, "event", "event")
            expected.append(
                (who, first, *(exit if last + grace <= AS_OF else (AS_OF - grace, "administrative", None)))
            )
    assert outcomes(periods(lab, rows)) == expected
    firsts = pd.DataFrame(expected).drop_duplicates(0).index
    assert outcomes(periods(lab, rows, recurrent=False)) == [expected[index] for index in firsts]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_panel_equals_a_loop(lab, seed):
    rows, expected = loans(seed, gaps=True), []
    for who, own in rows[rows.month_end <= AS_OF].groupby("who"):
        first = own.iloc[0]
        due = pd.Timestamp(first.funded)
        due += pd.offsets.MonthEnd(1) if due.is_month_end else pd.DateOffset(months=1)
        began, entry, clean = first.funded, first.month_end if first.month_end > due.date() else None, 0
        for row in own.itertuples():
            if began and (row.bad or row.paid):
                if row.month_end != entry:
                    expected.append(
                        (
                            who,
                            began,
                            row.month_end,
                            *(("event", "event") if row.bad else ("competing", "prepaid")),
                        )
                    )
                began = None
            if row.paid:
                break
            clean = 0 if row.bad else clean + 1
            if not began and clean == 2:
                began, entry = row.month_end, None
        if began and row.month_end != entry:
            expected.append(
                (who, began, row.month_end, "administrative" if row.month_end == AS_OF else "dropout", None)
            )
    study = panel(lab, rows).where("origin_at is not null")
    seen = set(rows.who[rows.month_end <= AS_OF])
    assert [spell for spell in outcomes(study) if spell[0] in seen] == expected


@pytest.mark.parametrize("earlier", [date(2024, 6, 30), date(2024, 9, 17)])
@pytest.mark.parametrize("kind", [*KINDS, "episodes"])
def test_order_and_later_rows_change_nothing(lab, kind, earlier):
    make_rows, make_study = KINDS.get(kind, (customers, in_episodes))
    rows = make_rows(3)
    now, then = make_study(lab, rows), make_study(lab, rows.sample(frac=1, random_state=0), earlier)
    pd.testing.assert_frame_equal(usable(now.as_of(earlier)), usable(then), check_dtype=False)
    labels = then.labels(2).dropna(subset="label").merge(now.labels(2), on="spell_id")
    assert len(labels) > 20
    assert_close(labels.label_x, labels.label_y)


@pytest.mark.parametrize("kind", KINDS)
def test_a_landmark_holds_the_spells_that_were_open_on_its_day(lab, kind):
    make_rows, make_study = KINDS[kind]
    study = make_study(lab, make_rows(4))
    marks = usable(lab.study("landmarks", study.relation, "1 month", "2024-07-31"))
    for on, held in marks.groupby("origin_at"):
        then = study.as_of(on.date()).spells()
        # A loan that was first seen that very day has no time at risk yet.
        is_new = (then.excluded == "never_at_risk") & (then.entry_at == on) & then.exit_known_on.isna()
        open_then = then[(then.exit_type == "administrative") | is_new]
        assert sorted(held.subject_id) == sorted(open_then.subject_id)
    assert (marks.duration >= 0).all()


def test_with_a_delay_curves_and_labels_are_those_of_the_earlier_day(lab):
    rows = customers(5)
    late, plain = delayed(lab, rows), delayed(lab, rows, date(2024, 11, 30), None)
    pd.testing.assert_frame_equal(late.kaplan_meier(), plain.kaplan_meier())
    labels = late.labels(3).merge(plain.labels(3), "left", "spell_id")
    assert_close(
        labels[["label_x", "ipcw_weight_x"]],
        labels[["label_y", "ipcw_weight_y"]].fillna({"ipcw_weight_y": 0}),
    )
    assert len(labels) == 200 > len(plain.labels(3))


def test_a_pending_exit_counts_at_time_0(lab):
    rows = pd.DataFrame({"who": [1, 2], "began": START, "left_on": [date(2024, 3, 25), None]}).assign(
        lost=day(900), due=day(900)
    )
    study = delayed(lab, rows)
    marks = usable(lab.study("landmarks", study.relation, "1 month", "2024-03-31", "2024-04-30"))
    assert marks[marks.subject_id == 1][["duration", "exit_type"]].to_numpy().tolist() == [[0, "event"]]
    scores = pd.DataFrame(
        {"spell_id": [1, 2], "scored_on": date(2024, 3, 31), "model": "m", "horizon": 1, "risk": 0.5}
    )
    assert_close(study.monitor(scores)[["n", "event_rate"]], [2, 0.5])


def test_after_its_term_a_spell_is_a_known_0(lab):
    rows = pd.DataFrame(
        {
            "who": range(3),
            "began": START,
            "left_on": [day(31), day(32), day(32)],
            "due": [day(31), day(31), None],
        }
    )
    study = delayed(lab, rows.assign(lost=day(900)), delay=None)
    assert usable(study).cause.tolist() == ["event", "ended", "event"]
    assert_close(usable(study).term_duration, [1, 1, None])
    assert_close(study.labels(6).sort_values("spell_id").label, [1, 0, 1])
    assert study.labels(13).label.isna().all()


def test_bad_rows_keep_their_reasons(lab):
    rows = pd.DataFrame(
        {"who": [1, 1, 2], "first_day": START, "last_day": [day(30), day(-5), day(9)], "died": False}
    )
    found = periods(lab, rows).spells().fillna({"excluded": "none"})
    assert sorted(zip(found.subject_id, found.excluded, strict=True)) == [
        (1, "exit_before_origin"),
        (1, "none"),
        (2, "none"),
    ]

    rows = pd.DataFrame(
        {
            "who": [1, 1, 2, 2],
            "month_end": AS_OF,
            "funded": day(350),
            "bad": [True, False, True, True],
            "paid": False,
        }
    )
    assert panel(lab, rows).spells().sort_values("subject_id").excluded.fillna("none").tolist() == [
        "conflicting_rows",
        "none",
    ]

    counts = lab.table({"who": range(5), "n": [2, 0, -1, 1.5, None]})
    found = lab.study("spells_from_durations", counts, "who", "1", "true", count="n").spells()
    assert found.sort_values("spell_id").excluded.fillna("none").tolist() == ["none", *["invalid_count"] * 4]
    with pytest.raises(AtriskError, match="over 1 billion"):
        lab.study("spells_from_durations", counts, "who", "1", "true", count="n * 1e9")
    with pytest.raises(AtriskError, match="has no `subject`"):
        lab.study("spells_from_durations", counts, "who", "1", "true", subject="who", count="n")
