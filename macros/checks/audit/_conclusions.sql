{#
    What the counts and trends show, as booleans. docs/checks.md gives the thresholds.

    Young rows may carry a label only under censoring weights, which an audit cannot recompute: the
    table may lack the censored rows. So it asks whether the weights restore the rate of the mature
    rows, or else have the shape of censoring weights, which grow with the wait and so are light on
    young rows. The shape holds under drift and dropout, where the rate need not.
#}
{% macro _conclusions(facts, horizon, unit, event) -%}
    {% set ratio, root = atrisk._ratio, atrisk._root -%}
    {% set one_variance = "(ww_one - " ~ ratio("w_one * w_one", "n_one") ~ ")" -%}
    {% set all_variance = (
        "(ww_labelled - " ~ ratio("w_labelled * w_labelled", "n_labelled") ~ ")"
    ) -%}
    with
        rates as (
            select
                *,
                {{ ratio("w_one", "w_labelled") }} as table_rate,
                {{ ratio("n_one", "n_labelled") }} as unweighted_rate,
                {{ ratio("n_mature_one", "n_mature") }} as mature_rate,
                one_weights_vary or zero_weights_vary as weights_vary,
                {% for name, young, mature, variance, n in [
                    ("lighter_ones_z", "young_one", "mature_one", one_variance, "n_one"),
                    ("lighter_z", "young", "mature", all_variance, "n_labelled"),
                ] %}
                    {{
                        ratio(
                            ratio("w_" ~ mature, "n_" ~ mature)
                            ~ " - "
                            ~ ratio("w_" ~ young, "n_" ~ young),
                            root(
                                ratio(variance, n)
                                ~ " * ("
                                ~ ratio("1", "n_" ~ mature)
                                ~ " + "
                                ~ ratio("1", "n_" ~ young)
                                ~ ")"
                            ),
                        )
                    }} as {{ name }},
                {% endfor %}
                {{
                    ratio(
                        "sum_wait_weight - " ~ ratio("sum_wait * w_one", "n_one"),
                        root(
                            ratio(one_variance, "n_one")
                            ~ " * (sum_wait_squared - "
                            ~ ratio("sum_wait * sum_wait", "n_one")
                            ~ ")"
                        ),
                    )
                }} as heavier_with_wait_z,
                {{ ratio("weight_by_rank", root(all_variance ~ " / 12")) }} as heavier_with_age_z,
                {# Censoring weights take from the mature rows what they give to the young: this is about 1. #}
                {{ ratio("n_mature * heaviest_mature - w_mature", "w_young") }} as weight_balance,
                {{ ratio("n_mature_zero * heaviest_mature - w_mature_zero", "w_young_zero") }}
                as zero_balance
            from {{ facts }} {{ atrisk._compute_once() }}
        ),

        weighed as (
            select
                *,
                coalesce(
                    n_young > 0
                    and w_young / nullif(n_young, 0) < 0.999999 * w_mature / nullif(n_mature, 0)
                    and abs(table_rate - mature_rate) < abs(unweighted_rate - mature_rate) / 4
                    and n_young_zero = 0
                    or n_young > 0
                    and weights_vary
                    and weight_balance > 0.15
                    and (
                        one_weights_vary
                        and (lighter_ones_z > 3 or n_timed_one = n_one and heavier_with_wait_z > 3)
                        or (n_young_one < 200 or not one_weights_vary)
                        and lighter_z > least(3, 0.3 * sqrt(n_young))
                    ),
                    false
                ) as censoring_weights,
                coalesce(weights_vary and heavier_with_age_z > 4, false) as heavier_with_age,
                coalesce(
                    {% for name in ["overall", "early"] %}
                        {{ name }}_z > 3.3
                        and {{ name }}_change
                        > {{ 0.2 if name == "overall" else 0.5 }}
                        * least(table_rate, 1 - table_rate)
                        and {{ name }}_change > 0.05 * table_rate {{ "or" if not loop.last }}
                    {% endfor %},
                    false
                ) as rises,
                coalesce(
                    abs(drift_z) > 3.3
                    and abs(drift_change) > 0.2 * least(drift_rate, 1 - drift_rate),
                    false
                ) as drifts
            from rates {{ atrisk._compute_once() }}
        ),

        faults as (
            select
                *,
                {# A weighted young 0 is a competing event. If so, mature ones exist too, and weigh less than the event-free. #}
                n_young_zero > {{ "0" if horizon else "0.02 * n_labelled" }}
                and not (
                    censoring_weights
                    and zero_balance > case when rises then 0.7 else 0.15 end
                    and w_young_zero * n_mature_zero < w_mature_zero * n_young_zero
                ) as young_zeros,
                {{ "n_nearly_mature_zero > 0.25 * n_labelled" if horizon else "false" }}
                as short_windows,
                n_young_one > {{ "0" if horizon else "greatest(2, 0.002 * n_one)" }}
                and not censoring_weights as unweighted_young_ones,
                {# Without a horizon: the chance that so many of the youngest rows are all positive. #}
                coalesce(
                    horizon is null
                    and n_zero > 0
                    and not (
                        w_leading_ones * n_labelled < 0.999999 * w_labelled * n_leading_ones
                        and weights_vary
                    )
                    and n_leading_ones * ln(
                        greatest(
                            {{ ratio("n_one - n_leading_ones", "n_labelled - n_leading_ones") }},
                            0.05
                        )
                    )
                    < -16,
                    false
                ) as youngest_all_ones,
                {{ "n_late_one + n_eventless_one + n_missed" if event else "0" }} as n_contradicted,
                {{
                    (
                        "abs(n_edge_one - n_edge_zero) > greatest(0.2 * n_one, 5)"
                        if horizon
                        else "false"
                    )
                }} as edge_matters,
                {% if event and horizon %}
                    case
                        when censoring_weights
                        then {{ ratio("w_event", "w_labelled") }}
                        else {{ ratio("w_covered_event", "w_covered") }}
                    end
                {% else %} {{ atrisk._double("null") }}
                {% endif %} as correct_rate
            from weighed {{ atrisk._compute_once() }}
        ),

        verdicts as (
            select
                *,
                rises
                and (young_zeros or horizon is null and not heavier_with_age) as censored_trend,
                {# Where young zeros are kept as well, the fault is the zeros. #}
                unweighted_young_ones
                and not young_zeros
                or unweighted_young_ones
                and {{ ratio("n_young_one", "n_young") }}
                > mature_rate + 3 / (2 * sqrt(greatest(n_young, 1)))
                or youngest_all_ones as young_ones_only
            from faults {{ atrisk._compute_once() }}
        )

    select
        *,
        coalesce(
            censored_trend
            or young_zeros
            or short_windows
            or young_ones_only
            or n_contradicted > 0
            or edge_matters,
            false
        ) as label_is_wrong,
        n_edge_one + n_edge_zero as n_edge
    from verdicts
{%- endmacro %}
