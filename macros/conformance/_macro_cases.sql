{#
    Each family of macros, on five people who joined on January 31. Two have the event, at months 1 and 3, one is
    lost at month 2, and two are still there at month 5. The answers are worked by hand.
#}
{% macro _macro_cases() %}
    {% set as_of, never = "2024-06-30", atrisk._as_text("null") %}
    {% set tables %}
        with
            people as (
                select
                    id,
                    cast('2024-01-31' as date) as joined,
                    cast(churned as date) as churned,
                    cast(lost as date) as lost,
                    months,
                    {{ atrisk._double("risk") }} as risk
                from
                    {{ atrisk._listed("listed", ["id", "churned", "lost", "months", "risk"], [
                    [1, "'2024-02-29'", never, 1, 0.9],
                    [2, "'2024-04-30'", never, 3, 0.4],
                    [3, never, "'2024-03-31'", 2, 0.5],
                    [4, never, never, 5, 0.2],
                    [5, never, never, 5, 0.6]]) }}
            ),

            orders as (
                select 4 as id, cast(ordered as date) as ordered, {{ atrisk._double("amount") }} as amount
                from {{ atrisk._listed("listed", ["ordered", "amount"], [["'2024-01-20'", 10], ["'2024-03-31'", 2.5]]) }}
            ),

            purchases as (select * from orders union all select id, {{ atrisk._add_days("joined", -3) }}, 1 from people),
            risks as (select id as spell_id, 'm' as model, 4 as horizon, risk from people)
    {% endset %}
    {# Spark plans a CTE again for each reader, so a case gets the simplest study that serves it. #}
    {% set dated = atrisk.spells(
        "people", "id", "joined", "churned", as_of, "month", dropout="lost"
    ) %}
    {% set plain = atrisk.spells_from_durations(
        "people", "id", "months", "churned is not null", "month", followup="5"
    ) %}
    {% set sources = [
        atrisk.event_features(
            "purchases",
            "o",
            "id",
            "ordered",
            ["30 days", "all"],
            sum=["amount"],
            max=["amount"],
            last=["amount"],
        ),
        atrisk.snapshot_features("people", "p", "id", ["risk"], "joined", "churned"),
    ] %}

    {% set cases = [] %}
    {% for name, study, aggregate, query, expected in [
        ("spells", none, "sum(duration)", dated, 16),
        (
            "spells_from_activity",
            none,
            "sum(duration)",
            atrisk.spells_from_activity("orders", "id", "ordered", "30 days", as_of),
            60,
        ),
        (
            "spells_from_periods",
            none,
            "sum(duration)",
            atrisk.spells_from_periods(
                "orders", "id", "ordered", "ordered", as_of, "80 days"
            ),
            71,
        ),
        (
            "spells_from_panel",
            none,
            "sum(duration)",
            atrisk.spells_from_panel(
                "orders", "id", "ordered", "amount < 5", as_of, unit="day"
            ),
            71,
        ),
        (
            "landmarks",
            dated,
            "count(*)",
            atrisk.landmarks("study", "1 month", "2024-01-31"),
            18,
        ),
        ("episodes", plain, "count(duration)", atrisk.episodes("study", "2 months"), 10),
        (
            "labels",
            plain,
            "sum(ipcw_label * ipcw_weight)",
            atrisk.labels("study", 4),
            7 / 3,
        ),
        ("person_periods", plain, "count(*)", atrisk.person_periods("study", 4), 14),
        (
            "features_as_of",
            dated,
            "sum(o_sum_amount_30d) + 10 * sum(o_max_amount_30d) + 100 * sum(o_last_amount) + 1000 * sum(o_count_all) + sum(p_risk)",
            atrisk.features_as_of("study", sources),
            15 + 140 + 500 + 6000 + 2.6,
        ),
        (
            "kaplan_meier",
            plain,
            "sum(survival)",
            atrisk.kaplan_meier("study", times=[4]),
            8 / 15,
        ),
        (
            "evaluate",
            plain,
            "sum(brier + 10 * auc)",
            atrisk.evaluate("study", "risks"),
            (0.01 + 0.76 * 4 / 3) / 5 + 50 / 7,
        ),
        (
            "concordance",
            plain,
            "sum(harrell_c)",
            atrisk.concordance("study", "risks"),
            5 / 6,
        ),
        (
            "label_audit",
            none,
            "sum(case when signature = 'young_rows_labelled_zero' then statistic end)",
            atrisk.label_audit(
                "people", "churned is not null", "joined", as_of, 12, "month", "churned"
            ),
            3,
        ),
        (
            "compare_models, which is the largest query",
            plain,
            "sum(auc_difference)",
            atrisk.compare_models("study", "risks"),
            5 / 7 - 1 / 2,
        ),
    ] %}
        {% set given = tables ~ (", study as (" ~ study ~ ")" if study else "") %}
        {% do cases.append(
            (
                name,
                given
                ~ " select "
                ~ aggregate
                ~ " as answer from ("
                ~ query
                ~ ") as answers",
                expected,
            )
        ) %}
    {% endfor %}
    {{ return(cases) }}
{% endmacro %}
