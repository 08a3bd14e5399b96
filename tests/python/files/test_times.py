from datetime import UTC, date, datetime

import pytest

from atrisk.errors import AtriskError


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2024-3-4",
            "2024.03.04",
            "2024年3月4日",
            "4 March 2024",
            "March 4th, 2024",
            "04MAR2024",
            "4-Mar-24",
        ),
        *(
            "4. März 2024",
            "4 mars 2024",
            "4 de marzo de 2024",
            "Monday, March 4, 2024",
            "2024-Mar-04",
            "45355",
        ),
        *("45355.0", "20240304", "2024-03-04T00:00:00.000"),
    ],
)
def test_spellings_of_a_day(read_column, text):
    assert read_column([text], "time") == [date(2024, 3, 4)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-04 13:05", datetime(2024, 3, 4, 13, 5)),
        ("3/14/2024 1:05:09 PM", datetime(2024, 3, 14, 13, 5, 9)),
        ("3/14/2024 12:05 a.m.", datetime(2024, 3, 14, 0, 5)),
        ("2024-03-04 13:05:09.1234567", datetime(2024, 3, 4, 13, 5, 9, 123456)),
        ("45355.75", datetime(2024, 3, 4, 18)),
        ("2024-03-31T22:00:00-04:00", datetime(2024, 4, 1, 2, tzinfo=UTC)),
        ("14.03.2024 10:00 +0530", datetime(2024, 3, 14, 4, 30, tzinfo=UTC)),
        ("14.03.2024 10:00 -330", datetime(2024, 3, 14, 13, 30, tzinfo=UTC)),
        ("2024-03-04 00:00:00 UTC", datetime(2024, 3, 4, tzinfo=UTC)),
        ("1709510400", datetime(2024, 3, 4, tzinfo=UTC)),
        ("1709510400500", datetime(2024, 3, 4, 0, 0, 0, 500_000, tzinfo=UTC)),
    ],
)
def test_spellings_of_a_time(read_column, text, expected):
    assert read_column([text], "time") == [expected]


def test_a_naive_time_among_zoned_ones_is_local_to_the_study(read_column):
    times = read_column(["2024-07-01T12:00Z", "2024-07-01 12:00"], "time", timezone="America/New_York")
    assert [time.hour for time in times] == [12, 16]


@pytest.mark.parametrize(
    "text",
    [
        *("soon", "unknown", "#REF!", "########", "2024-02-30", "31/31/2024", "2024-03", "Mar 2024", "2024"),
        *("12", "yes", "2024-03-04 25:00", "2024-03-04 10:00 EST", "4 Mar", "0224-03-04"),
    ],
)
def test_an_unreadable_event_never_becomes_a_censoring(read_column, text):
    with pytest.raises(AtriskError, match=r"Column 'x', row 4: .* is not a date.*--missing"):
        read_column(["2024-01-20", "", text], "time_or_flag")


def test_a_word_can_be_declared_empty(read_column):
    assert read_column(["Active", "2024-01-20"], "time", {"missing": ("active",)}) == [
        None,
        date(2024, 1, 20),
    ]


def test_ambiguous_dates_name_the_column_and_the_option(read_column):
    cells = ["01/01/2024", "03/04/2024"]
    with pytest.raises(AtriskError, match=r"'x', row 3: '03/04/2024'.*--date-order dmy.*--date-order mdy"):
        read_column(cells, "time")
    assert read_column(cells, "time", {"date_order": "dmy"})[1] == date(2024, 4, 3)
    assert read_column(cells, "time", {"date_order": "mdy"})[1] == date(2024, 3, 4)


def test_dates_that_read_the_same_either_way_need_no_option(read_column):
    assert read_column(["01/01/2024", "05/05/2024"], "time") == [date(2024, 1, 1), date(2024, 5, 5)]


@pytest.mark.parametrize(("other", "month"), [("25/12/2024", 4), ("12/25/2024", 3)])
def test_a_column_that_was_not_asked_for_settles_the_order(read, other, month):
    assert read(f"x,other\n03/04/2024,{other}", {"x": "time"}).data["x"][0].as_py().month == month


def test_a_column_with_another_separator_settles_nothing(read):
    with pytest.raises(AtriskError, match="--date-order"):
        read("x,version\n03/04/2024,1.13.20", {"x": "time"})


def test_columns_that_disagree_settle_nothing(read):
    with pytest.raises(AtriskError, match="--date-order"):
        read("x,a,b\n03/04/2024,25/12/2024,12/25/2024", {"x": "time"})


@pytest.mark.parametrize("cells", [["25/12/2024", "12/25/2024"], ["25/12/2024", "26/12/2024", "12/25/2024"]])
def test_a_column_in_two_orders_is_refused(read_column, cells):
    with pytest.raises(AtriskError, match="--date-order"):
        read_column(cells, "time")


def test_an_order_that_the_dates_contradict_is_refused(read_column):
    with pytest.raises(AtriskError, match="'25/12/2024' is not a date"):
        read_column(["25/12/2024"], "time", {"date_order": "mdy"})


def test_two_digit_years_take_the_century_of_the_extract(read_column):
    cells = ["15/11/67", "02/01/74"]
    assert read_column(cells, "time", as_of=date(1974, 4, 1)) == [date(1967, 11, 15), date(1974, 1, 2)]


@pytest.mark.parametrize("cells", [["23/01/31", "24/05/02"], ["13/03/01", "24/04/01"]])
def test_two_digit_years_that_may_come_first_are_refused(read_column, cells):
    with pytest.raises(AtriskError, match="--date-order ymd"):
        read_column(cells, "time")
    assert read_column(cells, "time", {"date_order": "ymd"})[1].year == 2024


def test_dates_half_converted_by_a_spreadsheet_are_refused(read_column):
    converted = [f"2024-{month:02}-03" for month in range(4, 10)]
    with pytest.raises(AtriskError, match="swapped"):
        read_column([*converted, "25/03/2024"], "time")
    assert read_column([*converted, "2024-03-20", "25/03/2024"], "time")[-1] == date(2024, 3, 25)
