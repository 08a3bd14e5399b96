{#
    NAME_se for each of `names`, by the infinitesimal jackknife. `terms` has the columns of
    `_weighted_spells`, `clustered`, and NAME_term: the derivative of the estimate by the log of the
    spell's weight. A spell also moves the other weights, through its stratum's censoring curve.
    With `across`, the error is that of the sum over the keys that it leaves out, and `clustered` must be true.
#}
{% macro _standard_errors(terms, keys, metric, names, across=none) -%}
    {% set by = (across or keys) | join(", ") -%}
    with
        {{ atrisk._influences(terms, keys, metric, names, across) }},

        -- For independent spells the sum of squared influences has a closed form.
        independent as (
            select
                {{ by }},
                {% for name in names %}
                    sum(
                        {{ name }}_squares - censoring_hazard * {{ name }}_mean * {{ name }}_later
                    ) as {{ name }}_squares,
                {% endfor %}
                {{ atrisk._double("sum(n_exit)") }} as n_units
            from handovers
            where not clustered
            group by {{ by }}
        ),

        variances as (
            select *
            from independent
            union all
            select
                {{ by }},
                {% for name in names %}
                    sum(stands_for * {{ name }}_influence * {{ name }}_influence),
                {% endfor %}
                sum(stands_for)
            from subjects
            group by {{ by }}
        )

    select
        {{ by }},
        {% for name in names %}
            {{ atrisk._error_from(name ~ "_squares") }} as {{ name }}_se,
        {% endfor %}
        {{ atrisk._errors_note() }} as errors_note
    from variances
{%- endmacro %}

{# CTEs of which the last, `subjects`, has each NAME_influence of each subject, where `clustered`. #}
{% macro _influences(terms, keys, metric, names, across=none) -%}
    {% set curve_keys = atrisk._curve_keys(keys) -%}
    {% set curve_by, later = curve_keys | join(", "), atrisk._so_far(curve_keys, "time desc") -%}
    -- Exits between one censoring and the next share a value of G, and act as one.
    exits as (
        select
            {{ keys | join(", ") }},
            stratum,
            clustered,
            uncensored_before,
            max(duration) as time,
            {% for name in names %}
                sum({{ name }}_term) as {{ name }}_sum,
                sum({{ name }}_term * {{ name }}_term / stands_for) as {{ name }}_squares,
            {% endfor %}
            {# Weights that the user gives are taken as fixed. #}
            {{
                atrisk._double(
                    "0" if metric.get("censoring_weight") else "sum(stands_for * is_censored)"
                )
            }} as n_censored,
            sum(stands_for) as n_exit
        from {{ terms }}
        group by {{ keys | join(", ") }}, stratum, clustered, uncensored_before
    ),

    tails as (
        select
            *,
            {% for name in names %}
                sum({{ name }}_sum) {{ later }} - {{ name }}_sum as {{ name }}_later,
            {% endfor %}
            {{ atrisk._double("sum(n_exit) " ~ later) }} - n_exit as n_later
        from exits
    ),

    -- A censoring hands its weight to the spells that outlast it, so it acts as their mean term.
    handovers as (
        select
            *,
            {% for name in names %}
                {{ name }}_later / greatest(n_later, 1) as {{ name }}_mean,
            {% endfor %}
            n_censored / greatest(n_censored + n_later, 1) as censoring_hazard
        from tails
    ),

    expected_handovers as (
        select
            {{ curve_by }},
            uncensored_before,
            {% for name in names %}
                {{ name }}_mean,
                sum(censoring_hazard * {{ name }}_mean) {{ atrisk._so_far(curve_keys) }}
                - censoring_hazard * {{ name }}_mean as {{ name }}_expected,
            {% endfor %}
            {{ "0" if metric.get("censoring_weight") else "1 - censoring_hazard" }} as surprise
        from handovers
        where clustered
    ),

    subjects as (
        select
            {{ atrisk._qualified(terms, across or keys) }},
            subject_id,
            max(stands_for) as stands_for
            {%- for name in names %}
                ,
                sum(
                    {{ name }}_term / stands_for
                    + is_censored * surprise * {{ name }}_mean
                    - {{ name }}_expected
                ) as {{ name }}_influence
            {%- endfor %}
        from {{ terms }}
        left join
            expected_handovers
            on {{ atrisk._equal(terms, "expected_handovers", curve_keys + ["uncensored_before"]) }}
        where clustered
        group by {{ atrisk._qualified(terms, across or keys) }}, subject_id
    )
{%- endmacro %}

{# The select list of the 95% log-log limits of a value between 0 and 1. #}
{% macro _share_limits(estimate, std_err, prefix="") -%}
    {{ atrisk._log_log_limit(estimate, std_err, "lower") }} as {{ prefix }}lower,
    {{ atrisk._log_log_limit(estimate, std_err, "upper") }} as {{ prefix }}upper
{%- endmacro %}

{# From the sum of the squared influences of n_units subjects. #}
{% macro _error_from(squares) -%}
    {{ atrisk._root(atrisk._ratio(squares ~ " * n_units", "n_units - 1")) }}
{%- endmacro %}

{% macro _errors_note() -%}
    case when n_units = 1 then 'Standard errors need at least two subjects.' end
{%- endmacro %}
