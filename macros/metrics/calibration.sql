{% macro calibration(
    spells,
    predictions,
    group_by=[],
    weights_by=[],
    bins=10,
    binning="quantile",
    mature_only=none,
    censoring_weight=none
) %}
    {% set metric = atrisk._metric(
        "calibration",
        kwargs,
        dict(
            spells=spells,
            predictions=predictions,
            group_by=group_by,
            weights_by=weights_by,
            bins=bins,
            binning=binning,
            mature_only=mature_only,
            censoring_weight=censoring_weight,
        ),
        [
            "model",
            "horizon",
            "bin",
            "n",
            "n_event",
            "min_risk",
            "max_risk",
            "mean_risk",
            "event_rate",
            "std_err",
            "lower",
            "upper",
            "note",
        ],
        {"bins": "count", "binning": ["quantile", "width"]},
    ) %}
    {% if metric %}
        {{ atrisk._laid_out(atrisk._calibration_query(metric, bins, binning)) }}
    {% endif %}
{% endmacro %}

{% macro _calibration_query(metric, bins, binning) %}
    {% if bins > 10000 %}
        {% do atrisk._refuse("calibration", "`bins` is over 10,000. Ask for fewer.") %}
    {% endif %}
    {% set keys, std_err = ["cell", "bin"], "case when obstacle is null then rate_se end" %}
    select {{ metric.output }}
    from
        (
            with
                {{ atrisk._scoring(metric) }},

                {% if binning == "quantile" %}
                    levels as (
                        select cell, risk as level, sum(stands_for) as n_tied
                        from scored
                        group by cell, risk
                    ),

                    ranks as (
                        {{ atrisk._running_totals("levels", ["cell"], "level", ["n_tied"], 1) }}
                    ),

                    -- Equal risks share the bin of their middle rank.
                    binned as (
                        select
                            {{ atrisk._expect("small", "cells") }}
                            scored.*,
                            1 + cast(
                                floor(
                                    {{
                                        atrisk._ratio(
                                            bins | int ~ " * (2 * n_tied_so_far - n_tied)",
                                            "2 * n_usable",
                                        )
                                    }}
                                ) as int
                            ) as bin
                        from scored
                        left join ranks on scored.cell = ranks.cell and risk = level
                        left join cells on scored.cell = cells.cell
                    ),
                {% else %}
                    -- The margin keeps a risk such as 0.29, which is stored a little low, on its
                    -- own side of an edge.
                    binned as (
                        select
                            *,
                            least(
                                1 + cast(floor({{ bins | int }} * risk + 1e-9) as int),
                                {{ bins | int }}
                            ) as bin
                        from scored
                    ),
                {% endif %}

                -- Each bin has its own censoring curve, so censoring may depend on the risk.
                weighted as ({{ atrisk._shared(atrisk._weighted_spells("binned", keys, metric)) }}),

                totals as (
                    select
                        cell,
                        bin,
                        {{ atrisk._weighted_totals(metric) }},
                        min(risk) as min_risk,
                        max(risk) as max_risk,
                        {{ atrisk._mean_risk() }} as mean_risk
                    from weighted
                    group by cell, bin
                ),

                terms as (
                    select
                        {{ atrisk._expect("small", "totals") }}
                        weighted.*,
                        clustered,
                        weight / nullif(total_weight, 0) * (is_event - event_rate) as rate_term
                    from weighted
                    left join totals on {{ atrisk._equal("weighted", "totals", keys) }}

                ),

                errors as ({{ atrisk._standard_errors("terms", keys, metric, ["rate"]) }})

            select
                {{ atrisk._qualified("cells", metric.cell_keys) }},
                totals.bin,
                coalesce(n, 0) as n,
                coalesce(n_event, 0) as n_event,
                min_risk,
                max_risk,
                mean_risk,
                case when obstacle is null then event_rate end as event_rate,
                {{ std_err }} as std_err,
                {{ atrisk._share_limits("event_rate", std_err) }},
                {{ atrisk._note(["obstacle", "errors_note", "left_out"]) }} as note
            from cells
            left join totals on cells.cell = totals.cell
            left join errors on {{ atrisk._equal("totals", "errors", keys) }}
        ) as calibration
        {{ atrisk._ordered(metric.groups, ["model", "horizon", "bin"]) }}
{% endmacro %}
