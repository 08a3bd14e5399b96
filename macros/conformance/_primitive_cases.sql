{# What the macros assume of an engine, as (name, a query of one value, its right answer). #}
{% macro _primitive_cases() %}
    {% set nothing, text = atrisk._double("null"), atrisk._text %}
    {% set day, noon = "cast('2024-01-31' as date)", atrisk._timestamp("'2024-03-10 12:00:00'") %}
    {% set zoned = "cast('2024-03-10 13:00:00+01:00' as " ~ atrisk._type("zoned") ~ ")" %}
    {% set noon_micros, awkward = 1710072000000000, 'it\'s \\ ${a} %s "b"' %}
    {# dbt cannot catch an error, so a stop is only seen to hold its message and not to fire without cause. #}
    {% set stop = atrisk._stop_if("1 = 2", "atrisk.conformance: stop_if stopped without cause.") %}
    {% set cases = [] %}
    {% for name, expression, expected in [
        ("extreme", atrisk._least([2, nothing, 1]) ~ " + " ~ atrisk._greatest([nothing, 10, 20]), 21),
        ("last_part", atrisk._last_part("'1,20,300'"), "300"),
        ("first_day", atrisk._joined(" ", [atrisk._iso_date(atrisk._first_day(noon, "week")), atrisk._iso_date(atrisk._first_day(noon, "quarter"))]), "2024-03-04 2024-01-01"),
        ("is_present", "case when " ~ atrisk._is_present(nothing) ~ " then 0 when " ~ atrisk._is_present(1) ~ " then 1 end", 1),
        ("joined", atrisk._note(["'a'", atrisk._as_text("null"), "'b'"]), "a b"),
        ("|| keeps NULL", "coalesce('a' || " ~ atrisk._as_text("null") ~ ", 'none')", "none"),
        ("same", "case when " ~ atrisk._same(nothing, nothing) ~ " then 1 else 0 end", 1),
        ("division", atrisk._ratio(1, 3) ~ " * 1000000", 1000000 / 3),
        ("division by 0", "coalesce(" ~ atrisk._ratio(1, 0) ~ ", -1)", -1),
        ("with_decimals", atrisk._percent(atrisk._double("0.12351")), "12.4%"),
        ("with_commas", atrisk._whole(1234567), "1,234,567"),
        ("text", text(awkward), awkward),
        ("matches", "case when " ~ atrisk._matches("'ab1'", "[a-z]+") ~ " then 0 when " ~ atrisk._matches("'ab'", "[a-z]+") ~ " then 1 end", 1),
        ("as_number", atrisk._as_number("'1.55e1'") ~ " + " ~ atrisk._as_number("true"), 16.5),
        ("wide_integer", atrisk._wide_integer(atrisk._double(2 ** 60)) ~ " + 1 - " ~ atrisk._wide_integer(atrisk._double(2 ** 60)), 1),
        ("days_between", atrisk._days_between(day, "cast('2024-03-01' as date)"), 30),
        ("shifted", atrisk._iso_date(atrisk._date(atrisk._add_months(day, 1))), "2024-02-29"),
        ("micros", atrisk._micros(atrisk._end_of_day(noon)) ~ " - " ~ noon_micros, 43199999999),
        ("from_micros", "case when " ~ atrisk._from_micros(noon_micros + 43199999999) ~ " = " ~ atrisk._end_of_day(noon) ~ " then 1 end", 1),
        ("time_type", atrisk._note([atrisk._time_type(day), atrisk._time_type(noon), atrisk._time_type(zoned), atrisk._time_type(1)]), "date naive zoned"),
        ("naive", atrisk._micros(atrisk._naive(atrisk._castable_to_time(atrisk._as_text("'2024-03-10T12:00:00'")))) ~ " - " ~ noon_micros, 0),
        ("an offset in text", atrisk._micros(atrisk._zoned_in_utc(atrisk._as_text("'2024-03-10T13:00:00+0100'"))) ~ " - " ~ noon_micros, 0),
        ("zoned_in_utc", atrisk._micros(atrisk._zoned_in_utc(zoned)) ~ " - " ~ noon_micros, 0),
        ("change_zone", atrisk._micros(atrisk._change_zone(noon, "'America/New_York'", "'UTC'")) ~ " - " ~ noon_micros, 4 * 3600000000),
        ("stop_if", stop if "without cause" in stop else "null", 0),
    ] %}
        {% do cases.append((name, "select " ~ expression ~ " as answer", expected)) %}
    {% endfor %}
    {% set one = "(select 1 as one) as one_row" %}
    {% set three = atrisk._with_series(one, 2, 4, "n") %}
    {% for name, aggregate, rows, expected in [
        ("series", "sum(n)", three, 9),
        (
            "sum_of_counts",
            atrisk._sum_of_counts("n + 999999996") ~ " - 2999999990",
            three,
            7,
        ),
        ("an empty series", "count(*)", atrisk._with_series(one, 3, 2, "n"), 0),
        ("join_integers", atrisk._join_integers("12 - n"), three, "8,9,10"),
        ("split", "sum(cast(n as int))", atrisk._with_parts(one, "'1,20'", "n"), 21),
        (
            "any",
            "case when "
            ~ atrisk._any("n > 4")
            ~ " then 0 when "
            ~ atrisk._any("n > 3")
            ~ " then 1 end",
            three,
            1,
        ),
        (
            "partition_by",
            "sum(n)",
            "select count(*) "
            ~ atrisk._within(["half"])
            ~ " as n from "
            ~ atrisk._each([0.5, 0.5, 1.5], "half"),
            5,
        ),
        (
            "with_optional",
            "max(n)",
            atrisk._with_optional(one, "one", "'0'", atrisk._as_text("one") ~ " as n"),
            "1",
        ),
        (
            "a missing column",
            "max(n)",
            atrisk._with_optional(one, "two", "'0'", atrisk._as_text("two") ~ " as n"),
            "0",
        ),
    ] %}
        {% do cases.append(
            (
                name,
                "select " ~ aggregate ~ " as answer from (" ~ rows ~ ") as numbers",
                expected,
            )
        ) %}
    {% endfor %}
    {{ return(cases) }}
{% endmacro %}
