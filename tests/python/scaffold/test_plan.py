"""Each shape of table gives the right spells. The planned call runs in the shared warehouse."""

from datetime import date
from pathlib import Path

import pytest

from atrisk._files import FileOptions
from atrisk._scaffold import Request, default_name, plan_study
from atrisk._scaffold.words import declared_words
from atrisk.errors import AtriskError
from support import reference
from support.lab import assert_close

DATED = {"origin": "start", "as_of": date(2024, 1, 31)}


@pytest.fixture
def plan(tmp_path):
    def plan(text, **options):
        (tmp_path / "a.csv").write_text(text)
        request = Request(**{"name": "s", "id": "id", "event": "event", "horizon": 10} | options)
        return plan_study(tmp_path / "a.csv", request, FileOptions())

    return plan


def study_of(lab, planned):
    return lab.study(planned.macro, lab.table(planned.rows), **planned.arguments)


def outcomes(lab, planned):
    spells = study_of(lab, planned).spells().fillna({"duration": -1})
    ways = spells.excluded.fillna(spells.cause).fillna(spells.exit_type)
    return dict(zip(spells.spell_id, zip(ways, spells.duration, strict=True), strict=True))


def test_exits_as_dates(lab, plan):
    text = """id,start,event,Prepaid At,lost
007,2024-01-01,2024-01-05,,
7,2024-01-01,,2024-01-03,
c,2024-01-01,,,2024-01-08
d,2024-01-01,2024-02-05,,
"""
    assert outcomes(lab, plan(text, **DATED, competing=("prepaid_at",), dropout="lost")) == {
        "007": ("event", 4),
        "7": ("prepaid", 2),
        "c": ("dropout", 7),
        "d": ("administrative", 30),
    }


def test_a_status_with_an_end_date(lab, plan):
    text = """id,start,event,end
a,2024-01-01,Defaulted,2024-01-05
b,2024-01-01,it's {{ paid }},2024-01-03
c,2024-01-01,open,2024-01-08
d,2024-01-01,open,2024-01-31
e,2024-01-01,open,
"""
    planned = plan(text, **DATED, end="end", event_value=("defaulted",), competing_value=("it's {{ paid }}",))
    assert outcomes(lab, planned) == {
        "a": ("event", 4),
        "b": ("it_s_paid", 2),
        "c": ("dropout", 7),
        "d": ("administrative", 30),
        "e": ("administrative", 30),
    }
    assert "['open']" in planned.notes[0]


def test_the_last_day_is_that_of_the_study_s_zone(lab, plan):
    text = "id,start,event,end\na,2024-01-01,no,2024-01-31T03:00Z\nb,2024-01-01,no,2024-01-31T06:00Z"
    planned = plan(text, **DATED, end="end", timezone="America/New_York")
    assert outcomes(lab, planned) == {"a": ("dropout", 29), "b": ("administrative", 30)}


@pytest.mark.parametrize(("second", "blank"), [("yes", ("administrative", 5)), ("no", ("missing_event", -1))])
def test_an_empty_flag_means_no_only_among_ticks(lab, plan, second, blank):
    text = f"id,t,event,f\na,3,yes,9\nb,4,{second},9\nc,5,,5"
    assert outcomes(lab, plan(text, duration="t", followup="f"))["c"] == blank


def test_only_named_columns_are_stored_and_only_named_features_are_features(lab, plan):
    text = "id,start,event,Unit,seats,secret\na,2024-01-01,,x,3,y"
    planned = plan(text, **DATED, keep=("seats",), feature=("unit",))
    assert planned.features == ["unit_2"]
    assert "secret" not in planned.rows.column_names
    assert study_of(lab, planned).spells()[["unit", "unit_2", "seats"]].values.tolist() == [["day", "x", 3]]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cdnow", {"origin": "origin_date", "event": "event_date", "as_of": date(1998, 6, 30)}),
        ("online_retail", {"origin": "origin_date", "event": "event_date", "as_of": date(2011, 12, 9)}),
        ("jasa", {"origin": "accept_date", "end": "followup_date", "as_of": date(1974, 4, 1)}),
        ("telco", {"duration": "duration"}),
        ("channing", {"duration": "duration", "entry": "entry"}),
        ("mgus2", {"duration": "duration", "event_value": ("1",), "competing_value": ("2",)}),
    ],
)
def test_reference_files_give_r_s_curve(lab, name, options):
    request = Request(**{"name": name, "id": "subject_id", "event": "status", "horizon": 1} | options)
    curve = study_of(lab, plan_study(reference.path(f"{name}.csv"), request, FileOptions())).kaplan_meier()
    expected = reference.expected(name)["km_any_event" if name == "mgus2" else "km"]["overall"]["table"]
    assert_close(curve.survival, expected["survival"])


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("yes,2024-01-05", DATED, "but not when. Add --end"),
        ("yes,", DATED | {"end": "end"}, "no date in 'end' for the id 'b'"),
        (",2024-01-05", DATED | {"end": "end"}, "no value in 'event' for the id 'b'"),
        ("2,2024-01-05", DATED | {"end": "end"}, "--event-value"),
        ("gone,", DATED | {"event_value": ("left",)}, r"never says 'left'. Use one of \['no', 'gone'\]"),
        ("gone,", DATED | {"event_value": ("gone",), "competing_value": ("Gone",)}, "named twice"),
        ("no,", DATED | {"competing_value": ("no",)}, "needs --event-value"),
        ("no,", DATED | {"feature": ("EVENT",)}, "part of the outcome"),
        ("no,", DATED | {"name": "../up"}, "cannot name a model"),
        ("no,", DATED | {"horizon": float("nan")}, "--horizon must be"),
        ("no,", DATED | {"timezone": "Mars/Olympus"}, "--timezone"),
        ("no,", DATED | {"followup": "end"}, "--followup goes with --duration"),
        ("no,", {"duration": "start", "end": "end"}, "not with --duration"),
        ("no,", {"origin": "start"}, "Pass --as-of"),
        ("no,", {}, "Pass --origin"),
    ],
)
def test_refusals(plan, row, options, message):
    with pytest.raises(AtriskError, match=message):
        plan(f"id,start,event,end\na,2024-01-01,no,\nb,2024-01-01,{row}", **options)


@pytest.mark.parametrize("stem", ["Customers (2)", "2024", "{{ x }}'", "order", "%", "long name " * 9])
def test_any_file_name_gives_a_valid_study_name(stem):
    assert Request(default_name(Path(stem)), "id", "event", 1, duration="t").name.endswith("_study")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (
            "id,from,to\na,01/01/2024,10/01/2024\na,13/01/2024,20/01/2024\nb,01/01/2024,",
            {"event": None, "start": "from", "end": "to", "grace": "5 days"},
            {"a@2024-01-01": ("event", 19), "b@2024-01-01": ("administrative", 25)},
        ),
        (
            "id,start,month,event\na,2023-11,2023-12,60\na,2023-11,2024-01,90\nb,2023-11,2023-12,0",
            {"period": "month", "origin": "start", "event_from": 90, "unit": "month"},
            {"a": ("event", 2), "b": ("dropout", 1)},
        ),
        (
            "id,seen\na,2024-01-01\na,2024-01-04\nb,2024-01-29",
            {"event": None, "at": "seen", "inactive_for": "7 days"},
            {"a@2024-01-01": ("event", 10), "b@2024-01-29": ("administrative", 2)},
        ),
        (
            "id,start,event,due,n\na,2024-01-01,2024-01-30,,3\nb,2024-01-01,2024-01-09,2024-01-05,2",
            {"origin": "start", "ends": "due", "count": "n", "confirmed_after": "2 days"},
            {"a": ("administrative", 28), "b": ("ended", 4)},
        ),
    ],
    ids=["periods", "panel", "activity", "terms"],
)
def test_other_kinds_of_table(lab, plan, text, options, expected):
    assert outcomes(lab, plan(text, as_of=date(2024, 1, 31), **options)) == expected


def test_an_option_of_another_kind_of_table_is_refused(plan):
    with pytest.raises(AtriskError, match="--grace has no meaning with --origin"):
        plan("id,start,event", **DATED, grace="3 days")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"event": "churned", "origin": "Signed Up At", "id": "customerID"}, ["churn", "signup", "customer"]),
        ({"event": "is_fraud", "origin": "order_date", "id": "id"}, ["fraud", "order"]),
        (
            {"event": "status", "event_value": ("Defaulted",), "subject": "loan_no"},
            ["default", "the start", "loan"],
        ),
        ({"event": "status", "event_value": ("1",), "origin_name": "diagnosis"}, ["status 1", "diagnosis"]),
    ],
)
def test_words_come_from_the_columns_or_the_options(options, expected):
    request = Request(**{"name": "s", "id": None, "horizon": 1} | DATED | options)
    assert list(declared_words(request).values()) == expected


def test_a_competing_status_can_be_named(plan):
    options = {"event_value": ("1",), "competing_value": ("2",), "competing_name": ("Paid off",)}
    planned = plan("id,t,event\na,1,1\nb,2,2", duration="t", **options)
    assert list(planned.arguments["competing"]) == ["paid_off"]
