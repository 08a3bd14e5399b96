import pytest

from atrisk.errors import AtriskError


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "0.123"], [1.234, 0.123]),
        (["1.234", "120", "250", "980"], [1234, 120, 250, 980]),
        (["$1,200.50", "-$3", "(4.50)", "12,34,567"], [1200.5, -3, -4.5, 1234567]),
        (["1 200,5 €", "\u22123", "12,5 %"], [1200.5, -3, 0.125]),
        (["1.5E+3", "+2", ".5", "n/a", "NaN", "\uff11\uff12"], [1500, 2, 0.5, None, None, 12]),
    ],
)
def test_numbers(read_column, cells, expected):
    assert read_column(cells, "number") == expected


def test_a_mark_that_nothing_settles_is_refused(read_column):
    with pytest.raises(AtriskError, match=r"'x', row 3: '1.234'.*--decimal"):
        read_column(["5", "1.234"], "number")
    assert read_column(["1.234"], "number", {"decimal": "comma"}) == [1234]
    assert read_column(["1.234"], "number", {"decimal": "point"}) == [1.234]


def test_a_comma_separated_file_has_decimal_points_unless_it_shows_otherwise(read_column):
    assert read_column(["1.234", "1,234"], "number", separator=",") == [1.234, 1234]


def test_another_column_settles_the_mark(read):
    assert read("x;rate\n1.234;0,5", {"x": "number"}).data["x"].to_pylist() == [1234]


@pytest.mark.parametrize("text", ["inf", "1e999", "about 3", "#DIV/0!", "1.2.3", "1,23,4"])
def test_one_bad_number_does_not_turn_a_column_into_text(read_column, text):
    with pytest.raises(AtriskError, match=r"row 11: .* is not a number"):
        read_column([*"123456789", text], "auto")


def test_a_late_fraction_is_not_rounded(read_column):
    assert read_column(["1"] * 30_000 + ["1.6"], "auto")[-1] == 1.6


@pytest.mark.parametrize(
    "cells", [["01234", "98101"], ["12345678901234567", "1"], ["1", "2", "3+"], ["F", "F"], ["NA", "EU"]]
)
def test_codes_stay_text(read_column, cells):
    assert read_column(cells, "auto") == cells


def test_text_is_kept_as_written(read_column):
    cells = ["=1+1", "{{ x }}", "<script>", "it's", "two\nlines"]
    assert read_column([*cells, " Zu\u0308rich\x00", '=""007""'], "text") == [*cells, "Zürich", "007"]


def test_a_flag_is_never_guessed(read_column):
    assert read_column(["Yes", "", "no"], "flag") == [True, None, False]
    with pytest.raises(AtriskError, match="row 3: '2' is not yes or no"):
        read_column(["1", "2"], "time_or_flag")


def test_other_columns_are_typed_or_left_out_with_a_note(read):
    table = read("id;Seat Count;ok;when\n1;3;yes;03/04/2024\n2;4;no;", {"id": "text"}, others=True)
    assert table.data.to_pydict() == {"id": ["1", "2"], "seat_count": [3, 4], "ok": [True, False]}
    assert table.names["Seat Count"] == "seat_count"
    assert "Left out a column. Column 'when'" in table.notes[0]
