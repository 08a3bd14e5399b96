{#
    For each group and column, whether it stands in for observation time or looks measured after the event.
    `rows` has as_of_on, label_value, age (the observation time), hit (1 if the event was seen) and its wait.

    stand_in is the correlation ratio of observation time on the column's levels or twentieths.
    A column looks measured after the event on any of these signs:
      tracks     among rows with an event, it follows the time since the event: it rises with observation
                 time at a fixed wait, and falls with the wait at a fixed observation time;
      runs_on    it keeps moving with observation time among positives, much more than among the rest;
      stops      it grows with observation time until the event, and then stands still;
      separation it tells by itself, as an AUC, whose event has been seen, or what the label is.
#}
{% macro _feature_flags(rows, columns, event, groups) -%}
    {% set ratio, root = atrisk._ratio, atrisk._root -%}
    {% set keys = groups.aliases + ["feature"] -%}
    {% set by = keys | join(", ") -%}
    {% set totals = {
        "n": "1",
        "age": "age",
        "age_age": "age * age",
        "one_n": "label_value",
        "hit_n": "hit",
        "hit_age": "hit * age",
        "hit_age_age": "hit * age * age",
        "hit_wait": "wait",
        "hit_wait_wait": "wait * wait",
        "hit_age_wait": "age * wait",
    } -%}
    with
        fine_bins as (
            select
                {{ by }},
                fine_bin,
                level,
                avg(amount) as x
                {%- for name, value in totals.items() %}
                    , {{ atrisk._double("sum(" ~ value ~ ")") }} as {{ name }}
                {% endfor %}
            from
                (
                    {{
                        atrisk._feature_values(
                            rows,
                            columns.aliases,
                            groups.list ~ ", label_value, age, hit, wait",
                            "as_of_on",
                        )
                    }}
                ) as read_features
            group by {{ by }}, fine_bin, level
        ),

        ranked_bins as ({{ atrisk._shared(atrisk._ranked_bins("fine_bins", keys, 20)) }}),

        bins as (
            select
                {{ by }},
                sum(n) as n,
                sum(age) as age,
                sum(age_age) as age_age,
                sum(hit_n) as hit_n,
                sum(one_n) as one_n
            from ranked_bins
            group by {{ by }}, coarse_bin, level
        ),

        by_level as (
            select
                {{ by }},
                sum(n) as n_scanned,
                sum(hit_n) as n_hits,
                count(*) - 1 as degrees,
                {{
                    ratio(
                        "sum(age * age / n) - sum(age) * sum(age) / sum(n)",
                        atrisk._scatter("sum(age_age)", "sum(age)", "sum(n)"),
                    )
                }} as explained,
                {{
                    ratio(
                        root("sum(age_age) / sum(n) - power(sum(age) / sum(n), 2)"),
                        "sum(age) / sum(n)",
                    )
                }} as age_variation,
                sum(one_n) as n_ones,
                {% for name, part in {"separation": "hit_n", "label_separation": "one_n"}.items() %}
                    {{
                        ratio(
                            "sum(" ~ part ~ " * " ~ part ~ "_outranks)",
                            "sum(" ~ part ~ ") * sum(n - " ~ part ~ ")",
                        )
                    }} as {{ name }}{{ "," if not loop.last }}
                {% endfor %}
            from
                (
                    select
                        *
                        {%- for part in ["hit_n", "one_n"] %}
                            ,
                            sum(n - {{ part }}) {{ atrisk._so_far(keys, part ~ " / n") }}
                            - (n - {{ part }}) / 2 as {{ part }}_outranks
                        {%- endfor %}
                    from bins
                ) as by_rate
            group by {{ by }}
            {# Beyond this a column is an id or free text. #}
            having count(*) between 2 and 200 and sum(n) >= 10 * count(*)
        ),

        {% set sides = {
            "hit": {"n": "hit_n", "age": "hit_age", "age_age": "hit_age_age"},
            "miss": {
                "n": "(n - hit_n)",
                "age": "(age - hit_age)",
                "age_age": "(age_age - hit_age_age)",
            },
        } %}
        scatters as (
            select
                {{ by }},
                {% for side, total in sides.items() %}
                    {% set n, x, age = (
                        "sum(" ~ total.n ~ ")",
                        "sum(x * " ~ total.n ~ ")",
                        "sum(" ~ total.age ~ ")",
                    ) %}
                    {{ n }} as {{ side }}_count,
                    {{ ratio(x, n) }} as {{ side }}_mean,
                    {{ atrisk._scatter("sum(x * x * " ~ total.n ~ ")", x, n) }} as {{ side }}_xx,
                    {{ atrisk._scatter("sum(" ~ total.age_age ~ ")", age, n) }} as {{ side }}_aa,
                    sum(x * {{ total.age }}) - {{ ratio(x ~ " * " ~ age, n) }} as {{ side }}_xa,
                {% endfor %}
                {{ atrisk._scatter("sum(hit_wait_wait)", "sum(hit_wait)", "sum(hit_n)") }}
                as hit_ww,
                sum(x * hit_wait)
                - {{ ratio("sum(x * hit_n) * sum(hit_wait)", "sum(hit_n)") }} as hit_xw,
                sum(hit_age_wait)
                - {{ ratio("sum(hit_age) * sum(hit_wait)", "sum(hit_n)") }} as hit_aw
            from ranked_bins
            where x is not null
            group by {{ by }}
        ),

        correlations as (
            select
                *,
                hit_xa / sqrt(hit_xx * hit_aa) as with_age,
                hit_xw / sqrt(hit_xx * hit_ww) as with_wait,
                hit_aw / sqrt(hit_aa * hit_ww) as age_with_wait,
                miss_xa / sqrt(miss_xx * miss_aa) as miss_with_age,
                sign(hit_mean - miss_mean) as direction,
                hit_xa / hit_aa as hit_slope,
                coalesce(miss_xa / miss_aa, 0) as miss_slope,
                sqrt(
                    hit_xx / hit_aa / hit_count + coalesce(miss_xx / miss_aa / miss_count, 0)
                ) as slope_error
            from scatters
            where hit_count >= 30 {{ atrisk._compute_once() }}
        ),

        partials as (
            select
                *,
                {{ atrisk._partial_correlation("with_age", "with_wait", "age_with_wait") }}
                as age_part,
                {{ atrisk._partial_correlation("with_wait", "with_age", "age_with_wait") }}
                as wait_part
            from correlations {{ atrisk._compute_once() }}
        ),

        signs as (
            select
                by_level.*,
                {{ root("1 - (1 - explained) * (n_scanned - 1) / (n_scanned - 1 - degrees)") }}
                as stand_in,
                case
                    when age_part * wait_part < 0 then least(abs(age_part), abs(wait_part))
                end as tracking,
                direction * with_age >= 0.4
                and direction * hit_slope > 2 * direction * miss_slope
                and direction * (hit_slope - miss_slope) > 5 * slope_error
                and separation >= 0.7 as runs_on,
                miss_count >= 30
                and miss_with_age >= 0.4
                and wait_part >= 0.4
                and coalesce(abs(age_part), 0) < 0.2 as stops,
                {{
                    atrisk._greatest(
                        [
                            "case when least(n_hits, n_scanned - n_hits) >= 30 then separation end",
                            "case when least(n_ones, n_scanned - n_ones) >= 30 then label_separation end",
                        ]
                    )
                }}
                >= 0.95 as separates,
                hit_count
            from by_level
            left join partials on {{ atrisk._matching("by_level", "partials", keys) }}
        ),

        flags as (
            select
                *,
                stand_in >= 0.3
                and {{ atrisk._beyond_chance("explained * n_scanned", "degrees") }} as stands_in,
                {# Recency can rightly tell a rare label, or the events of one shared window, almost perfectly. #}
                coalesce(
                    tracking >= 0.4
                    and tracking * sqrt(hit_count) > 4
                    or runs_on
                    or separates
                    and label_separation >= 0.99
                    and n_ones >= 0.15 * n_scanned
                    {% if event %}
                        or separates and separation >= 0.99 and age_variation >= 0.2
                    {% endif %},
                    false
                ) as leaks
            from signs
        )

    select *
    from flags
{%- endmacro %}

{# The audit's summary of `_feature_flags`. The first `n_features` of `columns` are known to be features. #}
{% macro _feature_scan(rows, columns, n_features, event, groups) -%}
    {% set separation = atrisk._greatest(["separation", "label_separation"]) -%}
    with
        labelled as (
            select
                {{ groups.list }},
                as_of_on,
                label_value,
                {{ atrisk._double("observed") }} as age,
                {{ "case when event_on is null then 0 else 1 end" if event else "label_value" }}
                as hit,
                coalesce(
                    {{ atrisk._double("wait_micros") }} / 3600000000,
                    {{ atrisk._days_between("origin_on", "event_on") }},
                    0
                ) as wait
                {{ columns.carry }}
            from {{ rows }}
            where label_value is not null
        )

    select
        {{ groups.list }},
        max(stand_in) as strongest_stand_in,
        max(case when leaks or stops or separates then {{ separation }} end) as suspect_separation,
        max({{ separation }}) as strongest_separation,
        {% for name, condition in {
            "stand_in_features": "stands_in and feature <= " ~ n_features,
            "stand_in_columns": "stands_in",
            "leaking_features": "leaks and feature <= " ~ n_features,
            "suspect_columns": "(leaks or stops or separates)",
        }.items() %}
            {{ atrisk._names_where(condition, "feature", columns.names) }}
            as {{ name }}{{ "," if not loop.last }}
        {% endfor %}
    from ({{ atrisk._feature_flags("labelled", columns, event, groups) }}) as flags
    group by {{ groups.list }}
{%- endmacro %}

{% macro _feature_scan_columns() %}
    {{
        return(
            [
                "strongest_stand_in",
                "suspect_separation",
                "strongest_separation",
                "stand_in_features",
                "stand_in_columns",
                "leaking_features",
                "suspect_columns",
            ]
        )
    }}
{% endmacro %}

{# A sum of squares about the mean. NULL for a constant, which rounding may leave just above 0. #}
{% macro _scatter(squares, total, n) -%}
    {% set scatter = squares ~ " - " ~ atrisk._ratio(total ~ " * " ~ total, n) -%}
    case when {{ scatter }} > 1e-11 * {{ squares }} then {{ scatter }} end
{%- endmacro %}

{# The correlation of x and y with z held fixed. NULL where z determines either. #}
{% macro _partial_correlation(xy, xz, yz) -%}
    case
        when greatest(abs({{ xz }}), abs({{ yz }})) < 0.99999
        then
            ({{ xy }} - {{ xz }} * {{ yz }})
            / sqrt((1 - {{ xz }} * {{ xz }}) * (1 - {{ yz }} * {{ yz }}))
    end
{%- endmacro %}

{% macro _feature_findings(names) %}
    {% if not names %}
        {{
            return(
                atrisk._skipped(
                    ["feature_stands_in_for_time", "feature_measured_after_event"],
                    "Pass features to check them.",
                ).findings
            )
        }}
    {% endif %}
    {% set unscanned = (
        "strongest_stand_in is null and strongest_separation is null",
        "skipped",
        "There are too few rows, or no column varies.",
    ) %}
    {% set as_of_origin = "Compute features as of the origin, with atrisk.features_as_of." %}
    {{
        return(
            [
                {
                    "signature": "feature_stands_in_for_time",
                    "statistic": "strongest_stand_in",
                    "verdicts": [
                        unscanned,
                        (
                            "stand_in_features is not null and label_is_wrong",
                            "error",
                            "Observation time can be read from [stand_in_features text] (correlation up to [strongest_stand_in percent]), so a model will learn the fault in the label from it. Repair the label: dropping the feature does not.",
                        ),
                        (
                            "stand_in_columns is not null",
                            "warning",
                            "Observation time can be read from [stand_in_columns text] (correlation up to [strongest_stand_in percent]), so new rows will have values unlike those in training. "
                            ~ as_of_origin,
                        ),
                        ("true", "passed", "No column stands in for observation time."),
                    ],
                },
                {
                    "signature": "feature_measured_after_event",
                    "statistic": "coalesce(suspect_separation, strongest_separation)",
                    "verdicts": [
                        unscanned,
                        (
                            "leaking_features is not null",
                            "error",
                            "The values of [leaking_features text] give the outcome away, as values measured after the event do (AUC up to [suspect_separation percent]). "
                            ~ as_of_origin,
                        ),
                        (
                            "suspect_columns is not null",
                            "warning",
                            "The values of [suspect_columns text] may have been measured after the event (AUC up to [suspect_separation percent]). If they are features, check that they were known at the origin. "
                            ~ as_of_origin,
                        ),
                        ("true", "passed", "No column looks measured after the event."),
                    ],
                },
            ]
        )
    }}
{% endmacro %}
