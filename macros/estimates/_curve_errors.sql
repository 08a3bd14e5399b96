{#
    `curve` (from `_curve`) with std_err, the standard error of its `estimate`: "survival" or
    "incidence". It is clustered by subject where `spells` repeat. `worth` is the column of each subject's weight, if any.
#}
{% macro _curve_errors(spells, curve, keys, estimate, worth=none) -%}
    {% set so_far = atrisk._so_far(keys) -%}
    with
        independent as (
            select
                *,
                {% if estimate == "survival" %} survival * survival * greenwood
                {% else %}
                    {# The delta method, with each square expanded into running sums. #}
                    {% set step, jump = (
                        "hazard * per_survivor",
                        "survival_before * event_hazard * per_risk",
                    ) %}
                    incidence * incidence * greenwood
                    - 2 * incidence * sum(incidence * {{ step }} + {{ jump }}) {{ so_far }}
                    + sum(
                        incidence * (incidence * {{ step }} + 2 * {{ jump }})
                        + survival_before * (1 - event_hazard) * {{ jump }}
                    ) {{ so_far }}
                {% endif %} as variance
            from {{ curve }}
        ),

        -- Where subjects repeat, the variance is the sum of their squared influences.
        clustered as ({{ atrisk._clustered_variance(spells, curve, keys, estimate, worth) }}),

        variances as (
            select independent.*, {{ atrisk._chosen_variance() }} as chosen
            from independent
            left join
                clustered
                on {{ atrisk._matching("independent", "clustered", keys) }}
                and independent.time = clustered.time
        )

    select
        *,
        case
            when estimable {{ "and survival > 0" if estimate == "survival" }}
            then {{ atrisk._root("chosen") }}
        end as std_err
    from variances
{%- endmacro %}

{#
    The infinitesimal jackknife by subject, at every time, without a subjects-by-times matrix.
    A subject's influence is the sum of own[j] * shared[j](time), where the own terms change only when
    one of its spells enters or exits. So the sum of squares needs only running sums of own[j] * own[k].
#}
{% macro _clustered_variance(spells, curve, keys, estimate, worth) -%}
    {% set by = keys | join(", ") -%}
    {% set shared = (
        {"lost": "survival", "open": "-survival * greenwood"}
        if estimate == "survival"
        else {
            "lost": "-incidence",
            "open": "incidence * greenwood - expected_gain",
            "gained": "1",
        }
    ) -%}
    {% set pairs, times = [], " * " ~ worth if worth else "" -%}
    {% for j in shared %}
        {% for k in shared if j <= k %} {% do pairs.append((j, k)) %} {% endfor %}
    {% endfor -%}
    with
        repeated as (select * from {{ spells }} where repeats),

        repeating_groups as (
            select
                {{ by }},
                sum(
                    case
                        when exit_type = 'cut'
                        then 0
                        else stands_for {{ '* cast(' ~ worth ~ ' as bigint)' if worth }}
                    end
                ) as n_clustered
            from repeated
            group by {{ by }}
        ),

        cluster_curve as (
            select
                {{ curve }}.*,
                n_clustered
                {% if "gained" in shared %}
                    ,
                    sum(
                        survival_before * event_hazard * per_risk
                        + incidence * hazard * per_survivor
                    ) {{ atrisk._so_far(atrisk._columns_of(curve, keys)) }} as expected_gain
                {% endif %}
            from {{ curve }}
            inner join repeating_groups on {{ atrisk._matching(curve, "repeating_groups", keys) }}
        ),

        moves as ({{ atrisk._moves("repeated", keys, worth) }}),

        -- How each entry and exit changes the influence of its subject.
        subject_steps as (
            select
                {{ atrisk._qualified("moves", keys) }},
                subject_id,
                moves.time,
                max(stands_for) as stands_for,
                {{ atrisk._double("sum(direction" ~ times ~ ")") }} as open_step,
                sum(
                    (
                        exposure * greenwood + case when ended then per_survivor else 0 end
                    ) {{ times }}
                ) as lost_step
                {% if "gained" in shared %}
                    ,
                    sum(
                        exposure * expected_gain
                        + case when ended then incidence * per_survivor else 0 end
                        + case when kind = 'event' then survival_before * per_risk else 0 end
                    ) as gained_step
                {% endif %}
            from moves
            inner join
                cluster_curve
                on {{ atrisk._matching("moves", "cluster_curve", keys) }}
                and moves.time = cluster_curve.time
            group by {{ atrisk._qualified("moves", keys) }}, subject_id, moves.time
        ),

        subject_states as (
            select
                *
                {% for j in shared %}
                    , sum({{ j }}_step) {{ atrisk._so_far(keys + ["subject_id"]) }} as {{ j }}_now
                {% endfor %}
            from subject_steps
        ),

        product_steps as (
            select
                {{ by }},
                time
                {%- for j, k in pairs %}
                    ,
                    sum(
                        stands_for * (
                            {{ j }}_now * {{ k }}_now
                            - ({{ j }}_now - {{ j }}_step) * ({{ k }}_now - {{ k }}_step)
                        )
                    ) as {{ j }}_by_{{ k }}
                {%- endfor %}
            from subject_states
            group by {{ by }}, time
        )

    select
        {{ atrisk._qualified("cluster_curve", keys) }},
        cluster_curve.time,
        n_clustered,
        {% for j, k in pairs %}
            {{ "+" if not loop.first }} {{ "2 *" if j != k }} ({{ shared[j] }})
            * ({{ shared[k] }})
            * sum(coalesce({{ j }}_by_{{ k }}, 0))
            {{ atrisk._so_far(atrisk._columns_of("cluster_curve", keys), "cluster_curve.time") }}
        {% endfor %} as clustered_variance
    from cluster_curve
    left join
        product_steps
        on {{ atrisk._matching("cluster_curve", "product_steps", keys) }}
        and cluster_curve.time = product_steps.time
{%- endmacro %}

{#
    Each spell's entry and exit. Summing exposure times a running total at these two times gives minus
    that total's rise while the spell was at risk; an entry at 0 comes before anything at time 0.
#}
{% macro _moves(spells, keys, worth=none) -%}
    select
        {{ keys | join(", ") }},
        subject_id,
        stands_for,
        {{ worth ~ "," if worth }} entry as time,
        1 as direction,
        case when entry > 0 then 1 else 0 end as exposure,
        false as ended,
        'entry' as kind
    from {{ spells }}
    union all
    select
        {{ keys | join(", ") }},
        subject_id,
        stands_for,
        {{ worth ~ "," if worth }} duration,
        -1,
        -1,
        exit_type in ('event', 'competing'),
        exit_type
    from {{ spells }}
{%- endmacro %}

{# NULL for a group in which only some spells are marked as repeating. #}
{% macro _chosen_variance() -%}
    case when n_clustered is null then variance when n_clustered = n then clustered_variance end
{%- endmacro %}
