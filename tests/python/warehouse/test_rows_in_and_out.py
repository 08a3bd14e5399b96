import datetime
import itertools

import pandas as pd
import pytest

from atrisk import AtriskError
from support.lab import exits

pytestmark = [pytest.mark.engines, pytest.mark.snowflake_short]

AWKWARD_TEXT = ["it's", 'a "b", c', "line\nbreak", "", None, "\\N ${x} %s {{ y }}", "NULL", "é€"]


@pytest.mark.spark_short
def test_values_come_back_as_they_went_in(lab):
    rows = pd.DataFrame(
        {
            "place": range(8),
            "Odd name": AWKWARD_TEXT,
            "number": [0.1 + 0.2, 1e-300, None, -1, 2, 3, 4, 1 / 3],
            "flag": [True, False] * 4,
            "naive": pd.Timestamp("2024-09-29 02:30:00.000001"),
            "zoned": pd.Timestamp("2024-03-31 23:00", tz="UTC"),
            "day": datetime.date(2024, 2, 29),
        }
    )
    back = lab.warehouse.query(f"select * from {lab.table(rows)} order by place")
    back = back.assign(zoned=back.zoned.dt.tz_convert("UTC"), day=back.day.dt.date)
    pd.testing.assert_frame_equal(back, rows, check_dtype=False, check_exact=True)


def test_a_count_is_an_integer(lab):
    table = lab.table({"n": [1, 2]})
    assert type(lab.warehouse.arrow(f"select count(*) from {table}")[0][0].as_py()) is int


@pytest.mark.spark_short
def test_a_name_that_needs_quotes_means_its_column(lab):
    rows = pd.DataFrame({"order": [5], "order value": [7]})
    relation, columns = lab.warehouse.given(rows, listed=list(rows))
    assert lab.warehouse.query(f"select {' + '.join(columns['listed'])} from {relation}").iloc[0, 0] == 12


def test_text_stays_text(warehouse):
    texts = [text for text in AWKWARD_TEXT if text is not None]
    columns = ", ".join(f"{warehouse.text(text)} as text_{index}" for index, text in enumerate(texts))
    assert warehouse.query(f"select {columns}").iloc[0].tolist() == texts


def test_awkward_column_names_group_a_curve(lab):
    name = 'Plan "as" `tier`'
    rows = exits("1e 2e").assign(**{name: ["a", "b"]})
    study = lab.durations(rows, keep=[lab.warehouse.quote(name)])
    assert study.kaplan_meier(by=name)[name].tolist() == ["a", "b"]
    with pytest.raises(AtriskError, match="has no column 'plan'"):
        study.kaplan_meier(by="plan")


@pytest.mark.spark_short
def test_a_write_is_all_or_nothing(lab):
    warehouse = lab.warehouse

    def stored():
        return sorted(warehouse.query(f"select * from {warehouse.table('written')}").itertuples(index=False))

    def interrupted():
        yield pd.DataFrame({"day": [2], "score": [0]})
        raise KeyboardInterrupt

    warehouse.write("written", pd.DataFrame({"day": [1, 2], "score": [10, 20]}))
    with pytest.raises(KeyboardInterrupt):
        warehouse.write("written", interrupted(), replacing="day = 2")
    with pytest.raises(AtriskError):
        warehouse.write("written", pd.DataFrame({"day": [2], "other": [0]}), replacing="day = 2")
    assert stored() == [(1, 10), (2, 20)]

    source = lab.table({"day": [2, 2, 2], "score": [1, 2, 3]})
    warehouse.write("written", warehouse.batches(f"select * from {source}", rows=2), replacing="day = 2")
    warehouse.write("written", pd.DataFrame({"score": [30], "day": [3]}), replacing="day = 3")
    assert stored() == [(1, 10), (2, 1), (2, 2), (2, 3), (3, 30)]


@pytest.mark.spark_short
def test_a_write_that_dies_at_any_statement_loses_no_earlier_rows(warehouse, monkeypatch):
    old, new = [(1, 10), (2, 20)], [(1, 10), (2, 21)]
    table, engine = warehouse.table("dying"), type(warehouse._connection)
    execute = engine.execute

    def write(rows, replacing=None):
        warehouse.write("dying", pd.DataFrame(rows, columns=["day", "score"]), replacing)

    def dies_after(n_statements):
        allowed = iter(range(n_statements))

        def execute_or_die(self, sql):
            if next(allowed, None) is None:
                raise SystemExit
            execute(self, sql)

        with monkeypatch.context() as patch:
            patch.setattr(engine, "execute", execute_or_die)
            try:
                write(new[1:], "day = 2")
            except SystemExit:
                warehouse.close()
                return True
        return False

    for n_statements in itertools.count():
        write(old)
        if not dies_after(n_statements):
            break
        # What `dbt run` does for a score table that is missing.
        warehouse.execute(
            f"create table if not exists {table} as select cast(0 as bigint) as day, "
            "cast(0 as bigint) as score where false"
        )
        write([(3, 30)], "day = 3")
        stored = sorted(warehouse.query(f"select * from {table}").itertuples(index=False))
        assert stored in ([*old, (3, 30)], [*new, (3, 30)])
    assert n_statements >= 4


@pytest.mark.parametrize("digits", [18, 25])
def test_whole_numbers_keep_every_digit(lab, digits):
    ids = [10 ** (digits - 1) + 1, 10 ** (digits - 1) + 2]
    kinds = {"duckdb": ["hugeint"], "postgres": ["numeric"]}.get(lab.warehouse.engine, [])
    for kind in ["decimal(30, 0)", *kinds, *["bigint"] * (digits == 18)]:
        rows = " union all ".join(f"select cast({id} as {kind}) as id" for id in [*ids, "null"])
        fetched = lab.warehouse.query(rows)
        assert sorted(map(int, fetched["id"].dropna())) == ids
        as_text = lab.warehouse.query(
            f"select {lab.warehouse.sql('_as_text', 'id')} from {lab.table(fetched)}"
        )
        assert sorted(as_text.iloc[:, 0].dropna()) == list(map(str, ids))


def test_a_column_of_times_counts_whole_microseconds_in_any_century(lab):
    texts = ["1700-03-01 00:00:00.000001", "1969-12-31 23:59:59.999999", "2250-06-30 12:34:56.789012"]
    moments = pd.to_datetime(texts).as_unit("us")
    micros = lab.warehouse.host.render("_micros", "moment")
    rows = lab.warehouse.query(f"select {micros} as micros from {lab.table({'moment': moments})} order by 1")
    assert rows.micros.tolist() == moments.astype("int64").tolist()


def test_a_column_is_found_by_a_name_that_is_reserved_or_has_capitals(warehouse):
    names = {"everywhere": "order", "on_snowflake": "start", "mixed": "PlanTier", "plain": "plan"}
    frame = pd.DataFrame({name: [place] for place, name in enumerate(names.values())})
    relation, columns = warehouse.given(frame, **names)
    rows = warehouse.query(f"select {', '.join(columns.values())} from {relation}")
    assert rows.to_numpy().tolist() == [[0, 1, 2, 3]]
    assert (columns["on_snowflake"] != "start") == (warehouse.engine == "snowflake")
    assert columns["plain"] == "plan"
