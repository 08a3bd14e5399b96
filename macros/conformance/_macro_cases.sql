{#
    Each family of macros, on five people who joined on January 31. Two have the event, at months 1 and 3, one is
    lost at month 2, and two are still there at month 5. The answers are worked by hand.
#}
{% macro _macro_cases() %}
    {% set as_of = "2024-06-30" %}
    {% set tables %}
        with
            people as (
                select
                    id,
                    cast('2024-01-31' as date) as joined,
                    cast(churned as date) as churned,
                    cast(lost as date) as lost,
                    {{ atrisk._double("risk") }} as risk
                from
                    (
                        values
                            (1, '2024-02-29', null, 0.9),
                            (2, '2024-04-30', null, 0.4),
                            (3, null, '2024-03-31', 0.5),
                            (4, null, null, 0.2),
                            (5, null, null, 0.6)
                    ) as listed(id, churned, lost, risk)
            ),

            orders as (
                select 4 as id, cast(ordered as date) as ordered, {{ atrisk._double("amount") }} as amount
                from (values ('2024-02-01', 10), ('2024-03-31', 2.5)) as listed(ordered, amount)
            ),

            risks as (select id as spell_id, 'm' as model, 4 as horizon, risk from people),

            study as ({{ atrisk.spells("people", "id", "joined", "churned", as_of, "month", dropout="lost") }}),

            monthly as ({{ atrisk.landmarks("study", "1 month", "2024-01-31") }}),

            active as ({{ atrisk.spells_from_activity("orders", "id", "ordered", "30 days", as_of) }})
    {% endset %}
    {% set log = atrisk.event_features(
        "orders",
        "o",
        "id",
        "ordered",
        ["30 days"],
        sum=["amount"],
        max=["amount"],
        last=["amount"],
    ) %}
    {% set versions = atrisk.snapshot_features(
        "people", "p", "id", ["risk"], "joined", "churned"
    ) %}

    {% set cases = [] %}
    {% for name, aggregate, query, expected in [
        ("spells", "sum(duration)", "select * from study", 16),
        ("landmarks", "count(*)", "select * from monthly", 18),
        ("spells_from_activity", "sum(duration)", "select * from active", 60),
        (
            "landmarks of activity",
            "sum(days_inactive)",
            atrisk.landmarks("active", "1 month", "2024-01-31"),
            28,
        ),
        (
            "spells_from_periods",
            "sum(duration)",
            atrisk.spells_from_periods(
                "orders", "id", "ordered", "ordered", as_of, "60 days"
            ),
            59,
        ),
        (
            "spells_from_panel",
            "sum(duration)",
            atrisk.spells_from_panel(
                "orders", "id", "ordered", "amount < 5", as_of, unit="day"
            ),
            59,
        ),
        ("episodes", "count(duration)", atrisk.episodes("study", "2 months"), 10),
        ("labels", "sum(ipcw_label * ipcw_weight)", atrisk.labels("study", 4), 7 / 3),
        ("person_periods", "count(*)", atrisk.person_periods("study", 4), 14),
        (
            "features_as_of",
            "sum(o_sum_amount_30d) + 10 * sum(o_max_amount_30d) + 100 * sum(o_last_amount) + sum(p_risk)",
            atrisk.features_as_of("monthly", [log, versions]),
            12.5 + 125 + 2000 + 7.9,
        ),
        (
            "kaplan_meier",
            "sum(survival)",
            atrisk.kaplan_meier("study", times=[4]),
            8 / 15,
        ),
        (
            "survival_summary",
            "sum(rmst)",
            atrisk.survival_summary("study", 4),
            1 + 1.6 + 8 / 15,
        ),
        (
            "evaluate",
            "sum(brier + 10 * auc)",
            atrisk.evaluate("study", "risks"),
            (0.01 + 0.76 * 4 / 3) / 5 + 50 / 7,
        ),
        ("concordance", "sum(harrell_c)", atrisk.concordance("study", "risks"), 5 / 6),
        (
            "label_audit",
            "sum(case when signature = 'young_rows_labelled_zero' then statistic end)",
            atrisk.label_audit(
                "people", "churned is not null", "joined", as_of, 12, "month", "churned"
            ),
            3,
        ),
    ] %}
        {% do cases.append(
            (
                name,
                tables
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
