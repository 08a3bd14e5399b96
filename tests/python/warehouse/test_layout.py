"""Compiled SQL is laid out for reading, and users' text in it is not touched."""

import jinja2
import pytest

from atrisk.warehouse._standalone import Macros
from support import calls

MACROS = Macros("duckdb", '"')


def test_nesting_shows_in_the_indentation():
    query = "with a as (\n-- first\nselect x,\n y from t where (x > 1)) , b as (select 1) select * from a"
    assert MACROS._laid_out(query).splitlines() == [
        "with a as (",
        "    -- first",
        "    select x, y",
        "    from t",
        "    where (x > 1)",
        "),",
        "b as (",
        "    select 1",
        ")",
        "select *",
        "from a",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "'a  ( from\n b'",
        "'it''s , )'",
        '"two  spaces"',
        "$$a  b$$",
        "e'\\'  x'",
        "'a' /* it's */ || '  '",
        "'--  '",
    ],
)
def test_quoted_text_is_kept(text):
    assert text in MACROS._laid_out(f"select {' + '.join(['padding'] * 20)},\n\n  {text} as x from t")


@pytest.mark.parametrize("name", calls.CALLS)
def test_every_macro_has_comments_and_short_lines(name):
    sql = jinja2.Template(f"{{{{ atrisk.{calls.CALLS[name]} }}}}").render(atrisk=MACROS, ref=str).strip()
    assert "\n\n" not in sql
    assert "    -- " in sql
    assert max(map(len, sql.splitlines())) <= 200


def test_an_unknown_aggregate_is_an_error():
    with pytest.raises(Exception, match="unknown aggregate median"):
        MACROS._aggregate({"aggregate": "median", "input": "x", "window": {"suffix": "all"}})
